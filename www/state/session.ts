// The open recording: its worker, the files behind it, and the long jobs that change them.

import { batch, signal } from '@preact/signals';
import { Cancelled, Crash, prepareSpare, takeSpare, type Link } from '../core/connection';
import { arePlainFolders, inputNames, joinInputs, NO_INPUTS } from '../core/inputs';
import { IS_SINGLE_FILE, modules } from '../core/modules';
import type { Inputs } from '../core/protocol';
import { ServedLink } from '../core/served';
import { sketchFlameGraph, stopWarmingUp } from '../core/warmUp';
import type { Overview } from '../generated/types';
import { mainViewDrawn, whenDrawn } from './drawn';
import { inTurn, problem, runJob, shown } from './job';
import { DEFAULT_VIEW, navigate } from './view';

const CANCEL_GRACE_MS = 400;

/** All that it takes to rebuild a session in another worker. */
interface Sources {
  inputs: Inputs;
  added: Inputs[];
  /** The baseline's recording, and then what was added to it. */
  baselineInputs: Inputs[];
  joinCutStacks: boolean;
}

const NO_SOURCES: Sources = { inputs: NO_INPUTS, added: [], baselineInputs: [], joinCutStacks: false };

/** Replaced whenever the profile changes, which makes every view ask again. */
export interface Session extends Sources {
  connection: Link;
  overview: Overview;
  baseline?: Overview;
}

export const session = signal<Session | undefined>();

/** Counts the recordings opened, so that views can start afresh for each. */
export const recordingNumber = signal(0);

/** Files that came before their recording. */
export const waiting = signal<Inputs>(NO_INPUTS);

export function currentSession(): Session {
  if (!session.value) throw new Error('No recording is open.');
  return session.value;
}

async function describe(connection: Link, sources: Sources): Promise<Session> {
  const overviewOf = (kind: 'overview' | 'baseline-overview'): Promise<Overview> =>
    connection.call('query', { kind }) as Promise<Overview>;
  const overview = await overviewOf('overview');
  const baseline = sources.baselineInputs.length > 0 ? await overviewOf('baseline-overview') : undefined;
  return { ...sources, connection, overview, baseline };
}

/** Works in a fresh worker, so that cancelling is instant and a failure leaves the open recording alone. */
async function load(title: string, sources: Sources, needless?: Promise<unknown>): Promise<Session> {
  stopWarmingUp();
  // The download goes on while the files are read.
  if (!IS_SINGLE_FILE) void modules.rest.get();
  const connection = takeSpare();
  const { inputs, added, baselineInputs, joinCutStacks } = sources;
  let isLoading = true;
  void needless?.then(() => isLoading && connection.close());
  try {
    return await runJob({ title, connection, cancel: () => connection.close() }, async () => {
      await connection.call('open', inputs.files, inputs.folders);
      for (const { files, folders } of added) await connection.call('add', files, folders);
      if (joinCutStacks) await connection.call('setJoinCutStacks', true);
      for (const [at, { files, folders }] of baselineInputs.entries()) {
        await connection.call(at === 0 ? 'openBaseline' : 'addToBaseline', files, folders);
      }
      return describe(connection, sources);
    });
  } catch (error) {
    connection.close();
    prepareSpare();
    throw error;
  } finally {
    isLoading = false;
  }
}

/** Firefox gives a new worker whatever has the files' names by now. */
async function reload(title: string, before: Session, needless?: Promise<unknown>): Promise<Session> {
  const after = await load(title, before, needless);
  const identity = ({ overview, baseline }: Session): string =>
    JSON.stringify([overview, baseline].map((it) => [it?.duration, it?.events.map(({ amount }) => amount)]));
  if (identity(after) === identity(before)) return after;
  after.connection.close();
  throw new Error('The recording has changed on disk since it was handed over. Open it again.');
}

async function adopt(loaded: Session, alongside?: () => void): Promise<void> {
  session.value?.connection.close();
  loaded.connection.onCrash = (crash) => shown(inTurn(() => recover(loaded.connection, crash)));
  batch(() => {
    alongside?.();
    session.value = loaded;
  });
  await whenDrawn();
  mainViewDrawn.value = true;
  // Starting a worker takes a while, and what was just drawn should be shown first.
  setTimeout(prepareSpare);
}

async function recover(crashed: Link, crash: Crash): Promise<void> {
  const lost = session.value;
  if (lost?.connection !== crashed) return;
  try {
    await adopt(await reload('Reopening the recording', lost));
  } catch (error) {
    session.value = undefined;
    throw error instanceof Cancelled || error instanceof Crash
      ? crash
      : new Error(`${crash.message} ${(error as Error).message}`);
  }
  problem.value = `${crash.message} The recording has been reopened.`;
}

async function openNow(inputs: Inputs): Promise<void> {
  const loaded = await load('Opening', { ...NO_SOURCES, inputs });
  // The worker does this while the page lays out the window. A failure shows when the view asks for itself.
  sketchFlameGraph(loaded.connection).catch(() => undefined);
  await adopt(loaded, () => {
    // The first recording takes the URL's state, as after a reload.
    if (session.value) navigate(DEFAULT_VIEW);
    mainViewDrawn.value = false;
    waiting.value = NO_INPUTS;
    recordingNumber.value++;
  });
}

/** Works in the open recording's own worker, which keeps the profile if that fails or is cancelled. */
async function work<T>(title: string, call: (to: Link) => Promise<T>, onCancel?: () => void): Promise<T> {
  const before = currentSession();
  const { connection } = before;
  const done = call(connection);
  const failed = new Promise((resolve) => void done.catch(resolve));
  for (;;) {
    const deaf = Promise.withResolvers<'deaf'>();
    const cancel = (): void => {
      onCancel?.();
      connection.cancel();
      setTimeout(deaf.resolve, CANCEL_GRACE_MS, 'deaf');
    };
    const ending = Promise.race([done.then(() => 'done'), deaf.promise]);
    if ((await runJob({ title, connection, cancel }, () => ending)) === 'done') return done;
    // Unpacking and naming never pause to hear a cancel. The worker goes only once another has replaced it.
    const reopened = await reload('Going back to the recording', before, failed).catch(() => undefined);
    if (reopened) return adopt(reopened).then(() => Promise.reject(new Cancelled()));
  }
}

async function change(title: string, changes: Partial<Sources>, call: (to: Link) => Promise<void>): Promise<void> {
  const before = currentSession();
  await work(title, call);
  session.value = await describe(before.connection, { ...before, ...changes });
  await whenDrawn();
}

/** Makes something of the recording that is open now. What is finished after a cancel is thrown away. */
export function produce<T>(title: string, call: (to: Link) => Promise<T>): Promise<T> {
  const [recording, unwanted] = [recordingNumber.value, new AbortController()];
  const callUnlessCancelled = (to: Link): Promise<T> => call(to).finally(() => unwanted.signal.throwIfAborted());
  return inTurn(() => {
    if (recordingNumber.value !== recording) throw new Error('Nothing was saved: another recording opened first.');
    return work(title, callUnlessCancelled, () => unwanted.abort(new Cancelled()));
  });
}

/** Says whether the files hold a recording of their own. */
async function addNow(inputs: Inputs): Promise<boolean> {
  const added = [...currentSession().added, inputs];
  let holdsRecording = false;
  await change('Adding files', { added }, async (to) => {
    holdsRecording = await to.call('add', inputs.files, inputs.folders);
  });
  return holdsRecording;
}

/** Workers share no memory, so a wrong guess at which should have an archive unpacks it twice. It changes no outcome. */
function usuallyServes({ files }: Inputs): boolean {
  const servingArchive = /(\.d?deb|\.rpm|\.tar\.bz2|stackglass-files.*\.tar\.gz)$/;
  return files.some(({ path }) => servingArchive.test(path)) && !files.some(({ path }) => /\.data(\.\w+)?$/.test(path));
}

function lacksRecording(error: unknown): boolean {
  return error instanceof Error && error.name === 'NoRecording';
}

async function openOrWait(inputs: Inputs): Promise<void> {
  const all = joinInputs(waiting.value, inputs);
  try {
    await openNow(all);
  } catch (error) {
    if (lacksRecording(error)) waiting.value = all;
    throw error;
  }
}

export function open(inputs: Inputs): Promise<void> {
  return inTurn(() => openNow(inputs), inputNames(inputs));
}

/** Shows the recording that the `stackglass` program has open. */
export function openServed(): Promise<void> {
  return inTurn(async () => {
    stopWarmingUp();
    const link = new ServedLink();
    const sources = { ...NO_SOURCES, joinCutStacks: await link.attach() };
    await adopt(await describe(link, sources), () => (mainViewDrawn.value = false));
  });
}

export function add(inputs: Inputs): Promise<void> {
  return inTurn(async () => void (await (session.value ? addNow(inputs) : openOrWait(inputs))), inputNames(inputs));
}

/** Opens the recording among the files, or else gives them to the open one, or else keeps them for the next. */
export function receive(inputs: Inputs): Promise<void> {
  return inTurn(async () => {
    if (!session.value) return openOrWait(inputs);
    // A build folder often holds a recording too, but it is dropped for its binaries.
    if (arePlainFolders(inputs)) {
      await addNow(inputs);
    } else if (inputs.folders.length === 0 && usuallyServes(inputs)) {
      if (await addNow(inputs)) await openNow(inputs);
    } else {
      await openNow(inputs).catch((error: Error) => (lacksRecording(error) ? addNow(inputs) : Promise.reject(error)));
    }
  }, inputNames(inputs));
}

function compareNow(inputs: Inputs): Promise<void> {
  const baselineInputs = [inputs];
  return change('Opening the baseline', { baselineInputs }, (to) =>
    to.call('openBaseline', inputs.files, inputs.folders),
  );
}

function addToBaselineNow(inputs: Inputs): Promise<void> {
  const baselineInputs = [...currentSession().baselineInputs, inputs];
  return change('Adding files', { baselineInputs }, (to) => to.call('addToBaseline', inputs.files, inputs.folders));
}

export function compareWith(inputs: Inputs): Promise<void> {
  return inTurn(() => compareNow(inputs), inputNames(inputs));
}

export function addToBaseline(inputs: Inputs): Promise<void> {
  return inTurn(() => addToBaselineNow(inputs), inputNames(inputs));
}

/** As `receive`, for the other side of a comparison. */
export function receiveBaseline(inputs: Inputs): Promise<void> {
  return inTurn(async () => {
    if (!currentSession().baseline) return compareNow(inputs);
    if (arePlainFolders(inputs)) return addToBaselineNow(inputs);
    await compareNow(inputs).catch((error: Error) =>
      lacksRecording(error) ? addToBaselineNow(inputs) : Promise.reject(error),
    );
  }, inputNames(inputs));
}

export function stopComparing(): Promise<void> {
  return inTurn(() => change('Closing the baseline', { baselineInputs: [] }, (to) => to.call('closeBaseline')));
}

export function setJoinCutStacks(on: boolean): Promise<void> {
  return inTurn(() => change('Rebuilding the stacks', { joinCutStacks: on }, (to) => to.call('setJoinCutStacks', on)));
}
