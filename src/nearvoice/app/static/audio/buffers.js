// Helpers for mono AudioBuffers.

/** @type {(samples: Float32Array, sampleRate: number) => AudioBuffer} */
export function createAudioBuffer(samples, sampleRate) {
  const buffer = new AudioBuffer({ length: samples.length, sampleRate });
  buffer.getChannelData(0).set(samples);
  return buffer;
}

/** @type {(context: BaseAudioContext, samples: Float32Array) => AudioBufferSourceNode} */
export const createBufferSource = (context, samples) =>
  new AudioBufferSourceNode(context, { buffer: createAudioBuffer(samples, context.sampleRate) });

/** @param {number} frameCount Returns that many samples, uniform in ±1. */
export const generateWhiteNoise = (frameCount) =>
  Float32Array.from({ length: frameCount }, () => 2 * Math.random() - 1);
