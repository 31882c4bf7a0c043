import json
import tracemalloc
from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path

import numpy as np
import pystoi
import pytest

import nearvoice as nv
from nearvoice.io import audio_writer
from nearvoice.measures import blocks, csii, scores
from nearvoice.measures.alignment import align_signals
from nearvoice.measures.distortion import compute_si_sdr
from nearvoice.measures.feature_bank import extract_features
from nearvoice.measures.intelligibility import compute_stoi
from nearvoice.samples import resample
from tests.helpers import SAMPLE_RATE


def write_mono(path, samples, sample_rate=SAMPLE_RATE):
    audio_writer.write_audio(Path(path), [samples], sample_rate, 1)
    return Path(path)


@pytest.mark.parametrize("sample_rate", [8000, 16_000, 44_100])
@pytest.mark.parametrize("delay", [0, 128, -777])
def test_csii_is_invariant_to_delay_and_gain(speech, sample_rate, delay):
    clean = resample(speech, SAMPLE_RATE, sample_rate)
    index = csii(clean, -0.3 * np.roll(clean, delay), sample_rate)
    assert [*index, index.q3] == pytest.approx([1, 1, 1, 1.73 + 2.16 + 2.41], abs=1e-3)


@pytest.mark.parametrize("delay", [1, 4801, -30_011, 200_003])
def test_delay_is_exact_in_noise_after_leading_silence(speech, delay):
    clean = resample(np.pad(speech, (6 * SAMPLE_RATE, 0)), SAMPLE_RATE, 48_000)
    delayed = np.pad(clean, (delay, 0)) if delay > 0 else clean[-delay:]
    noise = np.random.default_rng(0).normal(0, 2 * speech.std(), len(delayed))
    assert align_signals(clean, delayed + noise, 48_000).delay_s == delay / 48_000


def test_noise_lowers_low_level_region_most(speech, white_noise):
    noise = white_noise[: len(speech)]
    indices = [csii(speech, speech + gain * noise, SAMPLE_RATE) for gain in (0.1, 1, 10)]
    assert all(index.low < index.mid < index.high for index in indices[1:])
    assert all(better.q3 > worse.q3 + 1 for better, worse in pairwise(indices))


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [(lambda x: 0 * x, "silent"), (lambda x: x[:999], "too short"), (lambda x: x * np.nan, "NaN")],
)
def test_invalid_signal_is_rejected(speech, corrupt, message):
    with pytest.raises(nv.InputError, match=message):
        csii(speech, corrupt(speech), SAMPLE_RATE)


@pytest.mark.parametrize("length", [20_480, 33_333, 100_000])
def test_stoi_and_estoi_match_pystoi(speech, noisy_speech, length):
    clean = speech[:length]
    for degraded in (noisy_speech[:length], clean.clip(-0.01, 0.01)):
        expected = [
            pystoi.stoi(clean, degraded, SAMPLE_RATE, extended) for extended in (False, True)
        ]
        assert compute_stoi(clean, degraded) == pytest.approx(expected, abs=3e-4)


def test_si_sdr_equals_snr_of_orthogonal_noise():
    phase = 2 * np.pi * np.arange(100_000) / 100
    clean = np.sin(phase)
    assert compute_si_sdr(clean, 0.5 - 3 * (clean + 0.1 * np.cos(phase))) == pytest.approx(20)
    assert compute_si_sdr(clean, 0.3 * clean) == pytest.approx(100)
    assert compute_si_sdr(clean, 0 * clean) == -100


def test_directories_are_scored_across_rates_delays_and_lengths(run_cli, speech, noisy_speech):
    for name in ("copy", "noisy"):
        write_mono(f"clean/{name}.wav", speech)
    padded = np.pad(resample(speech, SAMPLE_RATE, 48_000), (2400, 9999))
    write_mono("degraded/copy.flac", padded, 48_000)
    for name in ("noisy_clear", "unmatched"):
        write_mono(f"degraded/{name}.wav", noisy_speech)
    result = run_cli("score", "clean", "degraded", "-f", "json", expected_status=1)
    assert "unmatched.wav: no clean recording" in result.stderr
    copy, noisy = json.loads(result.stdout)
    assert (copy["delay_ms"], copy["missing_s"]) == (50, 0)
    minimums = {"pesq": 4.4, "stoi": 0.99, "estoi": 0.99, "csii_low": 0.95, "si_sdr_db": 30}
    assert all(copy[name] > minimum for name, minimum in minimums.items())
    assert all(noisy[name] < 0.9 * copy[name] for name in ("q3", "pesq", "stoi", "estoi"))
    snr_db = 10 * np.log10(speech.var() / (noisy_speech - speech).var())
    assert noisy["si_sdr_db"] == pytest.approx(snr_db, abs=0.3)


def test_spooled_signal_slices_like_an_array(white_noise):
    samples = white_noise.reshape(-1, 2)
    with ExitStack() as stack:
        signal = blocks.SpooledSignal(np.array_split(samples, 7), stack)
        for frames in (slice(0), slice(5, 40_000), slice(79_990, 99_999)):
            np.testing.assert_array_equal(signal[frames], samples[frames])


@pytest.mark.slow
def test_peak_memory_does_not_grow_with_duration(speech, noisy_speech, monkeypatch):
    monkeypatch.setattr("pesq.pesq", lambda *_: 2.0)  # slow, and given 18 s at most in any case

    def measure_peak_bytes(duration_s):
        clean = write_mono(f"c{duration_s}.wav", np.resize(speech, duration_s * SAMPLE_RATE))
        noisy = write_mono(f"n{duration_s}.wav", np.resize(noisy_speech, duration_s * SAMPLE_RATE))
        tracemalloc.start()
        try:
            scores.score_files(clean, noisy)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert measure_peak_bytes(240) < 1.1 * measure_peak_bytes(60)


@pytest.mark.slow
def test_feature_bank_is_finite_for_silent_view(speech, noisy_speech):
    noise = noisy_speech - speech
    noisy_features = extract_features(noisy_speech, speech, speech, noise)
    clean_features = extract_features(speech, speech, speech, 0 * speech)
    assert len(noisy_features) == 300
    assert np.isfinite([*noisy_features.values(), *clean_features.values()]).all()
    snr_db = 10 * np.log10(speech.var() / noise.var())
    assert noisy_features["snr_db"] == pytest.approx(snr_db, abs=0.01)


@pytest.mark.parametrize(
    ("duration_s", "corrupt"),
    [
        (24, lambda half: 0 * half),
        (24, lambda half: 1e-3 * half),
        (8, lambda half: 0 * half),
        (8, lambda half: half[:0]),
    ],
    ids=["silent segment", "attenuated segment", "silence", "truncated"],
)
def test_missing_speech_lowers_scores(speech, duration_s, corrupt):
    clean = np.resize(speech, duration_s * SAMPLE_RATE)
    first_half, second_half = np.split(clean, 2)
    pair = align_signals(clean, np.concatenate([first_half, corrupt(second_half)]), SAMPLE_RATE)
    result = scores.score_aligned(pair.clean, pair.degraded)
    assert result["pesq"] < 2.9  # half way from 1 to 4.64
    assert result["q3"] < 0.7 * 6.3
    assert result["si_sdr_db"] < 5


def test_inverted_channel_does_not_cancel(speech, noisy_speech):
    stereo = np.column_stack([noisy_speech, -noisy_speech])
    assert csii(speech, stereo, SAMPLE_RATE) == pytest.approx(
        csii(speech, noisy_speech, SAMPLE_RATE)
    )
    assert csii(np.column_stack([-speech, speech]), speech, SAMPLE_RATE).q3 == pytest.approx(6.3)
    expected_segments = nv.detect_speech(noisy_speech, SAMPLE_RATE).segments
    assert nv.detect_speech(stereo, SAMPLE_RATE).segments == expected_segments != []


def test_noise_does_not_change_downmix_polarities(speech, white_noise):
    clean = np.column_stack([speech, -speech])
    noise = 2 * speech.std() / white_noise.std() * np.resize(white_noise, len(speech))[:, None]
    assert csii(clean, clean + noise, SAMPLE_RATE).q3 > 6.2
