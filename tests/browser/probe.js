// Runs in the page before its own script. It follows the workers that get a user's files, and can make them fail.
// Other workers are left alone, so no test depends on how many there are or on when they start.

export function installProbe() {
  const reaches = (url) =>
    fetch(url, { mode: 'no-cors' }).then(
      () => true,
      () => false,
    );

  /** Goes in front of the worker's script, and acts on the fault that comes with a call. */
  function inWorker(reaches) {
    const send = postMessage.bind(self);
    const hang = () => {
      send('held');
      for (;;);
    };
    let release;
    const faults = {
      /** A real WebAssembly trap. */
      trap() {
        const unreachableAtStart = [
          0, 97, 115, 109, 1, 0, 0, 0, 1, 4, 1, 96, 0, 0, 3, 2, 1, 0, 8, 1, 0, 10, 5, 1, 3, 0, 0, 11,
        ];
        new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array(unreachableAtStart)));
      },
      /** Never pauses again, from the start or from when the core reports the stage. */
      hang(stage) {
        if (!stage) hang();
        // The core reports by the clock.
        let now = Date.now();
        Date.now = () => (now += 1000);
        self.postMessage = (message) => {
          send(message);
          if (message.progress?.stage === stage) hang();
        };
      },
      /** Reads the first of nine gigabytes, and no more. */
      crawl() {
        for (let done = 0; ; done = 1e9) {
          send({ kind: 'progress', progress: { stage: 'reading', done, total: 9e9 } });
          for (const start = Date.now(); Date.now() - start < 100;);
        }
      },
      /** Waits for the disk, until it is released or told to cancel. */
      wait() {
        const released = new Promise((resolve) => (release = resolve));
        const { read } = ReadableStreamBYOBReader.prototype;
        ReadableStreamBYOBReader.prototype.read = function (view) {
          ReadableStreamBYOBReader.prototype.read = read;
          send('held');
          return released.then(() => this.read(view));
        };
      },
    };
    addEventListener('message', (event) => {
      const { kind, fault, url } = event.data;
      if (kind === 'reach') reaches(url).then((reached) => event.ports[0].postMessage(reached));
      if (kind === 'reach' || kind === 'release' || fault?.name === 'trap') event.stopImmediatePropagation();
      if (kind === 'release' || kind === 'cancel') release?.();
      if (fault) faults[fault.name](fault.stage);
    });
  }

  const { createObjectURL } = URL;
  URL.createObjectURL = (blob) =>
    createObjectURL(
      /javascript/.test(blob.type) ? new Blob([`(${inWorker})(${reaches});`, blob], { type: blob.type }) : blob,
    );

  const madeByPage = new WeakSet();
  window.File = class extends File {
    constructor(...parameters) {
      madeByPage.add(super(...parameters));
    }
  };
  const hasUsersFiles = ([files, folders] = []) =>
    Array.isArray(files) && (folders?.length > 0 || files.some(({ file }) => !madeByPage.has(file)));

  // Panes wait for a module without keeping the worker busy.
  const loading = new Set();
  const watch = (work) => void (loading.add(work), Promise.allSettled([work]).then(() => loading.delete(work)));
  const [{ fetch: plainFetch }, { compile }] = [window, WebAssembly];
  window.fetch = (url, ...options) => {
    const response = plainFetch(url, ...options);
    if (/\.wasm$|^data:application\/wasm/.test(url)) watch(response.then((it) => it.clone().arrayBuffer()));
    return response;
  };
  WebAssembly.compile = (bytes) => {
    const module = compile(bytes);
    watch(module);
    return module;
  };

  const live = new Set();
  const users = () => [...live].filter((worker) => worker.isUsers);
  const isAtWork = () => loading.size > 0 || users().some((worker) => worker.isBusy);
  const nextTask = () => new Promise((resolve) => setTimeout(resolve));
  const { terminate } = Worker.prototype;
  const remembered = [];
  const countAlive = (references) => references.filter((reference) => reference.deref()).length;
  let armed;

  window.Worker = class extends Worker {
    isUsers = false;
    isBusy = false;
    isHeld = false;

    constructor(...parameters) {
      super(...parameters);
      live.add(this);
      this.addEventListener('message', (event) => {
        if (['result', 'refusal'].includes(event.data.kind)) this.isBusy = this.isHeld = false;
        if (event.data !== 'held') return;
        this.isHeld = true;
        event.stopImmediatePropagation();
      });
    }

    postMessage(message, ...others) {
      if (message.kind === 'call') {
        this.isBusy = true;
        if (!this.isUsers && hasUsersFiles(message.parameters)) {
          this.isUsers = true;
          probe.everUsed.push(new WeakRef(this));
        }
        if (this.isUsers && armed && [message.method, message.parameters[0]?.kind].includes(armed.call)) {
          [message, armed] = [{ ...message, fault: armed }, armed.stays && armed];
        }
      }
      super.postMessage(message, ...others);
    }

    terminate() {
      live.delete(this);
      super.terminate();
    }
  };

  const probe = (window.probe = {
    everUsed: [],
    /** The next call of this method or kind of query meets the fault. */
    arm: (call, name, stage) => void (armed = { call, name, stage }),
    armForGood: (call, name) => void (armed = { call, name, stays: true }),
    isArmed: () => !!armed,
    isHeld: () => users().some((worker) => worker.isHeld),
    release: () => users().forEach((worker) => worker.postMessage({ kind: 'release' })),
    /** Ends the workers behind the page's back. */
    kill: () => users().forEach((worker) => terminate.call(worker)),
    async reach(url) {
      const { port1, port2 } = new MessageChannel();
      users()[0].postMessage({ kind: 'reach', url }, [port2]);
      const { data } = await new Promise((resolve) => (port1.onmessage = resolve));
      return { page: await reaches(url), worker: data };
    },
    remember: (object) => void remembered.push(new WeakRef(object)),
    uncollected: () => ({ workers: countAlive(probe.everUsed), others: countAlive(remembered) }),
    giveUpOnDownloads: () => loading.clear(),
    workersInUse: () => users().length,
    /** The page asks its next question within a few tasks of an answer, or of a new layout. */
    async settle() {
      for (let quiet = 0; quiet < 6; quiet = isAtWork() ? 0 : quiet + 1) {
        await (quiet === 3 ? new Promise(requestAnimationFrame) : nextTask());
      }
    },
  });
}
