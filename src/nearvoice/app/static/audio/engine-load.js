// Measures how much of one core the engine takes on this device.
/** @import { Controls } from "../types.js" */
import { config, instantiateKernels, loadEngineAssets } from "../assets.js";
import { createEngine } from "../wasm/engine.js";
import { generateWhiteNoise } from "./buffers.js";

const RUN_DURATION_S = 0.1;
const RUN_COUNT = 6; // the first runs include the browser's tier-up compilation
const NOISE_AMPLITUDE = 0.025;

/**
 * Returns processing time over audio time, from the fastest of several runs.
 * @param {number} sampleRate In Hz.
 * @param {Controls} controls
 */
export async function measureEngineLoad(sampleRate, controls) {
  const assets = { ...(await loadEngineAssets(sampleRate)), ...(await instantiateKernels()) };
  const engine = createEngine(assets);
  engine.set({ ...config.defaults, ...controls });
  const frameCount = Math.round(RUN_DURATION_S * sampleRate);
  const input = generateWhiteNoise(frameCount).map((sample) => sample * NOISE_AMPLITUDE);
  const output = new Float32Array(frameCount);
  let fastestMs = Number.POSITIVE_INFINITY;
  for (let run = 0; run < RUN_COUNT; run++) {
    await new Promise((resolve) => setTimeout(resolve)); // keeps the page responsive
    const startMs = performance.now();
    engine.render(input, output, output);
    fastestMs = Math.min(fastestMs, performance.now() - startMs);
  }
  return fastestMs / 1000 / RUN_DURATION_S;
}
