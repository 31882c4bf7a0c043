"""The sample indices of 10 ms frames and their windows, at any sample rate."""

import numpy as np

from ...processing.detection import FRAMES_PER_SECOND
from ..arrays import Indices

WINDOW_DURATION_S = 0.2
_ROUNDING_GUARD = 1e-6


def count_frames(sample_count: int, sample_rate: float) -> int:
    """Return the number of complete frames in `sample_count` samples."""
    return int(sample_count * FRAMES_PER_SECOND / sample_rate + _ROUNDING_GUARD)


def get_window_length(sample_rate: float) -> int:
    """Return the length of the analysis window, in samples."""
    return round(WINDOW_DURATION_S * sample_rate)


def get_window_ends(start_frame: int, stop_frame: int, sample_rate: float, causal: bool) -> Indices:
    """Return the exclusive end of each frame's window.

    A `causal` window ends with its frame. Otherwise it is centred on the frame.
    """
    frames = np.arange(start_frame, stop_frame)
    if causal:
        ends_s = (frames + 1) / FRAMES_PER_SECOND
    else:
        ends_s = (frames + 0.5) / FRAMES_PER_SECOND + WINDOW_DURATION_S / 2
    return (ends_s * sample_rate + _ROUNDING_GUARD).astype(np.int64)


def get_frame_edges(start_frame: int, stop_frame: int, sample_rate: float) -> Indices:
    """Return the first sample of each frame, followed by the exclusive end of the last."""
    return get_window_ends(start_frame - 1, stop_frame, sample_rate, causal=True)
