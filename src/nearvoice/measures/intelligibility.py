"""STOI (Taal, Hendriks, Heusdens and Jensen, 2011) and ESTOI (Jensen and Taal, 2016).

The pystoi package needs about 1 MB of memory per second of audio, and one run per measure. This
implementation computes both in one block-wise pass. A test holds it to pystoi's values.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy import fft
from numpy.typing import NDArray

from ..errors import InputError
from ..io.blocks import resample_blocks
from .alignment import SAMPLE_RATE
from .blocks import Signal, iter_block_pairs, iter_windows

type Array = NDArray[np.float64]

ANALYSIS_RATE = 10_000
FRAME_LENGTH = 256
HOP = FRAME_LENGTH // 2
FFT_SIZE = 512
BAND_COUNT = 15  # one-third octaves
LOWEST_CENTRE_HZ = 150
SEGMENT_FRAMES = 30  # 384 ms
DYNAMIC_RANGE_DB = 40  # a frame further below the loudest clean frame is silent
MIN_SDR_DB = -15

_WINDOW = np.hanning(FRAME_LENGTH + 2)[1:-1]
_BAND_EDGES_HZ = LOWEST_CENTRE_HZ * 2 ** ((np.arange(BAND_COUNT + 1) - 0.5) / 3)
_BAND_EDGE_BINS = np.rint(_BAND_EDGES_HZ * FFT_SIZE / ANALYSIS_RATE).astype(int)
_EPSILON = np.finfo(float).eps


class Stoi(NamedTuple):
    """Short-time objective intelligibility and its extended form. 1 is the best value of both."""

    stoi: float
    estoi: float


def compute_stoi(clean: Signal, degraded: Signal) -> Stoi:
    """Compute STOI and ESTOI.

    Parameters
    ----------
    clean, degraded
        Aligned mono signals of equal length, at 16 kHz.

    Returns
    -------
    Stoi

    Raises
    ------
    InputError
        If `clean` has fewer than `SEGMENT_FRAMES` frames that are not silent.
    """
    stoi_sum = 0.0
    estoi_sum = 0.0
    segment_count = 0
    envelopes = map(_compute_band_envelopes, _iter_speech_frames(clean, degraded))
    for segments in iter_windows(envelopes, SEGMENT_FRAMES, 1):
        x, y = segments.swapaxes(0, 1)  # each (segments, bands, frames)
        x_rows = _standardise(x, axis=2)
        scaled = y * _compute_norm(x, axis=2) / (_compute_norm(y, axis=2) + _EPSILON)
        clipped = np.minimum(scaled, x * (1 + 10 ** (-MIN_SDR_DB / 20)))
        stoi_sum += np.vdot(x_rows, _standardise(clipped, axis=2)) / BAND_COUNT
        x_columns = _standardise(x_rows, axis=1)
        y_columns = _standardise(_standardise(y, axis=2), axis=1)
        estoi_sum += np.vdot(x_columns, y_columns) / SEGMENT_FRAMES
        segment_count += len(segments)
    if not segment_count:
        raise InputError("the clean signal is too short: STOI needs about 0.4 s of speech")
    return Stoi(float(stoi_sum / segment_count), float(estoi_sum / segment_count))


def _iter_frames(clean: Signal, degraded: Signal) -> Iterator[Array]:
    """Yield batches of windowed frames at `ANALYSIS_RATE`, of shape (frames, 2, samples)."""
    pairs = (block.astype(np.float32) for block in iter_block_pairs(clean, degraded))
    blocks = resample_blocks(pairs, SAMPLE_RATE, ANALYSIS_RATE)
    # The authors' code omits a frame that ends on the last sample, hence the extra sample.
    for frames in iter_windows(blocks, FRAME_LENGTH + 1, HOP):
        yield frames[..., :-1] * _WINDOW


def _iter_speech_frames(clean: Signal, degraded: Signal) -> Iterator[Array]:
    """Drop the frames in which `clean` is silent, overlap-add the rest, and frame the result."""
    peaks = (_compute_norm(frames[:, 0], axis=1).max() for frames in _iter_frames(clean, degraded))
    threshold = max(peaks, default=0) * 10 ** (-DYNAMIC_RANGE_DB / 20)

    def iter_hops() -> Iterator[Array]:
        overlap = np.zeros((1, 2, HOP))
        for frames in _iter_frames(clean, degraded):
            speech = frames[_compute_norm(frames[:, 0], axis=1)[:, 0] > threshold]
            tails = np.concatenate([overlap, speech[..., HOP:]])
            yield speech[..., :HOP] + tails[:-1]
            overlap = tails[-1:]

    for hop_pairs in iter_windows(iter_hops(), 2, 1):
        yield np.concatenate([hop_pairs[..., 0], hop_pairs[..., 1]], axis=2) * _WINDOW


def _compute_band_envelopes(frames: Array) -> Array:
    """Convert frames of shape (frames, 2, samples) to band magnitudes (frames, 2, bands)."""
    power = abs(fft.rfft(frames, FFT_SIZE)[..., : _BAND_EDGE_BINS[-1]]) ** 2
    return np.sqrt(np.add.reduceat(power, _BAND_EDGE_BINS[:-1], axis=2))


def _compute_norm(values: Array, axis: int) -> Array:
    return np.sqrt(np.square(values).sum(axis=axis, keepdims=True))


def _standardise(values: Array, axis: int) -> Array:
    """Give `values` zero mean and unit norm along `axis`. A constant vector becomes zero."""
    centred = values - values.mean(axis=axis, keepdims=True)
    return centred / (_compute_norm(centred, axis) + _EPSILON)
