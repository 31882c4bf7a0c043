"""Classification and lookup of channels by name, and the channel conventions of LSL and XDF."""

import re
from collections.abc import Sequence

from ..errors import InputError

MAX_CHANNELS = 512
# Some writers give every channel the type EEG, so these names override the type.
_NON_EEG_PATTERN = re.compile(
    r"eog|ecg|ekg|emg|^exg\d|aux|acc|gyr|temp|resp|gsr|eda\b|ppg|pleth|status|trig|mark|^sti|event"
    r"|audio|^mic|^erg\d|^ana\d|counter|time.?stamp|battery|interpolated|^[ce]q[\W_]|quality",
    re.IGNORECASE,
)
# The 10-20, 10-10 and 10-5 systems, earlobes and mastoids, and Neuroscan's CB1 and CB2.
_POSITION = (
    r"((n|nfp|fp|afp|af|aff|f|fft|ffc|ft|fc|ftt|fcc|t|c|ttp|ccp|tp|cp|tpp|cpp|p|ppo|po|poo|o|oi|i)"
    r"(z|(1[0-2]|[1-9])h?)|(a|m|cb)[12])"
)
_PREFIX = r"(raw[_ ]|eeg[-._ ]*)?"
_POSITION_PATTERN = re.compile(
    rf"{_PREFIX}{_POSITION}\.*([-:_/ ]+({_POSITION}|a12|m12|ref\d?|le|lr|avg?|ar|car|cms|gnd|\d))*",
    re.IGNORECASE,
)
# BioSemi's A1 to H32, EGI's E1 to E256, and generic numbering.
_NUMBERED_PATTERN = re.compile(
    rf"{_PREFIX}([a-h]|ch|chan|channel|exg channel|eeg)[-_ ]?\d+", re.IGNORECASE
)
# MNE-LSL writes the unit as a power of ten.
_VOLTS_BY_UNIT = {"v": 1, "volt": 1, "0": 1, "mv": 1e-3, "millivolt": 1e-3, "-3": 1e-3}


def is_electrode_name(name: str) -> bool:
    """Return whether `name` is a scalp position, such as Fp1-REF, or a number, such as Ch1."""
    return bool(_POSITION_PATTERN.fullmatch(name) or _NUMBERED_PATTERN.fullmatch(name))


def select_eeg_channels(names: Sequence[str], has_channel_types: bool) -> list[str]:
    """Return the channels that are EEG by their names.

    Parameters
    ----------
    names : sequence of str
        The channels that the reader gave the type EEG.
    has_channel_types : bool
        Whether the file states those types. If not, and some names are scalp positions, only
        electrodes are EEG.
    """
    candidates = [name for name in names if not _NON_EEG_PATTERN.search(name)]
    positions = {name for name in candidates if _POSITION_PATTERN.fullmatch(name)}
    if has_channel_types or not positions:
        return candidates
    numbered = {name for name in candidates if is_electrode_name(name) or name.isdigit()}
    numbered -= positions
    # A numbered cap may include a few position names. In a named cap, numbers are spare inputs.
    electrodes = positions | numbered if len(numbered) >= len(positions) else positions
    # EDF+ states a channel's type as a prefix of its label.
    return [name for name in candidates if name in electrodes or name.startswith("EEG ")]


def get_channel_indices(available_names: Sequence[str], required_names: Sequence[str]) -> list[int]:
    """Return the index in `available_names` of each of `required_names`, ignoring case.

    Raises
    ------
    InputError
        If a required channel is missing.
    """
    index_by_name = {name.casefold(): index for index, name in enumerate(available_names)}
    if missing := [name for name in required_names if name.casefold() not in index_by_name]:
        raise InputError(
            f"missing EEG channels: {', '.join(missing)}; "
            f"available channels: {', '.join(available_names)[:300]}"
        )
    return [index_by_name[name.casefold()] for name in required_names]


def fill_missing_labels(labels: Sequence[str | None]) -> list[str]:
    """Return a stream's channel labels, with Ch1, Ch2 and so on for the missing ones."""
    return [label or f"Ch{number}" for number, label in enumerate(labels, 1)]


def get_unit_scale(unit: str | None) -> float:
    """Return the volts per `unit`. XDF's conventions make microvolts the default."""
    return _VOLTS_BY_UNIT.get((unit or "").lower().removesuffix("s"), 1e-6)
