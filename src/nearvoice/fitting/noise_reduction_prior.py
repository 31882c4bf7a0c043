"""The prior over preferences for noise reduction: its depth, and its distortion of speech."""

import numpy as np

from ..engine.runtime.fastmath import exp, log
from ..engine.runtime.kernels import f32, inline, kernel
from . import preference_model
from .preference_model import (
    PARTICLE_COUNT,
    RANDOM_RESPONDER_PRIOR,
    STIMULUS_A_ROW,
    STIMULUS_B_ROW,
    PreferenceModel,
    UtilityParameters,
)
from .rng import draw_uniform

BETAS = (0.15, 0.3, 0.55, 1.0, 1.8, 3.0, 5.0)
REDUCTIONS_DB = (3, 6, 9, 12, 16, 20, 25, 32, 45)
# Rows of (β, maximum reduction in dB). The first is no noise reduction.
CANDIDATES = np.array([(1, 0)] + [(beta, db) for beta in BETAS for db in REDUCTIONS_DB], f32)
CANDIDATE_COUNT = len(CANDIDATES)
RECOMMENDED_ANSWER_COUNT = 12
FULL_DEPTH_DB = f32(26)


@inline
def _compute_attributes(beta: f32, reduction_db: f32) -> tuple[f32, f32, f32]:
    """Approximate the engine's depth of reduction and distortion, each 0 to 1, and return log β."""
    floor = exp(reduction_db * f32(-0.115))
    log_beta = log(beta)
    residual = exp(f32(-4) - f32(1.1) * log_beta)  # the noise power that passes with no floor
    depth_db = f32(-4.343) * log(floor * floor + residual * (f32(1) - floor * floor))
    distortion = (f32(1) - floor) * (f32(1) - floor) * exp(f32(0.45) * log_beta - f32(0.72))
    return depth_db / FULL_DEPTH_DB, distortion, log_beta


@inline
def _compute_utility(
    parameters: UtilityParameters, i: int, attributes: tuple[f32, f32, f32]
) -> f32:
    depth, distortion, log_beta = attributes
    depth_error = abs(depth - parameters.preferred_depth[i])
    beta_error = log_beta - parameters.preferred_log_beta[i]
    cost = depth_error + parameters.curvature[i] * depth_error * (depth_error - f32(1))
    cost += parameters.distortion_weight[i] * distortion
    return f32(-cost - parameters.beta_weight[i] * depth * beta_error * beta_error)


@kernel
def _compute_utilities(model: PreferenceModel, row: int, beta: f32, reduction_db: f32) -> None:
    attributes = _compute_attributes(beta, reduction_db)
    for i in range(PARTICLE_COUNT):
        model.utility[row, i] = _compute_utility(model.utility_parameters, i, attributes)


@kernel
def sample_prior(model: PreferenceModel) -> None:
    """Draw all particles from `model.seed`."""
    parameters = model.utility_parameters
    preference_model.reset_model(model, CANDIDATE_COUNT, CANDIDATE_COUNT)
    for i in range(PARTICLE_COUNT):
        is_random = draw_uniform(model, 0.0, 1.0) < RANDOM_RESPONDER_PRIOR
        parameters.preferred_depth[i] = max(draw_uniform(model, -0.1, 1.15), f32(0))
        parameters.curvature[i] = draw_uniform(model, 0.0, 1.0)
        parameters.distortion_weight[i] = exp(draw_uniform(model, -3.5, 0.3))
        parameters.preferred_log_beta[i] = draw_uniform(model, -1.9, 1.6)
        parameters.beta_weight[i] = exp(draw_uniform(model, -8.0, -2.5))
        preference_model.sample_response_parameters(model, i, is_random)
    for candidate in range(CANDIDATE_COUNT):
        _compute_utilities(model, candidate, CANDIDATES[candidate, 0], CANDIDATES[candidate, 1])


@kernel
def observe(model: PreferenceModel) -> None:
    """Update the posterior with a choice between two settings, which need not be candidates."""
    _compute_utilities(model, STIMULUS_A_ROW, model.a_beta, model.a_reduction_db)
    _compute_utilities(model, STIMULUS_B_ROW, model.b_beta, model.b_reduction_db)
    preference_model.update_weights(model, STIMULUS_A_ROW, STIMULUS_B_ROW)
