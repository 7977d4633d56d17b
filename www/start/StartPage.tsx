import { useSignal } from '@preact/signals';
import type { JSX } from 'preact';
import { inputNames, NO_INPUTS, pickFiles, pickFolder } from '../core/inputs';
import logo from '../logo.svg?inline';
import { JobProgress, MissingPart, Problem } from '../shell/Notices';
import { job, shown } from '../state/job';
import { open, receive, waiting } from '../state/session';
import { Command } from '../ui/controls';
import { formatNames } from '../ui/format';
import { Icon } from '../ui/Icon';
import { fetchExample } from './example';
import { DEFAULT_RECORDING, recordCommand, RecordOptions } from './RecordOptions';

function Waiting(): JSX.Element | null {
  const names = inputNames(waiting.value);
  if (names.length === 0) return null;
  return (
    <p class="row" role="status">
      <span class="clipped">Kept for the recording: {formatNames(names)}</span>
      <button class="link" onClick={() => (waiting.value = NO_INPUTS)}>
        Forget
      </button>
    </p>
  );
}

function Invitation(): JSX.Element {
  return (
    <>
      <Icon name="drop" />
      <strong>Drop perf.data here, with its binaries</strong>
      <div class="row">
        <button class="primary" onClick={() => shown(pickFiles().then(receive))}>
          Choose files
        </button>
        <button class="outlined" onClick={() => shown(pickFolder().then(receive))}>
          Choose a folder
        </button>
        <button class="outlined" onClick={() => shown(fetchExample().then(open))}>
          Open the example
        </button>
      </div>
      <Waiting />
    </>
  );
}

export function StartPage(): JSX.Element {
  const recording = useSignal(DEFAULT_RECORDING);
  return (
    <main class="start">
      <header>
        <h1>
          <img src={logo} alt="" width="34" height="34" />
          Stackglass
        </h1>
        <p class="muted">See where the time went in a Linux perf recording. Your files never leave this browser.</p>
      </header>
      <section class="start-drop">{job.value ? <JobProgress /> : <Invitation />}</section>
      {job.value && <MissingPart />}
      <Problem />
      <ol class="steps">
        <li>
          <b>Record</b>
          <Command text={recordCommand(recording.value)} />
        </li>
        <li>
          <b>Gather the binaries</b>
          <Command text="perf archive" />
        </li>
        <li>
          <b>Drop both files</b>
          <span class="muted">
            Binaries, debug files, packages or <code>~/.debug</code> do too, now or later.
          </span>
        </li>
      </ol>
      <RecordOptions recording={recording} />
    </main>
  );
}
