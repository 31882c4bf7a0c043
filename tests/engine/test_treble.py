"""Noise reduction above 8 kHz."""

import numpy as np
import pytest
from scipy import signal

import nearvoice as nv
from nearvoice.samples import resample
from testbed.levels import measure_band_gain_db, scale_to_level, separate_by_phase_inversion
from tests.helpers import SAMPLE_RATE


def apply_high_pass(samples, cutoff_hz, sample_rate):
    sections = signal.butter(8, cutoff_hz, "high", fs=sample_rate, output="sos")
    return signal.sosfilt(sections, samples)


def extend_bandwidth(speech, sample_rate):
    """Resample four seconds of `speech`, and add a copy of its top octave from 11 kHz up."""
    samples = resample(speech[: 4 * SAMPLE_RATE], SAMPLE_RATE, sample_rate)
    carrier = np.cos(2 * np.pi * 6000 / sample_rate * np.arange(len(samples)))
    shifted = apply_high_pass(samples, 5000, sample_rate) * carrier / 2
    return scale_to_level(samples + apply_high_pass(shifted, 8000, sample_rate), -26)


@pytest.mark.parametrize("settings", [nv.Settings(), nv.Settings(beta=5)])
def test_treble_of_clean_speech_is_kept(speech, settings):
    samples = extend_bandwidth(speech, 48_000)
    output = nv.enhance(samples, 48_000, settings)
    assert measure_band_gain_db(samples, output, 48_000, 8500, 20_000) > -1


@pytest.mark.parametrize("sample_rate", [32_000, 44_100, 96_000])
@pytest.mark.parametrize("noise_type", ["whine", "hiss"])
def test_steady_noise_is_removed_during_speech(speech, sample_rate, noise_type):
    samples = extend_bandwidth(speech, sample_rate)
    if noise_type == "whine":
        noise = np.sin(2 * np.pi * 12_000 / sample_rate * np.arange(len(samples)))
    else:
        noise = np.random.default_rng(0).standard_normal(len(samples))
        noise = apply_high_pass(noise, 9000, sample_rate)
    noise = scale_to_level(noise, -46)
    _, output = separate_by_phase_inversion(lambda x: nv.enhance(x, sample_rate), samples, noise)
    settled = slice(sample_rate // 2, None)
    assert measure_band_gain_db(noise[settled], output[settled], sample_rate, 8500, 48_000) < -15


def test_whine_that_starts_during_speech_is_removed_within_two_seconds(speech):
    samples = extend_bandwidth(speech, 48_000)
    whine = 0.01 * np.sin(np.pi / 2 * np.arange(len(samples)))
    whine[:48_000] = 0
    _, output = separate_by_phase_inversion(lambda x: nv.enhance(x, 48_000), samples, whine)
    assert measure_band_gain_db(whine[-48_000:], output[-48_000:], 48_000, 11_000, 13_000) < -15


@pytest.mark.parametrize("options", [{}, {"tone_db": 10}], ids=str)
def test_reduction_stops_at_its_maximum(options):
    whine = 0.01 * np.sin(np.pi / 2 * np.arange(96_000))
    unreduced, reduced = (
        nv.enhance(whine, 48_000, nv.Settings(max_reduction_db=db), **options)[48_000:]
        for db in (0, 9)
    )
    assert measure_band_gain_db(unreduced, reduced, 48_000, 11_000, 13_000) == pytest.approx(
        -9, abs=0.5
    )
