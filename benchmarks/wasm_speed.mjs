// node wasm_speed.mjs SITE_DIRECTORY < samples.f32
// Prints, as JSON, the CPU time of the app's engine at 48 kHz and of its preference model.
import fs from "node:fs";

const SAMPLE_RATE = 48_000;
const BLOCK_LENGTH = 128; // Web Audio's render quantum
const REPEAT_COUNT = 4;
const PAIR_COUNT = 12;

const siteDirectory = fs.realpathSync(process.argv[2]);
const { createEngine } = await import(`${siteDirectory}/wasm/engine.js`);
const { createNoiseReductionModel } = await import(`${siteDirectory}/wasm/fitting.js`);

/** @param {string} name */
const readAsset = (name) => fs.readFileSync(`${siteDirectory}/${name}`);
const config = JSON.parse(readAsset("config.json").toString());
const assets = {
  config,
  wasm: readAsset("engine.wasm"),
  weights: readAsset("weights.bin"),
  tables: readAsset(`tables-${SAMPLE_RATE}.bin`),
};
const samples = new Float32Array(new Uint8Array(fs.readFileSync(0)).buffer);
const blocks = Array.from({ length: samples.length / BLOCK_LENGTH }, (_, index) =>
  samples.subarray(BLOCK_LENGTH * index, BLOCK_LENGTH * (index + 1)),
);

/** @param {() => void} work */
function measureCpuMs(work) {
  const start = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000;
}

/** Returns the fraction of one core that a live engine takes, in the fastest of a few passes. */
function measureEngineLoad() {
  const engine = createEngine(assets);
  engine.set({ audiogram: { left: { 1000: 40 }, right: { 1000: 50 } } });
  const left = new Float32Array(BLOCK_LENGTH);
  const right = new Float32Array(BLOCK_LENGTH);
  const timesMs = Array.from({ length: REPEAT_COUNT }, () =>
    measureCpuMs(() => {
      for (const block of blocks) engine.render(block, left, right);
    }),
  );
  return Math.min(...timesMs) / ((1000 * samples.length) / SAMPLE_RATE);
}

/** Returns the longest CPU time that choosing the next pair of a fitting takes. */
function measureMaxPairMs() {
  const proposePair = createNoiseReductionModel(assets);
  const checkpoint = { seed: 1, start: config.defaults, answers: /** @type {object[]} */ ([]) };
  const timesMs = Array.from({ length: PAIR_COUNT }, (_, index) =>
    measureCpuMs(() => {
      const { a, b } = proposePair(checkpoint);
      checkpoint.answers.push({ a, b, choice: "ab"[index % 2] });
    }),
  );
  return Math.max(...timesMs);
}

console.log(JSON.stringify({ engineLoad: measureEngineLoad(), maxPairMs: measureMaxPairMs() }));
