"""Restores the level of a distant talker, most of whose energy is late reverberation.

The make-up gain is broadband, so it keeps the contrast that noise reduction has made. No frame
leaves with more power than it came with.
"""

from ..runtime.kernels import Floats, f32, kernel
from .primitives import slew_limit
from .stft_config import BAND_COUNT

MIN_RETAINED_FRACTION = f32(10 ** (-3 / 20))  # of the amplitude during speech
MAX_GAIN = f32(4)
GAIN_STEP = f32(0.05)  # per hop
SMOOTHING = f32(0.01)  # per hop of speech
MIN_SPEECH_PROBABILITY = f32(0.5)


class DistanceCompensation:
    input_power: f32
    retained_power: f32  # the input's power, weighted by the amplitude gains
    extra_gain: f32  # the make-up gain minus 1


@kernel
def compute_makeup_gain(
    state: DistanceCompensation,
    is_enabled: bool,
    speech_probability: f32,
    gains: Floats,
    power: Floats,
    power_scale: Floats,
) -> f32:
    """Return the factor for this hop's `gains`, which is at least 1."""
    if not is_enabled and state.extra_gain == 0:
        return f32(1)
    input_power = retained_power = output_power = f32(1e-20)
    for band in range(BAND_COUNT):
        band_power = power[band] * power_scale[band]
        input_power += band_power
        retained_power += band_power * gains[band]
        output_power += band_power * gains[band] * gains[band]
    if speech_probability >= MIN_SPEECH_PROBABILITY:
        state.input_power += SMOOTHING * (input_power - state.input_power)
        state.retained_power += SMOOTHING * (retained_power - state.retained_power)
    target = f32(1)
    if is_enabled and state.retained_power > 0:
        target = MIN_RETAINED_FRACTION * state.input_power / state.retained_power
        target = min(max(target, f32(1)), MAX_GAIN)
    state.extra_gain = slew_limit(state.extra_gain, target - f32(1), GAIN_STEP)
    return max(min(f32(1) + state.extra_gain, (input_power / output_power) ** f32(0.5)), f32(1))
