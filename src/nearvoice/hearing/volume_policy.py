"""The rules for the volume at the start of playback and after a change of amplification.

The invariant is that no change makes speech louder in either ear than it was. The device's own
volume is unknown, so only differences of level count. app/static/hearing/volume-policy.js applies
the same rules to the table from `build_policy_table`.
"""

import math
from collections.abc import Iterable
from functools import cache
from typing import Any, Literal, NamedTuple, Protocol

lazy import numpy as np

from ..engine.limits import (
    INITIAL_VOLUME_DB,
    LIVE_HEADROOM_DB,
    MAX_EAR_ATTENUATION_DB,
    VOLUME_RANGE_DB,
)
from ..settings import Settings
from .audiogram import EARS, Audiogram
from .profile_schema import VolumeReference
lazy from ..engine.dsp import prescription
lazy from . import gain_table

MAX_START_VOLUME_DB = 0.0
TOLERANCE_DB = 0.25  # a smaller increase of level leaves the volume unchanged
# Levels are estimated for each of these input levels (relative to the AGC's reference level) with
# each of these spectra (average speech, and a bright voice: dB per octave above 1 kHz).
TALKER_LEVELS_DB = (0.0, -16.0)
TALKER_TILTS_DB = (0.0, 4.0)
MIN_REPORTED_SHORTFALL_DB = 3

type StartReason = Literal["initial", "capped", "lowered", "switched"]


class Amplification(Protocol):
    """The fields of `Profile` and `Options` that determine the level of speech."""

    @property
    def audiogram(self) -> Audiogram | None: ...
    @property
    def auto_level(self) -> bool: ...


class _WithVolume(Amplification, Protocol):
    @property
    def volume_db(self) -> float | None: ...


class _WithReference(_WithVolume, Protocol):
    @property
    def volume_reference(self) -> VolumeReference | None: ...


class StartVolume(NamedTuple):
    """The volume at the start of playback, and why it is not the one that the listener chose.

    The reasons are that none was chosen ("initial"), that it exceeds `MAX_START_VOLUME_DB`
    ("capped"), that the amplification changed ("lowered"), or that another profile plays more
    quietly on this device ("switched").
    """

    volume_db: float
    reason: StartReason | None


class LimitedEar(NamedTuple):
    """An ear that lacks `shortfall_db` of its prescribed gain, relative to the other ear."""

    ear: str
    shortfall_db: int


def build_policy_table() -> dict[str, Any]:
    """Return the policy's constants as JSON data, for the app."""
    return {
        "initial_db": INITIAL_VOLUME_DB,
        "max_start_db": MAX_START_VOLUME_DB,
        "min_db": VOLUME_RANGE_DB[0],
        "tolerance_db": TOLERANCE_DB,
        "headroom_db": LIVE_HEADROOM_DB,
        "max_attenuation_db": MAX_EAR_ATTENUATION_DB,
        "min_reported_shortfall_db": MIN_REPORTED_SHORTFALL_DB,
        "talker_levels_db": TALKER_LEVELS_DB,
        "channel_hz": prescription.CHANNEL_HZ.tolist(),
        "losses_db": gain_table.TABLE_LOSSES_DB,
        "voices": [voice._asdict() for voice in get_voices()],
    }


@cache
def get_voices() -> list[gain_table.VoiceGainTable]:
    """Return the gain table for each of `TALKER_TILTS_DB`. The first is for average speech."""
    return [gain_table.build_voice_gain_table(tilt_db) for tilt_db in TALKER_TILTS_DB]


def get_volume_db(profile: _WithVolume) -> float:
    """Return the profile's volume, or `INITIAL_VOLUME_DB` if none has been chosen."""
    return INITIAL_VOLUME_DB if profile.volume_db is None else profile.volume_db


def has_same_levels(first: Amplification, second: Amplification) -> bool:
    """Return whether a volume that suits one amplification also suits the other."""
    return (first.audiogram, first.auto_level) == (second.audiogram, second.auto_level)


def suspends_agc(amplification: Amplification, settings: Settings) -> bool:
    """Return whether `settings` switch the AGC off. A volume raised then is too high for speech."""
    return amplification.auto_level and settings.content == "music"


def estimate_speech_levels_db(
    amplification: Amplification, has_attenuation_limit: bool = True
) -> list[float]:
    """Estimate the level of live speech at a volume of 0 dB, relative to the reference level.

    It models the headroom rule of engine/dsp/binaural.py. A test compares it with the engine.

    Parameters
    ----------
    amplification : Profile or Options
    has_attenuation_limit : bool
        False models the engine of 0.3.0, which had no `MAX_EAR_ATTENUATION_DB`.

    Returns
    -------
    list of float
        Eight levels in dB, ordered by talker spectrum, then talker level, then ear.
    """
    levels_db = []
    floors_db = _get_floors_db(amplification) if has_attenuation_limit else [-math.inf] * 2
    for voice in get_voices():
        gains_db = _compute_speech_gains_db(amplification.audiogram, voice)
        for talker_db in TALKER_LEVELS_DB:
            input_db = 0.0 if amplification.auto_level else talker_db
            trim_db = min(LIVE_HEADROOM_DB - input_db - max(gains_db), 0)
            for gain_db, floor_db in zip(gains_db, floors_db, strict=True):
                levels_db.append(input_db + max(gain_db + trim_db, floor_db))
    return [round(level_db, 2) for level_db in levels_db]


def limit_to_reference(
    volume_db: float, reference: VolumeReference, amplification: Amplification
) -> float:
    """Lower `volume_db`, in whole decibels, until neither ear is louder than at `reference`."""
    levels_db = estimate_speech_levels_db(amplification)
    excess_db = volume_db - reference.volume_db
    excess_db += max(
        new - old for new, old in zip(levels_db, reference.speech_levels_db, strict=True)
    )
    return max(volume_db - max(math.ceil(excess_db - TOLERANCE_DB), 0), VOLUME_RANGE_DB[0])


def limit_volume_db(
    volume_db: float,
    before: Amplification,
    after: Amplification,
    reference: VolumeReference | None = None,
) -> float:
    """Return the volume for `after`, which replaces `before` at `volume_db`.

    The volume falls by the level that the change adds to `reference`, which defaults to `before`.
    It is also at most `INITIAL_VOLUME_DB` if the AGC or the audiogram is switched on or off, which
    changes the loudness of more sounds than the estimate covers.
    """
    if has_same_levels(before, after):
        return volume_db
    reference = reference or VolumeReference(volume_db, estimate_speech_levels_db(before))
    volume_db = limit_to_reference(volume_db, reference, after)
    if (before.auto_level, before.audiogram is None) != (after.auto_level, after.audiogram is None):
        return min(volume_db, INITIAL_VOLUME_DB)
    return volume_db


def update_stored_volume(
    before: _WithReference, after: Amplification
) -> tuple[float | None, VolumeReference | None]:
    """Return `volume_db` and `volume_reference` for a profile whose amplification is now `after`.

    Successive changes are compared with the same reference, so their cuts do not accumulate.
    """
    if has_same_levels(before, after) or (before.volume_db is None and before.audiogram is None):
        return before.volume_db, before.volume_reference
    previous_db = get_volume_db(before)
    reference = before.volume_reference or VolumeReference(
        previous_db, estimate_speech_levels_db(before)
    )
    volume_db = limit_volume_db(previous_db, before, after, reference)
    return before.volume_db if volume_db == previous_db else volume_db, reference


def get_start_volume(
    profile: _WithReference,
    amplification: Amplification | None = None,
    other_profiles: Iterable[_WithVolume] = (),
) -> StartVolume:
    """Return the volume at which live playback starts.

    Parameters
    ----------
    profile : Profile
    amplification : Options, optional
        What is played, if it differs from the profile's amplification.
    other_profiles : iterable of Profile
        Profiles that the device's own volume may have been set for. Neither ear starts louder than
        any of them plays.
    """
    amplification = amplification or profile
    is_amplified = amplification.auto_level or amplification.audiogram is not None
    if profile.volume_db is None:
        start = StartVolume(INITIAL_VOLUME_DB, "initial") if is_amplified else StartVolume(0, None)
    elif profile.volume_db > MAX_START_VOLUME_DB:
        start = StartVolume(MAX_START_VOLUME_DB, "capped")
    elif profile.volume_reference and profile.volume_db < profile.volume_reference.volume_db:
        start = StartVolume(profile.volume_db, "lowered")
    else:
        start = StartVolume(profile.volume_db, None)

    has_history = profile.volume_db is not None or profile.audiogram is not None
    if has_history and not has_same_levels(profile, amplification):
        limit_db = limit_volume_db(get_volume_db(profile), profile, amplification)
        limit_db = min(limit_db, INITIAL_VOLUME_DB)
        if limit_db < start.volume_db:
            start = StartVolume(limit_db, "lowered")
    for other in other_profiles:
        reference = VolumeReference(get_volume_db(other), estimate_speech_levels_db(other))
        limit_db = limit_to_reference(start.volume_db, reference, amplification)
        if limit_db < start.volume_db:
            start = StartVolume(limit_db, "switched")
    return start


def find_limited_ear(amplification: Amplification) -> LimitedEar | None:
    """Return the ear whose gain the live ceiling limits more than the other's, if there is one."""
    gains_db = _compute_speech_gains_db(amplification.audiogram, get_voices()[0])
    left_db, right_db = estimate_speech_levels_db(amplification)[:2]
    shortfall_db = math.floor(max(gains_db) - min(gains_db) - abs(left_db - right_db) + 0.5)
    if shortfall_db < MIN_REPORTED_SHORTFALL_DB:
        return None
    return LimitedEar(EARS[gains_db.index(max(gains_db))], shortfall_db)


def describe_limited_ear(amplification: Amplification) -> str | None:
    """Return a message for the listener about `find_limited_ear`, or None."""
    if limited := find_limited_ear(amplification):
        return (
            f"In live listening the {limited.ear} ear is limited: it gets about "
            f"{limited.shortfall_db} dB less than prescribed, so that the other ear stays audible."
        )
    return None


def _get_floors_db(amplification: Amplification) -> list[float]:
    """Return each ear's minimum gain. An ear with no thresholds is not attenuated."""
    audiogram = amplification.audiogram
    return [-MAX_EAR_ATTENUATION_DB if audiogram and getattr(audiogram, ear) else 0 for ear in EARS]


def _compute_speech_gains_db(
    audiogram: Audiogram | None, voice: gain_table.VoiceGainTable
) -> list[float]:
    """Return the prescribed broadband gain of `voice` for each ear."""
    if audiogram is None:
        return [0.0, 0.0]
    gains_db = np.array([voice.look_up_gains_db(getattr(audiogram, ear)) for ear in EARS])
    return [float(db) for db in 10 * np.log10(10 ** (gains_db / 10) @ voice.power_fractions)]
