// Loads the files that app/assets.py generates, in a browser or in Node.
/** @import { Config, EngineAssets } from "./types.js" */
import { ASSET_URLS } from "./asset-urls.js";

export class AssetError extends Error {
  name = "AssetError";
}

/**
 * @param {URL} url An http(s), data or file URL.
 * @returns {Promise<ArrayBuffer>}
 */
export async function readBytes(url) {
  try {
    if (url.protocol === "file:") {
      // Not an import, which a bundler would try to resolve for the browser.
      const { readFile } = /** @type {any} */ (globalThis).process.getBuiltinModule("fs/promises");
      return new Uint8Array(await readFile(url)).buffer;
    }
    const response = await fetch(url);
    if (!response.ok) throw new Error(`HTTP status ${response.status}`);
    return await response.arrayBuffer();
  } catch (cause) {
    throw new AssetError(`nearvoice could not load ${url}: ${cause}`, { cause });
  }
}

/** @type {Map<string, Promise<ArrayBuffer>>} */
const cache = new Map();

/**
 * Loads an asset once. A failed load is retried at the next call.
 * @param {string} name A key of `ASSET_URLS`.
 */
export function loadAsset(name) {
  const bytes =
    cache.get(name) ??
    readBytes(ASSET_URLS[name]).catch((error) => {
      cache.delete(name);
      throw error;
    });
  cache.set(name, bytes);
  return bytes;
}

/**
 * Loads a recording or text that only the app uses, and that the npm package omits.
 * @param {string} name
 */
export const fetchBytes = (name) => readBytes(new URL(name, import.meta.url));

/** @type {Config} */
export const config = JSON.parse(new TextDecoder().decode(await loadAsset("config.json")));

/**
 * Returns a new WebAssembly instance for one engine or model. It is asynchronous because
 * Chrome 111 to 114 refuse to compile or instantiate over 4 kB synchronously on the main thread.
 */
export async function instantiateKernels() {
  const { instance } = await WebAssembly.instantiate(await loadAsset("engine.wasm"));
  return { config, wasm: instance };
}

/**
 * @param {number} sampleRate In Hz.
 * @returns {Promise<EngineAssets>}
 * @throws {RangeError} If the engine has no tables for `sampleRate`.
 */
export async function loadEngineAssets(sampleRate) {
  if (!Object.hasOwn(config.delay_ms, sampleRate)) {
    const expected = Object.keys(config.delay_ms).join(", ");
    throw new RangeError(`sampleRate must be one of ${expected}, got ${sampleRate}`);
  }
  const names = ["engine.wasm", "weights.bin", `tables-${sampleRate}.bin`];
  const [wasm, weights, tables] = await Promise.all(names.map(loadAsset));
  return { config, wasm, weights, tables };
}
