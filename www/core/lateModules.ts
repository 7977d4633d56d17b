// The worker's side of the WebAssembly modules that load after the core's: the rest of the core, and the decoders.

import initDecoders, { decode } from '../generated/stackglass_decoders';
import type { InitOutput } from '../generated/stackglass_wasm';
import type { FromWorker, LateModule } from './protocol';

const awaited = new Map<LateModule, PromiseWithResolvers<WebAssembly.Module>>();

/** The page compiles each once for all workers. */
function ask(name: LateModule): Promise<WebAssembly.Module> {
  if (!awaited.has(name)) {
    awaited.set(name, Promise.withResolvers());
    postMessage({ kind: 'needs', name } satisfies FromWorker);
  }
  return awaited.get(name)!.promise;
}

export function receiveModule(name: LateModule, module: WebAssembly.Module | Error): void {
  if (!(module instanceof Error)) return awaited.get(name)!.resolve(module);
  awaited.get(name)!.reject(module);
  awaited.delete(name);
}

let decoders: Promise<unknown> | undefined;

export async function loadDecoders(): Promise<void> {
  const module = await ask('decoders');
  await (decoders ??= initDecoders({ module_or_path: module }));
}

export async function decodeInstructions(request: Uint8Array): Promise<Uint8Array> {
  await loadDecoders();
  return decode(request);
}

let core: WebAssembly.ModuleImports;

export function linkRestTo(exports: InitOutput): void {
  core = { ...exports };
}

/** The core imports this by the name that `wasm_split` gives it, and is called back through its table. */
export async function __wasm_split_load_rest(callback: number, waiter: number): Promise<void> {
  const loading = ask('rest').then((module) => WebAssembly.instantiate(module, { __wasm_split: core }));
  const hasLoaded = await loading.then(Boolean, () => false);
  const table = core.__indirect_function_table as WebAssembly.Table;
  (table.get(callback) as (waiter: number, hasLoaded: boolean) => void)(waiter, hasLoaded);
}
