"""A summary of one recording, as `nearvoice eeg inspect` prints it."""

from collections import Counter
from typing import NamedTuple

import mne
import numpy as np

from .annotations import get_annotations, get_gap_mask
from .preprocessing import filtering
from .preprocessing.mains import Mains, detect_mains, select_mains
from .quality import problems
from .raw import get_eeg_indices, set_aside

_STD_PER_MEDIAN_MAGNITUDE = 1.48  # of a normal distribution


class Inspection(NamedTuple):
    """The result of `inspect_recording`.

    Attributes
    ----------
    channels, dropped_channels : list of str
        The EEG channels, and the file's other channels.
    sample_rate : float
        In Hz.
    duration_s : float
    marker_counts : collections.Counter
        The number of annotations with each name.
    mains : Mains or None
        None if there is no hum and the file states no frequency.
    problems : list of str
        As `problems` returns them.
    amplitudes_uv : dict of str to float
        Each channel's robust standard deviation after filtering. Empty if the sample rate is too
        low to filter.
    """

    channels: list[str]
    dropped_channels: list[str]
    sample_rate: float
    duration_s: float
    marker_counts: Counter[str]
    mains: Mains | None
    problems: list[str]
    amplitudes_uv: dict[str, float]


def inspect_recording(raw: mne.io.BaseRaw) -> Inspection:
    """Summarise a recording's channels, markers, mains frequency and faults.

    Parameters
    ----------
    raw : mne.io.BaseRaw
        The recording, in volts.

    Returns
    -------
    Inspection
    """
    return Inspection(
        channels=[raw.ch_names[index] for index in get_eeg_indices(raw)],
        dropped_channels=set_aside(raw),
        sample_rate=raw.info["sfreq"],
        duration_s=raw.duration,
        marker_counts=Counter(annotation.name for annotation in get_annotations(raw)),
        mains=detect_mains(raw),
        problems=problems(raw),
        amplitudes_uv=_measure_amplitudes_uv(raw),
    )


def _measure_amplitudes_uv(raw: mne.io.BaseRaw) -> dict[str, float]:
    sample_rate = raw.info["sfreq"]
    if sample_rate < filtering.MIN_SAMPLE_RATE:
        return {}
    mains_hz = select_mains(raw).frequency_hz
    is_received = ~get_gap_mask(raw)
    amplitudes_uv = {}
    for index in get_eeg_indices(raw):
        [volts] = filtering.apply_filter(raw.get_data([index]), sample_rate, mains_hz, causal=False)
        magnitude_v = float(np.median(abs(volts[is_received])))
        amplitudes_uv[raw.ch_names[index]] = 1e6 * _STD_PER_MEDIAN_MAGNITUDE * magnitude_v
    return amplitudes_uv
