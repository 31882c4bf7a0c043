"""Reference labels for speech detection."""

from itertools import pairwise

import numpy as np

DYNAMIC_RANGE_DB = 35
MIN_PAUSE_FRAME_COUNT = 20


def label_speech_frames(clean, sample_rate=16_000):
    """Label each 10 ms frame of a clean signal as speech or not.

    A frame is speech if its power is within 35 dB of the maximum, or if it lies in a gap of under
    200 ms between two such frames.

    Parameters
    ----------
    clean : ndarray, shape (samples,)
    sample_rate : int
        In Hz, a multiple of 100.

    Returns
    -------
    ndarray of bool, shape (frames,)
    """
    frame_length = sample_rate // 100
    frames = clean[: len(clean) // frame_length * frame_length].reshape(-1, frame_length)
    power = np.mean(frames**2, axis=1)
    labels = power >= power.max() * 10 ** (-DYNAMIC_RANGE_DB / 10)
    for previous_index, next_index in pairwise(np.flatnonzero(labels)):
        if next_index - previous_index - 1 < MIN_PAUSE_FRAME_COUNT:
            labels[previous_index:next_index] = True
    return labels
