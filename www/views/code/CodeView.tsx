import { signal, useComputed, useSignal } from '@preact/signals';
import type { JSX } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import type { Annotation, CodePlace, CodeRequest, FunctionCopy, FunctionKey, LinePlace } from '../../generated/types';
import { useCostliest } from '../../panels/costliest';
import { shown } from '../../state/job';
import { ask, useQuery } from '../../state/query';
import { scope } from '../../state/scope';
import { currentSession } from '../../state/session';
import { sheet } from '../../state/sheet';
import { amend, navigate, placeIn, view, viewed } from '../../state/view';
import { Empty, Segments, Select } from '../../ui/controls';
import { fileName, formatShare, plural } from '../../ui/format';
import { RankedList } from '../../ui/labels';
import { Splitter } from '../../ui/Splitter';
import { emptiness, ViewFrame } from '../common';
import { InstructionPane } from './InstructionPane';
import { SourcePane } from './SourcePane';

const instructionsWidth = signal<number | undefined>();

function placeText({ bare, source }: CodePlace): string {
  return source ? `${bare} ${fileName(source.file)}:${source.line}` : bare;
}

function CopySelect({ annotation, code }: { annotation: Annotation; code: CodeRequest }): JSX.Element {
  const { copies, copy, totals } = annotation;
  const describe = ({ calls, holder, total }: FunctionCopy): string => {
    const where = calls.length ? `in ${calls.map(placeText).join(' › ')}` : `its own code in ${holder.binary}`;
    return `${formatShare(total.cost, totals[0]?.cost ?? 0)} ${where}`;
  };
  return (
    <Select
      label={copies.length > 1 ? plural(copies.length, 'copy', 'copies') : 'Inlined'}
      value={String(copy)}
      options={copies.map((one) => [String(one.id), describe(one)])}
      onChange={(id) => navigate({ code: placeIn(code.function, { copy: Number(id) }) })}
    />
  );
}

function Annotated({ annotation, code }: { annotation: Annotation; code: CodeRequest }): JSX.Element {
  const { files, copies, caveats, heat, hottest } = annotation;
  const { panes, syntax } = viewed;
  // Followed by identity, so that asking for the same line again goes back to it.
  const kept = useComputed(() => view.value.code).value;
  const isOwn = kept?.name === code.function.name;
  const keptRow = isOwn && kept.row !== null && kept.row < heat.length ? kept.row : (hottest[0] ?? 0);
  const keptLine = (isOwn && kept.line) || undefined;
  const cursor = useSignal(keptRow);
  const place = useSignal<LinePlace | undefined>(keptLine);
  /** Of the instruction under the cursor, once that has arrived. */
  const chain = useSignal<CodePlace[] | undefined>(undefined);
  /** The line was chosen by the user, so the instruction that it leads to must not move it. */
  const sourceLeads = useSignal(keptLine !== undefined);
  useLayoutEffect(() => {
    if (kept && !isOwn) return;
    [cursor.value, sourceLeads.value] = [keptRow, keptLine !== undefined];
    place.value = keptLine ?? place.peek();
  }, [kept]);

  const showChain = (steps: CodePlace[]): void => {
    chain.value = steps;
    if (sourceLeads.peek()) return;
    const lines = steps.flatMap(({ source }) =>
      files.filter(({ path }) => path === source?.file).map((file) => ({ file, source })),
    );
    place.value = (lines.findLast(({ file }) => file.isSupplied) ?? lines.at(-1))?.source ?? place.peek();
  };
  const chooseLine = async (chosen: LinePlace): Promise<void> => {
    place.value = chosen;
    sourceLeads.value = true;
    const { row } = await ask(currentSession(), { kind: 'row-of-line', code, place: chosen });
    if (row !== null && place.peek() === chosen) cursor.value = row;
  };
  const moveCursor = (row: number): void => {
    sourceLeads.value = false;
    cursor.value = row;
    showChain(chain.peek() ?? []);
  };

  const [hasSource, hasRows] = [files.length > 0, heat.length > 0];
  const [showsSource, showsRows] = [
    hasSource && (panes !== 'instructions' || !hasRows),
    hasRows && (panes !== 'source' || !hasSource),
  ];
  const addFiles = (
    <button class="link" onClick={() => (sheet.value = 'files')}>
      Add files
    </button>
  );
  const options = (
    <>
      <strong class="code-title clipped" title={code.function.name}>
        {code.function.name}
      </strong>
      {(copies.length > 1 || Boolean(copies[0]?.calls.length)) && <CopySelect annotation={annotation} code={code} />}
      <span class="spacer" />
      {hasSource && hasRows && (
        <Segments
          label="Panes"
          value={panes}
          options={[
            ['both', 'Both'],
            ['source', 'Source'],
            ['instructions', 'Instructions'],
          ]}
          onChange={(panes) => amend({ panes })}
        />
      )}
      {annotation.isX86 && (
        <Segments
          label="Syntax"
          value={syntax}
          options={[
            ['att', 'AT&T'],
            ['intel', 'Intel'],
          ]}
          onChange={(syntax) => amend({ syntax })}
        />
      )}
      {(hasSource || hasRows) && (caveats.length > 0 || !hasSource) && (
        <p class="code-caveats" role="note">
          {caveats.join(' ')} {!hasSource && 'No debug info gives its source lines.'}{' '}
          {!(hasSource && hasRows) && addFiles}
        </p>
      )}
    </>
  );
  const footer = (
    <>
      <nav class="code-chain" aria-label="Inline chain">
        {showsRows &&
          chain.value?.map((step) => (
            <button
              class="link"
              title={step.source ? `${step.function}\n${step.source.file}:${step.source.line}` : step.function}
              disabled={!files.some(({ path }) => path === step.source?.file)}
              onClick={() => (place.value = step.source!)}
            >
              {placeText(step)}
            </button>
          ))}
      </nav>
      <span>
        <kbd>n</kbd> next hottest · <kbd>Enter</kbd> follow · <kbd>Backspace</kbd> back
      </span>
    </>
  );
  const nothing = (
    <Empty title="There is no code to show.">
      {caveats.join(' ')} {addFiles}
    </Empty>
  );
  return (
    <ViewFrame options={options} footer={footer} notice={!hasSource && !hasRows && nothing}>
      {showsSource && (
        <SourcePane
          annotation={annotation}
          place={place.value}
          choose={(chosen) => shown(chooseLine(chosen))}
          takesFocus={!showsRows}
          awaitsPlace={showsRows && !chain.value}
        />
      )}
      {showsSource && showsRows && (
        <Splitter label="Width of the instructions" pane="right" size={instructionsWidth} least={240} />
      )}
      {showsRows && (
        <InstructionPane
          annotation={annotation}
          code={code}
          width={showsSource ? instructionsWidth.value : undefined}
          cursor={cursor.value}
          moveCursor={moveCursor}
          place={showsSource ? place.value : undefined}
          showChain={showChain}
        />
      )}
    </ViewFrame>
  );
}

function FunctionCode({ subject }: { subject: FunctionKey }): JSX.Element {
  const { syntax, code } = viewed;
  const { entry = null, copy = null } = code?.name === subject.name ? code : {};
  const { data, request, error } = useQuery({
    kind: 'code',
    scope: scope.value,
    function: subject,
    entry,
    copy,
    syntax,
  });
  if (!data) return emptiness(error, undefined)!;
  return (
    <Annotated
      key={JSON.stringify([request.function, data.copy])}
      annotation={data}
      code={{ ...request, copy: data.copy }}
    />
  );
}

function NoSelection(): JSX.Element {
  const { items, whole, error } = useCostliest(scope.value, 'self', null);
  return (
    emptiness(error, whole?.samples) ?? (
      <Empty title="Choose a function to see its source and instructions.">
        <div class="code-choices">
          {whole && items && <RankedList items={items.slice(0, 8)} whole={whole} full={items[0]?.amount} />}
        </div>
      </Empty>
    )
  );
}

export function CodeView(): JSX.Element {
  const { selected } = viewed;
  return selected ? <FunctionCode subject={selected} /> : <NoSelection />;
}
