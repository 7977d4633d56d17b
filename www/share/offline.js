// The hosted page's service worker. The build puts VERSION and FILES in front of this.
/* global VERSION, FILES, clients, registration */

// Copies of the site under other paths share the origin's caches.
const PREFIX = `${registration.scope} `;
const CACHE = PREFIX + VERSION;
const PATIENCE_MS = 4000;

async function store() {
  const cache = await caches.open(CACHE);
  const fresh = (path) => new Request(path, { cache: 'no-cache' });
  await cache.addAll(FILES.map(fresh));
  // Only saving a snapshot as a web page needs it, and a host may leave it out.
  await cache.add(fresh('stackglass.html')).catch(() => undefined);
}

async function forgetOlder() {
  const older = (await caches.keys()).filter((name) => name.startsWith(PREFIX) && name !== CACHE);
  await Promise.all(older.map((name) => caches.delete(name)));
}

/** An asset's name changes with its content. For the rest the host has the last word, while it answers. */
async function answer(request) {
  const path = new URL(request.url).pathname.replace(/index\.html$/, '');
  const [cache, isAsset] = [await caches.open(CACHE), path.includes('/assets/')];
  const stored = await cache.match(path, { ignoreVary: true });
  if (!stored) return fetch(request);
  // The page asks for a reload of a module that it could not use.
  if (isAsset && request.cache !== 'reload') return stored;
  const silence = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS));
  const fresh = await Promise.race([fetch(request).catch(() => undefined), silence]);
  if (!fresh || fresh.status >= 500 || (isAsset && !fresh.ok)) return stored;
  if (isAsset) await cache.put(path, fresh.clone());
  return fresh;
}

// A new version waits until no tab runs the old one, which may still need its assets.
addEventListener('install', (event) => event.waitUntil(store()));
addEventListener('activate', (event) => event.waitUntil(forgetOlder().then(() => clients.claim())));
addEventListener('fetch', (event) => {
  const { request } = event;
  if (request.method === 'GET' && request.url.startsWith(registration.scope)) event.respondWith(answer(request));
});
