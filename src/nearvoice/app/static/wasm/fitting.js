// The fitting kernels. Every call replays the answers, so the results depend on nothing else.
/** @import { Config, Settings } from "../types.js" */
/** @import { Answer, Benefit, Choice, DigitTrial, PrescriptionAnswer, Proposal } from "../hearing/types.js" */
/** @typedef {{ wasm: ArrayBuffer | WebAssembly.Instance, config: Config }} Assets */
import { instantiate } from "./module.js";

export const createSeed = () => Math.floor(Math.random() * 2 ** 31);

/**
 * Returns a function that runs the preference model with one of its priors.
 * @param {Assets} assets
 * @param {"noise_reduction" | "prescription"} prior
 */
function createPreferenceModel({ wasm, config }, prior) {
  const {
    exports,
    addresses: [address],
    views: [model],
  } = instantiate(wasm, [config.fitting_structs.preference_model]);

  /**
   * @template Candidate
   * @param {number} seed
   * @param {{ a: Candidate, b: Candidate, choice: Choice }[]} answers
   * @param {(candidate: Candidate) => Record<string, number>} encode Gives the struct's fields.
   * @param {(index: number) => Candidate} decode The index is −1 if no candidate is supported.
   * @returns {Proposal<Candidate>}
   */
  return (seed, answers, encode, decode) => {
    model.seed[0] = seed;
    exports[`sample_${prior}_prior`](address);
    for (const answer of answers) {
      for (const side of /** @type {const} */ (["a", "b"])) {
        for (const [field, value] of Object.entries(encode(answer[side]))) {
          model[`${side}_${field}`][0] = value;
        }
      }
      model.choice[0] = config.fitting.choices.indexOf(answer.choice);
      exports[`observe_${prior}_choice`](address);
    }
    exports.summarise_preferences(address);
    exports.choose_pair(address);
    return {
      a: decode(model.next_a_index[0]),
      b: decode(model.next_b_index[0]),
      best: decode(model.best_index[0]),
      hasPreference: model.has_preference[0] > 0,
      confidence: model.confidence[0],
    };
  };
}

/**
 * Returns a function from a fitting's checkpoint to its next pair and its result.
 * @param {Assets} assets
 * @returns {(checkpoint: { seed: number, start: Settings, answers: Answer[] }) => Proposal<Settings>}
 */
export function createNoiseReductionModel(assets) {
  const runModel = createPreferenceModel(assets, "noise_reduction");
  return ({ seed, start, answers }) =>
    runModel(
      seed,
      answers,
      ({ beta, max_reduction_db }) => ({ beta, reduction_db: max_reduction_db }),
      (index) => {
        if (index < 0) return start;
        const [beta, max_reduction_db] = assets.config.fitting.candidates[index];
        return { ...start, beta, max_reduction_db, rule: "levelled" };
      },
    );
}

/**
 * The same for the standard prescriptions, by name.
 * @param {Assets} assets
 * @returns {(seed: number, answers: PrescriptionAnswer[]) => Proposal<string>}
 */
export function createPrescriptionModel(assets) {
  const runModel = createPreferenceModel(assets, "prescription");
  const names = Object.keys(assets.config.sounds.thresholds);
  return (seed, answers) =>
    runModel(
      seed,
      answers,
      (name) => ({ index: names.indexOf(name) }),
      (index) => names[Math.max(index, 0)],
    );
}

/**
 * The digits-in-noise test, over recordings at `sampleRate`.
 * @param {Assets} assets
 * @param {number} sampleRate
 * @param {Float32Array} speech
 * @param {Float32Array} noise
 */
export function createDigitTest({ wasm, config }, sampleRate, speech, noise) {
  const {
    exports,
    addresses,
    views: [state, stimuli],
  } = instantiate(wasm, [config.fitting_structs.trials, config.fitting_structs.stimuli]);
  stimuli.sample_rate[0] = sampleRate;
  stimuli.speech.set(speech.subarray(0, stimuli.speech.length));
  stimuli.noise.set(noise.subarray(0, stimuli.noise.length));

  /** @param {{ seed: number, trials: DigitTrial[] }} checkpoint */
  function replayTrials({ seed, trials }) {
    state.seed[0] = seed;
    exports.reset_digit_trials(addresses[0]);
    for (const { spoken, typed } of trials) {
      state.correct_count[0] = [...spoken].filter((digit, i) => digit === typed[i]).length;
      exports.observe_digit_response(addresses[0]);
    }
  }

  return {
    /** @param {Parameters<typeof replayTrials>[0]} checkpoint */
    renderTrial(checkpoint) {
      replayTrials(checkpoint);
      exports.render_digit_trial(...addresses);
      const trial = {
        reduces_noise: state.reduces_noise[0] > 0,
        snr_db: state.snr_db[0],
        spoken: state.digits.join(""),
      };
      return { trial, samples: stimuli.trial.slice(0, stimuli.frame_count[0]) };
    },

    /** @type {(checkpoint: Parameters<typeof replayTrials>[0]) => Benefit | null} */
    computeBenefit(checkpoint) {
      replayTrials(checkpoint);
      exports.summarise_digit_trials(addresses[0]);
      const [estimate_db, low_db, high_db] = [state.benefit_db, state.low_db, state.high_db].map(
        ([db]) => Math.round(10 * db) / 10,
      );
      return state.is_measured[0] ? { estimate_db, low_db, high_db } : null;
    },
  };
}
