import type { ComponentChildren, JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { useScroller } from '../../canvas/Canvas';
import { greatest } from '../../canvas/numbers';
import {
  LANES,
  type Annotation,
  type Arrow,
  type BranchCounts,
  type CodeLink,
  type CodePlace,
  type CodeRequest,
  type InstructionRow,
  type LinePlace,
} from '../../generated/types';
import { useQuery } from '../../state/query';
import { chosenEvent, eventNamed } from '../../state/scope';
import { amend, navigate, placeIn } from '../../state/view';
import { countedThing, fileName, formatNumber, formatShare } from '../../ui/format';
import { ROW, Rows, rowsWanted, Share } from './Rows';

const NUMBER_WIDTH = 56;
const LANE = 7;
const BRANCH_COLUMNS = ['Runs', 'Taken', 'Missed', 'Cycles'];

interface ArrowsProps {
  arrows: Arrow[];
  /** The rows that are drawn. */
  first: number;
  count: number;
  left: number;
  width: number;
  cursor: number;
}

function Arrows({ arrows, first, count, left, width, cursor }: ArrowsProps): JSX.Element {
  const y = (row: number): number => (Math.min(Math.max(row - first, -1), count) + 0.5) * ROW;
  const draw = ({ lane, to, from, top, bottom }: Arrow): JSX.Element => {
    const [x, tip] = [width - 8.5 - lane * LANE, width - 1];
    const isActive = to === cursor || from.includes(cursor);
    const stub = (row: number, other: number): string => `M${x} ${y(row)}v${Math.sign(other - row) * 7}`;
    const spine =
      lane < LANES || isActive
        ? `M${x} ${y(top)}V${y(bottom)}`
        : from.map((row) => stub(row, to)).join('') + stub(to, to === top ? bottom : top);
    const ends = [...from, to].map((row) => `M${x} ${y(row)}H${tip}`).join('');
    return <path class={isActive ? 'active' : ''} d={`${spine}${ends}m-3 -3l3 3l-3 3`} />;
  };
  return (
    <svg
      class="arrows"
      aria-hidden="true"
      width={width}
      height={count * ROW}
      style={{ left: `${left}px`, top: `${first * ROW}px` }}
    >
      {arrows.map(draw)}
    </svg>
  );
}

function branchCells({ executed, taken, mispredicted, cycles }: BranchCounts): JSX.Element[] {
  const missed = mispredicted ? `${formatShare(mispredicted, taken)} of the times that it was taken` : undefined;
  return [executed, taken, mispredicted, cycles].map((count, index) => (
    <div role="gridcell" class="numeric" title={index === 2 ? missed : undefined}>
      {count ? formatNumber(count) : ''}
    </div>
  ));
}

function origin({ chain }: InstructionRow): string {
  const { bare, source } = chain.at(-1) ?? {};
  return [source && `${fileName(source.file)}:${source.line}`, chain.length > 1 && bare].filter(Boolean).join(' ');
}

interface Props {
  annotation: Annotation;
  code: CodeRequest;
  width?: number;
  cursor: number;
  moveCursor: (row: number) => void;
  /** The selected line, whose instructions are marked. */
  place?: LinePlace;
  showChain: (chain: CodePlace[]) => void;
}

export function InstructionPane({ annotation, code, width, cursor, moveCursor, place, showChain }: Props): JSX.Element {
  const { events, totals, heat, callHeat, lanes } = annotation;
  const scroller = useScroller();
  const wanted = rowsWanted(scroller);
  const { data, error } = useQuery(wanted.count > 0 && { kind: 'instructions', code, ...wanted });
  const { offset = 0, rows = [], arrows = [] } = data ?? {};
  const current = rows[cursor - offset];
  // A row that only scrolls back into the window must not move the source again.
  const told = useRef<string>(undefined);
  useLayoutEffect(() => {
    if (current ? current.address !== told.current : error) showChain(current?.chain ?? []);
    told.current = current?.address ?? told.current;
  }, [current?.address, error]);
  const mostOwn = heat[annotation.hottest[0] ?? 0];
  const mostCalls = useMemo(() => greatest(callHeat), [annotation]);

  const follow = (link: CodeLink, row: number): void => {
    if (!link.function) return;
    amend({ code: placeIn(code.function, { entry: code.entry, copy: code.copy, row }) });
    navigate({
      selected: link.function,
      code: placeIn(link.function, { entry: link.entry }),
    });
  };
  const activate = (at: number): void => {
    const row = rows[at];
    if (typeof row?.jump === 'number') moveCursor(row.jump);
    else if (row?.links[0]) follow(row.links[0], offset + at);
  };

  const summaries = events.map((name) => eventNamed(name) ?? chosenEvent.value);
  const numbers = [
    ...summaries.map((event) => (events.length > 1 ? countedThing(event) : 'Self')),
    ...(mostCalls > 0 ? ['Calls'] : []),
    ...(annotation.hasBranchRecords ? BRANCH_COLUMNS : []),
  ];
  const numberWidth = events.length > 1 ? NUMBER_WIDTH + 16 : NUMBER_WIDTH;
  const [addressWidth, arrowsWidth] = [Math.max(rows.at(-1)?.address.length ?? 0, 7) * 7.5 + 12, lanes * LANE + 6];

  const cells = (row: InstructionRow, at: number): ComponentChildren => (
    <>
      {summaries.map((event, index) => (
        <Share
          amount={row.self[index]}
          whole={totals[index]}
          event={event}
          full={index === 0 ? mostOwn : undefined}
          own
        />
      ))}
      {mostCalls > 0 && <Share amount={row.calls} whole={totals[0]} event={chosenEvent.value} full={mostCalls} />}
      {row.branches && branchCells(row.branches)}
      <div role="gridcell" class="numeric muted" title={row.bytes}>
        {row.address}
      </div>
      <div role="gridcell" />
      <div role="gridcell" class="instruction" onDblClick={() => activate(at)}>
        <span>
          <b>{row.text.split(' ', 1)[0]!.padEnd(6)}</b>
          {row.text.replace(/^\S+/, '')}
        </span>
        {row.links.map((link) => (
          <button
            class="link clipped"
            tabIndex={-1}
            disabled={!link.function}
            title={link.isSampled ? `Samples show it calling ${link.function?.name}` : link.function?.name}
            onClick={() => follow(link, offset + at)}
          >
            <span class="clipped">{link.isSampled ? `→ ${link.text}` : link.text}</span>
          </button>
        ))}
        {row.piece && <span class="tag muted">{row.piece}</span>}
        <span class="origin clipped">{at > 0 && origin(rows[at - 1]!) === origin(row) ? '' : origin(row)}</span>
      </div>
    </>
  );
  // Moving the cursor changes only the rows' classes.
  const contents = useMemo(() => rows.map(cells), [data, annotation]);
  const kind = (row: InstructionRow): string =>
    [
      !row.inCopy && 'outside',
      row.piece && 'piece',
      place && row.chain.some(({ source }) => source?.line === place.line && source.file === place.file) && 'linked',
    ]
      .filter(Boolean)
      .join(' ');

  return (
    <section class="code-pane instructions" style={width ? { flex: `0 0 ${width}px` } : undefined}>
      {error && <p class="code-caveats danger">{error}</p>}
      <Rows
        label="Instructions"
        scroller={scroller}
        columns={[
          ...numbers.map((title): [string, string] => [title, `${numberWidth}px`]),
          ['Address', `${addressWidth}px`],
          ['', `${arrowsWidth}px`],
          ['Instruction', 'minmax(44ch, 1fr)'],
        ]}
        heat={heat}
        callHeat={callHeat}
        hottest={annotation.hottest}
        offset={offset}
        rows={rows.map((row, at) => [contents[at], kind(row)])}
        cursor={cursor}
        moveCursor={moveCursor}
        activate={() => activate(cursor - offset)}
        takesFocus
      >
        <Arrows
          arrows={arrows}
          first={offset}
          count={rows.length}
          left={numbers.length * numberWidth + addressWidth}
          width={arrowsWidth}
          cursor={cursor}
        />
      </Rows>
    </section>
  );
}
