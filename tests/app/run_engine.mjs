// node run_engine.mjs SITE SAMPLE_RATE CONTROLS_JSON < input.f32 > output.f32
// Writes the left channel, then the right. It fails if rendering allocates.
import fs from "node:fs";
import v8 from "node:v8";

const BLOCK_LENGTH = 128;
const BLOCK_COUNT = 600;
// Reading the statistics allocates about 2 kB. One boxed number in each block would add 7 kB.
const MAX_GROWTH_BYTES = 5000;

const [siteDirectory, sampleRate, controlsJson] = process.argv.slice(2);
const { loadEngineAssets } = await import(`${fs.realpathSync(siteDirectory)}/assets.js`);
const { createEngine } = await import(`${fs.realpathSync(siteDirectory)}/wasm/engine.js`);
const { live, ...controls } = JSON.parse(controlsJson);
const engine = createEngine(await loadEngineAssets(Number(sampleRate)), { live });
const input = new Float32Array(new Uint8Array(fs.readFileSync(0)).buffer);
const output = new Float32Array(2 * input.length);
engine.set(controls);
engine.render(input, output.subarray(0, input.length), output.subarray(input.length));
process.stdout.write(new Uint8Array(output.slice().buffer));

const [block, left, right] = [0, 1, 2].map((index) =>
  input.slice(BLOCK_LENGTH * index, BLOCK_LENGTH * (index + 1)),
);
const getNewSpaceBytes = () =>
  v8.getHeapSpaceStatistics().find((space) => space.space_name === "new_space")?.space_used_size ??
  NaN;
const growthBytes = [1, 2, 3].map(() => {
  const initialBytes = getNewSpaceBytes();
  for (let count = 0; count < BLOCK_COUNT; count++) engine.render(block, left, right);
  return getNewSpaceBytes() - initialBytes;
});
if (!(Math.abs(growthBytes[2]) <= MAX_GROWTH_BYTES)) {
  throw new Error(`rendering allocates: the heap grew by ${growthBytes} bytes in three runs`);
}
