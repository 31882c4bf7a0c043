// Caches the app for offline use. app/site.py prepends the constants BUILD and FILES.
const worker = /** @type {ServiceWorkerGlobalScope} */ (/** @type {unknown} */ (self));
const CACHE_PREFIX = `nearvoice ${worker.registration.scope} `;
const CACHE_NAME = CACHE_PREFIX + BUILD;

// The weights are cached too, in the background: the first sound may be played offline.
async function fillCache() {
  const cache = await caches.open(CACHE_NAME);
  await cache.addAll(["./", ...FILES].map((name) => new Request(name, { cache: "reload" })));
}

async function replaceOlderCaches() {
  const olderNames = (await caches.keys()).filter(
    (name) => name.startsWith(CACHE_PREFIX) && name !== CACHE_NAME,
  );
  await Promise.all(olderNames.map((name) => caches.delete(name)));
  await worker.clients.claim();
}

/** @param {Request} request */
async function fetchCacheFirst(request) {
  const options = { cacheName: CACHE_NAME, ignoreSearch: true };
  return (await caches.match(request, options)) ?? fetch(request);
}

worker.addEventListener("install", (event) => event.waitUntil(fillCache()));
worker.addEventListener("activate", (event) => event.waitUntil(replaceOlderCaches()));
worker.addEventListener("fetch", (event) => event.respondWith(fetchCacheFirst(event.request)));
// A page posts when the listener accepts this version. Otherwise it waits until every tab closes.
worker.addEventListener("message", () => worker.skipWaiting());
