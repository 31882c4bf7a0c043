"""The last stages: volume, fade-in, muting and the peak limiter."""

import numpy as np

from ..controls import HEADPHONES, Controls
from ..limits import LIVE_CEILING_DBFS, VOLUME_RANGE_DB
from ..runtime.fastmath import db_to_amplitude
from ..runtime.kernels import Floats, f32, kernel

LIVE_CEILING = f32(10 ** (LIVE_CEILING_DBFS / 20) * (1 - 1e-6))
# Steps are per hop.
VOLUME_RISE_DB = f32(0.3)
VOLUME_FALL_DB = f32(1.5)
FADE_IN_STEP = f32(1 / 80)  # 0.4 s
FADE_OUT_STEP = f32(1 / 3)  # 15 ms
LIMITER_RELEASE = f32(0.05)  # 0.4 dB
MAX_FINITE_SAMPLE = f32(1e12)


class VolumeState:
    level_db: f32
    fade: f32
    gain: f32
    previous_gain: f32


class Limiter:
    attenuation: f32  # 1 minus the gain


@kernel
def update_volume(
    volume: VolumeState, controls: Controls, is_muted: bool, is_first_hop: bool
) -> None:
    """Move the volume and the fade one hop towards their targets."""
    target_db = min(max(controls.volume_db, f32(VOLUME_RANGE_DB[0])), f32(VOLUME_RANGE_DB[1]))
    if is_first_hop:
        volume.level_db = target_db
        volume.fade = f32(0) if controls.destination == HEADPHONES or is_muted else f32(1)
    volume.level_db += min(max(target_db - volume.level_db, -VOLUME_FALL_DB), VOLUME_RISE_DB)
    step = -FADE_OUT_STEP if is_muted else FADE_IN_STEP
    volume.fade = min(max(volume.fade + step, f32(0)), f32(1))


@kernel
def update_gain(volume: VolumeState, extra_gain_db: f32, is_first_hop: bool) -> None:
    """Compute the broadband gains at the start and the end of this hop."""
    gain = db_to_amplitude(volume.level_db + extra_gain_db) * volume.fade * volume.fade
    volume.previous_gain = gain if is_first_hop else volume.gain
    volume.gain = gain


@kernel
def apply_gain_ramp(samples: Floats, start_gain: f32, end_gain: f32) -> None:
    if start_gain == end_gain == 1:
        return
    step = (end_gain - start_gain) / f32(len(samples))
    for n in range(len(samples)):
        samples[n] *= start_gain + step * f32(np.int32(n + 1))  # int64 would not vectorise


@kernel
def limit_peaks(
    limiter: Limiter, left: Floats, right: Floats, left_ceiling: f32, right_ceiling: f32
) -> None:
    """Keep two channels under their ceilings with one gain. Pass a single channel as both.

    The attack is instantaneous, so no sample exceeds a ceiling, and there is no look-ahead.
    """
    is_over = False
    for n in range(len(left)):  # the negated comparisons also catch NaN
        is_over |= (not abs(left[n]) <= left_ceiling) | (not abs(right[n]) <= right_ceiling)
    if not is_over and limiter.attenuation == 0:
        return
    gain = f32(1) - limiter.attenuation
    release = f32(1) + LIMITER_RELEASE / f32(len(left))
    for n in range(len(left)):
        left_sample = left[n] if abs(left[n]) < MAX_FINITE_SAMPLE else f32(0)
        right_sample = right[n] if abs(right[n]) < MAX_FINITE_SAMPLE else f32(0)
        gain = min(gain * release, f32(1))
        if abs(left_sample) * gain > left_ceiling:
            gain = left_ceiling / abs(left_sample)
        if abs(right_sample) * gain > right_ceiling:
            gain = right_ceiling / abs(right_sample)
        left[n] = min(max(left_sample * gain, -left_ceiling), left_ceiling)
        right[n] = min(max(right_sample * gain, -right_ceiling), right_ceiling)
    limiter.attenuation = f32(1) - max(gain, f32(1e-3))
