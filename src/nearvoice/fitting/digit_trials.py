"""The adaptive digits-in-noise test, as kernels.

Each of the two conditions has a speech reception threshold (SRT): the SNR at which half of the
digits are recognised. Their posterior is kept on a grid, with one psychometric slope for both, and
each trial is presented at the posterior mean. Digits are scored individually.
"""

from typing import Annotated

import numpy as np

from ..engine.dsp.stft_config import RATE_RANGE_HZ
from ..engine.runtime.fastmath import db_to_amplitude, sigmoid
from ..engine.runtime.kernels import Floats, f32, inline, kernel
from .rng import draw_uniform

TRIAL_COUNT = 30  # half of them with noise reduction
DIGIT_COUNT = 3
SLOT_S = 0.75  # the speech recording has the ten digits in slots of this length
NOISE_S = 8  # the babble recording is a loop of this length
LEAD_S = 1.0
TAIL_S = 0.25
FADE_S = 0.1
TRIAL_S = LEAD_S + DIGIT_COUNT * SLOT_S + TAIL_S

GRID_START_DB = f32(-25)
GRID_STEP_DB = f32(0.25)
GRID_SIZE = 201
INITIAL_SNR_DB = f32(4)
MAX_SNR_DB = f32(20)
MAX_STEP_DB = f32(6)
SLOPES = np.array([0.25, 0.35, 0.5, 0.7, 1.0], f32)  # logits per dB
GUESS_RATE = f32(0.1)  # per digit
LAPSE_RATE = f32(0.04)  # per trial
ITEM_SPREAD_DB = f32(2)  # the variation of difficulty between triplets and babble segments
TAIL_PROBABILITY = f32(0.025)  # on each side of the credible interval
MEASURABLE_RANGE_DB = (f32(-22), f32(14))  # an SRT outside it may be beyond the presented SNRs
MAX_INTERVAL_WIDTH_DB = f32(12)  # a wider interval counts as no measurement


class Trials:
    """The test's inputs, outputs and state. Condition 1 is with noise reduction."""

    seed: int
    correct_count: int  # the input of `observe`
    # The next trial.
    reduces_noise: int
    snr_db: f32
    digits: Annotated[Floats, DIGIT_COUNT]
    noise_start: f32  # as a fraction of the loop
    # Outputs of `summarise_posterior`. The benefit is SRT 0 minus SRT 1.
    threshold_db: Annotated[Floats, 2]
    benefit_db: f32
    low_db: f32
    high_db: f32
    is_measured: int

    completed_count: int
    rng_state: int
    last_snr_db: Annotated[Floats, 2]
    likelihood: Annotated[Floats, 2, len(SLOPES), GRID_SIZE]
    benefit_posterior: Annotated[Floats, 2 * GRID_SIZE]


class Stimuli:
    """The recordings and the rendered trial. All three have the same active mean square."""

    sample_rate: int
    frame_count: int  # of `trial`
    speech: Annotated[Floats, int(10 * SLOT_S * RATE_RANGE_HZ[1])]
    noise: Annotated[Floats, NOISE_S * RATE_RANGE_HZ[1]]
    trial: Annotated[Floats, int(TRIAL_S * RATE_RANGE_HZ[1])]


@inline
def _compute_pattern_probability(correct_count: int, digit_probability: f32) -> f32:
    """Return the probability of one particular pattern with `correct_count` correct digits."""
    probability = f32(1)
    for digit in range(DIGIT_COUNT):
        probability *= digit_probability if digit < correct_count else f32(1) - digit_probability
    return probability


@kernel
def _sum_likelihood(trials: Trials, condition: int, slope: int) -> f32:
    total = f32(0)
    for index in range(GRID_SIZE):
        total += trials.likelihood[condition, slope, index]
    return total


@kernel
def _compute_mean_threshold_db(trials: Trials, condition: int) -> f32:
    moment = total = f32(0)
    for slope in range(len(SLOPES)):
        slope_weight = _sum_likelihood(trials, 1 - condition, slope)
        for index in range(GRID_SIZE):
            weight = slope_weight * trials.likelihood[condition, slope, index]
            moment += weight * f32(index)
            total += weight
    return GRID_START_DB + GRID_STEP_DB * moment / total


@kernel
def _plan_trial(trials: Trials) -> None:
    """Choose the next trial. Each block of two has both conditions, in random order."""
    if trials.completed_count % 2 == 0:
        trials.reduces_noise = int(draw_uniform(trials, 0.0, 1.0) < 0.5)
    else:
        trials.reduces_noise = 1 - trials.reduces_noise
    last_db = target_db = trials.last_snr_db[trials.reduces_noise]
    if trials.completed_count > 1:
        target_db = _compute_mean_threshold_db(trials, trials.reduces_noise)
    snr_db = min(max(target_db, last_db - MAX_STEP_DB), last_db + MAX_STEP_DB, MAX_SNR_DB)
    trials.snr_db = np.floor(f32(2) * snr_db + f32(0.5)) / f32(2)
    trials.noise_start = draw_uniform(trials, 0.0, 1.0)
    position = 0
    while position < DIGIT_COUNT:  # rejection sampling of distinct digits
        trials.digits[position] = int(draw_uniform(trials, 0.0, 9.999))
        is_repeated = False
        for earlier in range(position):
            if trials.digits[earlier] == trials.digits[position]:
                is_repeated = True
        if not is_repeated:
            position += 1


@kernel
def reset_trials(trials: Trials) -> None:
    """Start from a uniform prior and `trials.seed`, and plan the first trial."""
    trials.rng_state = trials.seed
    trials.completed_count = 0
    for condition in range(2):
        trials.last_snr_db[condition] = INITIAL_SNR_DB
        for slope in range(len(SLOPES)):
            for index in range(GRID_SIZE):
                trials.likelihood[condition, slope, index] = 1
    _plan_trial(trials)


@kernel
def observe(trials: Trials) -> None:
    """Update the posterior with `trials.correct_count` for the planned trial, and plan the next."""
    likelihood = trials.likelihood[trials.reduces_noise]
    correct_count = trials.correct_count
    peak = f32(0)
    for slope in range(len(SLOPES)):
        for index in range(GRID_SIZE):
            probability = LAPSE_RATE * _compute_pattern_probability(correct_count, GUESS_RATE)
            margin_db = trials.snr_db - GRID_START_DB - GRID_STEP_DB * f32(index)
            for item_offset in range(-1, 2):
                logit = SLOPES[slope] * (margin_db + ITEM_SPREAD_DB * f32(item_offset))
                digit_probability = GUESS_RATE + (f32(0.99) - GUESS_RATE) * sigmoid(logit)
                pattern = _compute_pattern_probability(correct_count, digit_probability)
                probability += (f32(1) - LAPSE_RATE) / f32(3) * pattern
            likelihood[slope, index] *= probability
            peak = max(peak, likelihood[slope, index])
    for slope in range(len(SLOPES)):
        for index in range(GRID_SIZE):
            likelihood[slope, index] = likelihood[slope, index] / peak + f32(1e-15)
    trials.last_snr_db[trials.reduces_noise] = trials.snr_db
    trials.completed_count += 1
    _plan_trial(trials)


@kernel
def _compute_benefit_quantile_db(trials: Trials, probability: f32) -> f32:
    posterior = trials.benefit_posterior
    total = cumulative = f32(0)
    for index in range(2 * GRID_SIZE):
        total += posterior[index]
    index = 0
    while index < 2 * GRID_SIZE - 1 and cumulative + posterior[index] < probability * total:
        cumulative += posterior[index]
        index += 1
    fraction = (probability * total - cumulative) / posterior[index]
    return f32(GRID_STEP_DB * (f32(index - GRID_SIZE) - f32(0.5) + fraction))


@kernel
def summarise_posterior(trials: Trials) -> None:
    """Compute both thresholds, and the benefit's median and central credible interval."""
    for index in range(2 * GRID_SIZE):
        trials.benefit_posterior[index] = 0
    for slope in range(len(SLOPES)):
        for off in range(GRID_SIZE):
            for on in range(GRID_SIZE):
                joint = trials.likelihood[0, slope, off] * trials.likelihood[1, slope, on]
                trials.benefit_posterior[GRID_SIZE + off - on] += joint
    trials.benefit_db = _compute_benefit_quantile_db(trials, f32(0.5))
    trials.low_db = _compute_benefit_quantile_db(trials, TAIL_PROBABILITY)
    trials.high_db = _compute_benefit_quantile_db(trials, f32(1) - TAIL_PROBABILITY)
    trials.is_measured = int(trials.high_db - trials.low_db < MAX_INTERVAL_WIDTH_DB)
    for condition in range(2):
        trials.threshold_db[condition] = _compute_mean_threshold_db(trials, condition)
        if not MEASURABLE_RANGE_DB[0] < trials.threshold_db[condition] < MEASURABLE_RANGE_DB[1]:
            trials.is_measured = 0


@kernel
def render_trial(trials: Trials, stimuli: Stimuli) -> None:
    """Mix the planned digits and the babble into `stimuli.trial`."""
    sample_rate = stimuli.sample_rate
    slot_length = int(SLOT_S * sample_rate)
    lead_length = int(LEAD_S * sample_rate)
    loop_length = NOISE_S * sample_rate
    stimuli.frame_count = frame_count = int(TRIAL_S * sample_rate)
    ratio = db_to_amplitude(trials.snr_db)
    noise_gain = f32(1) / (f32(1) + ratio * ratio) ** f32(0.5)
    noise_offset = int(trials.noise_start * f32(loop_length))
    for n in range(frame_count):
        fade = min(f32(min(n, frame_count - 1 - n)) / f32(FADE_S * sample_rate), f32(1))
        stimuli.trial[n] = fade * noise_gain * stimuli.noise[(noise_offset + n) % loop_length]
    for position in range(DIGIT_COUNT):
        source = int(trials.digits[position] * SLOT_S * sample_rate)
        target = lead_length + position * slot_length
        for n in range(slot_length):
            stimuli.trial[target + n] += ratio * noise_gain * stimuli.speech[source + n]
