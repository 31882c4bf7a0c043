"""Automatic gain control, which brings every talker to the reference level.

The gain has two parts. The baseline gain suits the quietest recent talker, and holds through
pauses. A peak follower subtracts from it while a louder sound lasts, and releases as soon as that
sound ends. So a loud turn cannot hide the reply or the alarm that follows it.
"""

from ..runtime.fastmath import power_to_db
from ..runtime.kernels import f32, kernel
from .primitives import slew_limit
from .speech_level import REFERENCE_DBFS

MAX_GAIN_DB = f32(24)
BASELINE_STEP_DB = f32(1.25)  # per hop
ENABLE_STEP = f32(0.04)  # per hop
PEAK_ALLOWANCE_DB = f32(8)  # the loudest frames of speech lie this far above its mean level
LOUD_EXCESS_DB = f32(3)  # from here on, the sound is not the baseline talker's
# The follower releases between a loud talker's words, which raises their mean. This offsets that.
LOUD_OFFSET_DB = f32(4)
# A loud sound has ended when it stays far below its peak, or for longer below the allowance.
PAUSE_DEPTH_DB = f32(22)
PAUSE_HOPS = 14
QUIET_HOPS = 60
HOLD_DECAY_DB = f32(0.015)  # per hop, while it lasts
RELEASE_DB = f32(1.5)  # per hop, after it


class Agc:
    """Levels are relative to the reference level."""

    gain_db: f32
    input_level_db: f32  # of the current talker: the baseline plus the excess
    baseline_db: f32
    excess_db: f32
    peak_db: f32
    pause_hops: int
    quiet_hops: int
    is_releasing: int
    enabled_fraction: f32


@kernel
def _follow_peak(agc: Agc, level_db: f32) -> None:
    if level_db > agc.peak_db - PAUSE_DEPTH_DB:
        agc.pause_hops = 0
    else:
        agc.pause_hops = min(agc.pause_hops + 1, PAUSE_HOPS)
    if level_db > agc.baseline_db + PEAK_ALLOWANCE_DB:
        agc.quiet_hops = 0
    else:
        agc.quiet_hops = min(agc.quiet_hops + 1, QUIET_HOPS)
    if agc.pause_hops == PAUSE_HOPS or agc.quiet_hops == QUIET_HOPS:
        agc.is_releasing = 1
    agc.peak_db -= RELEASE_DB if agc.is_releasing else HOLD_DECAY_DB
    if level_db >= agc.peak_db:
        agc.peak_db = level_db
        agc.is_releasing = 0


@kernel
def update(agc: Agc, is_enabled: bool, baseline_db: f32, power: f32, is_first_hop: bool) -> None:
    """Track the input level, and compute the gain if `is_enabled`.

    `power` is the frame's mean square after noise reduction. The frame ends one hop after the
    samples that this gain applies to, which gives the attack that much look-ahead.
    """
    agc.baseline_db = slew_limit(agc.baseline_db, baseline_db, BASELINE_STEP_DB)
    _follow_peak(agc, power_to_db(power) - REFERENCE_DBFS)
    excess_db = max(agc.peak_db - PEAK_ALLOWANCE_DB - agc.baseline_db, f32(0))
    agc.excess_db = excess_db + min(max(excess_db - LOUD_EXCESS_DB, f32(0)), LOUD_OFFSET_DB)
    agc.input_level_db = agc.baseline_db + agc.excess_db
    step = f32(1) if is_first_hop else ENABLE_STEP
    agc.enabled_fraction = slew_limit(agc.enabled_fraction, f32(1) if is_enabled else f32(0), step)
    agc.gain_db = agc.enabled_fraction * min(-agc.input_level_db, MAX_GAIN_DB)
