// The built page, served as a bare static host would serve it, and the things that a user does to it.

import { mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { basename, extname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { test as base, expect } from '@playwright/test';
import { watchDownloads } from './downloads.js';
import { installProbe } from './probe.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const SUB_PATH = '/some/sub/path/';
// No type for .wasm: the page must not depend on one.
const TYPES = { '.html': 'text/html', '.js': 'text/javascript', '.css': 'text/css', '.svg': 'image/svg+xml' };

export const SINGLE_FILE = pathToFileURL(join(ROOT, 'dist/stackglass.html')).href;

export const siteFiles = () => readdirSync(join(ROOT, 'dist'), { recursive: true });
export const fixture = (path) => join(ROOT, 'tests/fixtures', path);
export const filesOf = (name) => readdirSync(fixture(name)).map((file) => fixture(join(name, file)));

/** What perf and addr2line say of an event, with `under(name)`: the samples that have the function on their stack. */
export function answers(name, event = 0) {
  const recording = JSON.parse(readFileSync(fixture(`answers/${name}.json`), 'utf8'));
  const known = recording.events[event];
  const under = (...path) =>
    Object.entries(known.stacks)
      .filter(([stack]) => `;${stack};`.includes(`;${path.join(';')};`))
      .reduce((sum, [, samples]) => sum + samples, 0);
  const share = (samples) => `${((100 * samples) / known.samples).toFixed(1)}%`;
  return { ...recording, ...known, under, share };
}

export async function serve(respond) {
  const server = createServer(respond);
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const close = () => server.close().closeAllConnections();
  return { origin: `http://127.0.0.1:${server.address().port}`, close };
}

/** `alter` sees each file that is asked for, and may delay it or give another body or a status in its place. */
export async function serveSite(alter = () => undefined) {
  const { origin, close } = await serve(async ({ url }, response) => {
    const path = url === SUB_PATH ? 'index.html' : url.slice(SUB_PATH.length);
    const found = url.startsWith(SUB_PATH) && (await readFile(join(ROOT, 'dist', path)).catch(() => false));
    const answer = found ? ((await alter(url, found)) ?? found) : 404;
    const [status, body] = typeof answer === 'number' ? [answer, ''] : [200, answer];
    response.writeHead(status, { 'content-type': TYPES[extname(path)] ?? 'application/octet-stream' }).end(body);
  });
  return { site: origin + SUB_PATH, close };
}

/** Each file, with its path from where the folder is. */
function listFiles(path) {
  if (!statSync(path).isDirectory()) return [[path, '']];
  return readdirSync(path, { recursive: true })
    .filter((inner) => statSync(join(path, inner)).isFile())
    .map((inner) => [join(path, inner), join(basename(path), inner)]);
}

class App {
  constructor(page) {
    this.page = page;
    this.isChromium = page.context().browser().browserType().name() === 'chromium';
    this.view = page.getByRole('tabpanel');
    this.panel = page.getByRole('complementary');
    this.kept = page.getByRole('status', { name: 'Samples kept' });
    this.chips = page.getByRole('list', { name: 'Filters' }).getByRole('listitem');
    this.tooltip = page.getByRole('tooltip');
    this.alert = page.getByRole('alert');
    this.search = page.getByRole('searchbox', { name: 'Search functions' });
  }

  /** Drags files or folders in from the desktop. */
  async drop(files, { x = 300, y = 300 } = {}) {
    const types = ['dragEnter', 'dragOver', 'dragOver', 'drop'];
    if (this.isChromium) {
      const browser = await this.page.context().newCDPSession(this.page);
      for (const type of types) {
        await browser.send('Input.dispatchDragEvent', {
          type,
          x,
          y,
          data: { items: [], files, dragOperationsMask: 1 },
        });
      }
      return browser.detach();
    }
    // WebDriver cannot drag, so the page gets the same events from a script, with the same files on the disk.
    // A folder comes as the list that the page would make of it.
    const listed = files.flatMap(listFiles);
    const paths = listed.map(([path]) => path);
    await this.#withFiles(paths, { types, x, y, listed }, async (files, { types, x, y, listed }) => {
      const dataTransfer = new DataTransfer();
      files.forEach((file, at) =>
        dataTransfer.items.add(Object.defineProperty(file, 'webkitRelativePath', { value: listed[at][1] })),
      );
      for (const type of types) {
        const event = new DragEvent(type.toLowerCase(), { dataTransfer, bubbles: true, cancelable: true });
        document.elementFromPoint(x, y).dispatchEvent(event);
        await new Promise((resolve) => setTimeout(resolve));
      }
    });
  }

  async #withFiles(paths, argument, useInPage) {
    const input = await this.page.evaluateHandle(() =>
      document.body.appendChild(
        Object.assign(document.createElement('input'), { type: 'file', multiple: true, hidden: true }),
      ),
    );
    await input.setInputFiles(paths);
    const files = await input.evaluateHandle((element) => (element.remove(), [...element.files]));
    await files.evaluate(useInPage, argument);
    await Promise.all([input.dispose(), files.dispose()]);
  }

  async open(name) {
    await this.drop(filesOf(name));
    await this.expectSamples(answers(name).samples);
    await expect(this.page.getByRole('button', { name: / findings?$/ })).toBeVisible();
    await this.settle();
  }

  /** Waits until every pane has its answer, so that nothing moves under the next click or key. */
  settle() {
    return this.page.evaluate(() => probe.settle());
  }

  /** Makes the next such call to the recording's worker meet one of the probe's faults. */
  arm(call, fault, stage) {
    return this.page.evaluate((words) => probe.arm(...words), [call, fault, stage]);
  }

  async expectHeld() {
    await expect.poll(() => this.page.evaluate(() => probe.isHeld())).toBe(true);
  }

  /** Calls `stackglass.open` or `stackglass.add` with files from the disk. */
  async script(method, paths) {
    await this.#withFiles(paths, method, (files, method) => stackglass[method](files));
    await this.settle();
  }

  async choose(click, paths) {
    const [chooser] = await Promise.all([this.page.waitForEvent('filechooser'), click()]);
    await chooser.setFiles(paths);
  }

  async clipboard() {
    if (this.isChromium) await this.page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
    return () => this.page.evaluate(() => navigator.clipboard.readText());
  }

  button(name) {
    return this.page.getByRole('button', { name, exact: true });
  }

  menuItem(name) {
    return this.page.getByRole('menuitem', { name });
  }

  canvas(name) {
    return this.page.getByRole('application', { name });
  }

  async tab(name) {
    await this.click(this.page.getByRole('tab', { name }));
  }

  /** Clicks between two moments of rest. Rows and list items are reused, so one may change while it is aimed at. */
  async click(target, options) {
    await expect(target).toBeVisible();
    await this.settle();
    await target.click(options);
    await this.settle();
  }

  async visitEveryView() {
    for (const tab of await this.page.getByRole('tab').all()) {
      await this.click(tab);
      await expect(this.view.getByText('Working…')).toHaveCount(0);
    }
  }

  row(name) {
    return this.view.getByRole('row').filter({ has: this.page.locator('.name').getByText(name, { exact: true }) });
  }

  /** A list of the side panel or the summary. */
  list(name) {
    return this.page.getByRole('region', { name }).getByRole('listitem');
  }

  /** The place on a canvas that is a share of the way across and `y` pixels down. */
  async place(name, share, y, left = 8) {
    await this.settle();
    const box = await this.canvas(name).boundingBox();
    const width = await this.canvas(name).evaluate((element) => element.clientWidth);
    return [box.x + left + share * (width - left), box.y + y];
  }

  /** Points at a box of the flame graph, whose root is row 0, until its tooltip has the text. */
  async pointAt(share, row, text, name = 'Flame graph') {
    return this.hover(await this.place(name, share, 18 * row + 9 + (name === 'Flame chart' ? 24 : 0)), text);
  }

  /** Points at a place until its tooltip has the text. */
  async hover([x, y], text) {
    const tip = async () => {
      await this.page.mouse.move(x + 1, y);
      await this.page.mouse.move(x, y);
      await this.settle();
      return (await this.tooltip.allTextContents()).join();
    };
    await expect.poll(tip).toMatch(text);
    return [x, y];
  }

  async expectSamples(count) {
    await expect(this.kept).toHaveText(new RegExp(`· ${count.toLocaleString('en-US')} (of|samples?$)`));
  }

  /** Samples by folded stack, as the page exports them under its filter. */
  async stacks(options = {}) {
    const folded = await this.page.evaluate(
      async (options) =>
        (await stackglass.export({ format: 'folded', weight: 'samples', inline: false, ...options })).text(),
      options,
    );
    return Object.fromEntries(
      [...folded.matchAll(/^(.*) (\d+)$/gm)].map(([, stack, samples]) => [stack, Number(samples)]),
    );
  }
}

export async function openTab(context) {
  await context.addInitScript(installProbe);
  return new App(await context.newPage());
}

export const test = base.extend({
  site: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const { site, close } = await serveSite();
      await use(site);
      close();
    },
    { scope: 'worker' },
  ],
  launchOptions: [
    async ({ launchOptions }, use, { project, workerIndex }) => {
      const downloadsPath = join(project.outputDir, `downloads-${workerIndex}`);
      mkdirSync(downloadsPath, { recursive: true });
      await use({ ...launchOptions, downloadsPath });
    },
    { scope: 'worker' },
  ],
  save: ({ page, browserName, launchOptions }, use, info) =>
    use(watchDownloads(page, browserName, launchOptions.downloadsPath, (name) => info.outputPath(name))),
  app: async ({ page, site }, use) => {
    const errors = [];
    await page.addInitScript(installProbe);
    page.on('pageerror', (error) => errors.push(error.message));
    await page.goto(site);
    await use(new App(page));
    expect(errors).toEqual([]);
  },
});

export { expect };
