// The audio thread's side of engine-node.js. app/web_module.py inlines the imports.
/** @import { Destination } from "./nearvoice.js" */
/** @import { Controls, EngineAssets } from "./types.js" */
import { createEngine } from "./wasm/engine.js";

const DROPOUT_MARGIN_MS = 40; // beyond twice the device's buffer
const DROPOUT_WARMUP_S = 1;
const MAX_CLOCK_SKEW = 0.002; // between the audio clock and the wall clock

/** Counts the times that rendering fell behind the wall clock, by a stall or by steady overload. */
class DropoutCounter {
  count = 0;
  #renderedMs = 0;
  #baselineMs = Number.POSITIVE_INFINITY;
  #thresholdMs;

  /** @param {number} baseLatencyS */
  constructor(baseLatencyS) {
    this.#thresholdMs = DROPOUT_MARGIN_MS + 2000 * baseLatencyS;
  }

  /** @param {number} frameCount */
  update(frameCount) {
    const blockMs = (1000 * frameCount) / sampleRate;
    this.#renderedMs += blockMs;
    if (this.#renderedMs < 1000 * DROPOUT_WARMUP_S) return;
    const lagMs = Date.now() - this.#renderedMs; // a worklet has no finer clock
    this.#baselineMs = Math.min(this.#baselineMs + MAX_CLOCK_SKEW * blockMs, lagMs);
    if (lagMs - this.#baselineMs > this.#thresholdMs) {
      this.count++;
      this.#baselineMs = lagMs;
    }
  }
}

/** @param {Float32Array | undefined} block */
function isAllZeros(block) {
  for (let index = 0; block && index < block.length; index++) if (block[index] !== 0) return false;
  return true;
}

class EngineProcessor extends AudioWorkletProcessor {
  hasPlayed = false;
  isClosed = false;
  silentFrameCount = 0;

  /** @param {{ processorOptions: { assets: EngineAssets, destination: Destination, controls: Controls, baseLatencyS: number } }} options */
  constructor({ processorOptions: { assets, destination, controls, baseLatencyS } }) {
    super();
    this.engine = createEngine(assets, { destination });
    this.engine.set(controls);
    this.dropouts = new DropoutCounter(baseLatencyS);
    // The page polls the meters, so that `process` never allocates a message.
    this.port.onmessage = ({ data }) => {
      if (data.type === "set") this.engine.set(data.controls);
      else if (data.type === "meters") this.postMeters();
      else if (data.type === "close") this.isClosed = true;
    };
  }

  postMeters() {
    this.port.postMessage({
      ...this.engine.getMeters(),
      hasPlayed: this.hasPlayed,
      silentS: this.silentFrameCount / sampleRate,
      dropoutCount: this.dropouts.count,
    });
  }

  /** @type {(inputs: Float32Array[][], outputs: Float32Array[][]) => boolean} */
  process(inputs, outputs) {
    if (this.isClosed) return false;
    const input = inputs[0][0];
    const frameCount = outputs[0][0].length;
    this.engine.render(input, outputs[0][0], outputs[0][1]);
    this.dropouts.update(frameCount);
    this.silentFrameCount = isAllZeros(input) ? this.silentFrameCount + frameCount : 0;
    this.hasPlayed = true;
    return true;
  }
}

registerProcessor("nearvoice", EngineProcessor);
