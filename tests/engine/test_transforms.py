"""The FFT and the filterbank, against NumPy."""

import numpy as np
import pytest

from nearvoice.engine.dsp import fft, filterbank
from nearvoice.engine.dsp.stft_config import BAND_COUNT, StftConfig
from nearvoice.engine.runtime.kernels import f32
from nearvoice.engine.runtime.simd import VECTOR_WIDTH
from nearvoice.engine.runtime.structs import allocate_struct


def allocate_records(*structs):
    return [allocate_struct(struct)[1] for struct in structs]


@pytest.mark.parametrize("size", [256, 512, 1024, 2048, 4096])
def test_fft_matches_numpy_and_inverts(white_noise, size):
    plan, workspace, spectrum = allocate_records(fft.Plan, fft.Workspace, fft.Spectrum)
    fft.fill_plan(plan, size)
    window = np.hanning(size).astype(f32)
    tail = np.empty(size // 2 + 2, f32)
    fft.forward(plan, workspace, white_noise, window, spectrum)
    fft.inverse_tail(plan, workspace, spectrum, tail)
    frame = white_noise[:size] * window
    bins = (spectrum.re + 1j * spectrum.im)[: size // 2 + 1]
    np.testing.assert_allclose(bins, np.fft.rfft(frame), atol=1e-6)
    np.testing.assert_allclose(tail, frame[-len(tail) :], atol=1e-7)


@pytest.mark.parametrize("sample_rate", [8000, 8031, 16_000, 22_050, 32_100, 48_000, 96_000])
def test_band_powers_and_bin_gains_match_the_stft_config(sample_rate):
    config = StftConfig.from_sample_rate(sample_rate)
    rng = np.random.default_rng(0)
    tables, scratch, spectrum = allocate_records(
        filterbank.Tables, filterbank.Scratch, fft.Spectrum
    )
    filterbank.fill_tables(tables, config)
    bin_count = config.fft_size // 2 + 1
    spectrum.re[:bin_count] = amplitudes = rng.random(bin_count, f32)
    powers = np.empty(BAND_COUNT, f32)
    filterbank.compute_band_powers(tables, scratch, spectrum, powers)
    np.testing.assert_allclose(powers, amplitudes**2 @ config.bins_to_bands(), rtol=1e-5)

    gains = rng.random(BAND_COUNT, f32)
    group_gains = rng.random(bin_count, f32)
    filterbank.apply_band_gains(tables, scratch, spectrum, gains)
    filterbank.apply_treble_gains(tables, scratch, spectrum, gains, gains, group_gains)
    expected = np.interp(config.band_positions(), np.arange(BAND_COUNT), gains)
    is_treble = config.frequencies_hz() > 8000
    expected[is_treble] = np.minimum(
        gains[slice(*filterbank.TREBLE_BANDS)].mean(),
        group_gains.repeat(VECTOR_WIDTH)[: is_treble.sum()],
    )
    np.testing.assert_allclose(scratch.spectrum.re[:bin_count], amplitudes * expected, atol=1e-6)
