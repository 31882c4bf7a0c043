"""Analysis of a spectrum into band powers, and synthesis of samples from band gains."""

from typing import Annotated

import numpy as np

from ..runtime.kernels import Bytes, Floats, Indices, f32, inline, kernel
from ..runtime.simd import VECTOR_WIDTH, broadcast, interleave_halves, load, store
from . import fft
from .fft import MAX_BINS, MAX_SIZE, Plan, Spectrum, Workspace
from .primitives import reduce_four
from .stft_config import BAND_CENTRES_HZ, BAND_COUNT, HOPS_PER_SECOND, RATE_RANGE_HZ, StftConfig

MAX_HOP = RATE_RANGE_HZ[1] // HOPS_PER_SECOND
BAND_TAPS = 5 * VECTOR_WIDTH  # the top band, which extends to 8 kHz, covers up to 36 bins
MAX_IN_BAND_BINS = 513  # bins are at least 15.6 Hz apart
TREBLE_BANDS = tuple(np.searchsorted(BAND_CENTRES_HZ, [6000, 7300]).tolist())


class Tables:
    """The constants for one sample rate."""

    sample_rate: int
    hop: int
    fft_size: int
    in_band_bin_count: int  # bins up to 8 kHz
    treble_group_count: int  # vectors of bins above 8 kHz
    plan: Plan
    analysis_window: Annotated[Floats, MAX_SIZE]
    short_window: Annotated[Floats, MAX_SIZE]
    hann_window: Annotated[Floats, MAX_SIZE]  # two hops long, with low spectral leakage
    synthesis_window: Annotated[Floats, 2 * MAX_HOP]
    first_bin: Annotated[Indices, BAND_COUNT]
    band_taps: Annotated[Floats, BAND_COUNT * BAND_TAPS]
    tap_count: Annotated[Bytes, BAND_COUNT // VECTOR_WIDTH]  # nonzero taps, per vector of bands
    lower_band: Annotated[Bytes, MAX_BINS]
    # For index vector of bins, the interpolation weights of index band that overlaps it.
    bin_weights: Annotated[
        Floats, VECTOR_WIDTH * BAND_COUNT + 2 * (MAX_IN_BAND_BINS + VECTOR_WIDTH)
    ]
    band_power_scale: Annotated[Floats, BAND_COUNT]  # from band power to mean square


class Scratch:
    work: Workspace
    spectrum: Spectrum
    power: Annotated[Floats, MAX_BINS + BAND_TAPS]
    tail: Annotated[Floats, 2 * MAX_HOP]


def fill_tables(tables: Tables, config: StftConfig) -> None:
    tables.sample_rate = config.sample_rate
    tables.hop = config.hop
    tables.fft_size = config.fft_size
    fft.fill_plan(tables.plan, config.fft_size)
    tables.analysis_window[: config.fft_size] = config.analysis_window()
    tables.short_window[: config.fft_size] = config.short_window()
    tables.hann_window[:] = tables.short_window**2
    tables.synthesis_window[: 2 * config.hop] = config.synthesis_window()

    to_bands = np.pad(config.bins_to_bands().T, ((0, 0), (0, BAND_TAPS)))
    tables.first_bin[:] = (to_bands > 0).argmax(axis=1)
    taps = tables.first_bin[:, None] + np.arange(BAND_TAPS)
    tables.band_taps[:] = np.take_along_axis(to_bands, taps, axis=1).ravel()
    tap_counts = np.count_nonzero(to_bands, axis=1)
    tables.tap_count[:] = tap_counts.reshape(-1, VECTOR_WIDTH).max(axis=1)
    # Parseval's theorem, for a window whose mean square is a half.
    tables.band_power_scale[:] = (
        4 * np.gradient(BAND_CENTRES_HZ) * config.window_length / config.sample_rate
    )

    position = np.pad(config.band_positions(), (0, VECTOR_WIDTH), "edge")[:MAX_BINS]
    lower_band = np.minimum(position.astype(int), BAND_COUNT - 2)
    tables.lower_band[: len(lower_band)] = lower_band
    tables.in_band_bin_count = int((config.frequencies_hz() <= 8000).sum())
    treble_bins = range(tables.in_band_bin_count, config.fft_size // 2 + 1, VECTOR_WIDTH)
    tables.treble_group_count = len(treble_bins)
    weights = [
        np.maximum(1 - abs(position[k : k + VECTOR_WIDTH] - band), 0)
        for k in range(0, tables.in_band_bin_count, VECTOR_WIDTH)
        for band in range(lower_band[k], lower_band[k + VECTOR_WIDTH - 1] + 2)
    ]
    tables.bin_weights[: VECTOR_WIDTH * len(weights)] = np.ravel(weights)


@inline
def _multiply_taps(tables: Tables, bin_values: Floats, band: int, tap_count: int) -> Floats:
    """Return a vector whose elements sum to the average of `band`."""
    first = tables.first_bin[np.uint32(band)]
    row = band * BAND_TAPS
    total = load(bin_values, first) * load(tables.band_taps, row)
    for tap in range(VECTOR_WIDTH, BAND_TAPS, VECTOR_WIDTH):
        if tap >= tap_count:
            break
        total = total + load(bin_values, first + tap) * load(tables.band_taps, row + tap)
    return total


@inline
def _sum_four_bands(tables: Tables, bin_values: Floats, band: int, tap_count: int) -> Floats:
    return reduce_four(
        _multiply_taps(tables, bin_values, band, tap_count),
        _multiply_taps(tables, bin_values, band + 1, tap_count),
        _multiply_taps(tables, bin_values, band + 2, tap_count),
        _multiply_taps(tables, bin_values, band + 3, tap_count),
    )


@kernel
def _average_bands(tables: Tables, bin_values: Floats, out: Floats) -> None:
    """Average `bin_values` in each band. They must be finite for `BAND_TAPS` bins past 8 kHz."""
    for group in range(BAND_COUNT // VECTOR_WIDTH):
        band = group * VECTOR_WIDTH
        tap_count = tables.tap_count[group]
        if tap_count <= 2:  # the narrow bands
            for index in range(band, band + VECTOR_WIDTH):
                first = tables.first_bin[index]
                taps = tables.band_taps[index * BAND_TAPS :]
                out[index] = bin_values[first] * taps[0] + bin_values[first + 1] * taps[1]
        else:
            a, b = interleave_halves(
                _sum_four_bands(tables, bin_values, band, tap_count),
                _sum_four_bands(tables, bin_values, band + 4, tap_count),
            )
            store(out, band, a + b)


@kernel
def compute_band_powers(tables: Tables, scratch: Scratch, spectrum: Spectrum, out: Floats) -> None:
    for k in range(0, tables.in_band_bin_count, VECTOR_WIDTH):
        re, im = load(spectrum.re, k), load(spectrum.im, k)
        store(scratch.power, k, re * re + im * im)
    _average_bands(tables, scratch.power, out)


@inline
def _scale_bins(spectrum: Spectrum, k: int, gain: Floats, out: Spectrum) -> None:
    store(out.re, k, load(spectrum.re, k) * gain)
    store(out.im, k, load(spectrum.im, k) * gain)


@kernel
def apply_band_gains(tables: Tables, scratch: Scratch, spectrum: Spectrum, gains: Floats) -> None:
    """Write the bins up to 8 kHz, times the interpolated band gains, to `scratch.spectrum`."""
    offset = 0
    for k in range(0, np.uint32(tables.in_band_bin_count), VECTOR_WIDTH):
        gain = broadcast(f32(0))
        for band in range(tables.lower_band[k], tables.lower_band[k + VECTOR_WIDTH - 1] + 2):
            gain = gain + broadcast(gains[band]) * load(tables.bin_weights, offset)
            offset += VECTOR_WIDTH
        _scale_bins(spectrum, k, gain, scratch.spectrum)


@inline
def _average_treble_bands(gains: Floats) -> f32:
    total = f32(0)
    for band in range(TREBLE_BANDS[0], TREBLE_BANDS[1]):
        total += gains[band]
    return total / f32(TREBLE_BANDS[1] - TREBLE_BANDS[0])


@kernel
def apply_treble_gains(
    tables: Tables,
    scratch: Scratch,
    spectrum: Spectrum,
    gains: Floats,
    reduction_gains: Floats,
    group_gains: Floats,
) -> None:
    """Write the bins above 8 kHz to `scratch.spectrum`. Call it after `apply_band_gains`.

    They follow the highest bands' `gains`, of which `reduction_gains` is the noise reduction's
    part. Where one of the `group_gains` is lower than that part, it replaces it.
    """
    max_gain = _average_treble_bands(gains)
    amplification = max_gain / min(_average_treble_bands(reduction_gains), f32(1))
    for group in range(np.uint32(tables.treble_group_count)):
        gain = min(group_gains[group] * amplification, max_gain)
        k = np.uint32(tables.in_band_bin_count + group * VECTOR_WIDTH)
        _scale_bins(spectrum, k, broadcast(gain), scratch.spectrum)  # type: ignore[arg-type]


@kernel
def synthesise_hop(tables: Tables, scratch: Scratch, overlap: Floats, out: Floats) -> None:
    """Write one hop to `out`, by the inverse FFT of `scratch.spectrum` and overlap-add."""
    hop = np.uint32(tables.hop)
    fft.inverse_tail(tables.plan, scratch.work, scratch.spectrum, scratch.tail[: 2 * hop])
    for n in range(hop):
        out[n] = overlap[n] + scratch.tail[n] * tables.synthesis_window[n]
        overlap[n] = scratch.tail[hop + n] * tables.synthesis_window[hop + n]
