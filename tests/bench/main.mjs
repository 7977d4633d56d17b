import { createReadStream } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { resolve } from 'node:path';
import { finished } from 'node:stream/promises';
import { parseArgs } from 'node:util';
import { launchPage } from './page.mjs';
import { ROWS } from './rows.mjs';
import { tour, TOUR } from './tour.mjs';
import { workload } from './workloads.mjs';

const TOOLS = ['page', 'read', 'read-apart', 'cli', 'samply', 'perf', 'hotspot'];
const USAGE = `usage: pkg-scripts/bench [--no-build] [--tools LIST] [--runs N] [--browser chromium|firefox]
                         [--page HTML] [--cli PROGRAM] [ROW...]
rows:  ${Object.keys(ROWS).join(' ')} tour tour:WORKLOAD
tools: ${TOOLS.join(',')}`;

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    'no-build': { type: 'boolean' },
    tools: { type: 'string', default: TOOLS.join(',') },
    runs: { type: 'string', default: '5' },
    browser: { type: 'string', default: 'chromium' },
    page: { type: 'string', default: 'dist/stackglass.html' },
    cli: { type: 'string', default: 'target/release/stackglass' },
    help: { type: 'boolean' },
  },
});
const chosen = positionals.length ? positionals : [...Object.keys(ROWS), 'tour'];
const isTour = (name) => name.split(':')[0] === 'tour';
const names = chosen.filter((name) => !isTour(name));
const toured = chosen.filter(isTour).flatMap((name) => name.split(':')[1] ?? TOUR);
const [tools, runs] = [values.tools.split(','), Number(values.runs)];
if (
  values.help ||
  !(runs >= 1) ||
  !['chromium', 'firefox'].includes(values.browser) ||
  names.some((name) => !(name in ROWS)) ||
  tools.some((tool) => !TOOLS.includes(tool))
) {
  console.error(USAGE);
  process.exit(values.help ? 0 : 2);
}

async function warmCache({ recording, files }) {
  for (const path of [recording, ...files]) await finished(createReadStream(path, { highWaterMark: 1 << 22 }).resume());
}

const print = (...cells) => console.log(`| ${cells.join(' | ')} |`);

const sizeOf = ({ bytes, samples }) =>
  `${Math.round(bytes / 1e6).toLocaleString('en')} MB, ${samples.toLocaleString('en')} samples`;

let launched;
const html = resolve(values.page);
const bench = {
  tools,
  runs,
  html,
  cli: resolve(values.cli),
  page: () => (launched ??= launchPage(html, values.browser)),
};

async function printRows(rows) {
  print('Row', 'Measured', 'Result', 'Target', 'Met');
  print(...Array(5).fill('---'));
  for (const { name, about, measure, input } of rows) {
    await warmCache(input);
    let title = `\`${name}\`: ${about}; ${sizeOf(input)}`;
    for (const { what, result, target, met } of (await measure(input, bench)).filter((line) => line.result)) {
      print(title, what, result, target ?? '', target ? (met ? 'met' : '**missed**') : '');
      title = '';
    }
  }
}

async function printTour(inputs) {
  const columns = [];
  for (const input of inputs) columns.push(await warmCache(input).then(() => tour(input, bench)));
  const cell = ({ page, cli }) => [page, cli].map((ms) => (ms ? Math.round(ms).toLocaleString('en') : '–')).join(' / ');
  print('Milliseconds: page / command line', ...toured.map((name) => `\`${name}\``));
  print(...Array(1 + inputs.length).fill('---'));
  print('Recording', ...inputs.map(sizeOf));
  for (const name of Object.keys(columns[0])) print(name, ...columns.map((times) => cell(times[name])));
}

const rows = names.map((name) => ({ name, ...ROWS[name], input: workload(ROWS[name].workload ?? name) }));
const touredInputs = toured.map(workload);
console.log(
  `${cpus()[0].model}, ${availableParallelism()} cores; ${values.browser}; warm cache; median of ${runs} where tools take turns\n`,
);
try {
  if (rows.length > 0) await printRows(rows);
  if (rows.length > 0 && toured.length > 0) console.log();
  if (toured.length > 0) await printTour(touredInputs);
} finally {
  await (await launched)?.close();
}
