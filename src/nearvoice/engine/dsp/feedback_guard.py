"""Detects acoustic feedback with probe noise, and distinguishes it from alarms.

Both are periodic, but only in feedback does the output reach a microphone. While the output is
periodic, the guard adds low-level probe noise to it. It mutes if the probe returns through a path
that is strong enough to sustain oscillation. Loud background noise can mask the probe, so it is
occasionally raised to a high level.
"""

import numpy as np

from ..runtime.kernels import Floats, f32, kernel
from .periodicity import LAG_COUNT
from .probe import MIN_PROBE_HZ, FeedbackPathEstimate
from .stft_config import BAND_CENTRES_HZ, BAND_COUNT, HOPS_PER_SECOND

OUTPUT_SMOOTHING = f32(0.3)  # per hop, of the output power that scales the probe
INPUT_SMOOTHING = f32(0.02)  # per hop
MIN_OUTPUT_POWER = f32(10 ** (-55 / 10))  # a quieter output counts as silence
PERIODICITY_LOW = f32(0.28)  # starts the low probe
PERIODICITY_HIGH = f32(0.42)  # starts the high probe
LOW_PROBE_LEVEL = f32(0.04)  # relative to the output's amplitude
HIGH_PROBE_LEVEL = f32(0.45)
PROBE_HOLD_HOPS = 30
HIGH_PROBE_HOPS = 80
# After a high probe, periodicity starts no other for this long, unless the input gets louder.
HOLDOFF_HOPS = 90 * HOPS_PER_SECOND
HOLDOFF_POWER_RATIO = f32(10 ** (9 / 10))
COHERENCE_LOW = f32(1.8)  # starts the high probe
COHERENCE_MUTE_THRESHOLD = f32(3)
MIN_LOOP_GAIN_DB = f32(-27)  # a weaker path, such as leakage from headphones, cannot oscillate
# The probe does not measure low frequencies, where a room mode can make the path much stronger.
BASS_BAND_COUNT = int(np.searchsorted(BAND_CENTRES_HZ, MIN_PROBE_HZ))
BASS_MARGIN_DB = f32(15)
# Most music is periodic enough to start the probe. But without an AGC or noise reduction, an
# unstable loop either becomes a pure tone or grows until it saturates.
MUSIC_PERIODICITY = f32(0.9)
SATURATION_SMOOTHING = f32(0.05)  # per hop
MIN_SATURATED_FRACTION = f32(0.5)
MIN_LIMITER_ATTENUATION = f32(0.02)
SATURATED_INPUT_POWER = f32(10 ** (-10 / 10))


class FeedbackGuard:
    feedback_detected: int
    reset_probe: int  # the path may have changed, so its estimate is stale
    input_power: f32
    saturated_fraction: f32  # of recent hops
    input_power_at_probe: f32  # during the last high probe
    probe_hops_left: int
    high_probe_hops_left: int
    holdoff_hops_left: int
    correlation_hops_left: int


@kernel
def get_loop_coherence(path: FeedbackPathEstimate, power: Floats) -> f32:
    """Return the path's detection statistic, or 0 if the loop gain is too low to oscillate."""
    bass_power = f32(0)
    total_power = f32(1e-20)
    for band in range(BAND_COUNT):
        if band < BASS_BAND_COUNT:
            bass_power += power[band]
        total_power += power[band]
    if path.loop_gain_db + BASS_MARGIN_DB * bass_power / total_power > MIN_LOOP_GAIN_DB:
        return path.detection_statistic
    return f32(0)


@kernel
def gate_music_periodicity(
    guard: FeedbackGuard, periodicity: f32, input_power: f32, limiter_attenuation: f32
) -> f32:
    """Return `periodicity` if the output may be feedback, or 0 if it is just music."""
    is_saturated = (
        limiter_attenuation > MIN_LIMITER_ATTENUATION or input_power > SATURATED_INPUT_POWER
    )
    target = f32(1) if is_saturated else f32(1e-9)
    guard.saturated_fraction += SATURATION_SMOOTHING * (target - guard.saturated_fraction)
    if periodicity > MUSIC_PERIODICITY or guard.saturated_fraction > MIN_SATURATED_FRACTION:
        return periodicity
    return f32(0)


@kernel
def update(guard: FeedbackGuard, input_power: f32, periodicity: f32, coherence: f32) -> f32:
    """Advance the state machine by one hop, and return the target level of the probe."""
    if coherence > COHERENCE_MUTE_THRESHOLD:
        guard.feedback_detected = 1
    guard.input_power += INPUT_SMOOTHING * (input_power + f32(1e-20) - guard.input_power)
    guard.probe_hops_left = max(guard.probe_hops_left - 1, 0)
    guard.high_probe_hops_left = max(guard.high_probe_hops_left - 1, 0)
    guard.holdoff_hops_left = max(guard.holdoff_hops_left - 1, 0)
    guard.correlation_hops_left = max(guard.correlation_hops_left - 1, 0)
    is_louder = guard.input_power > HOLDOFF_POWER_RATIO * guard.input_power_at_probe
    may_probe = guard.holdoff_hops_left == 0 or is_louder
    guard.reset_probe = int(
        periodicity > PERIODICITY_HIGH and may_probe and coherence <= COHERENCE_LOW
    )
    if guard.reset_probe or coherence > COHERENCE_LOW:
        guard.high_probe_hops_left = HIGH_PROBE_HOPS
        guard.holdoff_hops_left = HOLDOFF_HOPS
    if periodicity > PERIODICITY_LOW or guard.high_probe_hops_left > 0:
        guard.probe_hops_left = PROBE_HOLD_HOPS
        guard.correlation_hops_left = PROBE_HOLD_HOPS + LAG_COUNT
    if guard.high_probe_hops_left > 0:
        guard.input_power_at_probe = guard.input_power
        return HIGH_PROBE_LEVEL
    return LOW_PROBE_LEVEL if guard.probe_hops_left > 0 else f32(0)
