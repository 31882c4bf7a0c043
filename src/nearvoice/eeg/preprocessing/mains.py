"""Selection of the notch frequency: 50 or 60 Hz."""

from typing import NamedTuple

import mne
import numpy as np
from scipy import signal

from ..arrays import Doubles, forward_fill
from ..raw import get_eeg_indices
from .filtering import MAINS_FREQUENCIES_HZ, check_mains_frequency

EXCERPT_DURATION_S = 2
MAX_EXCERPT_COUNT = 20
MIN_HUM_RATIO = 4  # of the power at the mains frequency to the neighbouring power
DEFAULT_MAINS_HZ = 60  # without hum, either notch is adequate


class Mains(NamedTuple):
    """A notch frequency, and the reason for it as a phrase for messages."""

    frequency_hz: float
    reason: str

    def __str__(self) -> str:
        return f"{self.frequency_hz:g} Hz, {self.reason}"


def select_mains(
    raw: mne.io.BaseRaw, requested_hz: float | None = None, default_hz: float = DEFAULT_MAINS_HZ
) -> Mains:
    """Return the result of `detect_mains`, or `default_hz` if there is none."""
    return detect_mains(raw, requested_hz) or create_default_mains(default_hz)


def detect_mains(raw: mne.io.BaseRaw, requested_hz: float | None = None) -> Mains | None:
    """Return the requested, measured or stated frequency, in that order of priority, or None."""
    if requested_hz is not None:
        return create_requested_mains(requested_hz)
    length = min(round(EXCERPT_DURATION_S * raw.info["sfreq"]), raw.n_times)
    excerpt_count = min(raw.n_times // length, MAX_EXCERPT_COUNT)
    starts = np.linspace(0, raw.n_times - length, excerpt_count).astype(int).tolist()
    picks = get_eeg_indices(raw)
    excerpts = [raw.get_data(picks, start, start + length) for start in starts]
    return estimate_mains(excerpts, raw.info["sfreq"], raw.info["line_freq"])


def estimate_mains(
    excerpts: list[Doubles], sample_rate: float, stated_hz: float | None = None
) -> Mains | None:
    """Return the frequency of the hum in (channels, samples) `excerpts`, or else `stated_hz`."""
    ratios = _compute_hum_ratios(excerpts, sample_rate)
    measured_hz = max(ratios, key=ratios.__getitem__)
    if ratios[measured_hz] < MIN_HUM_RATIO or measured_hz == stated_hz:
        return Mains(stated_hz, "as the file states") if stated_hz in ratios else None
    conflict = f" (the file states {stated_hz:g} Hz)" if stated_hz else ""
    return Mains(measured_hz, f"measured from the hum{conflict}")


def create_requested_mains(frequency_hz: float) -> Mains:
    """Return the user's choice. Raises `InputError` if it is not 50 or 60 Hz."""
    return Mains(check_mains_frequency(frequency_hz), "as requested")


def create_default_mains(frequency_hz: float) -> Mains:
    """Return the notch for a recording that has no hum and states no frequency."""
    return Mains(frequency_hz, "though no hum was found")


def _compute_hum_ratios(excerpts: list[Doubles], sample_rate: float) -> dict[float, float]:
    spectra = [
        signal.periodogram(forward_fill(excerpt.copy()), sample_rate, "hann")
        for excerpt in excerpts
    ]
    frequencies_hz = spectra[0][0]
    power = np.mean([excerpt_power for _, excerpt_power in spectra], axis=0)
    ratios = dict.fromkeys(MAINS_FREQUENCIES_HZ, 0.0)
    for mains_hz in MAINS_FREQUENCIES_HZ:
        distance_hz = abs(frequencies_hz - mains_hz)
        is_peak = distance_hz <= 0.6
        is_neighbour = (distance_hz > 1.5) & (distance_hz < 6)
        if is_peak.any() and is_neighbour.any():
            # The mean over channels, since one poor electrode may carry all the hum.
            floor = np.median(power[:, is_neighbour], axis=1, keepdims=True) + 1e-30
            ratios[mains_hz] = float(np.mean(power[:, is_peak] / floor))
    return ratios
