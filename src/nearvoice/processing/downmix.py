"""A streaming downmix to mono, in which a channel of inverted polarity cancels nothing."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..samples import Floats, compute_channel_covariance, find_inverted_channels, to_float32

UPDATE_INTERVAL_S = 0.025  # between updates of the signs; also the duration of their crossfade
TIME_CONSTANT_S = 2.0  # of the covariance: many syllables, so that no single vowel dominates


class Downmix:
    """The streaming form of `to_mono`. Its output does not depend on the block sizes.

    A channel is inverted when it is negatively correlated with the loudest one. The loudest keeps
    its sign, so the dominant signal stays continuous.
    """

    def __init__(self, sample_rate: int, channel_count: int) -> None:
        interval_length = round(UPDATE_INTERVAL_S * sample_rate)
        self._interval = np.empty((interval_length, channel_count), np.float32)
        self._crossfade = np.linspace(0, 1, interval_length, dtype=np.float32)[:, None]
        self.reset()

    def reset(self) -> None:
        """Discard the covariance estimate and the signs."""
        channel_count = self._interval.shape[1]
        self._offset = 0  # frames of the current interval that have been mixed
        self._covariance = np.zeros((channel_count, channel_count))
        self._signs = np.ones(channel_count, np.float32)
        self._weights = np.full_like(self._interval, 1 / channel_count)

    def process(self, block: NDArray[Any]) -> Floats:
        """Return `block` (frames, channels) as float32 of shape (frames,)."""
        samples = to_float32(block)
        mono = np.empty(len(block), np.float32)
        start = 0
        while len(chunk := samples[start : start + len(self._interval) - self._offset]):
            rows = slice(self._offset, self._offset + len(chunk))
            self._interval[rows] = chunk
            mono[start : start + len(chunk)] = np.einsum("fc,fc->f", chunk, self._weights[rows])
            start += len(chunk)
            self._offset = rows.stop % len(self._interval)
            if not self._offset:
                self._update_signs()
        return mono

    def _update_signs(self) -> None:
        previous = self._signs
        innovation = compute_channel_covariance(self._interval) - self._covariance
        self._covariance += UPDATE_INTERVAL_S / TIME_CONSTANT_S * innovation
        is_inverted = find_inverted_channels(self._covariance * np.outer(previous, previous))
        self._signs = np.where(is_inverted, -previous, previous)
        self._weights[:] = (previous + self._crossfade * (self._signs - previous)) / len(previous)
