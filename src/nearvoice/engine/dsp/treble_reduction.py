"""Noise reduction above 8 kHz, where the SNR estimators have no bands.

Minimum statistics track the steady noise in each group of adjacent bins, and spectral subtraction
gives the group's gain. Synthesis uses the lower of that gain and the gain of the highest bands.
"""

from typing import Annotated

import numpy as np

from ..runtime.fastmath import db_to_amplitude
from ..runtime.kernels import Floats, f32, inline, kernel
from ..runtime.simd import VECTOR_WIDTH, interleave_halves, load, store
from .fft import MAX_BINS, Spectrum
from .filterbank import Tables
from .primitives import reduce_four

MAX_GROUP_COUNT = MAX_BINS // VECTOR_WIDTH
UNROLL_LENGTH = 4 * VECTOR_WIDTH  # loops over a multiple of this have no scalar remainder
SMOOTHING = f32(0.2)  # per hop
MINIMUM_WINDOW_HOPS = 120  # the minimum is taken over one to two such windows
# At β = 1. The minimum is about half the mean, so speech passes from 10 dB above the noise.
OVERSUBTRACTION = f32(20)
SETTLING_HOPS = 20  # until then, the smoothed power is too low to give a minimum
WARMUP_HOPS = 80


class TrebleReduction:
    hop_count: int
    minimum_age: int
    power: Annotated[Floats, MAX_GROUP_COUNT]
    smoothed_power: Annotated[Floats, MAX_GROUP_COUNT]
    minimum: Annotated[Floats, MAX_GROUP_COUNT]
    next_minimum: Annotated[Floats, MAX_GROUP_COUNT]
    gains: Annotated[Floats, MAX_GROUP_COUNT]


@inline
def _compute_bin_powers(spectrum: Spectrum, k: int) -> Floats:
    re, im = load(spectrum.re, k), load(spectrum.im, k)
    return re * re + im * im


@inline
def _sum_four_groups(spectrum: Spectrum, k: int) -> Floats:
    return reduce_four(
        _compute_bin_powers(spectrum, k),
        _compute_bin_powers(spectrum, k + VECTOR_WIDTH),
        _compute_bin_powers(spectrum, k + 2 * VECTOR_WIDTH),
        _compute_bin_powers(spectrum, k + 3 * VECTOR_WIDTH),
    )


@kernel
def _compute_group_powers(tables: Tables, spectrum: Spectrum, out: Floats) -> None:
    for group in range(0, tables.treble_group_count, VECTOR_WIDTH):
        k = tables.in_band_bin_count + group * VECTOR_WIDTH
        low, high = interleave_halves(
            _sum_four_groups(spectrum, k), _sum_four_groups(spectrum, k + 4 * VECTOR_WIDTH)
        )
        store(out, group, low + high)


@kernel
def update(
    state: TrebleReduction, tables: Tables, spectrum: Spectrum, beta: f32, reduction_db: f32
) -> None:
    """Compute `state.gains`, which attenuate by at most `reduction_db`."""
    group_count = np.uint32((tables.treble_group_count + UNROLL_LENGTH - 1) & -UNROLL_LENGTH)
    _compute_group_powers(tables, spectrum, state.power)
    state.hop_count = min(state.hop_count + 1, WARMUP_HOPS)
    state.minimum_age = (state.minimum_age + 1) % MINIMUM_WINDOW_HOPS
    if state.hop_count <= SETTLING_HOPS:
        for group in range(group_count):
            state.minimum[group] = state.next_minimum[group] = state.smoothed_power[group]
    elif state.minimum_age == 0:
        for group in range(group_count):
            state.minimum[group] = state.next_minimum[group]
            state.next_minimum[group] = state.smoothed_power[group]
    # The signal may have started with a fricative, so the reduction is phased in.
    progress = f32(state.hop_count) / f32(WARMUP_HOPS)
    floor = db_to_amplitude(-reduction_db * progress * progress * progress)
    oversubtraction = OVERSUBTRACTION * beta ** f32(0.5)
    for group in range(group_count):
        power = state.power[group] + f32(1e-20)
        smoothed = state.smoothed_power[group] + SMOOTHING * (power - state.smoothed_power[group])
        minimum = min(state.minimum[group], smoothed)
        state.smoothed_power[group] = smoothed
        state.minimum[group] = minimum
        state.next_minimum[group] = min(state.next_minimum[group], smoothed)
        noise_fraction = min(max(oversubtraction * minimum / power, f32(1e-4)), f32(1))
        state.gains[group] = max(f32(1) - noise_fraction * noise_fraction, floor)
