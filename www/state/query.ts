import { signal } from '@preact/signals';
import { useContext, useLayoutEffect, useMemo } from 'preact/hooks';
import { Cancelled, Crash } from '../core/connection';
import { lateArrivals, modules } from '../core/modules';
import { IS_SERVED } from '../core/served';
import type { Request, ResponseTo } from '../generated/types';
import { behindMainView, InMainView, mainViewDrawn, trackMainView } from './drawn';
import { session, type Session } from './session';

/** The latest answer, which stays while a newer question is on its way. */
export type Answer<R extends Request> =
  { data: ResponseTo<R>; request: R; error?: undefined } | { data?: undefined; request?: undefined; error?: string };

/** Questions that brought a worker down, which are not put to the one that replaced it. */
const fatal = new WeakMap<Session['inputs'], Map<string, Crash>>();

export async function ask<R extends Request>({ connection, inputs }: Session, request: R): Promise<ResponseTo<R>> {
  const known = fatal.get(inputs)?.get(JSON.stringify(request));
  if (known) throw known;
  try {
    return (await connection.call('query', request)) as ResponseTo<R>;
  } catch (error) {
    if (error instanceof Crash) fatal.set(inputs, new Map(fatal.get(inputs)).set(JSON.stringify(request), error));
    throw error;
  }
}

/** A worker that waits for the rest of the core answers nothing else meanwhile. */
function lacksModule(request: Request): boolean {
  const isPlainFlameGraph = request.kind === 'flame-graph' && !request.search;
  return !isPlainFlameGraph && !IS_SERVED && modules.rest.state.peek() !== 'ready';
}

/** Has one question out at a time and then asks only the latest, so that a drag never builds a queue. */
class Channel<R extends Request> {
  readonly answer = signal<Answer<R>>({});
  #next?: [Session, R];
  #busy = false;
  #onChange?: () => void;

  constructor(readonly isMain: boolean) {}

  want(question?: [Session, R]): void {
    this.#next = question;
    this.#onChange?.();
    if (this.#busy || !question) return;
    const work = this.#drain();
    if (this.isMain) trackMainView(work);
  }

  async #drain(): Promise<void> {
    this.#busy = true;
    while (this.#next) await (this.isMain ? this.#askLatest() : behindMainView(() => this.#askLatest()));
    this.#busy = false;
  }

  async #askLatest(): Promise<void> {
    const question = this.#next;
    if (question && lacksModule(question[1])) {
      // The last answer would pass for the new one during a long download.
      this.answer.value = {};
      const changed = new Promise<void>((resolve) => (this.#onChange = resolve));
      await Promise.race([changed, modules.rest.get().catch(() => undefined)]);
      if (this.#next !== question) return;
    }
    if (!this.#next) return;
    const [asked, request] = this.#next;
    this.#next = undefined;
    try {
      this.answer.value = { data: await ask(asked, request), request };
    } catch (error) {
      if (!(error instanceof Cancelled)) this.answer.value = { error: (error as Error).message };
    }
  }
}

/** Asks again whenever the request or the profile changes. Panes around the main view wait for its first drawing. */
export function useQuery<R extends Request>(request: R | false | null | undefined): Answer<R> {
  const isMain = useContext(InMainView);
  const channel = useMemo(() => new Channel<R>(isMain), []);
  const asked = session.value;
  const wanted = (isMain || mainViewDrawn.value) && request;
  useLayoutEffect(() => {
    if (asked && wanted) channel.want([asked, wanted]);
    return () => channel.want();
  }, [asked, JSON.stringify(wanted), lateArrivals.value]);
  return channel.answer.value;
}
