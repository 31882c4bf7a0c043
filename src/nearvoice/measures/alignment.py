"""Alignment of a clean and a degraded signal to one sample rate, start and length."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy import fft
from numpy.typing import ArrayLike

from ..errors import InputError
from ..samples import (
    Floats,
    check_audio,
    check_rate,
    compute_channel_covariance,
    find_inverted_channels,
    get_channel_count,
    to_mono,
)
from .blocks import Signal, iter_blocks, resample_mono, slice_blocks

SAMPLE_RATE = 16_000
MIN_DURATION_S = 0.5
MAX_TRIM_S = 0.25  # a delay or a codec may remove this much at either end, without penalty
# The delay is estimated at a low rate over the start of the signals, and then refined at the full
# rate over one excerpt. That bounds the FFT size.
COARSE_SEARCH_S = 60
COARSE_SAMPLE_RATE = 4000
FINE_EXCERPT_S = 4
FINE_SEARCH_RADIUS_S = 0.02
MAX_VALID_SAMPLE = 1e6


class AlignedPair[S: Signal](NamedTuple):
    """Two mono signals of equal length at `SAMPLE_RATE`.

    Attributes
    ----------
    clean, degraded
        The signals, over the span of the clean one.
    delay_s
        The delay of the degraded signal, which has been removed.
    missing_s
        The duration of the clean signal that the degraded one lacks at its two ends.
    """

    clean: S
    degraded: S
    delay_s: float
    missing_s: float


class _Downmix(NamedTuple):
    """The mean of a signal's channels, each multiplied by its polarity."""

    signal: Signal
    sample_rate: int
    polarities: tuple[int, ...]

    def get_length(self, sample_rate: int) -> int:
        return round(len(self.signal) * sample_rate / self.sample_rate)

    def iter_range(self, sample_rate: int, start: int, stop: int) -> Iterator[Floats]:
        """Yield samples `start` to `stop` at `sample_rate`, with zeros outside the signal."""
        blocks = (to_mono(block, self.polarities) for block in iter_blocks(self.signal))
        return slice_blocks(resample_mono(blocks, self.sample_rate, sample_rate), start, stop)

    def read_range(self, sample_rate: int, start: int, stop: int) -> Floats:
        return _concatenate(self.iter_range(sample_rate, start, stop))

    def read_coarse_head(self) -> Floats:
        length = min(self.get_length(COARSE_SAMPLE_RATE), COARSE_SEARCH_S * COARSE_SAMPLE_RATE)
        return self.read_range(COARSE_SAMPLE_RATE, 0, length)


def align_signals(
    clean: ArrayLike, degraded: ArrayLike, clean_rate: int, degraded_rate: int | None = None
) -> AlignedPair[Floats]:
    """Downmix and resample two arrays, and remove the delay of the degraded one.

    Whatever `degraded` lacks of the span of `clean` becomes silence. If that is at most
    `MAX_TRIM_S` at an end, `clean` is trimmed instead.

    Parameters
    ----------
    clean, degraded
        Shape (frames,) or (frames, channels); floats in ±1, int16 or int32.
    clean_rate, degraded_rate
        Their sample rates in Hz. `degraded_rate` defaults to `clean_rate`.

    Returns
    -------
    AlignedPair
        With float32 arrays.

    Raises
    ------
    InputError
        If a signal is silent, not finite, or shorter than `MIN_DURATION_S`.
    """
    return align_blockwise(
        check_audio(clean),
        check_audio(degraded),
        check_rate(clean_rate),
        check_rate(degraded_rate or clean_rate),
        _concatenate,
    )


def align_blockwise[S: Signal](
    clean: Signal,
    degraded: Signal,
    clean_rate: int,
    degraded_rate: int,
    collect: Callable[[Iterable[Floats]], S],
) -> AlignedPair[S]:
    """Do what `align_signals` does in bounded memory. `collect` stores each result's blocks."""
    reference = _Downmix(clean, clean_rate, _estimate_polarities(clean))
    _validate_signal("clean", reference)
    candidates = [_Downmix(degraded, degraded_rate, _estimate_polarities(degraded))]
    _validate_signal("degraded", candidates[0])
    # Noise can change which polarities seem right, so those of the clean signal are tried too.
    own_polarities = candidates[0].polarities
    if len(own_polarities) == len(reference.polarities) and own_polarities != reference.polarities:
        candidates.append(candidates[0]._replace(polarities=reference.polarities))

    rate = max(clean_rate, degraded_rate)  # a delay of whole samples is then removed exactly
    estimates = [_estimate_delay(reference, candidate, rate) for candidate in candidates]
    best_index = estimates.index(max(estimates))
    test = candidates[best_index]
    _, delay = estimates[best_index]

    length = reference.get_length(rate)
    missing_at_start = max(-delay, 0)
    missing_at_end = max(length + delay - test.get_length(rate), 0)
    start = missing_at_start if missing_at_start <= MAX_TRIM_S * rate else 0
    stop = length - missing_at_end if missing_at_end <= MAX_TRIM_S * rate else length
    return AlignedPair(
        collect(resample_mono(reference.iter_range(rate, start, stop), rate, SAMPLE_RATE)),
        collect(
            resample_mono(test.iter_range(rate, start + delay, stop + delay), rate, SAMPLE_RATE)
        ),
        delay / rate,
        (missing_at_start + missing_at_end) / rate,
    )


def _concatenate(blocks: Iterable[Floats]) -> Floats:
    return np.concatenate([np.zeros(0, np.float32), *blocks])


def _estimate_polarities(signal: Signal) -> tuple[int, ...]:
    """Return 1 or −1 for each channel, such that no channel cancels the loudest in a downmix."""
    channel_count = get_channel_count(signal[:0])
    if channel_count == 1 or not len(signal):
        return (1,) * channel_count
    covariance = np.sum(
        [compute_channel_covariance(block) for block in iter_blocks(signal)], axis=0
    )
    is_inverted = find_inverted_channels(covariance)
    return tuple(1 if flag == is_inverted[0] else -1 for flag in is_inverted)


def _validate_signal(name: str, downmix: _Downmix) -> None:
    duration_s = len(downmix.signal) / downmix.sample_rate
    if duration_s < MIN_DURATION_S:
        raise InputError(
            f"the {name} signal is too short: {duration_s:.2f} s; the minimum is {MIN_DURATION_S} s"
        )
    blocks = downmix.iter_range(downmix.sample_rate, 0, len(downmix.signal))
    extremes = np.array([(block.min(), block.max()) for block in blocks])
    if not (abs(extremes) < MAX_VALID_SAMPLE).all():
        raise InputError(
            f"the {name} signal has samples that are NaN or beyond ±{MAX_VALID_SAMPLE:g}"
        )
    if np.ptp(extremes) < 1e-8:
        raise InputError(f"the {name} signal is silent")


def _estimate_delay(reference: _Downmix, test: _Downmix, sample_rate: int) -> tuple[float, int]:
    """Return the height of the correlation peak, and the delay of `test` at `sample_rate`."""
    clean = reference.read_coarse_head()
    degraded = test.read_coarse_head()
    min_overlap = min(len(clean), len(degraded)) // 2
    _, coarse_lag = _find_correlation_peak(
        clean, degraded, min_overlap - len(clean), len(degraded) - min_overlap
    )

    # Refine on the excerpt in which both signals are strongest.
    shifted = _concatenate(slice_blocks([degraded], coarse_lag, coarse_lag + len(clean)))
    cumulative = np.cumulative_sum(abs(clean * shifted), dtype=float, include_initial=True)
    excerpt_length = min(FINE_EXCERPT_S * COARSE_SAMPLE_RATE, len(clean))
    excerpt_start = int((cumulative[excerpt_length:] - cumulative[:-excerpt_length]).argmax())
    ratio = sample_rate / COARSE_SAMPLE_RATE
    start = round(excerpt_start * ratio)
    stop = start + round(excerpt_length * ratio)
    delay = round(coarse_lag * ratio)
    radius = round(FINE_SEARCH_RADIUS_S * sample_rate)
    peak, correction = _find_correlation_peak(
        reference.read_range(sample_rate, start, stop),
        test.read_range(sample_rate, start + delay, stop + delay),
        -radius,
        radius,
    )
    return peak, delay + correction


def _find_correlation_peak(
    clean: Floats, degraded: Floats, min_lag: int, max_lag: int
) -> tuple[float, int]:
    """Return the height and lag of the peak of a generalised cross-correlation.

    The cross-spectrum is partly whitened, so that pitch periods do not give false peaks.
    """
    fft_size = 1 << (max(len(clean) + max_lag, len(degraded) - min_lag) - 1).bit_length()
    cross_spectrum = fft.rfft(degraded, fft_size) * fft.rfft(clean, fft_size).conj()
    cross_spectrum /= np.sqrt(abs(cross_spectrum) + 1e-20)
    lags = np.arange(min_lag, max_lag + 1)
    correlation = abs(fft.irfft(cross_spectrum, fft_size)[lags])
    return float(correlation.max()), int(lags[correlation.argmax()])
