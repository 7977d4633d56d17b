import { Connection, type Link } from './connection';
import { IS_SINGLE_FILE, modules } from './modules';
import type { Inputs } from './protocol';

/** The browser optimises a function only after much use, which a small recording gives it in many rounds. */
const REHEARSAL_MS = 1200;

let rehearsal: Connection | undefined;

/** Has the worker build what the first view needs. */
export function sketchFlameGraph(connection: Link): Promise<unknown> {
  return connection.call('query', {
    kind: 'flame-graph',
    scope: { event: null, filter: { time: null, steps: [] } },
    direction: 'top-down',
    grouping: 'none',
    zoom: [],
    width: 200,
    rows: null,
    search: null,
    compare: null,
  });
}

/**
 * Opens a small recording in a throwaway worker while the user looks for theirs. Browsers compile and optimise a
 * module's functions only as they run, and all workers share the result.
 */
export function warmUp(sample: Promise<Inputs>): void {
  const connection = (rehearsal = new Connection());
  const rehearse = async ({ files, folders }: Inputs): Promise<void> => {
    for (const end = performance.now() + REHEARSAL_MS; performance.now() < end;) {
      await connection.call('open', files, folders);
      await connection.call('query', { kind: 'overview' });
      await sketchFlameGraph(connection);
    }
    // It is here already, and decoding it takes a while.
    if (IS_SINGLE_FILE) void modules.rest.get();
  };
  // If it fails, the first recording merely opens more slowly.
  sample.then(rehearse).then(stopWarmingUp, stopWarmingUp);
}

export function stopWarmingUp(): void {
  rehearsal?.close();
}
