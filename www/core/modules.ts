// The WebAssembly modules, compiled once for all workers, which then also share the code that the browser optimises.

import { signal } from '@preact/signals';
import decoders from '../generated/stackglass_decoders_bg.wasm?url';
import rest from '../generated/stackglass_rest.wasm?url';
import core from '../generated/stackglass_wasm_bg.wasm?url';

export const IS_SINGLE_FILE = import.meta.env.MODE === 'single-file';

const SLOW_MS = 1500;

class Download {
  readonly state = signal<'unasked' | 'loading' | 'slow' | 'failed' | 'ready'>('unasked');
  #outcome?: PromiseWithResolvers<WebAssembly.Module>;
  #attempts = 0;

  constructor(readonly url: string) {}

  get(): Promise<WebAssembly.Module> {
    return this.#outcome?.promise ?? this.fetch();
  }

  /** May be called again while a request is stalled. The first to succeed serves all who wait. */
  fetch(): Promise<WebAssembly.Module> {
    const outcome = (this.#outcome ??= Promise.withResolvers());
    const attempt = ++this.#attempts;
    const isAwaited = (): boolean => attempt === this.#attempts && this.state.peek() !== 'ready';
    if (this.state.peek() === 'unasked') this.state.value = 'loading';
    setTimeout(() => this.state.peek() === 'loading' && (this.state.value = 'slow'), SLOW_MS);
    // A cache may hold what failed before. Not compileStreaming, which depends on the host's Content-Type.
    fetch(this.url, { cache: attempt > 1 ? 'reload' : 'default' })
      .then((response) => response.arrayBuffer())
      .then((bytes) => WebAssembly.compile(bytes))
      .then(
        (module) => {
          if (this.#attempts > 1) lateArrivals.value++;
          this.state.value = 'ready';
          (this.#outcome ??= Promise.withResolvers()).resolve(module);
        },
        (error: Error) => {
          if (!isAwaited()) return;
          [this.state.value, this.#outcome] = ['failed', undefined];
          outcome.reject(error);
        },
      );
    // Whoever only prefetches does not care.
    outcome.promise.catch(() => undefined);
    return outcome.promise;
  }
}

export const modules = { core: new Download(core), rest: new Download(rest), decoders: new Download(decoders) };

/** Counts the modules that came only on a later try, so that the panes which went without ask again. */
export const lateArrivals = signal(0);

addEventListener('online', () => {
  for (const download of Object.values(modules)) if (download.state.peek() === 'failed') void download.get();
});
