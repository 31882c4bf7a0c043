"""The five features per channel and frame of paper 3."""

import warnings

import mne
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from ...errors import InputError
from ...samples import Floats
from ..arrays import Indices
from ..quality import problems
from ..raw import get_eeg_indices
from . import filtering, framing
from .mains import select_mains

FEATURE_NAMES = ("rms", "zero_crossing_rate", "mean", "kurtosis", "spectral_entropy")
_BATCH_VALUES = 100_000  # the windows of one batch and their spectra fit the CPU cache
_FLAT_POWER_UV2 = 1e-12


def features(raw: mne.io.BaseRaw, mains_hz: float | None = None, causal: bool = True) -> Floats:
    """Filter a recording, and compute five features of each channel every 10 ms.

    No artefacts are removed.

    Parameters
    ----------
    raw : mne.io.BaseRaw
        The recording, in volts.
    mains_hz : {50, 60}, optional
        The notch frequency. By default it is that of the hum, or else the one the file states.
    causal : bool
        If true, a frame depends on no later sample: the filter runs forwards, and the 200 ms window
        ends with the frame. If false, the filter has zero phase and the window is centred, which
        leaks the future into any detector that is trained on the result.

    Returns
    -------
    ndarray of float32, shape (frames, 5 * channels)
        For each channel in turn: RMS in µV, zero crossings per second, the mean in µV, excess
        kurtosis, and spectral entropy in nats.

    Raises
    ------
    InputError
        If the sample rate is below 50 Hz, or there is under 200 ms of EEG.

    Warns
    -----
    UserWarning
        For each message of `problems`.
    """
    sample_rate = raw.info["sfreq"]
    picks = get_eeg_indices(raw)
    filtering.check_sample_rate(sample_rate)
    if raw.n_times < framing.WINDOW_DURATION_S * sample_rate or not picks:
        raise InputError(
            f"features need {framing.WINDOW_DURATION_S} s of EEG, not "
            f"{raw.n_times / sample_rate:.3g} s in {len(picks)} channels"
        )
    frame_count = framing.count_frames(raw.n_times, sample_rate)
    window_ends = framing.get_window_ends(0, frame_count, sample_rate, causal)
    notch_hz = select_mains(raw, mains_hz).frequency_hz
    output = np.empty((frame_count, len(picks), len(FEATURE_NAMES)), np.float32)
    for column, pick in enumerate(picks):  # per channel, to avoid a second copy of the recording
        volts = filtering.apply_filter(raw.get_data([pick]), sample_rate, notch_hz, causal)
        output[:, column] = compute_window_features(1e6 * volts, window_ends, sample_rate)
    for problem in problems(raw):
        warnings.warn(problem, stacklevel=2)
    return output.reshape(frame_count, -1)


def compute_window_features(
    microvolts: NDArray[np.floating], window_ends: Indices, sample_rate: float
) -> Floats:
    """Return (frames, 5 × channels) from (channels, samples). Samples beyond the ends are zero."""
    length = framing.get_window_length(sample_rate)
    output = np.empty((len(microvolts), len(window_ends), len(FEATURE_NAMES)), np.float32)
    # Long recordings go one channel at a time, and a live block all channels at once.
    channel_step = max(_BATCH_VALUES // (microvolts.shape[1] + length * (len(window_ends) + 2)), 1)
    frame_step = max(_BATCH_VALUES // length, 1)
    for first_channel in range(0, len(microvolts), channel_step):
        channels = slice(first_channel, first_channel + channel_step)
        padded = np.pad(microvolts[channels].astype(np.float32), [(0, 0), (length, length)])
        crossings = np.cumsum(np.diff(padded < 0, prepend=False), axis=1, dtype=np.int32)
        crossing_counts = crossings[:, window_ends + length - 1] - crossings[:, window_ends]
        output[channels, :, 1] = crossing_counts * (sample_rate / (length - 1))
        windows_by_end = sliding_window_view(padded, length, axis=1)
        for first_frame in range(0, len(window_ends), frame_step):
            frames = slice(first_frame, first_frame + frame_step)
            _write_statistics(windows_by_end[:, window_ends[frames]], output[channels, frames])
    return output.swapaxes(0, 1).reshape(len(window_ends), len(FEATURE_NAMES) * len(microvolts))


def _write_statistics(windows: Floats, output: Floats) -> None:
    """Write all features but the zero-crossing rate to `output`. Overwrites `windows`."""
    length = windows.shape[-1]
    mean = _sum_last_axis(windows) / length
    windows -= mean[..., None]
    power = abs(fft.rfft(windows))
    power *= power
    power += 1e-30
    total_power = _sum_last_axis(power)
    windows *= windows
    variance = _sum_last_axis(windows) / length
    kurtosis = np.vecdot(windows, windows) / length / np.maximum(variance, _FLAT_POWER_UV2) ** 2 - 3
    # With p = P / ΣP, the entropy −Σ p ln p equals ln ΣP − Σ P ln P / ΣP.
    entropy = np.log(total_power) - np.vecdot(power, np.log(power)) / total_power
    output[..., 0] = np.sqrt(variance + mean**2)
    output[..., 2] = mean
    output[..., 3] = np.where(variance > _FLAT_POWER_UV2, kurtosis, 0)
    output[..., 4] = np.where(total_power > _FLAT_POWER_UV2, entropy, 0)


def _sum_last_axis(values: Floats) -> Floats:
    """Sum as a dot product, which is faster than `sum` on short rows."""
    return np.asarray(np.vecdot(values, np.ones(values.shape[-1], np.float32)))
