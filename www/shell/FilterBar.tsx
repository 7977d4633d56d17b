import type { JSX } from 'preact';
import type { Key, Label, Step } from '../generated/types';
import { MissingNames } from '../panels/FindingsSheet';
import { shown } from '../state/job';
import { useQuery } from '../state/query';
import {
  changeFilter,
  chosenEvent,
  clearFilter,
  isFiltered,
  overview,
  same,
  scope,
  toggleStep,
  undoFilter,
  undoStack,
} from '../state/scope';
import { session, setJoinCutStacks, stopComparing } from '../state/session';
import { viewed } from '../state/view';
import { IconButton } from '../ui/controls';
import {
  fileName,
  formatCost,
  formatCount,
  formatRange,
  formatSamples,
  formatSeconds,
  formatShare,
} from '../ui/format';
import { Icon } from '../ui/Icon';

const NOUNS: Partial<Record<Key['kind'], string>> = {
  process: ' process',
  thread: ' thread',
  command: ' threads named',
};

function nameOf(key: Key): string {
  if ('path' in key) return fileName(key.path);
  if ('cpu' in key) return `CPU ${key.cpu}`;
  return String('name' in key ? key.name : 'pid' in key ? key.pid : 'tid' in key ? key.tid : 'all');
}

/** A verb and what it applies to. */
function words(step: Step, subject?: Label | null): [string, string] {
  switch (step.kind) {
    case 'keep':
    case 'drop':
      return [
        (step.kind === 'keep' ? 'only' : 'without') + (NOUNS[step.key.kind] ?? ''),
        subject?.name ?? nameOf(step.key),
      ];
    case 'focus':
    case 'merge':
      return [step.kind === 'focus' ? 'focus on' : 'merged', subject?.name ?? step.function.name];
    case 'collapse-binary':
      return ['collapsed', fileName(step.path)];
    case 'collapse-recursion':
      return ['collapsed', 'recursion'];
    case 'fold-inlines':
      return ['folded', 'inlined functions'];
  }
}

function Chip({
  words: [verb, subject],
  remove,
  kind = '',
}: {
  words: [string, string];
  remove: () => void;
  kind?: string;
}): JSX.Element {
  return (
    <li class={`chip ${kind}`} title={`${verb} ${subject}`}>
      <span class="clipped">
        <span class="muted">{verb}</span> {subject}
      </span>
      <IconButton icon="close" label={`Remove: ${verb} ${subject}`} onClick={remove} />
    </li>
  );
}

export function FilterBar(): JSX.Element {
  const { time, steps } = viewed;
  const { baseline, joinCutStacks } = session.value!;
  const { data, request } = useQuery(isFiltered.value && { kind: 'filter-status', scope: scope.value });
  const subjectOf = (step: Step): Label | null | undefined =>
    data?.subjects[request.scope.filter.steps.findIndex((other) => same(other, step))];
  const event = chosenEvent.value;
  const status = isFiltered.value ? data : undefined;
  const kept = status?.kept ?? event.amount;
  return (
    <div class="filter-bar">
      <button class="outlined" title="Clear the filter (x)" disabled={!isFiltered.value} onClick={clearFilter}>
        All
      </button>
      <ul aria-label="Filters">
        {time && (
          <Chip
            words={['time', `${formatRange(time)} (${formatSeconds(time.to - time.from)})`]}
            remove={() => changeFilter({ time: null })}
          />
        )}
        {steps.map((step) => (
          <Chip words={words(step, subjectOf(step))} remove={() => toggleStep(step)} />
        ))}
        {baseline && (
          <Chip kind="mode" words={['compared with', baseline.info.name]} remove={() => shown(stopComparing())} />
        )}
        {joinCutStacks && (
          <Chip
            kind="mode"
            words={['inferred', 'callers of cut stacks']}
            remove={() => shown(setJoinCutStacks(false))}
          />
        )}
      </ul>
      {!isFiltered.value && (
        <MissingNames
          otherwise={
            <span class="muted clipped">
              {overview.value.hasTimes ? 'Drag across the timeline, or right-click' : 'Right-click'} anything to filter.
            </span>
          }
        />
      )}
      {undoStack.value.length > 0 && (
        <button class="muted" title="Undo the last change of filter (u)" onClick={undoFilter}>
          <Icon name="undo" />
          Undo
        </button>
      )}
      <span class="spacer" />
      <span class="kept" role="status" aria-label="Samples kept" hidden={isFiltered.value && !status}>
        {status && <b>{formatShare(kept.cost, status.all.cost)} · </b>}
        {formatCost(kept.cost, event)} · {status && `${formatCount(kept.samples)} of `}
        {formatSamples(event.amount.samples, event)}
      </span>
    </div>
  );
}
