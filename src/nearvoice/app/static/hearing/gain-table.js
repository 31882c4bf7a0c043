// The prescribed gains, looked up in the table from hearing/gain_table.py.
/** @import { Thresholds, VoiceGainTable } from "./types.js" */
import { config } from "../assets.js";

const { channel_hz, losses_db } = config.volume_policy;

/**
 * Interpolates linearly, and holds the first and last values. `xs` must be ascending.
 * @type {(x: number, xs: number[], ys: number[]) => number}
 */
function interpolate(x, xs, ys) {
  const upper = xs.findIndex((value) => value >= x);
  if (upper <= 0) return ys[upper === 0 ? 0 : ys.length - 1];
  const fraction = (x - xs[upper - 1]) / (xs[upper] - xs[upper - 1]);
  return ys[upper - 1] + fraction * (ys[upper] - ys[upper - 1]);
}

/** @type {(hz: number, frequenciesHz: number[], values: number[]) => number} */
export const interpolateOverOctaves = (hz, frequenciesHz, values) =>
  interpolate(Math.log(hz), frequenciesHz.map(Math.log), values);

/** @type {(thresholds: Thresholds, hz: number) => number} Integer keys iterate in order. */
export const interpolateThresholdDb = (thresholds, hz) =>
  interpolateOverOctaves(hz, Object.keys(thresholds).map(Number), Object.values(thresholds));

/**
 * Returns each channel's gain. An ear with no threshold above 0 dB HL is not amplified.
 * @param {VoiceGainTable} voice
 * @param {Thresholds} thresholds
 */
export function lookUpGainsDb({ gains_db }, thresholds) {
  const hasLoss = Object.values(thresholds).some((thresholdDb) => thresholdDb > 0);
  return channel_hz.map((hz, channel) =>
    hasLoss ? interpolate(interpolateThresholdDb(thresholds, hz), losses_db, gains_db[channel]) : 0,
  );
}
