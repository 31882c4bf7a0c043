"""The gain floor for television, which holds music and effects at a constant attenuation.

Under dialogue, part of the background passes in the bands that are open for speech. With a fixed
floor, the background would rise with every sentence. So the floor of the other bands is lowered
by as much as keeps the background's total power constant.
"""

from ..runtime.fastmath import db_to_amplitude, power_to_db
from ..runtime.kernels import Floats, f32, kernel
from .estimate import Estimate
from .stft_config import BAND_COUNT

MAX_ATTENUATION_DB = f32(11.5)
ATTENUATION_PER_DB = f32(0.4)  # of `max_reduction_db`
MIN_RELATIVE_FLOOR = f32(10 ** (-7 / 10))  # a power ratio, to the floor without dialogue
LEAKAGE_SMOOTHING = f32(0.05)  # per hop


class BackgroundFloor:
    leakage: f32  # the fraction of the background's power that passes above the floor


@kernel
def get_reduction_db(state: BackgroundFloor, max_reduction_db: f32) -> f32:
    """Return the depth of the floor for the next hop, which is at most `max_reduction_db`."""
    attenuation_db = min(ATTENUATION_PER_DB * max_reduction_db, MAX_ATTENUATION_DB)
    target = db_to_amplitude(f32(-2) * attenuation_db)
    floor_power = max(target - state.leakage, MIN_RELATIVE_FLOOR * target)
    return min(-power_to_db(floor_power), max_reduction_db)


@kernel
def update(
    state: BackgroundFloor,
    floor: f32,
    gains: Floats,
    estimate: Estimate,
    power: Floats,
    power_scale: Floats,
) -> None:
    total = f32(1e-20)
    leaked = f32(0)
    for band in range(BAND_COUNT):
        background_power = power[band] * power_scale[band] / (f32(1) + estimate.xi[band])
        total += background_power
        leaked += background_power * (gains[band] * gains[band] - floor * floor)
    state.leakage += LEAKAGE_SMOOTHING * (leaked / total + f32(1e-9) - state.leakage)
