"""The prior over preferences for amplification: the standard prescription nearest one's own.

Candidates are compared at equal loudness, so only the shape of the gains counts, over frequency
and input level.
"""

import numpy as np

from ..engine.dsp import prescription
from ..engine.dsp.prescription import CHANNEL_COUNT, SPEECH_LEVELS_DB
from ..engine.runtime.kernels import f32, kernel
from ..hearing.gain_table import compute_channel_gains_db, interpolate_losses_db
from ..hearing.standard_audiograms import STANDARD_AUDIOGRAM_NAMES, get_thresholds
from . import preference_model
from .preference_model import PARTICLE_COUNT, RANDOM_RESPONDER_PRIOR, PreferenceModel
from .rng import draw_uniform

RECOMMENDED_ANSWER_COUNT = 10
CANDIDATE_COUNT = len(STANDARD_AUDIOGRAM_NAMES)
INITIAL_CANDIDATE_COUNT = 3  # the first pair is among those with the least emphasis
LEVELS_DB = np.array([*SPEECH_LEVELS_DB.values()], f32)
GAINS_DB = np.array(
    [compute_channel_gains_db(get_thresholds(name)) for name in STANDARD_AUDIOGRAM_NAMES], f32
)
LOSSES_DB = np.maximum(
    [interpolate_losses_db(get_thresholds(name)) for name in STANDARD_AUDIOGRAM_NAMES], f32(0)
)
UNIT_COST_ERROR_DB = f32(10)  # the RMS gain error that has a utility of −1
RANDOM_WALK_STEP_DB = 7.0  # a real audiogram's deviation from a standard one, per channel


@kernel
def _sample_utilities(model: PreferenceModel, i: int) -> None:
    """Give particle `i` a mixture of two standard audiograms, plus a random walk over channels."""
    first = int(draw_uniform(model, 0.0, CANDIDATE_COUNT - 0.001))
    second = int(draw_uniform(model, 0.0, CANDIDATE_COUNT - 0.001))
    weight = draw_uniform(model, 0.0, 0.5)
    offset_db = draw_uniform(model, -RANDOM_WALK_STEP_DB, RANDOM_WALK_STEP_DB)
    sums = model.error_moments[0]
    squares = model.error_moments[1]
    for candidate in range(CANDIDATE_COUNT):
        sums[candidate] = squares[candidate] = 0
    for channel in range(CHANNEL_COUNT):
        offset_db += draw_uniform(model, -RANDOM_WALK_STEP_DB, RANDOM_WALK_STEP_DB)
        loss_db = (f32(1) - weight) * LOSSES_DB[first, channel] + weight * LOSSES_DB[
            second, channel
        ]
        for level in range(len(LEVELS_DB)):
            target_db = prescription.compute_gain_db(channel, loss_db + offset_db, LEVELS_DB[level])
            for candidate in range(CANDIDATE_COUNT):
                error_db = GAINS_DB[candidate, level, channel] - target_db
                sums[candidate] += error_db
                squares[candidate] += error_db * error_db
    count = f32(CHANNEL_COUNT * len(LEVELS_DB))
    for candidate in range(CANDIDATE_COUNT):
        variance = max(squares[candidate] / count - (sums[candidate] / count) ** 2, f32(0))
        model.utility[candidate, i] = -(variance ** f32(0.5)) / UNIT_COST_ERROR_DB


@kernel
def sample_prior(model: PreferenceModel) -> None:
    """Draw all particles from `model.seed`."""
    preference_model.reset_model(model, CANDIDATE_COUNT, INITIAL_CANDIDATE_COUNT)
    for i in range(PARTICLE_COUNT):
        _sample_utilities(model, i)
        is_random = draw_uniform(model, 0.0, 1.0) < RANDOM_RESPONDER_PRIOR
        preference_model.sample_response_parameters(model, i, is_random)


@kernel
def observe(model: PreferenceModel) -> None:
    """Update the posterior with a choice between two candidates."""
    preference_model.update_weights(model, model.a_index, model.b_index)
