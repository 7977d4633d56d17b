// Drives the built page, a fresh tab for each measurement.
import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { launch } from '../browser/browsers.js';
import * as inPage from './in-page.mjs';

const MEMORY_POLL_MS = 50;
/** Nobody finds and drops a file sooner, and a new tab keeps the processors busy at first. */
const FINDING_FILES_MS = 2000;

async function inTab(browser, url, work) {
  const tab = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
  try {
    await tab.goto(url);
    await tab.evaluate(inPage.installHelpers);
    return await work(tab);
  } finally {
    await tab.close();
  }
}

/** Makes `window.picked` hold the files, as a file dialog would give them. */
async function pick(tab, paths) {
  const input = await tab.evaluateHandle(() =>
    document.body.appendChild(
      Object.assign(document.createElement('input'), { type: 'file', multiple: true, hidden: true }),
    ),
  );
  await input.setInputFiles(paths);
  await input.evaluate((element) => void (window.picked = [...element.files]));
  await tab.waitForTimeout(FINDING_FILES_MS);
}

function residentBytes(pid) {
  try {
    return Number(readFileSync(`/proc/${pid}/status`, 'utf8').match(/VmRSS:\s*(\d+)/)?.[1] ?? 0) * 1024;
  } catch {
    return 0; // It has ended.
  }
}

/** Adds to the result of `work` how far the resident memory of all of Chromium's processes rose while it ran. */
async function withGrowth(browser, work) {
  const session = await browser.newBrowserCDPSession();
  const { processInfo } = await session.send('SystemInfo.getProcessInfo');
  const total = () => processInfo.reduce((sum, { id }) => sum + residentBytes(id), 0);
  const before = total();
  let peak = before;
  const poll = setInterval(() => (peak = Math.max(peak, total())), MEMORY_POLL_MS);
  const result = await work().finally(() => clearInterval(poll));
  return { ...result, growth: Math.max(peak, total()) - before };
}

/** `name` is `chromium` or `firefox`. */
export async function launchPage(html, name) {
  const browser = await launch(name, name === 'chromium' ? { args: ['--disable-gpu', '--disable-quic'] } : {});

  /** Opens the workload, checks that no sample is missing, and goes on with `more`. Watching memory takes time too. */
  const open = ({ recording, files, samples, url = pathToFileURL(html).href }, more, watch = (work) => work()) =>
    inTab(browser, url, async (tab) => {
      await pick(tab, [recording, ...files]);
      return watch(async () => {
        const seconds = (await tab.evaluate(inPage.timeOpening)) / 1000;
        const found = await tab.evaluate(inPage.countSamples);
        if (samples !== undefined && found !== samples)
          throw new Error(`The page shows ${found} of the ${samples} samples of ${recording}.`);
        return { seconds, ...(await more?.(tab)) };
      });
    });

  const watch = (work) => withGrowth(browser, work);
  return {
    open,
    openWatched: (workload) => open(workload, undefined, watch),
    interact: (workload, options) => open(workload, (tab) => tab.evaluate(inPage.timeActions, options), watch),
    code: (workload) => open(workload, (tab) => tab.evaluate(inPage.timeCode)),
    start: (url) =>
      inTab(browser, url, async (tab) => {
        const ms = await tab.evaluate(inPage.timeStart);
        await tab.waitForTimeout(FINDING_FILES_MS);
        return {
          ms,
          fetched: await tab.evaluate(() => performance.getEntriesByType('resource').map(({ name }) => name)),
        };
      }),
    read: ({ recording }, streams) =>
      inTab(browser, 'about:blank', async (tab) => {
        await pick(tab, [recording]);
        return (await tab.evaluate(inPage.timeReading, `(${inPage.readingWorker})(${streams})`)) / 1000;
      }),
    close: () => browser.close(),
  };
}
