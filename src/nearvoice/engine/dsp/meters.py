"""Level meters, in dBFS."""

from typing import Annotated

from ..runtime.fastmath import power_to_db
from ..runtime.kernels import Floats, f32, kernel
from .stft_config import BAND_COUNT

BAR_COUNT = 16
BANDS_PER_BAR = BAND_COUNT // BAR_COUNT
RELEASE_DB = f32(0.25)  # per hop


class Meters:
    speech_probability: f32
    input_db: f32
    output_db: f32
    # By ascending frequency, before and after noise reduction.
    input_band_db: Annotated[Floats, BAR_COUNT]
    output_band_db: Annotated[Floats, BAR_COUNT]


@kernel
def update_peak_meter(level_db: f32, power: f32) -> f32:
    """Return the next reading: instant attack and slow release. `level_db` is 0 initially."""
    return max(power_to_db(power), level_db - RELEASE_DB if level_db else f32(-200))


@kernel
def update_spectrum(meters: Meters, power: Floats, power_scale: Floats, gains: Floats) -> None:
    for bar in range(BAR_COUNT):
        input_power = output_power = f32(0)
        for band in range(bar * BANDS_PER_BAR, (bar + 1) * BANDS_PER_BAR):
            input_power += power[band] * power_scale[band]
            output_power += power[band] * power_scale[band] * gains[band] * gains[band]
        meters.input_band_db[bar] = update_peak_meter(meters.input_band_db[bar], input_power)
        meters.output_band_db[bar] = update_peak_meter(meters.output_band_db[bar], output_power)
