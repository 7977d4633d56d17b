import { signal } from '@preact/signals';
import decoders from '../generated/stackglass_decoders_bg.wasm?url';
import rest from '../generated/stackglass_rest.wasm?url';
import core from '../generated/stackglass_wasm_bg.wasm?url';

export const IS_SINGLE_FILE = import.meta.env.MODE === 'single-file';

const URLS = { core, rest, decoders };

type Name = keyof typeof URLS;

const compiled = new Map<Name, Promise<WebAssembly.Module>>();
const failed = new Set<Name>();

/** Counts the modules that came only on a later try, so that the panes which went without ask again. */
export const lateArrivals = signal(0);

addEventListener('online', () => failed.forEach((name) => void compile(name)));

/** Compiles once for all workers, which then also share the code that the browser optimises. */
export function compile(name: Name): Promise<WebAssembly.Module> {
  if (!compiled.has(name)) {
    // Not compileStreaming, which depends on the host's Content-Type.
    const module = fetch(URLS[name])
      .then((response) => response.arrayBuffer())
      .then((bytes) => WebAssembly.compile(bytes));
    compiled.set(name, module);
    module.then(
      () => failed.delete(name) && lateArrivals.value++,
      () => compiled.delete(name) && failed.add(name),
    );
  }
  return compiled.get(name)!;
}
