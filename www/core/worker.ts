// The worker's side: one session, driven by messages. A trap is left uncaught, so that the page hears of it.

import { initSync, Session } from '../generated/stackglass_wasm';
import type { Progress, Request } from '../generated/types';
import { decodeInstructions, linkRestTo, loadDecoders, receiveModule } from './lateModules';
import { holdLifeline } from './lifeline';
import type { Calls, FromWorker, ToWorker } from './protocol';
import { collectSpentReads } from './spentReads';

let session: Session;

function send(message: FromWorker): void {
  postMessage(message);
}

async function call(method: keyof Calls, parameters: unknown[]): Promise<void> {
  try {
    const methods = session as unknown as Record<keyof Calls, (...parameters: unknown[]) => unknown>;
    send({ kind: 'result', result: await methods[method](...parameters) });
  } catch (error) {
    if (error instanceof WebAssembly.RuntimeError || !(error instanceof Error)) throw error;
    send({ kind: 'refusal', name: error.name, message: error.message });
  }
}

onmessage = ({ data }: MessageEvent<ToWorker>) => {
  if (data.kind === 'start') {
    collectSpentReads();
    linkRestTo(initSync({ module: data.module }));
    session = new Session((progress: Progress) => send({ kind: 'progress', progress }));
    session.setDecoder(decodeInstructions);
  } else if (data.kind === 'module') {
    receiveModule(data.name, data.module);
  } else if (data.kind === 'cancel') {
    session.cancel();
  } else {
    // The Code view is one key away. If loading fails, it tries again and says why.
    const kind = (data.parameters[0] as Request | undefined)?.kind;
    if (kind === 'hot-lines' || kind === 'code') loadDecoders().catch(() => undefined);
    void call(data.method, data.parameters);
  }
};

onmessageerror = () => send({ kind: 'refusal', name: 'Error', message: 'The browser did not pass the files on.' });
onunhandledrejection = (event) => reportError(event.reason);

void holdLifeline().then((lifeline) => send({ kind: 'ready', lifeline }));
