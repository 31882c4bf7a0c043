"""A particle approximation to the posterior over one listener's preferences, as kernels.

Each particle has a utility for every candidate and the parameters of a logistic choice model with
ties (Rao and Kupper), order bias and lapses. Some particles respond at random.
`noise_reduction_prior` and `prescription_prior` fill in the utilities.
"""

from typing import Annotated

import numpy as np

from ..engine.runtime.fastmath import exp, log, sigmoid
from ..engine.runtime.kernels import Floats, f32, inline, kernel
from .rng import draw_uniform

CHOICES = ("a", "b", "same")
MAX_CANDIDATES = 64
# Extra rows of `utility`, for stimuli that need not be candidates.
STIMULUS_A_ROW = MAX_CANDIDATES
STIMULUS_B_ROW = MAX_CANDIDATES + 1

PARTICLE_COUNT = 8192
RESAMPLE_COUNT = 256  # the particles on which a pair's information gain is evaluated
RANDOM_RESPONDER_PRIOR = f32(0.3)
# From this many answers on, information about random responding has this extra weight.
RANDOMNESS_CHECK_START = 7
RANDOMNESS_WEIGHT = f32(5)
# The posterior mass of consistent responders needed to return a candidate, and to report that the
# listener has a preference.
MIN_MASS_FOR_CANDIDATE = f32(0.4)
MIN_MASS_FOR_PREFERENCE = f32(0.85)
LAPSE = f32(0.02)  # the minimum probability of each response
UTILITY_TOLERANCE = f32(0.08)  # the worst candidate has a utility of about −1
CANDIDATES_ADDED_PER_ANSWER = 3


class UtilityParameters:
    """Each particle's utility function for noise reduction."""

    preferred_depth: Annotated[Floats, PARTICLE_COUNT]
    curvature: Annotated[Floats, PARTICLE_COUNT]  # of the cost of an error: 0 linear, 1 quadratic
    distortion_weight: Annotated[Floats, PARTICLE_COUNT]
    preferred_log_beta: Annotated[Floats, PARTICLE_COUNT]
    beta_weight: Annotated[Floats, PARTICLE_COUNT]


class ResponseParameters:
    """Each particle's choice model."""

    inverse_temperature: Annotated[Floats, PARTICLE_COUNT]  # 0 for a random responder
    bias: Annotated[Floats, PARTICLE_COUNT]
    tie_threshold: Annotated[Floats, PARTICLE_COUNT]


class PreferenceModel:
    """The model's inputs, outputs and state."""

    seed: int
    # Inputs of a prior's `observe`: an index into CHOICES, and the stimuli as settings or indices.
    choice: int
    a_beta: f32
    a_reduction_db: f32
    b_beta: f32
    b_reduction_db: f32
    a_index: int
    b_index: int
    # Outputs of `summarise_posterior`.
    best_index: int  # −1 if the answers support no candidate
    has_preference: int
    confidence: f32
    # Outputs of `choose_pair`.
    next_a_index: int
    next_b_index: int

    candidate_count: int
    initial_candidate_count: int  # the first pair is chosen among this many
    answer_count: int
    rng_state: int
    utility_parameters: UtilityParameters
    error_moments: Annotated[Floats, 2, MAX_CANDIDATES]  # scratch space for `prescription_prior`
    response: ResponseParameters
    weight: Annotated[Floats, PARTICLE_COUNT]
    utility: Annotated[Floats, MAX_CANDIDATES + 2, PARTICLE_COUNT]
    max_utility: Annotated[Floats, PARTICLE_COUNT]
    resampled_scaled_utility: Annotated[Floats, MAX_CANDIDATES, RESAMPLE_COUNT]
    resampled_is_random: Annotated[Floats, RESAMPLE_COUNT]
    resampled_bias: Annotated[Floats, RESAMPLE_COUNT]
    resampled_tie_threshold: Annotated[Floats, RESAMPLE_COUNT]


@inline
def _compute_choice_probabilities(logit: f32, tie_threshold: f32) -> tuple[f32, f32, f32]:
    """Return the probabilities of CHOICES. A positive `logit` favours a."""
    a = LAPSE + (f32(1) - f32(3) * LAPSE) * sigmoid(logit - tie_threshold)
    b = LAPSE + (f32(1) - f32(3) * LAPSE) * sigmoid(-logit - tie_threshold)
    return a, b, f32(1) - a - b


@inline
def _compute_entropy(a: f32, b: f32, same: f32) -> f32:
    return -(a * log(a) + b * log(b) + same * log(same))


@inline
def _compute_weighted_entropy(sum_a: f32, sum_b: f32, count: f32) -> f32:
    """Return the entropy of the mean response distribution of `count` particles, times `count`."""
    a = sum_a / count
    b = sum_b / count
    return count * _compute_entropy(a, b, f32(1) - a - b) if count > 0 else f32(0)


@kernel
def reset_model(model: PreferenceModel, candidate_count: int, initial_candidate_count: int) -> None:
    """Seed the generator and discard all answers."""
    model.rng_state = model.seed
    model.answer_count = 0
    model.candidate_count = candidate_count
    model.initial_candidate_count = initial_candidate_count


@kernel
def sample_response_parameters(model: PreferenceModel, i: int, is_random: bool | np.bool) -> None:
    """Draw particle `i`'s choice model from the prior, and reset its weight."""
    response = model.response
    response.inverse_temperature[i] = 0 if is_random else exp(draw_uniform(model, 2.0, 3.7))
    direction = draw_uniform(model, -1.0, 1.0)
    response.bias[i] = direction * abs(draw_uniform(model, 0.0, 3.0 if is_random else 1.5))
    response.tie_threshold[i] = exp(draw_uniform(model, -4.0, 1.2 if is_random else 0.5))
    model.weight[i] = 1 / PARTICLE_COUNT


@kernel
def update_weights(model: PreferenceModel, row_a: int, row_b: int) -> None:
    """Apply Bayes' rule for `model.choice` between two rows of `model.utility`."""
    response = model.response
    utility_a = model.utility[row_a]
    utility_b = model.utility[row_b]
    total = f32(0)
    for i in range(PARTICLE_COUNT):
        logit = response.inverse_temperature[i] * (utility_a[i] - utility_b[i]) + response.bias[i]
        a, b, same = _compute_choice_probabilities(logit, response.tie_threshold[i])
        likelihood = a if model.choice == 0 else b if model.choice == 1 else same
        model.weight[i] = model.weight[i] * likelihood + f32(1e-30)
        total += model.weight[i]
    for i in range(PARTICLE_COUNT):
        model.weight[i] /= total
    model.answer_count += 1


@kernel
def summarise_posterior(model: PreferenceModel) -> None:
    """Find the candidate of maximum expected utility, and its probability of near optimality."""
    response = model.response
    max_expected = f32(-1e9)
    consistent_mass = f32(0)
    for i in range(PARTICLE_COUNT):
        model.max_utility[i] = -1e9
    for candidate in range(model.candidate_count):
        for i in range(PARTICLE_COUNT):
            model.max_utility[i] = max(model.max_utility[i], model.utility[candidate, i])
    for candidate in range(model.candidate_count):
        expected = near_optimal_mass = consistent_mass = f32(0)
        for i in range(PARTICLE_COUNT):
            weight = model.weight[i] if response.inverse_temperature[i] > 0 else f32(0)
            utility = model.utility[candidate, i]
            consistent_mass += weight
            expected += weight * utility
            is_near_optimal = utility > model.max_utility[i] - UTILITY_TOLERANCE
            near_optimal_mass += weight if is_near_optimal else f32(0)
        if expected > max_expected:
            max_expected = expected
            model.best_index = candidate
            model.confidence = min(near_optimal_mass, f32(1))
    model.has_preference = 1 if consistent_mass > MIN_MASS_FOR_PREFERENCE else 0
    if model.answer_count == 0 or consistent_mass < MIN_MASS_FOR_CANDIDATE:
        model.best_index = -1


@kernel
def _resample_particles(model: PreferenceModel) -> None:
    """Draw RESAMPLE_COUNT particles by systematic resampling."""
    response = model.response
    i = 0
    cumulative_weight = model.weight[0]
    offset = draw_uniform(model, 0.0, 1.0)
    for sample in range(RESAMPLE_COUNT):
        quantile = (f32(sample) + offset) / f32(RESAMPLE_COUNT)
        while cumulative_weight < quantile and i < PARTICLE_COUNT - 1:
            i += 1
            cumulative_weight += model.weight[i]
        scale = response.inverse_temperature[i]
        model.resampled_is_random[sample] = 1 if scale == 0 else 0
        model.resampled_bias[sample] = response.bias[i]
        model.resampled_tie_threshold[sample] = response.tie_threshold[i]
        for candidate in range(model.candidate_count):
            model.resampled_scaled_utility[candidate, sample] = scale * model.utility[candidate, i]


@kernel
def _compute_information_gain(model: PreferenceModel, index_a: int, index_b: int) -> f32:
    """Return the mutual information between the response to a pair and the particle.

    From RANDOMNESS_CHECK_START on, that about whether the listener responds at random is added.
    """
    sum_a = sum_b = conditional_entropy = f32(0)
    random_sum_a = random_sum_b = random_count = f32(0)
    for sample in range(RESAMPLE_COUNT):
        difference = (
            model.resampled_scaled_utility[index_a, sample]
            - model.resampled_scaled_utility[index_b, sample]
        )
        a, b, same = _compute_choice_probabilities(
            difference + model.resampled_bias[sample], model.resampled_tie_threshold[sample]
        )
        sum_a += a
        sum_b += b
        conditional_entropy += _compute_entropy(a, b, same)
        is_random = model.resampled_is_random[sample] > 0
        random_sum_a += a if is_random else f32(0)
        random_sum_b += b if is_random else f32(0)
        random_count += model.resampled_is_random[sample]
    entropy = _compute_weighted_entropy(sum_a, sum_b, f32(RESAMPLE_COUNT))
    random_entropy = _compute_weighted_entropy(random_sum_a, random_sum_b, random_count)
    consistent_entropy = _compute_weighted_entropy(
        sum_a - random_sum_a, sum_b - random_sum_b, f32(RESAMPLE_COUNT) - random_count
    )
    weight = RANDOMNESS_WEIGHT if model.answer_count >= RANDOMNESS_CHECK_START else f32(0)
    randomness_information = entropy - (random_entropy + consistent_entropy)
    return entropy - conditional_entropy + weight * randomness_information


@kernel
def choose_pair(model: PreferenceModel) -> None:
    """Find the most informative pair, in random order. It depends only on the seed and answers."""
    model.rng_state = (model.seed + 7919 * (model.answer_count + 1)) & 0x7FFFFFFF
    _resample_particles(model)
    is_swapped = draw_uniform(model, 0.0, 1.0) < 0.5
    max_gain = f32(-1e9)
    eligible_count = min(
        model.initial_candidate_count + CANDIDATES_ADDED_PER_ANSWER * model.answer_count,
        model.candidate_count,
    )
    for low in range(eligible_count):
        for high in range(low + 1, eligible_count):
            index_a, index_b = (high, low) if is_swapped else (low, high)
            jitter = draw_uniform(model, 0.95, 1.0)
            gain = _compute_information_gain(model, index_a, index_b) * jitter
            if gain > max_gain:
                max_gain = gain
                model.next_a_index = index_a
                model.next_b_index = index_b
