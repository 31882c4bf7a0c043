// The public module, for web pages and for Node. nearvoice.d.ts documents it.
/** @import { Controls, Schema } from "./types.js" */
import { config, instantiateKernels, loadEngineAssets } from "./assets.js";
import { createEngineNode } from "./engine-node.js";
import { isValid } from "./formats.js";
import { createEngine } from "./wasm/engine.js";

const { Profile, Settings } = config.schemas;
const [MIN_VOLUME_DB, MAX_VOLUME_DB] = config.ranges.volume_db;

/** @type {Record<string, Schema>} The settings that apply to one channel, with no ear. */
const STREAM_SCHEMAS = {
  ...Settings.properties,
  auto_level: { type: "boolean" },
  volume_db: { type: "number", minimum: MIN_VOLUME_DB, maximum: MAX_VOLUME_DB },
  tone_db: Profile.properties.tone_db,
  muted: { type: "boolean" },
};
/** @type {Record<string, Record<string, Schema>>} */
const SCHEMAS_BY_DESTINATION = {
  call: STREAM_SCHEMAS,
  headphones: {
    ...STREAM_SCHEMAS,
    balance_db: Profile.properties.balance_db,
    audiogram: Profile.properties.audiogram,
  },
};

/** @param {Schema} schema */
function formatSchema({ enum: choices, type, minimum, maximum }) {
  if (choices) return `one of ${choices.join(", ")}`;
  if (type === "number") return `a number from ${minimum} to ${maximum}`;
  return type ? `a ${type}` : "null, or thresholds in dB HL by frequency in Hz for left and right";
}

/**
 * Returns a copy of `settings`. Throws if a name is not in `schemas`, or a value violates its schema.
 * @type {(settings: object, schemas: Record<string, Schema>) => Controls}
 */
function validateSettings(settings, schemas) {
  const entries = Object.entries(settings);
  for (const [name, value] of entries) {
    if (!Object.hasOwn(schemas, name)) {
      const expected = Object.keys(schemas).join(", ");
      throw new TypeError(`unknown setting "${name}"; expected one of ${expected}`);
    }
    if (!isValid(value, schemas[name])) {
      const expected = formatSchema(schemas[name]);
      throw new RangeError(`${name} must be ${expected}, got ${JSON.stringify(value)}`);
    }
  }
  return Object.fromEntries(entries);
}

export const situations = structuredClone(config.situations);

/** @type {typeof import("./nearvoice.js").createEnhancer} */
export async function createEnhancer(context, { destination = "headphones", ...settings } = {}) {
  if (!Object.hasOwn(SCHEMAS_BY_DESTINATION, destination)) {
    const expected = Object.keys(SCHEMAS_BY_DESTINATION).join(", ");
    throw new RangeError(`destination must be one of ${expected}, got "${destination}"`);
  }
  const schemas = SCHEMAS_BY_DESTINATION[destination];
  const node = await createEngineNode(context, validateSettings(settings, schemas), destination);
  const setControls = node.set;
  return Object.assign(node, {
    set: (/** @type {object} */ changes) => setControls(validateSettings(changes, schemas)),
  });
}

/** @param {unknown} samples */
function convertToFloat32(samples) {
  if (samples instanceof Float32Array) return samples;
  if (samples instanceof Float64Array) return Float32Array.from(samples);
  if (Array.isArray(samples) && samples.every((sample) => typeof sample === "number")) {
    return Float32Array.from(samples);
  }
  const type = Object.prototype.toString.call(samples).slice("[object ".length, -1);
  throw new TypeError(
    `samples must be one channel of numbers in ±1, as a Float32Array, Float64Array or Array; got ${type}`,
  );
}

/** @type {typeof import("./nearvoice.js").createStream} */
export async function createStream(sampleRate, settings = {}) {
  const controls = validateSettings(settings, STREAM_SCHEMAS);
  const assets = { ...(await loadEngineAssets(sampleRate)), ...(await instantiateKernels()) };
  const engine = createEngine(assets, { live: false });
  engine.set(controls);
  return {
    latencySamples: Math.round((config.delay_ms[sampleRate] * sampleRate) / 1000),
    get speechProbability() {
      return engine.getMeters().speech;
    },
    set: (changes) => engine.set(validateSettings(changes, STREAM_SCHEMAS)),
    process(samples) {
      const input = convertToFloat32(samples);
      const output = new Float32Array(input.length);
      engine.render(input, output, output); // both ears are equal without an audiogram or balance
      return output;
    },
  };
}

/** @type {typeof import("./nearvoice.js").enhance} */
export async function enhance(samples, sampleRate, settings = {}) {
  const input = convertToFloat32(samples);
  const stream = await createStream(sampleRate, settings);
  const padded = new Float32Array(input.length + stream.latencySamples);
  padded.set(input);
  return stream.process(padded).slice(stream.latencySamples);
}
