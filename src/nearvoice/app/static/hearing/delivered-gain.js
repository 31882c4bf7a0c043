// The insertion gain of the live engine, as in fitting/report/delivered_gain.py.
/** @import { Ear, Profile } from "./types.js" */
import { config, instantiateKernels, loadEngineAssets } from "../assets.js";
import { createEngine } from "../wasm/engine.js";
import { getEffectiveAudiogram } from "./profile.js";

const { gain_hz, speech_dbfs, sample_rate, settling_s, frame_length } = config.report;

/** @type {(samples: Float32Array, hz: number) => number} Welch's estimate at one frequency. */
function measurePower(samples, hz) {
  const [cosine, sine] = [Math.cos, Math.sin].map((wave) =>
    Float64Array.from({ length: frame_length }, (_, n) => {
      const hann = 0.5 - 0.5 * Math.cos((2 * Math.PI * n) / frame_length);
      return hann * wave((2 * Math.PI * hz * n) / sample_rate);
    }),
  );
  let power = 0;
  for (let start = 0; start + frame_length <= samples.length; start += frame_length / 2) {
    let real = 0;
    let imaginary = 0;
    for (let n = 0; n < frame_length; n++) {
      real += cosine[n] * samples[start + n];
      imaginary += sine[n] * samples[start + n];
    }
    power += real ** 2 + imaginary ** 2;
  }
  return power;
}

/** @type {(controls: Record<string, unknown>, speech: Float32Array) => Promise<number[][]>} */
async function measureOutputPowers(controls, speech) {
  const assets = await loadEngineAssets(sample_rate);
  const engine = createEngine({ ...assets, ...(await instantiateKernels()) });
  engine.set({ max_reduction_db: 0, volume_db: 0, ...controls });
  const outputs = [0, 1].map(() => new Float32Array(speech.length));
  engine.render(speech, outputs[0], outputs[1]);
  return outputs.map((output) =>
    gain_hz.map((hz) => measurePower(output.subarray(settling_s * sample_rate), hz)),
  );
}

/**
 * Returns each ear's gain at `config.report.gain_hz`, against a profile with no amplification.
 * @param {Profile} profile
 * @param {Float32Array} recording Speech at `config.report.sample_rate`.
 * @returns {Promise<Record<Ear, number[]>>}
 */
export async function measureDeliveredGainsDb(profile, recording) {
  const meanSquare = recording.reduce((sum, sample) => sum + sample ** 2, 0) / recording.length;
  const speech = recording.map(
    (sample) => (sample * 10 ** (speech_dbfs / 20)) / Math.sqrt(meanSquare),
  );
  const { auto_level, tone_db, balance_db } = profile;
  const [reference] = await measureOutputPowers({ auto_level }, speech);
  const amplification = {
    audiogram: getEffectiveAudiogram(profile),
    keep_level: !profile.audiogram,
  };
  const powers = await measureOutputPowers(
    { auto_level, tone_db, balance_db, ...amplification },
    speech,
  );
  const [left, right] = powers.map((ear) =>
    ear.map((power, i) => 10 * Math.log10(power / reference[i])),
  );
  return { left, right };
}
