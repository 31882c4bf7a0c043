"""Voices that read speech lacks, and that the network must keep: cries and whispers."""

import numpy as np
from scipy import ndimage, signal

from .synthetic import SAMPLE_RATE, Generator, Signal, generate_smooth_noise, sample_log_uniform


def generate_cry(rng: Generator, length: int) -> Signal:
    """Bursts of a high, wavering, rough voice: a baby, a scream or a wail."""
    samples, start = np.zeros(length, np.float32), 0
    base_hz = sample_log_uniform(rng, 280, 700)
    formants_hz = rng.uniform([800, 2200, 3800], [1700, 3600, 6000])
    while (
        count := min(int(sample_log_uniform(rng, 0.2, 2.2) * SAMPLE_RATE), length - start)
    ) > SAMPLE_RATE // 10:
        samples[start : start + count] = _generate_burst(rng, count, base_hz, formants_hz)
        start += count + int(sample_log_uniform(rng, 0.1, 0.9) * SAMPLE_RATE)
    return samples


def _generate_burst(rng: Generator, length: int, base_hz: float, formants_hz: Signal) -> Signal:
    contour = np.sin(np.pi * np.linspace(0, 1, length) ** rng.uniform(0.5, 1.3)).clip(0)
    pitch_change = rng.uniform(0, 0.4) * contour + generate_smooth_noise(
        rng, length, 5
    ) * rng.uniform(0.01, 0.08)
    jitter = generate_smooth_noise(rng, length, 150) * sample_log_uniform(rng, 2e-3, 0.05)
    pitch_hz = base_hz * np.exp(pitch_change + jitter)
    phase = (2 * np.pi * (np.cumsum(pitch_hz) / SAMPLE_RATE % 1)).astype(np.float32)
    formant_tracks_hz = np.float32(
        formants_hz[:, None] * np.exp(0.1 * generate_smooth_noise(rng, length, 3))
    )
    voice = rng.standard_normal(length, np.float32) * sample_log_uniform(rng, 3e-3, 0.1)
    for harmonic in range(1, int(SAMPLE_RATE / 2 / base_hz) + 1):
        hz = harmonic * pitch_hz.astype(np.float32)
        level = (1 / (1 + ((hz - formant_tracks_hz) / 300) ** 2)).sum(0) + 0.1
        voice += np.sin(harmonic * phase) * level * (hz < SAMPLE_RATE / 2) / harmonic**0.7
    return (
        voice
        * contour**0.4
        * np.exp(0.4 * generate_smooth_noise(rng, length, 8) + rng.normal(0, 0.4))
    )


def whisper_speech(speech: Signal, rng: Generator) -> Signal:
    """The speech's envelope on noise, with its bass gone."""
    stft_options = {
        "fs": SAMPLE_RATE,
        "nperseg": 256,
        "noverlap": 192,
    }  # `ShortTimeFFT` is ten times slower
    hz, _, spectra = signal.stft(speech, **stft_options)
    power = ndimage.uniform_filter1d(abs(spectra) ** 2, rng.integers(3, 8), 0)
    excitation = signal.stft(rng.standard_normal(len(speech), np.float32), **stft_options)[2]
    high_pass = hz**2 / (hz**2 + sample_log_uniform(rng, 150, 900) ** 2)
    shaped = excitation * power.clip(0) ** rng.uniform(0.4, 0.5) * high_pass[:, None]
    return np.asarray(signal.istft(shaped, **stft_options)[1][: len(speech)])
