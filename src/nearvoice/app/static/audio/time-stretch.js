// Waveform-similarity overlap-add (WSOLA; Verhelst and Roelands, 1993). A media element's
// `playbackRate` would do the same, but it cannot be fed sample-accurately into a running graph.

const HOP_S = 0.015; // half a Hann window
const SEARCH_RADIUS_S = 0.008; // the range spans a pitch period at 63 Hz
const SEARCH_RATE_HZ = 8000; // the coarse search and the correlation are decimated to this

/**
 * Returns the offset in `first`..`last` whose segment best matches the one at `referenceOffset`,
 * by normalised cross-correlation.
 * @param {Float32Array} samples
 * @param {{ referenceOffset: number, length: number, stride: number }} reference
 * @param {number} first
 * @param {number} last
 * @param {number} step
 */
function findBestOffset(samples, { referenceOffset, length, stride }, first, last, step) {
  let bestOffset = first;
  let bestScore = Number.NEGATIVE_INFINITY;
  for (let offset = first; offset <= last; offset += step) {
    let product = 0;
    let energy = 1e-12;
    for (let index = 0; index < length; index += stride) {
      const sample = samples[offset + index];
      product += sample * samples[referenceOffset + index];
      energy += sample * sample;
    }
    const score = product / Math.sqrt(energy);
    if (score > bestScore) {
      bestScore = score;
      bestOffset = offset;
    }
  }
  return bestOffset;
}

/**
 * Changes the speed of mono audio and keeps its pitch. The result fades in and out.
 * @param {Float32Array} samples
 * @param {number} sampleRate In Hz.
 * @param {number} speed Below 1 is slower.
 */
export function stretchTime(samples, sampleRate, speed) {
  const hop = Math.round(HOP_S * sampleRate);
  const length = 2 * hop;
  const radius = Math.round(SEARCH_RADIUS_S * sampleRate);
  const stride = Math.max(Math.floor(sampleRate / SEARCH_RATE_HZ), 1);
  const window = Float32Array.from({ length }, (_, i) => Math.sin((Math.PI * i) / length) ** 2);
  const padded = new Float32Array(samples.length + 2 * (length + radius));
  padded.set(samples);
  const segmentCount = Math.ceil(samples.length / (hop * speed));
  const output = new Float32Array((segmentCount + 1) * hop);
  let referenceOffset = 0; // where the previous segment would continue
  for (let segment = 0; segment < segmentCount; segment++) {
    const nominal = Math.round(segment * hop * speed);
    const reference = { referenceOffset, length, stride };
    /** @type {(centre: number, range: number, step: number) => number} */
    const searchAround = (centre, range, step) =>
      findBestOffset(padded, reference, Math.max(centre - range, 0), centre + range, step);
    const offset =
      Math.abs(referenceOffset - nominal) <= radius
        ? referenceOffset
        : searchAround(searchAround(nominal, radius, stride), stride, 1);
    for (let index = 0; index < length; index++) {
      output[segment * hop + index] += window[index] * padded[offset + index];
    }
    referenceOffset = offset + hop;
  }
  return output;
}
