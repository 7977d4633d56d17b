// What the hosted page loads, and when.

import { gzipSync } from 'node:zlib';
import { answers, expect, filesOf, fixture, openTab, serveSite, test } from './support.js';

const isRest = (url) => url.includes('stackglass_rest');

/** A tab whose copy of the site for use offline is never made. */
async function visit(context, site) {
  await context.addInitScript(() => void (navigator.serviceWorker.register = () => new Promise(() => {})));
  const app = await openTab(context);
  await app.page.goto(site);
  return app;
}

test('all up to the first flame graph is under 1 MB, and the rest waits for a recording', async ({ context }) => {
  const sizes = new Map();
  const { site, close } = await serveSite((url, body) => void sizes.set(url, gzipSync(body).length));
  const app = await visit(context, site);
  await expect.poll(() => [...sizes.keys()].filter((url) => /\.(wasm|zst|bin)$/.test(url))).toHaveLength(4);
  expect([...sizes.keys()].filter(isRest)).toEqual([]);
  expect([...sizes.values()].reduce((sum, size) => sum + size)).toBeLessThan(1e6);
  await app.open('dwarf');
  expect([...sizes.keys()].filter(isRest)).toHaveLength(1);
  close();
});

test('without the rest there is still a flame graph, and other views say why and recover', async ({ context }) => {
  let isDown = true;
  const { site, close } = await serveSite((url) => (isDown && isRest(url) ? 503 : undefined));
  const app = await visit(context, site);
  await app.drop(filesOf('dwarf'));
  await expect(app.canvas('Flame graph')).toBeVisible();
  await app.pointAt(0.5, 0, `${answers('dwarf').samples} samples`);
  await expect(app.page.getByText('no check for damage or missing files')).toBeVisible();
  await app.tab('Functions');
  await expect(app.view).toContainText('could not be loaded from its site');
  isDown = false;
  await app.button('Try again').click();
  await expect(app.row('chop')).toBeVisible();
  await app.expectSamples(answers('dwarf').samples);
  await expect(app.page.getByRole('button', { name: / findings?$/ })).toBeVisible();
  close();
});

test('without a service worker the page loads the rest by itself, and then needs no host', async ({ app, page }) => {
  const { site, close } = await serveSite();
  await page.addInitScript(() => delete Navigator.prototype.serviceWorker);
  await page.goto(site);
  const fetched = () => page.evaluate(() => performance.getEntriesByType('resource').map(({ name }) => name));
  await expect.poll(async () => (await fetched()).filter(isRest)).toHaveLength(1);
  close();
  await app.open('dwarf');
  expect(await app.stacks()).toEqual(answers('dwarf').stacks);
});

test('while the rest is stalled, the flame graph follows the user and files can be added', async ({ context }) => {
  let requests = 0;
  const { site, close } = await serveSite((url) =>
    isRest(url) && ++requests === 1 ? new Promise(() => {}) : undefined,
  );
  const app = await visit(context, site);
  await app.drop([fixture('dwarf/perf.data.zst')]);
  await expect(app.page.getByText('is still downloading')).toBeVisible();
  await app.page.evaluate(() => probe.giveUpOnDownloads());
  await app.search.fill('chop');
  await expect(app.view).toContainText('Working…');
  await app.search.fill('');
  await app.drop([fixture('dwarf/kitchen')]);
  await app.pointAt(0.1, 2, 'main');
  await app.page.evaluate(() => stackglass.filter({ to: 0.05 }));
  await expect(app.kept).toBeHidden();
  await app.button('Try again').click();
  await expect(app.panel).toContainText('chop');
  await expect(app.page.getByRole('button', { name: / findings?$/ })).toBeVisible();
  await expect(app.page.getByText(/no binary gained|is still downloading/)).toHaveCount(0);
  close();
});

test.describe('the stored copy', () => {
  test.use({ serviceWorkers: 'allow' });

  test('mends a bad module, and stands in for a host that fails', async ({ app, page }) => {
    let fault = (url) => (isRest(url) ? '<p>Back soon' : undefined);
    const { site, close } = await serveSite((url) => fault(url));
    await page.goto(site);
    await page.waitForFunction(() => navigator.serviceWorker.controller);
    for (fault of [() => undefined, () => 503]) {
      await page.reload();
      await app.open('dwarf');
      expect(await app.stacks()).toEqual(answers('dwarf').stacks);
    }
    close();
  });
});
