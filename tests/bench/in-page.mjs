// The functions that run in the page, each of which Playwright sends there on its own. `picked` holds the files.

/** Gives the others `go`, which shows a state as Back would, and `timed`, which gives milliseconds. */
export function installHelpers() {
  window.drawn = async () => {
    // Clearing a time range that is already clear does nothing but wait for the drawing.
    await stackglass.filter(JSON.parse(new URLSearchParams(location.hash.slice(1)).get('time')) ?? {});
    document.body.getBoundingClientRect();
  };
  window.go = (state) => {
    const fields = Object.entries(state).map(([name, value]) => [name, JSON.stringify(value)]);
    history.pushState(null, '', `#${new URLSearchParams(fields)}`);
    dispatchEvent(new PopStateEvent('popstate'));
    return drawn();
  };
  window.pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  window.until = async (condition) => {
    while (!condition()) await pause(2);
  };
  window.timed = async (action) => {
    await pause(100);
    const start = performance.now();
    await action();
    return performance.now() - start;
  };
}

/** Each stream reads its own part of the file. They are globals because a read stalls once they are garbage collected. */
export function readingWorker(count) {
  self.onmessage = async ({ data: file }) => {
    const [copy, part] = [new Uint8Array(1 << 20), Math.ceil(file.size / count)];
    self.streams = Array.from({ length: count }, (_, at) => file.slice(at * part, (at + 1) * part).stream());
    self.readers = self.streams.map((stream) => stream.getReader({ mode: 'byob' }));
    let chunk = { value: new Uint8Array(copy.length) };
    while (self.readers.length > 0) {
      chunk = await self.readers[0].read(new Uint8Array(chunk.value.buffer));
      copy.set(chunk.value);
      const reader = self.readers.shift();
      if (!chunk.done) self.readers.push(reader);
    }
    self.postMessage('done');
  };
  self.postMessage('ready');
}

export async function timeReading(code) {
  const worker = new Worker(URL.createObjectURL(new Blob([code])));
  const message = () =>
    new Promise((resolve, reject) => Object.assign(worker, { onmessage: resolve, onerror: reject }));
  await message();
  return timed(() => (worker.postMessage(picked[0]), message()));
}

export const timeOpening = () => timed(() => stackglass.open(picked));

export async function countSamples() {
  const { events } = await stackglass.report();
  return events.reduce((sum, event) => sum + (event.derived ? 0 : event.samples), 0);
}

/** Gives the milliseconds of each action, by kind. */
export async function timeActions({ duration, searches }) {
  const times = { filter: [], view: [], zoom: [], search: [] };
  const time = async (kind, action) => times[kind].push(await timed(action));
  const clickRow = (row) => {
    const graph = document.querySelector('[data-view-focus]');
    const { left, top } = graph.getBoundingClientRect();
    graph.dispatchEvent(
      new MouseEvent('click', { bubbles: true, detail: 1, clientX: left + 12, clientY: top + row * 19 + 8 }),
    );
    if (!location.hash.includes('zoom=')) throw new Error('A click on the flame graph did not zoom.');
    return drawn();
  };

  for (let step = 1; step <= 9; step++) {
    await time('filter', () => stackglass.filter({ from: (duration * step) / 100, to: duration * (1 - step / 100) }));
  }
  await go({});
  const tabs = ['top-down', 'bottom-up', 'functions', 'summary', 'heat-map', 'flame-chart'];
  for (const view of [...tabs.map((tab) => ({ tab })), { direction: 'bottom-up' }, {}]) {
    await time('view', () => go(view));
  }
  for (const search of searches) await time('search', () => go({ search }));
  for (const row of [1, 2, 3]) {
    await go({});
    await time('zoom', () => clickRow(row));
  }
  return times;
}

/** Opens `main` in the Code view for the first time, then scrolls five rows in each frame. */
export async function timeCode() {
  const frame = () => new Promise(requestAnimationFrame);
  const selected = { name: 'main', binary: null };
  await go({ selected });
  await pause(900);
  const opening = await timed(async () => {
    await go({ selected, tab: 'code' });
    await until(() => document.querySelectorAll('.code-rows [aria-selected=true]').length === 2);
  });

  const list = document.querySelector('[aria-label=Instructions]');
  const frames = [];
  list.scrollTop = 0;
  for (let last = await frame(); frames.length < 120;) {
    list.scrollTop += 100;
    const now = await frame();
    frames.push(now - last);
    last = now;
  }
  return { opening, frames, instructions: list.ariaRowCount - 1 };
}

/** One of the tour's operations, from the plain flame graph. `awaits` is a selector for what comes after the view. */
export async function timeOperation({ state, awaits = 'body', exported }) {
  await go({});
  await pause(200);
  const ms = await timed(async () => {
    if (exported) return stackglass.export(exported);
    await go(state);
    await until(() => document.querySelector(awaits));
  });
  const failure = document.body.innerText.match(/This view could not be computed.*\n*.*/);
  if (failure) throw new Error(failure[0]);
  return ms;
}

/** From the start of navigation until the start page is painted and takes files. */
export async function timeStart() {
  await until(() => window.stackglass && performance.getEntriesByName('first-contentful-paint').length);
  const [painted] = performance.getEntriesByName('first-contentful-paint');
  return Math.max(painted.startTime, performance.getEntriesByType('navigation')[0].domContentLoadedEventEnd);
}
