import { render, type JSX } from 'preact';
import { prepareSpare } from './core/connection';
import { warmUp } from './core/warmUp';
import { scripting } from './scripting';
import { begin } from './share/begin';
import { DropZones } from './shell/DropZones';
import { Window } from './shell/Window';
import { fetchExample } from './start/example';
import { StartPage } from './start/StartPage';
import { shown } from './state/job';
import { recordingNumber, session } from './state/session';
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
