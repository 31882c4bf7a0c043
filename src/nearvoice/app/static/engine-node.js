// The engine as an AudioWorkletNode, with every control. nearvoice.js exposes the documented ones.
/** @import { Destination, Meters } from "./nearvoice.js" */
/** @import { Controls } from "./types.js" */
import { ASSET_URLS } from "./asset-urls.js";
import { config, loadEngineAssets } from "./assets.js";

/** @typedef {Awaited<ReturnType<typeof createEngineNode>>} EngineNode */

/**
 * @param {BaseAudioContext} context
 * @param {Controls} controls Initial values, which are not validated.
 * @param {Destination} destination
 */
export async function createEngineNode(context, controls, destination = "headphones") {
  const [assets] = await Promise.all([
    loadEngineAssets(context.sampleRate),
    context.audioWorklet.addModule(ASSET_URLS["worklet.js"]),
  ]);
  const node = new AudioWorkletNode(context, "nearvoice", {
    channelCount: 1,
    channelCountMode: "explicit",
    outputChannelCount: [2],
    processorOptions: {
      assets,
      destination,
      controls: { ...config.defaults, ...controls },
      baseLatencyS: "baseLatency" in context ? context.baseLatency : 0,
    },
  });
  /** @type {((meters: Meters) => void)[]} */
  const pendingRequests = [];
  node.port.onmessage = ({ data }) => pendingRequests.shift()?.(data);
  return Object.assign(node, {
    delayMs: config.delay_ms[context.sampleRate],
    /** @param {Controls} changes */
    set: (changes) => node.port.postMessage({ type: "set", controls: changes }),
    /** @returns {Promise<Meters>} */
    meters: () =>
      new Promise((resolve) => {
        pendingRequests.push(resolve);
        node.port.postMessage({ type: "meters" });
      }),
    close() {
      node.disconnect();
      node.port.postMessage({ type: "close" });
    },
  });
}
