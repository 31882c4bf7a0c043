// Tests of wasm/engine.js. Run as: node wasm_engine.test.mjs EXPORTED_SITE
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

const directory = fs.realpathSync(process.argv[2]);
const SAMPLE_RATE = 16000;
/** @param {string} name */
const readAsset = (name) => fs.readFileSync(`${directory}/${name}`);
const { createEngine } = await import(`${directory}/wasm/engine.js`);
const config = JSON.parse(readAsset("config.json").toString());
const assets = {
  config,
  wasm: readAsset("engine.wasm"),
  weights: readAsset("weights.bin"),
  tables: readAsset(`tables-${SAMPLE_RATE}.bin`),
};
const AUDIOGRAM = { left: { 1000: 10 }, right: { 1000: 90 } };

/** @param {number} levelDbfs */
function generateTone(levelDbfs) {
  const amplitude = Math.SQRT2 * 10 ** (levelDbfs / 20);
  return Float32Array.from({ length: SAMPLE_RATE }, (_, n) => amplitude * Math.sin(n / 3));
}

/** @type {(controls: object, input: Float32Array, options?: object) => Float32Array[]} */
function render(controls, input, options) {
  const engine = createEngine(assets, options);
  const [left, right] = [new Float32Array(input.length), new Float32Array(input.length)];
  engine.set(controls);
  engine.render(input, left, right);
  return [left, right];
}

/** @type {(samples: Float32Array) => number} The level of the second half, in dBFS. */
function measureLevelDb(samples) {
  const tail = samples.subarray(samples.length / 2);
  return 10 * Math.log10(tail.reduce((sum, sample) => sum + sample * sample, 0) / tail.length);
}

/** @type {(actual: number, expected: number, tolerance?: number) => void} */
function assertNear(actual, expected, tolerance = 0.1) {
  assert.ok(Math.abs(actual - expected) <= tolerance, `expected ${expected}, got ${actual}`);
}

test("a test signal skips noise reduction, the AGC and the probe, but not the volume", () => {
  const controls = { test_signal: true, auto_level: true, volume_db: -6 };
  const [left] = render(controls, generateTone(-45));
  const [expected] = render({ max_reduction_db: 0, volume_db: -6 }, generateTone(-45), {
    live: false,
  });
  assert.ok(measureLevelDb(left.map((sample, n) => sample - expected[n])) < -120);
  assertNear(measureLevelDb(left), -51);
});

test("a test signal gets each ear's prescription and the limiter", () => {
  const controls = { test_signal: true, audiogram: AUDIOGRAM, volume_db: -20 };
  const [left, right] = render(controls, generateTone(-30)).map(measureLevelDb);
  assert.ok(left > -62 && right > left + 10, `levels are ${left} and ${right} dBFS`);
  assert.ok(measureLevelDb(render(controls, generateTone(0))[1]) < -25);
});

test("headphones start low when they amplify and no volume is given", () => {
  for (const amplification of [{ auto_level: true }, { audiogram: AUDIOGRAM }]) {
    const [automatic, chosen] = [{}, { volume_db: 0 }].map((volume) =>
      measureLevelDb(
        render({ test_signal: true, ...amplification, ...volume }, generateTone(-40))[0],
      ),
    );
    assertNear(automatic - chosen, config.initial_volume_db);
  }
});

test("a call has no lower ceiling, and rejects an audiogram", () => {
  const [left] = render({ max_reduction_db: 0 }, generateTone(-5), { destination: "call" });
  assertNear(measureLevelDb(left), -5);
  const call = createEngine(assets, { destination: "call" });
  assert.throws(() => call.set({ audiogram: AUDIOGRAM }), RangeError);
});

test("the destination cannot be changed or misspelt", () => {
  assert.throws(() => createEngine(assets).set({ destination: "call" }), TypeError);
  assert.throws(() => createEngine(assets).set({ live: false }), TypeError);
  assert.throws(() => createEngine(assets, { destination: "speaker" }), RangeError);
});

test("overflowing input stays under the ceiling", () => {
  const scales = [1e-40, 1, 30, 1e5, 1e30, 3e38, Infinity, NaN];
  const input = generateTone(-3).map((sample, n) => sample * scales[Math.floor(n / 2000)]);
  const controls = { audiogram: AUDIOGRAM, auto_level: true, volume_db: 20, tone_db: 10 };
  for (const output of render(controls, input)) {
    assert.ok(output.every((sample) => Math.abs(sample) <= 10 ** (-9 / 20)));
    assert.ok(output.some((sample) => sample !== 0));
  }
});
