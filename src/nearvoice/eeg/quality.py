"""Checks of a recording's timing, unit and channels."""

from collections.abc import Sequence

import mne
import numpy as np

from ..errors import InputError
from .annotations import Annotation, get_annotations, get_gap_mask
from .arrays import Doubles, Mask, find_runs
from .preprocessing.filtering import PASSBAND_HZ, get_passband_hz
from .raw import get_eeg_indices, get_read_warnings

SATURATED_FRACTION = 0.01
MIN_SATURATED_SAMPLES = 10
# Of the standard deviation within one second.
PLAUSIBLE_AMPLITUDE_RANGE_V = (5e-8, 3e-3)
TYPICAL_AMPLITUDE_V = 2e-5
AMPLITUDE_EXCERPT_COUNT = 15
_BOUNDARY_NAMES = ("boundary", "BAD boundary", "New Segment/")  # EEGLAB, MNE and BrainVision
_MAX_LISTED_INTERVALS = 3


def problems(raw: mne.io.BaseRaw) -> list[str]:
    """Check a recording's timing, unit, sample rate and channels.

    Parameters
    ----------
    raw : mne.io.BaseRaw
        The recording, in volts.

    Returns
    -------
    list of str
        One message for each fault: dropped samples, markers outside the recording, an implausible
        unit, a low sample rate, and channels that are flat, saturated, NaN or marked as bad.
    """
    messages = find_recording_problems(raw)
    sample_rate = raw.info["sfreq"]
    _, cutoff_hz = get_passband_hz(sample_rate)
    if cutoff_hz < PASSBAND_HZ[1]:
        messages.append(
            f"a sample rate of {sample_rate:g} Hz is too low for {PASSBAND_HZ[1]:g} Hz, so the "
            f"passband ends at {cutoff_hz:.0f} Hz"
        )
    is_received = ~get_gap_mask(raw)
    for index in get_eeg_indices(raw):
        name = raw.ch_names[index]
        faults = _find_channel_problems(raw.get_data([index])[0], is_received, sample_rate)
        if name in raw.info["bads"]:
            faults.append("is marked as bad")
        messages += [f"channel {name} {fault}" for fault in faults]
    return messages


def find_recording_problems(raw: mne.io.BaseRaw) -> list[str]:
    """Return the subset of `problems` that concerns timing and the unit."""
    messages = get_read_warnings(raw)
    sample_rate = raw.info["sfreq"]
    if (is_gap := get_gap_mask(raw)).any():
        messages.append(
            f"{is_gap.sum() / sample_rate:.3g} s of samples were lost, at "
            f"{_format_intervals(is_gap, sample_rate)}"
        )
    annotations = get_annotations(raw)
    boundaries_s = [
        start for start, _, name in annotations if name in _BOUNDARY_NAMES and start > 0
    ]
    if boundaries_s:
        messages.append(
            f"the recording is concatenated from {len(boundaries_s) + 1} segments, first at "
            f"{boundaries_s[0]:.2f} s, so only its own markers are aligned with it"
        )
    messages += find_range_problems(annotations, raw.duration, "marker")
    return messages + _find_unit_problems(_extract_excerpts(raw))


def find_range_problems(
    annotations: Sequence[Annotation], duration_s: float, noun: str
) -> list[str]:
    """Return a message if annotations, called `noun`, lie outside 0 to `duration_s`."""
    starts_s = [start for start, end, _ in annotations if end < -0.1 or start > duration_s + 0.1]
    if not starts_s:
        return []
    return [
        f"{len(starts_s)} of {len(annotations)} {noun}s lie outside the recording of "
        f"{duration_s:.1f} s, the first at {starts_s[0]:.1f} s; they may be on another clock"
    ]


def check_unit(source: mne.io.BaseRaw | list[Doubles]) -> None:
    """Raise `InputError` if a recording, or (channels, samples) excerpts, cannot be in volts."""
    excerpts = source if isinstance(source, list) else _extract_excerpts(source)
    if messages := _find_unit_problems(excerpts):
        raise InputError(messages[0])


def _find_channel_problems(volts: Doubles, is_received: Mask, sample_rate: float) -> list[str]:
    faults = []
    is_nan = ~np.isfinite(volts) & is_received
    if is_nan.any():
        faults.append(
            f"lacks {is_nan.sum() / sample_rate:.3g} s (NaN), at "
            f"{_format_intervals(is_nan, sample_rate)}"
        )
    valid = volts[is_received & ~is_nan]
    if not len(valid) or valid.min() == valid.max():
        return [*faults, "is flat"]
    extreme_count = np.sum((valid == valid.min()) | (valid == valid.max()))
    if extreme_count > max(SATURATED_FRACTION * len(valid), MIN_SATURATED_SAMPLES):
        faults.append(f"is saturated {extreme_count / len(valid):.0%} of the time")
    return faults


def _extract_excerpts(raw: mne.io.BaseRaw) -> list[Doubles]:
    """Return evenly spaced excerpts of one second."""
    picks = get_eeg_indices(raw)
    length = round(raw.info["sfreq"]) + 1
    received = np.flatnonzero(~get_gap_mask(raw))
    starts = received[:: len(received) // AMPLITUDE_EXCERPT_COUNT + 1].tolist()
    return [raw.get_data(picks, start, min(start + length, raw.n_times)) for start in starts]


def _find_unit_problems(excerpts: list[Doubles]) -> list[str]:
    with np.errstate(all="ignore"):
        amplitudes_v = np.array([excerpt.std(axis=1) for excerpt in excerpts])
        offsets_v = np.array([abs(excerpt.mean(axis=1)) for excerpt in excerpts])
        amplitudes_v = amplitudes_v[amplitudes_v > 1e-9 * offsets_v]  # excludes flat channels
    if not amplitudes_v.size:
        return []
    amplitude_v = np.median(amplitudes_v)
    if PLAUSIBLE_AMPLITUDE_RANGE_V[0] < amplitude_v < PLAUSIBLE_AMPLITUDE_RANGE_V[1]:
        return []
    amplitude = f"{amplitude_v:.2g} V" if amplitude_v > 1e-3 else f"{1e6 * amplitude_v:.2g} µV"
    scale = 1000.0 ** np.rint(np.log10(TYPICAL_AMPLITUDE_V / amplitude_v) / 3)
    return [
        f"the EEG amplitude is {amplitude}, where tens of µV are expected, so its unit must be "
        f"wrong, as when volts and microvolts are confused; --scale {scale:g} would correct it"
    ]


def _format_intervals(mask: Mask, sample_rate: float) -> str:
    runs_s = find_runs(mask) / sample_rate
    text = ", ".join(f"{start:.2f}–{end:.2f} s" for start, end in runs_s[:_MAX_LISTED_INTERVALS])
    if len(runs_s) > _MAX_LISTED_INTERVALS:
        text += (
            f" and {len(runs_s) - _MAX_LISTED_INTERVALS} more intervals up to {runs_s[-1, 1]:.2f} s"
        )
    return text
