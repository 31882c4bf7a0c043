"""A direct SciPy implementation of the EEG features, as a reference for results and speed."""

import numpy as np
from scipy import fft, stats


def compute_reference_features(windows, sample_rate):
    """Return (frames, 5 × channels) from `windows` (channels, frames, samples)."""
    centred = windows - windows.mean(axis=-1, keepdims=True)
    columns = [
        np.sqrt(np.mean(windows**2, axis=-1)),
        np.diff(windows < 0).mean(axis=-1) * sample_rate,
        windows.mean(axis=-1),
        stats.kurtosis(windows, axis=-1),
        stats.entropy(abs(fft.rfft(centred)) ** 2, axis=-1),
    ]
    return np.stack(columns, -1).swapaxes(0, 1).reshape(windows.shape[1], -1)
