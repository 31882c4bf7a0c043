// The page's side of recorder-worklet.js. Recordings exist only in the session's memory.
/** @import { Session } from "./session.js" */

/**
 * Records each of `inputs` in mono, against one clock, until the session ends.
 * @param {Session} session
 * @param {AudioNode[]} inputs
 * @param {number} durationS Older frames are overwritten.
 * @returns {Promise<() => Promise<Float32Array[]>>} Reads the tracks; it rejects at the session's end.
 */
export async function startRecorder({ context, signal }, inputs, durationS) {
  await context.audioWorklet.addModule(new URL("recorder-worklet.js", import.meta.url));
  signal.throwIfAborted();
  const node = new AudioWorkletNode(context, "recorder", {
    numberOfInputs: inputs.length,
    channelCount: 1,
    channelCountMode: "explicit",
    processorOptions: { capacity: Math.round(durationS * context.sampleRate) },
  });
  for (const [index, input] of inputs.entries()) input.connect(node, 0, index);
  node.connect(context.destination); // its output is silent, but it must be pulled
  return () =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      signal.addEventListener("abort", () => reject(signal.reason));
      node.port.addEventListener("message", ({ data }) => resolve(data), { once: true });
      node.port.start();
      node.port.postMessage(null);
    });
}
