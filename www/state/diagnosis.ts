import { signal, useSignalEffect } from '@preact/signals';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { BinaryRow } from '../generated/types';
import { plural } from '../ui/format';
import { job, outcome } from './job';
import { useQuery, type Answer } from './query';
import { session } from './session';

/** Findings, stack health and files, which are about the whole recording. */
export const diagnosis = signal<Answer<{ kind: 'diagnosis' }>>({});

function describeGain(before: BinaryRow[] | undefined, after: BinaryRow[]): string {
  if (!before) return 'Added. Files shows what each binary has and lacks.';
  const sources = (row: BinaryRow): string[] =>
    [row.code, row.unwind_tables, row.symbols, row.lines].flatMap((file, part) =>
      file ? `${row.path} ${part} ${file.path}` : [],
    );
  const known = new Set(before.flatMap(sources));
  const gainers = after.filter((row) => sources(row).some((source) => !known.has(source)));
  if (gainers.length === 0) return 'Added, but no binary gained code or symbols. Files shows what each one lacks.';
  return `Added code or symbols for ${gainers.length === 1 ? gainers[0]!.name : plural(gainers.length, 'binary', 'binaries')}.`;
}

/** Keeps `diagnosis` up to date for the several panes that show it, and says what added files have changed. */
export function useDiagnosis(): void {
  const answer = useQuery({ kind: 'diagnosis' });
  const additions = useRef({ main: 0, baseline: 0 });
  // An answer that comes during a job may already be of its outcome.
  const beforeJob = useRef(answer.data);
  useSignalEffect(() => {
    if (job.value) beforeJob.current = diagnosis.peek().data;
  });
  useLayoutEffect(() => {
    const [before, after] = [beforeJob.current, answer.data];
    const { added = [], baselineInputs = [] } = session.peek() ?? {};
    if (after && added.length > additions.current.main)
      outcome.value = describeGain(before?.files.binaries, after.files.binaries);
    if (after?.baseline_files && baselineInputs.length > Math.max(1, additions.current.baseline))
      outcome.value = describeGain(before?.baseline_files?.binaries, after.baseline_files.binaries);
    [diagnosis.value, additions.current] = [answer, { main: added.length, baseline: baselineInputs.length }];
  }, [answer]);
}
