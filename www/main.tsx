import { render, type JSX } from 'preact';
import { warmUpPainter } from './canvas/painter';
import { prepareSpare } from './core/connection';
import { modules } from './core/modules';
import { warmUp } from './core/warmUp';
import { scripting } from './scripting';
import { begin } from './share/begin';
import { DropZones } from './shell/DropZones';
import { Window } from './shell/Window';
import { fetchExample } from './start/example';
import { StartPage } from './start/StartPage';
import { shown } from './state/job';
import { recordingNumber, session } from './state/session';
import { isDark } from './state/theme';
import { Menu } from './ui/Menu';
import { Tooltip } from './ui/Tooltip';

function App(): JSX.Element {
  return (
    <>
      {session.value ? <Window key={recordingNumber.value} /> : <StartPage />}
      <Menu />
      <Tooltip />
      <DropZones />
    </>
  );
}

prepareSpare();
warmUp(fetchExample('rehearsal'));
render(<App />, document.getElementById('app')!);
Object.assign(window, { stackglass: scripting });
shown(begin());
// Not sooner, or the start page would wait for it.
modules.core
  .get()
  .then(() => warmUpPainter(isDark.peek()))
  .catch(() => undefined);
