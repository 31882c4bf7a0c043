"""The broadband gain of each ear: how much of its prescription fits, and the balance.

If the worse ear's prescription exceeds the headroom, both ears are attenuated alike, which keeps
the prescribed difference between them. The better ear is never attenuated by more than
`MAX_EAR_ATTENUATION_DB` below its unamplified level; beyond that, the worse ear alone is limited.
Each ear keeps the spectral shape of its prescription.
"""

from typing import Annotated

from ..controls import Controls
from ..limits import MAX_EAR_ATTENUATION_DB, MAX_GAIN_DB, REFERENCE_LEVEL_DBFS, SPEECH_CREST_DB
from ..runtime.kernels import Floats, f32, kernel
from .primitives import slew_limit

STEP_DB = f32(0.2)  # per hop
MATCHED_STEP_DB = f32(2)  # at a constant level, an A/B comparison needs a quick change
IMMEDIATE_STEP_DB = f32(200)
# The worse ear keeps this much of its prescribed lead, even if loud speech leaves no headroom.
MIN_LEAD_DB = f32(11)


class BinauralState:
    balance_db: f32
    gain_fraction: f32  # the fraction of the broadband gain that is applied; 0 for `keep_level`
    # For the left ear and then the right.
    min_gain_db: Annotated[Floats, 2]
    speech_gain_db: Annotated[Floats, 2]  # the broadband gain that speech gets


@kernel
def get_steps_db(controls: Controls, is_first_hop: bool) -> tuple[f32, f32]:
    """Return this hop's maximum change of the thresholds, and of the tone and balance."""
    if is_first_hop:
        return IMMEDIATE_STEP_DB, IMMEDIATE_STEP_DB
    return MATCHED_STEP_DB if controls.keep_level else STEP_DB, STEP_DB


@kernel
def compute_headroom_db(ceiling_dbfs: f32, level_db: f32) -> f32:
    """Return the gain that fits under the ceiling, at `level_db` above the reference level.

    The volume is excluded, so that lowering it always lowers the output.
    """
    return max(ceiling_dbfs - f32(SPEECH_CREST_DB + REFERENCE_LEVEL_DBFS) - level_db, f32(0))


@kernel
def update(
    state: BinauralState,
    controls: Controls,
    left_prescribed_db: f32,
    right_prescribed_db: f32,
    headroom_db: f32,
    step_db: f32,
) -> None:
    """Compute `speech_gain_db` from the broadband gain that each ear's prescription gives."""
    state.balance_db = slew_limit(state.balance_db, controls.balance_db, step_db)
    target_fraction = f32(0) if controls.keep_level else f32(1)
    fraction_step = step_db / f32(MAX_GAIN_DB)
    state.gain_fraction = slew_limit(state.gain_fraction, target_fraction, fraction_step)
    max_prescribed_db = max(left_prescribed_db, right_prescribed_db)
    min_prescribed_db = min(left_prescribed_db, right_prescribed_db)
    lead_db = min(max_prescribed_db - min_prescribed_db, MIN_LEAD_DB)
    headroom_db = max(headroom_db, lead_db - f32(MAX_EAR_ATTENUATION_DB))
    trim_db = min(max_prescribed_db, headroom_db) * state.gain_fraction - max_prescribed_db
    for ear in range(2):
        has_thresholds = controls.audiogram[ear, 0, 0] > 0
        min_gain_db = f32(-MAX_EAR_ATTENUATION_DB) if has_thresholds else f32(0)
        state.min_gain_db[ear] = slew_limit(state.min_gain_db[ear], min_gain_db, step_db)
        prescribed_db = right_prescribed_db if ear else left_prescribed_db
        gain_db = max(prescribed_db + trim_db, state.min_gain_db[ear])
        # The balance only attenuates the opposite ear.
        balance_db = min(state.balance_db if ear else -state.balance_db, f32(0))
        state.speech_gain_db[ear] = gain_db + balance_db
