// The engine in WebAssembly. It runs in the audio worklet, in the page and in Node.
import { instantiate } from "./module.js";

/**
 * @typedef {{ left?: Record<string, number>, right?: Record<string, number> }} Thresholds
 * @typedef {{ audiogram?: Thresholds | null } & Record<string, unknown>} EngineControls
 * @typedef {{ wasm: any, weights: ArrayBuffer, tables: ArrayBuffer, config: any }} EngineAssets
 */

// These are fixed at creation, or written by this module alone.
const INTERNAL_CONTROLS = ["revision", "destination", "amplify", "own_voice_revision"];

/**
 * Writes `values` to a view of the engine's `Controls` struct.
 * @type {(controls: any, config: any, values: EngineControls) => void}
 */
function writeControls(controls, config, { audiogram, ...values }) {
  for (const [name, value] of Object.entries(values)) {
    controls[name][0] = config.choices[name]?.indexOf(`${value}`) ?? value;
  }
  if (audiogram !== undefined) {
    controls.audiogram.fill(0);
    // Integer keys are enumerated in ascending order, as the engine requires.
    controls.audiogram.set(Object.entries(audiogram?.left ?? {}).flat());
    controls.audiogram.set(
      Object.entries(audiogram?.right ?? {}).flat(),
      controls.audiogram.length / 2,
    );
  }
  controls.revision[0]++;
}

/**
 * Creates an engine with one input channel and two output channels.
 * @param {EngineAssets} assets
 * @param {{ destination?: "headphones" | "call", live?: boolean }} options With `live: false` the
 *   output is that of a file: it has no fade-in, lower ceiling or feedback guard.
 */
export function createEngine({ wasm, weights, tables, config }, options = {}) {
  const { destination = "headphones", live = true } = options;
  if (!config.destinations.includes(destination)) {
    const expected = config.destinations.join(", ");
    throw new RangeError(`destination must be one of ${expected}, got "${destination}"`);
  }
  const {
    exports,
    addresses,
    views: [engine, block, weightBytes],
  } = instantiate(wasm, [
    config.engine_structs.engine,
    config.engine_structs.block,
    config.engine_structs.weights,
  ]);
  const [engineAddress, blockAddress, weightsAddress] = addresses;
  const { controls, state } = engine;
  const { frames, source, target } = block;
  const playsToHeadphones = live && destination === "headphones";
  let isVolumeChosen = false;
  weightBytes.set(new Uint8Array(weights));
  engine.tables.set(new Uint8Array(tables));
  engine.input_channels[0] = 1;
  engine.output_channels[0] = 2;
  writeControls(controls, config, {
    ...config.defaults,
    amplify: true,
    destination: live || destination === "call" ? destination : "file",
  });

  const getMeters = () => ({
    howled: state.feedback_guard.feedback_detected[0] > 0,
    /** @type {number} */
    speech: state.meters.speech_probability[0],
    /** @type {number[]} */
    heardDb: [...state.meters.input_band_db],
    /** @type {number[]} */
    keptDb: [...state.meters.output_band_db],
  });

  return {
    /**
     * Changes the given controls. If one is not allowed, it throws and changes none.
     * @param {EngineControls} changes
     */
    set(changes) {
      for (const name of Object.keys(changes)) {
        if (!Object.hasOwn(controls, name) || INTERNAL_CONTROLS.includes(name)) {
          throw new TypeError(`unknown control "${name}"`);
        }
      }
      if (destination === "call" && (changes.audiogram || changes.balance_db)) {
        throw new RangeError('audiogram and balance_db cannot be used with destination "call"');
      }
      isVolumeChosen ||= "volume_db" in changes;
      if (playsToHeadphones && !isVolumeChosen && (changes.auto_level || changes.audiogram)) {
        controls.volume_db[0] = config.initial_volume_db;
      }
      if ("own_voice_probability" in changes) controls.own_voice_revision[0]++;
      writeControls(controls, config, changes);
    },

    /**
     * Runs on the audio thread, so it must not allocate. A missing input is silence.
     * @type {(input: Float32Array | undefined, left: Float32Array, right: Float32Array) => void}
     */
    render(input, left, right) {
      for (let start = 0; start < left.length; start += source.length) {
        const count = Math.min(source.length, left.length - start);
        for (let n = 0; n < count; n++) source[n] = input === undefined ? 0 : input[start + n];
        frames[0] = count;
        exports.process(engineAddress, weightsAddress, blockAddress);
        for (let n = 0; n < count; n++) {
          left[start + n] = target[2 * n];
          right[start + n] = target[2 * n + 1];
        }
      }
    },

    getMeters,
  };
}
