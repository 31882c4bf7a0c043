// The acoustic loopback measurement: noise plays through an earbud into the microphone.
/** @import { Session } from "./session.js" */
import { config } from "../assets.js";
import { createAudioBuffer, createBufferSource, generateWhiteNoise } from "./buffers.js";
import { measureEngineLoad } from "./engine-load.js";
import { startRecorder } from "./recorder.js";

// The amplitude in each second. The last is at the level of speech. Gain control or noise
// suppression in the device treats the two halves differently.
const PROBE_AMPLITUDES = [0.045, 0.045, 0.045, 0.045, 0.14, 0.14, 0.14, 0.14];
const PROBE_CUTOFF_HZ = 3000; // within any headset's bandwidth
const MAX_DELAY_S = 1;
const MIN_PEAK_TO_RMS = 8; // of a cross-correlation; uncorrelated signals stay under 5
const MIN_DETECTION_COUNT = 3;
export const MEASUREMENT_DURATION_S = PROBE_AMPLITUDES.length + MAX_DELAY_S;

/** @param {number[]} values */
const computeMedian = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
/** @param {Float32Array} samples */
const computeEnergy = (samples) => samples.reduce((sum, sample) => sum + sample * sample, 0);

/**
 * @param {Session} session
 * @param {AudioNode} microphone
 * @returns {Promise<Float32Array[]>} The output and the microphone's input, on one clock.
 */
async function playAndRecord(session, microphone) {
  const { context, signal } = session;
  const { sampleRate } = context;
  const probe = generateWhiteNoise(MEASUREMENT_DURATION_S * sampleRate).map(
    (sample, index) => sample * (PROBE_AMPLITUDES[Math.floor(index / sampleRate)] ?? 0),
  );
  const output = await session.openTestOutput({ ...session.getControls(), muted: false });
  const readTracks = await startRecorder(session, [output, microphone], MEASUREMENT_DURATION_S);
  const player = createBufferSource(context, probe);
  player.connect(new BiquadFilterNode(context, { frequency: PROBE_CUTOFF_HZ })).connect(output);
  await new Promise((resolve, reject) => {
    player.onended = resolve;
    signal.addEventListener("abort", () => reject(signal.reason));
    player.start();
  });
  return readTracks();
}

/**
 * Locates `reference` in `recorded` by cross-correlation, which a ConvolverNode computes.
 * @param {Float32Array} reference
 * @param {Float32Array} recorded
 * @param {number} sampleRate In Hz.
 */
async function estimateDelay(reference, recorded, sampleRate) {
  const context = new OfflineAudioContext(1, recorded.length, sampleRate);
  const player = createBufferSource(context, recorded);
  const buffer = createAudioBuffer(reference.toReversed(), sampleRate);
  player
    .connect(new ConvolverNode(context, { buffer, disableNormalization: true }))
    .connect(context.destination);
  player.start();
  const correlation = (await context.startRendering())
    .getChannelData(0)
    .slice(reference.length - 1)
    .map(Math.abs);
  const peak = correlation.reduce((a, b) => Math.max(a, b));
  const rms = Math.sqrt(computeEnergy(correlation) / correlation.length);
  return {
    delayMs: (1000 * correlation.indexOf(peak)) / sampleRate,
    gainDb: 20 * Math.log10(peak / computeEnergy(reference)),
    isDetected: peak > MIN_PEAK_TO_RMS * rms,
  };
}

/**
 * `delayMs` and `gainChangeDb` are null if the microphone did not pick up the probe.
 * @param {Session} session Its engine is running, so that the dropouts are those of real use.
 * @param {MediaStreamAudioSourceNode} microphone
 */
export async function measureLoopback(session, microphone) {
  const { sampleRate, baseLatency, outputLatency } = session.context;
  const [track] = microphone.mediaStream.getAudioTracks();
  const { deviceId, groupId, ...settings } = track.getSettings(); // the ids identify the device
  const [played, recorded] = await playAndRecord(session, microphone);
  const dropouts = session.dropoutCount;
  const estimates = [];
  for (const second of PROBE_AMPLITUDES.keys()) {
    const offset = second * sampleRate;
    const reference = played.subarray(offset, offset + sampleRate);
    const window = recorded.subarray(offset, offset + (1 + MAX_DELAY_S) * sampleRate);
    estimates.push(await estimateDelay(reference, window, sampleRate));
  }
  const delaysMs = estimates.filter(({ isDetected }) => isDetected).map(({ delayMs }) => delayMs);
  const gainsDb = estimates.map(({ gainDb }) => gainDb);
  const half = gainsDb.length / 2;
  const gainChangeDb = computeMedian(gainsDb.slice(half)) - computeMedian(gainsDb.slice(0, half));
  const isDetected = delaysMs.length >= MIN_DETECTION_COUNT;
  return {
    load: await measureEngineLoad(sampleRate, session.getControls()),
    dropouts,
    delayMs: isDetected ? computeMedian(delaysMs) + config.delay_ms[sampleRate] : null,
    gainChangeDb: isDetected ? gainChangeDb : null,
    microphone: { label: track.label, ...settings },
    output: { sampleRate, baseLatency, outputLatency },
  };
}
