// What the hosted page loads, and when.

import { gzipSync } from 'node:zlib';
import { answers, expect, filesOf, openTab, serveSite, test } from './support.js';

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
  const { site, close } = await serveSite((url, body) => {
    sizes.set(url, gzipSync(body).length);
    return true;
  });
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
  const { site, close } = await serveSite((url) => !(isDown && isRest(url)));
  const app = await visit(context, site);
  await app.drop(filesOf('dwarf'));
  await expect(app.canvas('Flame graph')).toBeVisible();
  await app.pointAt(0.5, 0, `${answers('dwarf').samples} samples`);
  await app.tab('Functions');
  await expect(app.view).toContainText('could not be loaded from its site');
  isDown = false;
  await app.tab('Bottom up');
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
