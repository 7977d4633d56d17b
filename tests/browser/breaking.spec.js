// Whatever is cancelled, dropped at the wrong time or killed, the open recording stays and the page goes on working.

import { copyFileSync, renameSync, utimesSync } from 'node:fs';
import { answers, expect, filesOf, fixture, test } from './support.js';

const dwarf = answers('dwarf');
const RECORDING = fixture('dwarf/perf.data.zst');
const PROGRAM = fixture('dwarf/kitchen');
const ARCHIVE = fixture('symbols/perf.data.tar.bz2');
const PLAIN = filesOf('frame-pointers');
const ON_COMPARE = { x: 1150, y: 300 };
const STAGES = { unpacking: 'Unpacking', reading: 'Reading the recording', naming: 'Naming functions' };

const progress = (app) => app.page.getByRole('progressbar');

/** Opens the files with a filter, and gives the check that all of that is still there and at work. */
async function openFiltered(app, files = [RECORDING, PROGRAM]) {
  await app.script('open', files);
  await app.page.evaluate(() => stackglass.filter({ to: 0.05 }));
  await app.settle();
  const [stacks, kept] = [await app.stacks(), await app.kept.textContent()];
  return async () => {
    await expect(progress(app)).toHaveCount(0);
    await app.tab('Functions');
    await expect(app.view.getByRole('row').nth(1)).toContainText('%');
    await expect(app.chips).toHaveText([/^time/]);
    await expect(app.kept).toHaveText(kept);
    expect(await app.stacks()).toEqual(stacks);
    expect(await app.page.evaluate(() => probe.workersInUse())).toBe(1);
  };
}

async function cancelWhenHeld(app, stage) {
  await app.expectHeld();
  if (stage) await expect(app.page.getByRole('status').getByText(STAGES[stage], { exact: true })).toBeVisible();
  await app.button('Cancel').click();
  await expect.poll(() => app.page.evaluate(() => probe.isHeld())).toBe(false);
}

test.describe('Cancel', () => {
  test('is beside the amount read, the speed and the time left', async ({ app, page }) => {
    await app.arm('open', 'crawl');
    await app.drop(filesOf('dwarf'));
    await expect(page.getByText(/1\.00 GB of 9\.00 GB · [\d.]+ .B\/s · \d+ (s|min) left/)).toBeVisible();
    await app.button('Cancel').click();
    await expect(app.button('Choose files')).toBeVisible();
    await expect(app.alert).toHaveCount(0);
    await app.open('dwarf');
  });

  for (const [job, call, start] of [
    ['opening', 'open', (app) => app.drop([RECORDING, ARCHIVE])],
    ['adding files', 'add', (app) => app.drop([ARCHIVE])],
    ['comparing', 'openBaseline', (app) => app.drop([RECORDING, ARCHIVE], ON_COMPARE)],
  ]) {
    for (const stage of Object.keys(STAGES)) {
      test(`ends ${job} in the midst of ${stage}`, async ({ app }) => {
        const expectAsBefore = await openFiltered(app, [RECORDING]);
        await app.arm(call, 'hang', stage);
        await start(app);
        await cancelWhenHeld(app, stage);
        await expectAsBefore();
        await expect(app.alert).toHaveCount(0);
      });
    }
  }

  for (const [job, call, start] of [
    ['adding files', 'add', (app) => app.drop([fixture('compressed/kitchen')])],
    ['comparing', 'openBaseline', (app) => app.drop(PLAIN, ON_COMPARE)],
  ]) {
    test(`ends ${job} while it waits for the disk`, async ({ app }) => {
      const expectAsBefore = await openFiltered(app, [fixture('compressed/perf.data')]);
      await app.arm(call, 'wait');
      await start(app);
      await cancelWhenHeld(app);
      await expectAsBefore();
      await expect(app.alert).toHaveCount(0);
    });
  }

  const chooseExport = async (app, name) => {
    await app.button('Export').click();
    await app.menuItem(name).click();
  };
  const saveSnapshot = async (app) => {
    await chooseExport(app, 'Snapshot to share');
    await app.button('Save the snapshot').click();
  };
  for (const [job, call, stage, start] of [
    ['an export', 'export', undefined, (app) => chooseExport(app, 'Folded stacks')],
    ['preparing a snapshot', 'snapshotContents', 'naming', (app) => chooseExport(app, 'Snapshot to share')],
    ['saving a snapshot', 'export', undefined, saveSnapshot],
  ]) {
    test(`ends ${job}, and nothing is saved`, async ({ app, save }) => {
      const expectAsBefore = await openFiltered(app);
      await app.arm(call, 'hang', stage);
      await start(app);
      await cancelWhenHeld(app, stage);
      if (start === saveSnapshot) await app.button('Close').click();
      await expectAsBefore();
      await expect(app.alert).toHaveCount(0);
      expect(await save(() => chooseExport(app, 'pprof'))).toMatch(/perf\.pb\.gz$/);
    });
  }

  test('of the way back leaves the job there to be cancelled again', async ({ app }) => {
    const expectAsBefore = await openFiltered(app, [RECORDING]);
    await app.arm('add', 'hang');
    await app.drop([PROGRAM]);
    await app.expectHeld();
    await app.arm('open', 'hang');
    await app.button('Cancel').click();
    await expect.poll(() => app.page.evaluate(() => probe.isArmed())).toBe(false);
    for (const job of ['Going back to the recording', 'Adding files']) {
      await expect(progress(app)).toHaveAccessibleName(job);
      await app.button('Cancel').click();
    }
    await expect.poll(() => app.page.evaluate(() => probe.isHeld())).toBe(false);
    await expectAsBefore();
  });
});

test.describe('a drop during the opening', () => {
  async function dropDuringOpening(app, first, second, named) {
    await app.arm('open', 'wait');
    await app.drop(first);
    await app.expectHeld();
    await app.drop(second);
    await expect(app.page.getByText(`Next, or after Cancel: ${named}`)).toBeVisible();
  }

  for (const [ending, end] of [
    ['has opened', (app) => app.page.evaluate(() => probe.release())],
    ['is cancelled', (app) => app.button('Cancel').click()],
  ]) {
    test(`of another recording opens that once the first ${ending}`, async ({ app, page }) => {
      await dropDuringOpening(app, PLAIN, [RECORDING, PROGRAM], 'perf.data.zst, kitchen');
      await end(app);
      await app.expectSamples(dwarf.samples);
      expect(await app.stacks()).toEqual(dwarf.stacks);
      expect(await page.evaluate(() => probe.workersInUse())).toBe(1);
      await expect(app.alert).toHaveCount(0);
    });
  }

  test('of another recording does not hide why the first failed', async ({ app, page }) => {
    await dropDuringOpening(app, PLAIN, [RECORDING, PROGRAM], 'perf.data.zst, kitchen');
    await page.evaluate(() => probe.kill());
    await app.expectSamples(dwarf.samples);
    await expect(app.alert).toHaveText(/The analysis stopped/);
  });

  test('of a binary is given to that recording', async ({ app, page }) => {
    await dropDuringOpening(app, [fixture('frame-pointers/perf.data')], [fixture('frame-pointers/kitchen')], 'kitchen');
    await page.evaluate(() => probe.release());
    await expect(app.kept).toBeVisible();
    await expect.poll(() => app.stacks()).toEqual(answers('frame-pointers').stacks);
  });
});

test.describe('a worker that', () => {
  test('is killed at rest is replaced, with all files and the baseline', async ({ app, page }) => {
    await app.script('open', [RECORDING]);
    await app.script('add', [PROGRAM]);
    await app.drop([fixture('second-build/perf.data.zst')], ON_COMPARE);
    await expect(app.chips).toContainText(['compared with']);
    await app.drop([fixture('second-build/kitchen')], ON_COMPARE);
    await app.tab('Changes');
    await expect(app.row('garnish')).toContainText('gone');
    await page.evaluate(() => probe.kill());
    await expect(app.alert).toHaveText(/the browser ended it.*has been reopened/);
    await app.settle();
    await expect(app.row('garnish')).toContainText('gone');
    expect(await app.stacks()).toEqual(dwarf.stacks);
  });

  for (const [job, call, start] of [
    ['opening another recording', 'open', (app) => app.drop(PLAIN)],
    ['comparing', 'openBaseline', (app) => app.drop(PLAIN, ON_COMPARE)],
  ]) {
    test(`is killed while ${job} costs only that job`, async ({ app, page }) => {
      const expectAsBefore = await openFiltered(app);
      await app.arm(call, 'wait');
      await start(app);
      await app.expectHeld();
      await page.evaluate(() => probe.kill());
      await expect(app.alert).toHaveText(/the browser ended it.*has been reopened/);
      await expectAsBefore();
    });
  }

  test('traps while opening shows a message, and the next try works', async ({ app }) => {
    await app.arm('open', 'trap');
    await app.drop(filesOf('dwarf'));
    await expect(app.alert).toHaveText(/The analysis stopped.*unreachable/);
    await app.open('dwarf');
    await expect(app.alert).toHaveCount(0);
  });

  test('traps in a view costs only that view', async ({ app }) => {
    const expectAsBefore = await openFiltered(app);
    await app.arm('summary', 'trap');
    await app.tab('Summary');
    await expect(app.alert).toHaveText(/has been reopened/);
    await expect(app.view).toContainText('could not be computed');
    await expectAsBefore();
  });

  test('traps in every flame graph is not restarted for ever', async ({ app, page }) => {
    await page.evaluate(() => probe.armForGood('flame-graph', 'trap'));
    await app.drop(filesOf('dwarf'));
    await expect(app.view).toContainText('could not be computed');
    await app.tab('Functions');
    await expect(app.row('chop')).toBeVisible();
    await expect(progress(app)).toHaveCount(0);
    await app.settle();
    expect(await page.evaluate(() => probe.everUsed.length)).toBeLessThan(6);
  });

  test('traps in every snapshot is restarted once', async ({ app, page }) => {
    const expectAsBefore = await openFiltered(app);
    await page.evaluate(() => probe.armForGood('snapshotContents', 'trap'));
    await app.button('Export').click();
    await app.menuItem('Snapshot to share').click();
    await expect(app.alert).toHaveText(/has been reopened/);
    await expectAsBefore();
    expect(await page.evaluate(() => probe.everUsed.length)).toBe(2);
  });
});

function recordAnew(path) {
  renameSync(path, `${path}.old`);
  copyFileSync(fixture('frame-pointers/perf.data'), path);
  // Chromium goes by this time.
  utimesSync(path, 1, 1);
}

test('a recording that is made anew while it is read is refused', async ({ app, page }, info) => {
  const path = info.outputPath('perf.data');
  copyFileSync(fixture('compressed/perf.data'), path);
  await app.arm('open', 'wait');
  await app.drop([path]);
  await app.expectHeld();
  recordAnew(path);
  await page.evaluate(() => probe.release());
  await expect(app.alert).toHaveText(/changed on disk/);
});

test.describe('a recording that is made anew on the disk', () => {
  test.beforeEach(async ({ app }, info) => {
    const path = info.outputPath('perf.data');
    copyFileSync(fixture('compressed/perf.data'), path);
    await app.script('open', [path]);
    recordAnew(path);
  });

  test('is not read again for added files', async ({ app }) => {
    await app.drop([fixture('compressed/kitchen')]);
    await expect(app.alert).toHaveText(/changed on disk/);
    await app.expectSamples(answers('compressed').samples);
  });

  test('does not pass for the old one in a new worker', async ({ app, page }) => {
    await page.evaluate(() => probe.kill());
    await expect(app.alert).toHaveText(/The analysis stopped.*open it again/i);
    await expect(app.button('Choose files')).toBeVisible();
  });
});

test('twenty recordings in a row leave nothing behind', async ({ app, page, context, browserName }) => {
  const heapSize = async () => {
    await page.requestGC();
    const browser = await context.newCDPSession(page);
    return (await browser.send('Runtime.getHeapUsage')).usedSize;
  };
  const openInTurn = async (count) => {
    for (let round = 0; round < count; round++) {
      await app.script('open', filesOf(round % 2 ? 'dwarf' : 'example'));
      await page.evaluate(() => probe.remember(document.querySelector('.window')));
      await app.tab('Functions');
    }
  };
  // Only Chromium tells the size of its heap.
  const measure = browserName === 'chromium' ? heapSize : () => 0;
  await openInTurn(10);
  const halfway = await measure();
  await openInTurn(10);
  expect(await page.evaluate(() => [probe.everUsed.length, probe.workersInUse()])).toEqual([20, 1]);
  const uncollected = () => page.requestGC().then(() => page.evaluate(() => probe.uncollected()));
  await expect.poll(uncollected).toEqual({ workers: 1, others: 1 });
  expect((await measure()) - halfway).toBeLessThan(1e6);
});
