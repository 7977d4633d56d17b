import type { Progress } from '../generated/types';
import { watchLifeline } from './lifeline';
import { modules } from './modules';
import type { Calls, FromWorker, ToWorker } from './protocol';
import CoreWorker from './worker?worker&inline';

/** The worker has died. */
export class Crash extends Error {}

export class Cancelled extends Error {
  constructor() {
    super('Cancelled.');
  }
}

interface Call {
  message: Extract<ToWorker, { kind: 'call' }>;
  resolve(result: unknown): void;
  reject(error: Error): void;
}

/** What the page needs of a session, wherever that runs. */
export type Link = Pick<Connection, 'call' | 'cancel' | 'close' | 'onProgress' | 'onCrash'>;

/** A worker with a session in it. Calls wait for their turn. */
export class Connection {
  onProgress?: (progress: Progress) => void;
  onCrash?: (crash: Crash) => void;
  readonly #worker = new CoreWorker();
  /** Once the worker has started, the first call is running. */
  readonly #calls: Call[] = [];
  readonly #ready = Promise.withResolvers<void>();
  #started = false;
  #ended?: Error;

  constructor() {
    this.#worker.onmessage = ({ data }: MessageEvent<FromWorker>) => this.#receive(data);
    this.#worker.onerror = (event) => {
      event.preventDefault();
      if (!event.message) return this.#crash('the browser would not start its worker');
      this.#crash(`it ran out of memory or hit a bug in Stackglass (${event.message.replace(/^Uncaught /, '')})`);
    };
    Promise.all([modules.core.get(), this.#ready.promise]).then(
      ([module]) => {
        this.#send({ kind: 'start', module });
        this.#started = true;
        this.#runNext();
      },
      (error) => {
        this.close(new Error(`The page could not load its WebAssembly core (${String(error)}).`));
      },
    );
  }

  get isOpen(): boolean {
    return !this.#ended;
  }

  call<M extends keyof Calls>(method: M, ...parameters: Parameters<Calls[M]>): Promise<ReturnType<Calls[M]>> {
    return new Promise((resolve, reject) => {
      if (this.#ended) return reject(this.#ended);
      this.#calls.push({ message: { kind: 'call', method, parameters }, resolve, reject });
      if (this.#calls.length === 1) this.#runNext();
    });
  }

  /** Withdraws the job's call or asks it to stop, and keeps the session. The views' queries are left alone. */
  cancel(): void {
    const at = this.#calls.findIndex(({ message }) => message.method !== 'query');
    if (at === 0) this.#send({ kind: 'cancel' });
    else if (at > 0) this.#calls.splice(at, 1)[0]!.reject(new Cancelled());
  }

  /** Ends the worker at once, which returns its memory. Only the running call is blamed for a crash. */
  close(reason: Error = new Cancelled()): void {
    this.#ended = reason instanceof Crash ? new Cancelled() : reason;
    this.#worker.terminate();
    this.#calls.shift()?.reject(reason);
    for (const call of this.#calls.splice(0)) call.reject(this.#ended);
  }

  #crash(cause: string): void {
    if (this.#ended) return;
    const crash = new Crash(`The analysis stopped: ${cause}.`);
    this.close(crash);
    this.onCrash?.(crash);
  }

  #send(message: ToWorker): void {
    this.#worker.postMessage(message);
  }

  #runNext(): void {
    if (this.#started && this.#calls[0]) this.#send(this.#calls[0].message);
  }

  #receive(message: FromWorker): void {
    if (message.kind === 'ready') {
      const onEnd = (): void => this.#crash('the browser ended it');
      if (message.lifeline) watchLifeline(message.lifeline, onEnd).catch(() => undefined);
      return this.#ready.resolve();
    }
    if (message.kind === 'progress') return this.onProgress?.(message.progress);
    if (message.kind === 'needs') {
      const outcome = modules[message.name].get().catch((error: Error) => new Error(error.message));
      return void outcome.then((module) => this.#send({ kind: 'module', name: message.name, module }));
    }
    const call = this.#calls.shift();
    this.#runNext();
    if (message.kind === 'result') call?.resolve(message.result);
    else call?.reject(Object.assign(new Error(message.message), { name: message.name }));
  }
}

let spare: Connection | undefined;

/** Starts the worker for the next recording ahead of time. */
export function prepareSpare(): void {
  if (spare) return;
  spare = new Connection();
  // If it fails, so will the first call that matters.
  spare.call('prepare').catch(() => undefined);
}

export function takeSpare(): Connection {
  const connection = spare?.isOpen ? spare : new Connection();
  spare = undefined;
  return connection;
}
