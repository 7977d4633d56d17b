import type { EventSummary, Tally, TimeRange } from '../generated/types';

const grouped = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });

export function formatCount(count: number): string {
  return grouped.format(count);
}

export function plural(count: number, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

/** Three digits, and the unit that suits them. Each unit is a thousand of the one before, and the first is whole. */
function scaled(value: number, units: string[]): string {
  let step = 0;
  for (; Math.abs(value) >= 999.5 && step < units.length - 1; step++) value /= 1000;
  const size = Math.abs(value);
  const digits = size >= 99.95 || (step === 0 && Number.isInteger(value)) ? 0 : size >= 9.995 ? 1 : 2;
  return `${value.toFixed(digits)} ${units[step]}`.trim();
}

export function formatBytes(bytes: number): string {
  return scaled(Math.round(bytes), ['B', 'kB', 'MB', 'GB', 'TB']);
}

export function formatSeconds(seconds: number): string {
  return seconds === 0 ? '0 s' : scaled(Math.round(seconds * 1e9), ['ns', 'µs', 'ms', 's']);
}

export function formatNumber(value: number): string {
  return scaled(value, ['', 'k', 'M', 'G', 'T', 'P']);
}

/** For columns whose heading names the event. */
export function formatAmount(cost: number, { unit }: EventSummary): string {
  if (unit === 'nanoseconds') return formatSeconds(cost / 1e9);
  return unit === 'bytes' ? formatBytes(cost) : formatNumber(Math.round(cost));
}

/** `cpu_core/cycles/P` and `cycles:u` count cycles; `sched:sched_switch` keeps its name. */
export function countedThing({ name }: EventSummary): string {
  return name.replace(/^\w+\/([\w.-]+)\/\w*$/, '$1').replace(/(:[ukhIGHpPSDWeb]+|\/.*=.*)$/, '');
}

/** Such as `1.20 s` or `3.40 G cycles`. */
export function formatCost(cost: number, event: EventSummary): string {
  return event.unit === 'count' ? `${formatAmount(cost, event)} ${countedThing(event)}` : formatAmount(cost, event);
}

/** A count over a time is a rate, and a time over a count is a time. */
export function formatRatio(ratio: number, numerator: EventSummary, denominator: EventSummary): string {
  if (numerator.unit === denominator.unit) return ratio >= 100 ? formatNumber(ratio) : ratio.toPrecision(3);
  return denominator.unit === 'nanoseconds' ? `${formatNumber(ratio * 1e9)}/s` : formatAmount(ratio, numerator);
}

export function formatShare(part: number, whole: number): string {
  const percent = whole > 0 ? (100 * part) / whole : 0;
  if (percent === 0 || percent === 100) return `${percent}%`;
  if (percent < 0.05) return '<0.1%';
  return percent >= 99.95 && percent < 100 ? '>99.9%' : `${percent.toFixed(1)}%`;
}

/** Where the cost itself counts samples, as in folded stacks, each entry stands for many. */
export function formatSamples(count: number, event: EventSummary): string {
  return plural(count, event.name === 'samples' ? 'stack' : 'sample');
}

export function formatTally({ cost, samples }: Tally, whole: Tally, event: EventSummary): string {
  return `${formatShare(cost, whole.cost)} · ${formatCost(cost, event)} · ${formatSamples(samples, event)}`;
}

export function withSign(change: number, format: (size: number) => string): string {
  return `${change > 0 ? '+' : change < 0 ? '−' : ''}${format(Math.abs(change))}`;
}

/** Such as `+12.0%`, `×3.4` or `new`. */
export function formatGrowth(before: number, after: number): string {
  if (before === 0) return after === 0 ? '0%' : 'new';
  if (after >= 2 * before) return `×${(after / before).toFixed(after < 10 * before ? 1 : 0)}`;
  return withSign(after - before, (size) => formatShare(size, before));
}

/** A moment, with the decimals that tell it from one `resolution` seconds away. */
export function formatTime(seconds: number, resolution: number): string {
  return seconds.toFixed(Math.min(9, Math.max(0, Math.ceil(-Math.log10(resolution) - 1e-9) || 0)));
}

export function formatRange({ from, to }: TimeRange): string {
  const resolution = Math.abs(to - from) / 20 || 1e-3;
  return `${formatTime(from, resolution)}–${formatTime(to, resolution)} s`;
}

export function fileName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

export function formatNames(files: string[]): string {
  return files.slice(0, 3).join(', ') + (files.length > 3 ? ` and ${plural(files.length - 3, 'other file')}` : '');
}
