// What the user is looking at. It lives in the URL's fragment, so Back, Forward and reloading keep it.

import { computed, signal } from '@preact/signals';
import * as v from 'valibot';

const whole = v.pipe(v.number(), v.integer());
const index = v.pipe(whole, v.minValue(0), v.maxValue(2 ** 32 - 1));
const functionKey = v.object({ name: v.string(), binary: v.nullable(v.string()) });

const key = v.variant('kind', [
  v.object({ kind: v.literal('all') }),
  v.object({ kind: v.literal('process'), pid: whole }),
  v.object({ kind: v.literal('thread'), tid: whole }),
  v.object({ kind: v.literal('command'), name: v.string() }),
  v.object({ kind: v.literal('cpu'), cpu: whole }),
  v.object({ kind: v.literal('function'), ...functionKey.entries }),
  v.object({ kind: v.literal('binary'), path: v.string() }),
  v.object({ kind: v.literal('file'), path: v.string() }),
]);

const step = v.variant('kind', [
  v.object({ kind: v.literal('keep'), key }),
  v.object({ kind: v.literal('drop'), key }),
  v.object({ kind: v.literal('focus'), function: functionKey }),
  v.object({ kind: v.literal('merge'), function: functionKey }),
  v.object({ kind: v.literal('collapse-binary'), path: v.string() }),
  v.object({ kind: v.literal('collapse-recursion') }),
  v.object({ kind: v.literal('fold-inlines') }),
]);

const orNull = <S extends v.GenericSchema>(schema: S): v.GenericSchema<unknown, v.InferOutput<S> | null> =>
  v.fallback(v.nullable(schema), null);

const oneOf = <const T extends string>(first: T, ...others: T[]): v.GenericSchema<unknown, T> =>
  v.fallback(v.picklist([first, ...others]), first);

/** Anyone can edit a URL, so whatever does not fit falls back to its default. */
const schema = v.object({
  tab: v.fallback(v.string(), 'flame-graph'),
  event: orNull(v.string()),
  time: orNull(v.object({ from: v.number(), to: v.number() })),
  steps: v.fallback(v.array(step), []),
  selected: orNull(functionKey),
  search: v.fallback(v.string(), ''),
  regex: v.fallback(v.boolean(), false),
  zoom: v.fallback(v.array(key), []),
  direction: oneOf('top-down', 'bottom-up'),
  grouping: oneOf('none', 'process', 'thread', 'command', 'cpu'),
  colors: orNull(v.picklist(['binary', 'kernel', 'owner', 'waiting', 'change'])),
  tracks: orNull(v.picklist(['process', 'thread', 'cpu', 'rate'])),
  thread: orNull(whole),
  rows: oneOf('functions', 'files', 'binaries'),
  ratio: orNull(v.object({ numerator: v.string(), denominator: v.string() })),
  compare: oneOf('absolute', 'normalised'),
  /** Where the Code view is in the function of this name. */
  code: orNull(
    v.object({
      name: v.string(),
      entry: orNull(v.string()),
      copy: orNull(index),
      row: orNull(index),
      line: orNull(v.object({ file: v.string(), line: index })),
    }),
  ),
  panes: oneOf('both', 'source', 'instructions'),
  syntax: oneOf('att', 'intel'),
  editor: oneOf('vscode', 'vscodium', 'cursor', 'zed', 'idea'),
});

export type View = v.InferOutput<typeof schema>;

type CodePlace = NonNullable<View['code']>;

export function placeIn({ name }: { name: string }, where: Partial<CodePlace>): CodePlace {
  return { name, entry: null, copy: null, row: null, line: null, ...where };
}

export const DEFAULT_VIEW: View = v.parse(schema, {});

function toFragment(state: View): string {
  const fields = new URLSearchParams();
  for (const [name, value] of Object.entries(state)) {
    const json = JSON.stringify(value);
    if (json !== JSON.stringify(DEFAULT_VIEW[name as keyof View])) {
      fields.set(name, typeof value === 'string' && fromField(value) === value ? value : json);
    }
  }
  return `#${fields}`;
}

/** Plain words stand for themselves, and all else is JSON. */
function fromField(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function fromFragment(): View {
  const fields = [...new URLSearchParams(location.hash.slice(1))];
  return v.parse(schema, Object.fromEntries(fields.map(([name, text]) => [name, fromField(text)])));
}

export const view = signal<View>(fromFragment());

function followed(name: keyof View): PropertyDescriptor {
  const json = computed(() => JSON.stringify(view.value[name]));
  const field = computed(() => (void json.value, view.peek()[name]));
  return { get: () => field.value };
}

/** The view for components, which then render again only when a field that they have read changes. */
export const viewed = Object.defineProperties(
  {},
  Object.fromEntries(Object.keys(DEFAULT_VIEW).map((name) => [name, followed(name as keyof View)])),
) as Readonly<View>;

/** The state of the current history entry, which the URL may not show yet. */
let entry = toFragment(view.value);
let timer: number | undefined;

function writeEntry(): void {
  clearTimeout(timer);
  if (entry !== (location.hash || '#')) history.replaceState(null, '', entry);
}

/** Shows a change without recording it, as during a drag that `navigate` will end. */
export function preview(changes: Partial<View>): void {
  view.value = { ...view.peek(), ...changes };
}

/** A change too small for a history entry of its own, such as a keystroke. */
export function amend(changes: Partial<View>): void {
  preview(changes);
  entry = toFragment(view.peek());
  // Browsers ignore a page that rewrites its URL too often.
  clearTimeout(timer);
  timer = window.setTimeout(writeEntry, 200);
}

/** A change that Back undoes. */
export function navigate(changes: Partial<View>): void {
  writeEntry();
  preview(changes);
  const fragment = toFragment(view.peek());
  if (fragment !== entry) history.pushState(null, '', (entry = fragment));
}

addEventListener('popstate', () => {
  clearTimeout(timer);
  view.value = fromFragment();
  entry = toFragment(view.value);
});
