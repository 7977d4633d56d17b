// What is measured on each workload, and against which target. A row gives lines of the table.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { forms } from './forms.mjs';
import { joining } from './joining.mjs';
import { hotspot, perfScript, samply } from './peers.mjs';
import { TIME_LIMIT_SECONDS, timeProgram } from './process.mjs';
import { secondsOf } from './rewrite.mjs';
import { serveSite } from './site.mjs';

const MB = 1e6;
/** Opening cannot beat reading, so the page also meets its target within this factor of a worker that only reads. */
const NEAR_READING = 1.3;

const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
const inSeconds = (seconds) => (seconds === Infinity ? 'over the time limit' : `${seconds.toFixed(2)} s`);
const inMegabytes = (bytes) => `${Math.round(bytes / MB)} MB`;
const inKilobytes = (bytes) => `${Math.round(bytes / 1000)} kB`;
const inMilliseconds = (ms) => `${Math.round(ms)} ms`;

const atMost = (what, value, limit, format) => ({
  what,
  result: format(value),
  target: `at most ${format(limit)}`,
  met: value <= limit,
});

function faster(what, seconds, peer, peerSeconds, factor) {
  if (peerSeconds === undefined || seconds === undefined) return { what, result: seconds && inSeconds(seconds) };
  const ratio = Math.min(peerSeconds, TIME_LIMIT_SECONDS) / seconds;
  const over = peerSeconds === Infinity ? 'over ' : '';
  return {
    what,
    result: `${inSeconds(seconds)}, ${over}${ratio.toFixed(1)}x ${peer}`,
    target: `${factor}x ${peer}`,
    met: ratio >= factor,
  };
}

/** The median seconds of each chosen tool. They take turns, so that a slow spell of the machine hits them alike. */
async function race(workload, { tools, runs, page, cli }, names, perfOptions = []) {
  const timers = {
    page: async () => (await (await page()).open(workload)).seconds,
    read: async () => (await page()).read(workload, 1),
    'read-apart': async () => (await page()).read(workload, 4),
    cli: () => timeProgram(cli, ['report', workload.recording, ...workload.inputs]),
    samply: () => samply(workload),
    perf: () => perfScript(workload, ...perfOptions),
    hotspot: () => hotspot(workload),
  };
  const times = new Map(names.filter((name) => tools.includes(name)).map((name) => [name, []]));
  for (let round = 0; round < runs; round++) {
    for (const [name, seconds] of times) {
      if (round === 0 || !['perf', 'hotspot'].includes(name)) seconds.push(await timers[name]());
    }
  }
  return Object.fromEntries([...times].map(([name, seconds]) => [name, median(seconds)]));
}

const plain = (what, seconds) => ({ what, result: seconds && inSeconds(seconds) });

function againstSamply(pageFactor, cliFactor, { boundByReading }) {
  return async (workload, bench) => {
    const time = await race(workload, bench, ['page', 'read', 'read-apart', 'cli', 'samply', 'perf', 'hotspot']);
    const page = faster('page', time.page, 'samply', time.samply, pageFactor);
    if (boundByReading && page.target && time.read) {
      page.result += `, ${(time.page / time.read).toFixed(2)}x the time of reading`;
      page.target += `, or ${NEAR_READING}x the time of reading`;
      page.met ||= time.page <= NEAR_READING * time.read;
    }
    return [
      page,
      faster('command line', time.cli, 'samply', time.samply, cliFactor),
      plain('a worker that only reads', time.read),
      plain('the same out of order, four parts at once', time['read-apart']),
      plain('samply', time.samply),
      plain('hotspot-perfparser', time.hotspot),
      plain('perf script', time.perf),
    ];
  };
}

async function compressed(workload, bench) {
  const time = await race(workload, bench, ['page', 'cli', 'perf'], ['--no-inline']);
  return [
    faster('page', time.page, 'perf script', time.perf, 5),
    plain('command line', time.cli),
    plain('perf script --no-inline', time.perf),
  ];
}

/** One opening each in the page and on the command line, with its time and memory. */
function withinLimits({ seconds: timeLimit, bytes: memoryLimit }) {
  const time = (what, seconds) => (timeLimit ? atMost(what, seconds, timeLimit, inSeconds) : plain(what, seconds));
  return async (workload, { tools, page, cli }) => {
    const lines = [];
    if (tools.includes('page')) {
      const { seconds, growth } = await (await page()).openWatched(workload);
      lines.push(
        time('page, with every sample', seconds),
        atMost("the browser's growth", growth, memoryLimit, inMegabytes),
      );
    }
    if (tools.includes('cli')) {
      const peak = join(workload.dir, 'peak-kilobytes');
      const seconds = timeProgram('time', [
        '-f',
        '%M',
        '-o',
        peak,
        cli,
        'report',
        workload.recording,
        ...workload.inputs,
      ]);
      lines.push(
        time('command line', seconds),
        atMost('its peak memory', readFileSync(peak, 'utf8') * 1024, memoryLimit, inMegabytes),
      );
    }
    return lines;
  };
}

function interaction(searches, limits) {
  return async (workload, { page }) => {
    const { growth, ...times } = await (
      await page()
    ).interact(workload, { duration: secondsOf(workload.recording), searches });
    const action = (kind, what) => {
      const line = atMost(what, median(times[kind]), limits[kind], inMilliseconds);
      return { ...line, result: `${line.result} (slowest ${inMilliseconds(Math.max(...times[kind]))})` };
    };
    return [
      plain('opening', times.seconds),
      action('filter', 'changing the time range'),
      action('view', 'switching view'),
      action('zoom', 'zooming'),
      action('search', 'searching'),
      atMost("the browser's growth", growth, 1000 * MB, inMegabytes),
    ];
  };
}

async function codeView(workload, { page, runs }) {
  const results = [];
  while (results.length < runs) results.push(await (await page()).code(workload));
  const frames = results.flatMap(({ frames }) => frames).sort((a, b) => a - b);
  const what = `first opening of ${results[0].instructions.toLocaleString('en')} instructions and their source`;
  return [
    atMost(what, median(results.map(({ opening }) => opening)), 200, inMilliseconds),
    atMost('a frame while scrolling, 95th percentile', frames[Math.floor(0.95 * frames.length)], 20, inMilliseconds),
  ];
}

async function firstVisit(workload, { page, runs, html }) {
  const [{ start, open }, site] = [await page(), await serveSite(dirname(html))];
  const [starts, hosted, single] = [[], [], []];
  while (starts.length < runs) starts.push(await start(site.url));
  while (hosted.length < runs) hosted.push(1000 * (await open({ ...workload, url: site.url })).seconds);
  site.close();
  while (single.length < runs) single.push(1000 * (await open(workload)).seconds);
  const fetched = [...new Set([site.url, ...starts[0].fetched])];
  const bytesOf = (urls) => urls.reduce((sum, url) => sum + site.bytesOf(url), 0);
  return [
    atMost('the start page is usable', median(starts.map(({ ms }) => ms)), 300, inMilliseconds),
    {
      what: 'what it needs for that, with gzip',
      result: inKilobytes(bytesOf(fetched.filter((url) => /\.(html|js|css)$/.test(url)))),
    },
    atMost('with all that loads behind it, for a first flame graph', bytesOf(fetched), MB, inKilobytes),
    atMost('the recording is drawn', median(hosted), 150, inMilliseconds),
    atMost('the same in the single file', median(single), 150, inMilliseconds),
  ];
}

const POOL_SEARCHES = ['s', 'so', 'sort', 'Stage<3>', 'operator'];
const USABLE = { filter: 250, view: 250, zoom: 250, search: 250 };
const HUGE = withinLimits({ bytes: 512 * MB });

/** `workload` defaults to the row's name. */
export const ROWS = {
  start: { workload: 'small', about: 'a first visit, with a small DWARF recording', measure: firstVisit },
  python: {
    about: 'DWARF stacks of CPython, with compressed debug files',
    measure: againstSamply(2, 3, { boundByReading: true }),
  },
  compiler: { about: 'DWARF stacks of a parallel g++ run', measure: againstSamply(2, 3, { boundByReading: true }) },
  threads: {
    about: 'frame pointers, 1,100 threads, heavily inlined C++',
    measure: againstSamply(4, 6, { boundByReading: false }),
  },
  compressed: { about: 'DWARF stacks of CPython, recorded with -z', measure: compressed },
  huge: { about: 'dwarf,65528', measure: HUGE },
  'huge-no-rounds': { about: 'dwarf,65528 without round markers', measure: HUGE },
  'big-debug': { about: 'a 2 GB debug file', measure: withinLimits({ seconds: 10, bytes: 1000 * MB }) },
  forms: { workload: 'build', about: 'opening archives and compressed files', measure: forms },
  joining: { workload: 'wide-stacks', about: '--join-cut-stacks on CPython, against dwarf,65528', measure: joining },
  views: {
    workload: 'threads',
    about: 'using the page on the `threads` recording',
    measure: interaction(POOL_SEARCHES, { filter: 50, view: 100, zoom: 100, search: 100 }),
  },
  code: { workload: 'long-function', about: 'the Code view of one long function', measure: codeView },
  'views-ten-million': {
    workload: 'ten-million',
    about: 'the same recording repeated',
    measure: interaction(POOL_SEARCHES, USABLE),
  },
  'views-deep': {
    workload: 'deep',
    about: 'stacks of 3,000 frames',
    measure: interaction(['l', 'le', 'left', 'middle', 'main'], USABLE),
  },
};
