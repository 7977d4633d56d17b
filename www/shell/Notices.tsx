import type { JSX } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { modules } from '../core/modules';
import type { Stage } from '../generated/types';
import { job, outcome, problem, progress, queued, type TimedProgress } from '../state/job';
import { IconButton } from '../ui/controls';
import { formatBytes, formatNames } from '../ui/format';
import { Icon } from '../ui/Icon';

const OUTCOME_MS = 5000;

const STAGES: Record<Stage, string> = {
  unpacking: 'Unpacking',
  reading: 'Reading the recording',
  naming: 'Naming functions',
};

function describe({ stage, done, total, perSecond }: TimedProgress): string {
  if (stage === 'naming') return `${done} of ${total} binaries`;
  const parts = [total >= done ? `${formatBytes(done)} of ${formatBytes(total)}` : formatBytes(done)];
  if (perSecond) parts.push(`${formatBytes(perSecond)}/s`);
  if (perSecond && total > done) {
    const seconds = Math.ceil((total - done) / perSecond);
    parts.push(seconds < 90 ? `${seconds} s left` : `${Math.round(seconds / 60)} min left`);
  }
  return parts.join(' · ');
}

/** Moves only when there is news: an animation would take a core from the work that it shows. */
export function JobProgress(): JSX.Element | null {
  if (!job.value) return null;
  const now = progress.value;
  const next = queued.value.flat();
  const percent = now?.total ? Math.min(100, Math.round((100 * now.done) / now.total)) : 0;
  return (
    <div class="notice">
      <div class="row">
        <strong role="status">{now ? STAGES[now.stage] : job.value.title}</strong>
        <span class="muted clipped spacer">{now && describe(now)}</span>
        <button class="outlined" onClick={job.value.cancel}>
          Cancel
        </button>
      </div>
      <div class="meter" role="progressbar" aria-label={job.value.title} aria-valuenow={percent}>
        <div style={{ width: `${percent}%` }} />
      </div>
      {next.length > 0 && <span class="muted clipped">Next, or after Cancel: {formatNames(next)}</span>}
    </div>
  );
}

export function Problem(): JSX.Element | null {
  if (!problem.value) return null;
  return (
    <div class="notice problem" role="alert">
      <Icon name="warning" />
      <p>{problem.value}</p>
      <IconButton icon="close" label="Dismiss" onClick={() => (problem.value = undefined)} />
    </div>
  );
}

function Outcome(): JSX.Element | null {
  const text = outcome.value;
  useLayoutEffect(() => {
    const timer = setTimeout(() => (outcome.value = undefined), OUTCOME_MS);
    return () => clearTimeout(timer);
  }, [text]);
  if (!text) return null;
  return (
    <div class="notice" role="status">
      {text}
    </div>
  );
}

export function MissingPart(): JSX.Element | null {
  const state = modules.rest.state.value;
  if (state !== 'slow' && state !== 'failed') return null;
  return (
    <div class="notice">
      <div class="row">
        <span class="spacer" role="status">
          Part of Stackglass {state === 'slow' ? 'is still downloading' : 'could not be loaded'}. Without it there is
          only the flame graph, and no check for damage or missing files.
        </span>
        <button class="outlined" onClick={() => void modules.rest.fetch()}>
          Try again
        </button>
      </div>
    </div>
  );
}

/** A sheet has its own, because all that lies behind a modal dialog is out of reach. */
export function Notices(): JSX.Element {
  return (
    <div class="notices">
      <JobProgress />
      <MissingPart />
      <Outcome />
      <Problem />
    </div>
  );
}
