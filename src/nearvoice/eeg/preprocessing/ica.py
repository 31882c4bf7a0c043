"""Removal of eye, heart and muscle artefacts by independent component analysis.

The result is one fixed matrix over the channels, fitted on training recordings only. It therefore
leaks no test data, is stored with a detector, and is causal.
"""

import math
import re
import warnings
from typing import NamedTuple

import numpy as np
from scipy import signal, stats
from sklearn.decomposition import FastICA
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from ...samples import Floats
from ..arrays import Doubles

MIN_CHANNELS = 4
MAX_COMPONENTS = 30
MAX_ANALYSED_DURATION_S = 600
MAX_FITTED_SAMPLES = 30_000
MUSCLE_POWER_RATIO = 0.4  # brain activity falls with frequency; muscle activity does not
KURTOSIS_THRESHOLD = 3
EYE_LOW_FREQUENCY_FRACTION = 0.5
HEART_PERIOD_RANGE_S = (0.45, 1.5)
HEART_AUTOCORRELATION_THRESHOLD = 0.25
_FRONTAL_PATTERN = re.compile(r"\b(fp|af|f7|f8)", re.IGNORECASE)


class ArtefactComponent(NamedTuple):
    """An independent component that is removed. Detector files store it as an array."""

    number: int
    artefact_type: str  # "eye", "heart" or "muscle"
    peak_channel: str


def fit_ica_projection(
    recordings: list[Floats], sample_rate: float, channel_names: list[str], seed: int
) -> tuple[Doubles, list[ArtefactComponent]]:
    """Fit the matrix that removes artefacts from filtered (channels, samples) `recordings`.

    Returns
    -------
    projection : ndarray, shape (channels, channels)
        The identity if the rank of the data is below `MIN_CHANNELS`.
    removed : list of ArtefactComponent
    """
    identity = np.eye(len(channel_names))
    if len(channel_names) < MIN_CHANNELS:
        return identity, []
    length = int(MAX_ANALYSED_DURATION_S * sample_rate / len(recordings))
    high_pass = signal.butter(2, 1, "highpass", fs=sample_rate, output="sos")  # drift biases ICA
    data = np.hstack([signal.sosfiltfilt(high_pass, samples[:, :length]) for samples in recordings])
    subsample = data[:, :: math.ceil(data.shape[1] / MAX_FITTED_SAMPLES)].T
    singular_values = np.linalg.svd(subsample, compute_uv=False)
    rank = int(np.sum(singular_values > 1e-4 * singular_values[0]))
    if rank < MIN_CHANNELS:
        return identity, []
    ica = FastICA(min(rank, MAX_COMPONENTS), max_iter=60, tol=1e-3, random_state=seed)
    # Gaussian sources never converge, which is harmless. BLAS threads slow these small products.
    with (
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
        threadpool_limits(1, "blas"),
    ):
        ica.fit(subsample)
    has_frontal_channel = any(map(_FRONTAL_PATTERN.search, channel_names))
    removed = []
    for number, source in enumerate(ica.components_ @ data):
        peak_channel = channel_names[abs(ica.mixing_[:, number]).argmax()]
        is_frontal = bool(_FRONTAL_PATTERN.search(peak_channel)) or not has_frontal_channel
        if artefact_type := _classify_source(source, sample_rate, is_frontal):
            removed.append(ArtefactComponent(number, artefact_type, peak_channel))
    numbers = [component.number for component in removed]
    return identity - ica.mixing_[:, numbers] @ ica.components_[numbers], removed


def _classify_source(source: Doubles, sample_rate: float, is_frontal: bool) -> str | None:
    segment_length = min(round(sample_rate), len(source))
    frequencies_hz, power = signal.welch(source, sample_rate, nperseg=segment_length)

    def get_band_power(low_hz: float, high_hz: float) -> Doubles:
        return power[(low_hz <= frequencies_hz) & (frequencies_hz < high_hz)]

    high_band = get_band_power(25, 45)
    if len(high_band) and high_band.mean() > MUSCLE_POWER_RATIO * get_band_power(7, 20).mean():
        return "muscle"
    if stats.kurtosis(source) < KURTOSIS_THRESHOLD:
        return None
    if is_frontal and get_band_power(0, 5).sum() > EYE_LOW_FREQUENCY_FRACTION * power.sum():
        return "eye"
    return "heart" if _has_heart_rhythm(source, sample_rate) else None


def _has_heart_rhythm(source: Doubles, sample_rate: float) -> bool:
    envelope = source**2 - np.mean(source**2)
    # Smoothing over 0.1 s tolerates heart rate variability.
    envelope = signal.oaconvolve(envelope, np.hanning(round(0.1 * sample_rate)), "same")
    autocorrelation = signal.correlate(envelope, envelope, method="fft")[len(envelope) - 1 :]
    min_lag, max_lag = (round(period_s * sample_rate) for period_s in HEART_PERIOD_RANGE_S)
    peak = autocorrelation[min_lag:max_lag].max(initial=0)
    baseline = autocorrelation[min_lag // 2 : min_lag].mean()
    return bool(peak - baseline > HEART_AUTOCORRELATION_THRESHOLD * autocorrelation[0])
