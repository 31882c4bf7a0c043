"""The three-level coherence speech intelligibility index, and Q3, as paper 2 describes them."""

from typing import NamedTuple

import numpy as np
from numpy import fft
from numpy.typing import ArrayLike

from ..errors import InputError
from .alignment import SAMPLE_RATE, align_signals
from .blocks import Signal, iter_block_pairs, iter_blocks, iter_windows

FRAME_LENGTH = SAMPLE_RATE // 50
REGIONS_DB = {"low": (-30, -10), "mid": (-10, 0), "high": (0, np.inf)}  # re the sentence's RMS
MIN_FRAME_COUNT = 3  # the coherence of one frame is always 1
# The slides give 1.73. The other two are recalled from Arehart, Kates, Anderson and Harvey
# (JASA, 2007), and were not checked against that paper.
Q3_WEIGHTS = {"low": 2.41, "mid": 2.16, "high": 1.73}

# The critical bands of ANSI S3.5, and their importance for average speech.
_EDGES_HZ = np.array([
    100, 200, 300, 400, 510, 630, 770, 920, 1080, 1270, 1480,
    1720, 2000, 2320, 2700, 3150, 3700, 4400, 5300, 6400, 7700,
])  # fmt: skip
_IMPORTANCE = np.array([0.0103, 0.0261, 0.0419, *[0.0577] * 14, 0.0460, 0.0343, 0.0226])
_CENTRES_HZ = np.sqrt(_EDGES_HZ[1:] * _EDGES_HZ[:-1])
_FREQUENCIES_HZ = fft.rfftfreq(FRAME_LENGTH, 1 / SAMPLE_RATE)
_DEVIATIONS = 4 * abs(_FREQUENCIES_HZ[:, None] - _CENTRES_HZ) / np.diff(_EDGES_HZ)
_ROEX_FILTERS = (1 + _DEVIATIONS) * np.exp(-_DEVIATIONS)  # rounded exponentials: (bins, bands)


class Csii(NamedTuple):
    """The CSII of three level regions, each from 0 (no coherent speech) to 1 (no distortion).

    Attributes
    ----------
    low : float
        Of the frames from 30 to 10 dB below the clean signal's RMS level.
    mid : float
        Of the frames from 10 dB below that level up to it.
    high : float
        Of the frames at or above it.
    """

    low: float
    mid: float
    high: float

    @property
    def q3(self) -> float:
        """Kates's quality index, a weighted sum of the three regions, from 0 to 6.3."""
        return float(sum(weight * getattr(self, region) for region, weight in Q3_WEIGHTS.items()))


def csii(clean: ArrayLike, degraded: ArrayLike, sample_rate: int) -> Csii:
    """Compute the three-level coherence speech intelligibility index.

    The delay of `degraded` is removed first. In each level region, the magnitude-squared coherence
    splits the degraded power into speech and distortion, and their ratio in each critical band is
    weighted as in the speech intelligibility index.

    Parameters
    ----------
    clean, degraded : array_like
        Shape (frames,) or (frames, channels); floats in ±1, int16 or int32. Their lengths may
        differ. Channels are downmixed.
    sample_rate : int
        The sample rate of both, in Hz.

    Returns
    -------
    Csii

    Raises
    ------
    InputError
        If a signal is silent, not finite or shorter than 0.5 s, or if `clean` has fewer than
        three frames in a level region.
    """
    pair = align_signals(clean, degraded, sample_rate)
    return compute_aligned_csii(pair.clean, pair.degraded, sample_rate / 2)


def compute_aligned_csii(
    clean: Signal, degraded: Signal, bandwidth_hz: float = SAMPLE_RATE / 2
) -> Csii:
    """Compute `csii` of aligned mono signals at 16 kHz, over the bands below `bandwidth_hz`."""
    energy = sum(np.square(block, dtype=float).sum() for block in iter_blocks(clean))
    mean_power = energy / max(len(clean), 1)
    shape = (len(REGIONS_DB), len(_FREQUENCIES_HZ))
    clean_psd = np.zeros(shape)
    degraded_psd = np.zeros(shape)
    cross_psd = np.zeros(shape, complex)
    frame_counts = np.zeros(len(REGIONS_DB), int)
    for frames in iter_windows(iter_block_pairs(clean, degraded), FRAME_LENGTH, FRAME_LENGTH // 2):
        level_db = 10 * np.log10(np.mean(frames[:, 0] ** 2, axis=1) / (mean_power + 1e-30) + 1e-30)
        for index, (min_db, max_db) in enumerate(REGIONS_DB.values()):
            region_frames = frames[(min_db <= level_db) & (level_db < max_db)]
            x, y = fft.rfft(region_frames * np.hamming(FRAME_LENGTH)).swapaxes(0, 1)
            clean_psd[index] += np.sum(abs(x) ** 2, axis=0)
            degraded_psd[index] += np.sum(abs(y) ** 2, axis=0)
            cross_psd[index] += np.sum(x * y.conj(), axis=0)
            frame_counts[index] += len(region_frames)
    for (region, (min_db, max_db)), count in zip(REGIONS_DB.items(), frame_counts, strict=True):
        if count < MIN_FRAME_COUNT:
            raise InputError(
                f"the clean signal has {count} frames in the {region} level region ({min_db} to "
                f"{max_db} dB re its RMS), and CSII needs {MIN_FRAME_COUNT}: it is too short, or "
                "it is not speech"
            )
    speech_psd = abs(cross_psd) ** 2 / (clean_psd + 1e-30)
    distortion_psd = np.maximum(degraded_psd - speech_psd, 0)
    sdr = (speech_psd @ _ROEX_FILTERS) / (distortion_psd @ _ROEX_FILTERS + 1e-30)
    audibility = ((10 * np.log10(sdr + 1e-30) + 15) / 30).clip(0, 1)
    importance = np.where(bandwidth_hz > _CENTRES_HZ, _IMPORTANCE, 0)
    return Csii(*np.average(audibility, axis=1, weights=importance).tolist())
