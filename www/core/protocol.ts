import type { ExportRequest, Progress, Request, Response, SnapshotContents } from '../generated/types';

/** What the user handed over. Folders are looked into lazily. */
export interface Inputs {
  files: { path: string; file: File }[];
  folders: FileSystemDirectoryHandle[];
}

type InputArguments = [Inputs['files'], Inputs['folders']];

/** The session's methods, which run one at a time. */
export interface Calls {
  prepare(): void;
  open(...inputs: InputArguments): void;
  /** Says whether the files hold a recording of their own. */
  add(...inputs: InputArguments): boolean;
  openBaseline(...inputs: InputArguments): void;
  addToBaseline(...inputs: InputArguments): void;
  closeBaseline(): void;
  setJoinCutStacks(on: boolean): void;
  query(request: Request): Response;
  export(request: ExportRequest): Blob;
  snapshotContents(request: ExportRequest): SnapshotContents;
}

export type LateModule = 'rest' | 'decoders';

export type ToWorker =
  | { kind: 'start'; module: WebAssembly.Module }
  | { kind: 'call'; method: keyof Calls; parameters: unknown[] }
  | { kind: 'module'; name: LateModule; module: WebAssembly.Module | Error }
  | { kind: 'cancel' };

export type FromWorker =
  | { kind: 'ready'; lifeline?: string }
  | { kind: 'progress'; progress: Progress }
  | { kind: 'needs'; name: LateModule }
  | { kind: 'result'; result: unknown }
  | { kind: 'refusal'; name: string; message: string };
