"""Resampling of (channels, samples) arrays. NaN keeps its position in time and does not spread."""

from collections.abc import Sequence

import mne
import numpy as np
import soxr
from numpy.typing import NDArray

from ..annotations import get_data_with_gaps
from ..arrays import Doubles, Indices, forward_fill, reduce_any
from ..channels import get_channel_indices
from .filtering import check_sample_rate

RATE_TOLERANCE = 0.01  # relative; closer rates are not resampled
FILTER_HALF_LENGTH = 10  # in samples at the lower rate


def needs_resampling(source_rate: float, target_rate: float) -> bool:
    """Return whether the rates differ by `RATE_TOLERANCE` or more."""
    return abs(source_rate / target_rate - 1) >= RATE_TOLERANCE


def pick_and_resample(
    raw: mne.io.BaseRaw, channel_names: Sequence[str], target_rate: float
) -> tuple[Doubles, float]:
    """Return the named channels in volts, with NaN in gaps, and their sample rate.

    That rate is within `RATE_TOLERANCE` of `target_rate`.
    """
    volts = get_data_with_gaps(raw, get_channel_indices(raw.ch_names, channel_names))
    source_rate = raw.info["sfreq"]
    check_sample_rate(source_rate)
    if not needs_resampling(source_rate, target_rate):
        return volts, source_rate
    return resample_offline(volts, source_rate, target_rate), target_rate


def resample_offline(
    samples: NDArray[np.floating], source_rate: float, target_rate: float
) -> Doubles:
    """Resample a whole recording."""
    filled = forward_fill(samples.astype(float))
    dc_offset = _estimate_initial_offset(filled, source_rate)
    output = soxr.resample((filled - dc_offset).T, source_rate, target_rate).T + dc_offset
    edges = (np.arange(output.shape[1] + 1) * source_rate / target_rate).astype(np.int64)
    return _restore_nan(output, samples, edges)


class StreamingResampler:
    """A windowed-sinc resampler with a short delay. soxr's stream buffers seconds of EEG."""

    def __init__(self, source_rate: float, target_rate: float) -> None:
        self._source_rate = source_rate
        self._step = source_rate / target_rate
        self._half_length = round(FILTER_HALF_LENGTH * max(self._step, 1))
        self._buffer: Doubles | None = None
        self._buffer_start = -self._half_length  # the input index of its first sample
        self._output_count = 0

    def process(self, block: Doubles, timestamp_row: int) -> Doubles:
        """Resample `block`. The row `timestamp_row` takes the preceding value, unfiltered."""
        if self._buffer is None:
            dc_offset = _estimate_initial_offset(forward_fill(block.copy()), self._source_rate)
            self._buffer = np.repeat(dc_offset, self._half_length, axis=1)
            self._filled_buffer = self._buffer
        filled_block = forward_fill(block.copy(), self._filled_buffer[:, -1])
        self._buffer = np.hstack([self._buffer, block])
        self._filled_buffer = np.hstack([self._filled_buffer, filled_block])

        last_centre = self._buffer_start + self._buffer.shape[1] - self._half_length - 1
        output_count = max(int(last_centre / self._step), self._output_count)
        positions = np.arange(self._output_count, output_count + 1) * self._step
        positions -= self._buffer_start
        edges = (positions + 1e-9).astype(np.int64)
        taps = edges[:-1, None] + np.arange(1 - self._half_length, self._half_length + 1)
        distances = taps - positions[:-1, None]
        weights = np.sinc(0.95 * distances / max(self._step, 1))
        weights *= np.cos(np.pi / 2 * distances / self._half_length) ** 2
        weights /= weights.sum(axis=1, keepdims=True)
        output = np.einsum("cst,st->cs", self._filled_buffer[:, taps], weights)
        output[timestamp_row] = self._filled_buffer[timestamp_row, edges[:-1]]
        output = _restore_nan(output, self._buffer, edges)

        consumed_count = edges[-1] - self._half_length
        self._buffer = self._buffer[:, consumed_count:]
        self._filled_buffer = self._filled_buffer[:, consumed_count:]
        self._buffer_start += consumed_count
        self._output_count = output_count
        return output


def _estimate_initial_offset(samples: Doubles, sample_rate: float) -> Doubles:
    """Return the level assumed before the first sample. Zero would be a step of the DC offset."""
    return np.median(samples[:, : round(sample_rate)], axis=1, keepdims=True)


def _restore_nan(output: Doubles, source: NDArray[np.floating], edges: Indices) -> Doubles:
    for row, is_missing in zip(output, ~np.isfinite(source), strict=True):
        if is_missing.any():
            row[reduce_any(is_missing, edges)] = np.nan
    return output
