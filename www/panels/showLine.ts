import type { FunctionKey, LinePlace } from '../generated/types';
import { ask } from '../state/query';
import { scope } from '../state/scope';
import { currentSession } from '../state/session';
import { navigate, placeIn, view } from '../state/view';

/** Opens the Code view at a line and its hottest instruction. */
export async function showLine(subject: FunctionKey, place: LinePlace): Promise<void> {
  const code = { scope: scope.peek(), function: subject, entry: null, copy: null, syntax: view.peek().syntax };
  // The Code view meets the same failure, and shows it.
  const { row } = await ask(currentSession(), { kind: 'row-of-line', code, place }).catch(() => ({ row: null }));
  navigate({ tab: 'code', selected: subject, code: placeIn(subject, { row, line: place }) });
}
