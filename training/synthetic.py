"""Synthetic noises that the recordings lack. Each generator returns `length` samples."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft

SAMPLE_RATE = 16_000
type Signal = NDArray[np.floating]
Generator = np.random.Generator


def sample_log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def generate_smooth_noise(rng: Generator, length: int, knots_per_s: float) -> Signal:
    """Piecewise-linear noise with a standard deviation of about 1."""
    knots = rng.standard_normal(int(length / SAMPLE_RATE * knots_per_s) + 2)
    return np.interp(np.linspace(0, len(knots) - 1, length), np.arange(len(knots)), knots)


def generate_coloured_noise(rng: Generator, length: int) -> Signal:
    """Stationary noise, flat up to a random corner frequency and falling above it."""
    ratios = fft.rfftfreq(length, 1 / SAMPLE_RATE) / sample_log_uniform(rng, 40, 4000)
    colour = (1 + ratios**2) ** -rng.uniform(0, 1.2)
    return np.asarray(fft.irfft(fft.rfft(rng.standard_normal(length)) * colour, length))


def generate_modulated_noise(rng: Generator, length: int) -> Signal:
    """Coloured noises with independent amplitude modulation, like wind or passing traffic."""
    mixture = np.zeros(length)
    for _ in range(rng.integers(1, 4)):
        layer = generate_coloured_noise(rng, length)
        modulation = generate_smooth_noise(
            rng, length, sample_log_uniform(rng, 0.2, 6)
        ) * rng.uniform(0, 0.9)
        mixture += layer / layer.std() * np.exp(modulation + rng.normal(0, 0.7))
    return mixture


def generate_machine_noise(rng: Generator, length: int) -> Signal:
    """An engine's hum, with noise that pulses as it revolutions."""
    drift = generate_smooth_noise(
        rng, length, sample_log_uniform(rng, 0.2, 2)
    ) * sample_log_uniform(rng, 1e-3, 0.12)
    pitch_hz = sample_log_uniform(rng, 18, 220) * np.exp(drift)
    levels = np.exp(rng.normal(0, 1, 40)) * np.arange(1, 41) ** -rng.uniform(0.2, 1.3)
    hum = generate_harmonic_tone(pitch_hz, levels)
    revolutions = np.cumsum(pitch_hz) / SAMPLE_RATE / rng.choice([1, 2, 4, 8, 16])
    pulses = generate_modulated_noise(rng, length) * np.exp(-(revolutions % 1) * rng.uniform(0, 5))
    return hum / hum.std() + pulses / pulses.std() * sample_log_uniform(rng, 0.3, 4)


def generate_impact_noise(rng: Generator, length: int) -> Signal:
    """Repeated impacts on a few resonant objects: cutlery, keys, hammers."""
    time_s = np.arange(SAMPLE_RATE // 2) / SAMPLE_RATE
    mixture = generate_modulated_noise(rng, length)
    mixture *= sample_log_uniform(rng, 0.002, 0.05) / mixture.std()
    for _ in range(rng.integers(2, 7)):
        decay_s, lowest_hz = (
            sample_log_uniform(rng, 0.004, 0.12),
            sample_log_uniform(rng, 100, 2500),
        )
        impact = generate_modulated_noise(rng, len(time_s)) * np.exp(
            -time_s / sample_log_uniform(rng, 0.001, 0.03)
        )
        for _ in range(rng.integers(0, 9)):
            mode = np.sin(2 * np.pi * sample_log_uniform(rng, lowest_hz, 7800) * time_s)
            impact += mode * rng.random() * np.exp(-time_s / decay_s / rng.uniform(0.4, 1.2))
        impact /= abs(impact).max()
        for start in rng.integers(
            0, length, int(length / SAMPLE_RATE * sample_log_uniform(rng, 0.4, 5))
        ):
            _mix_in(mixture, impact * sample_log_uniform(rng, 0.15, 1), start)
    return mixture


def generate_music(rng: Generator, length: int) -> Signal:
    """Plucked and struck notes over drums. They decay, which an alarm does not."""
    beat = int(SAMPLE_RATE * rng.uniform(0.11, 0.3))
    mixture = np.zeros(length)
    for lowest_hz in (41, 110, 196, 330):
        decay_s = sample_log_uniform(rng, 0.1, 0.7)
        time_s = np.arange(int(4 * decay_s * SAMPLE_RATE)) / SAMPLE_RATE
        levels = rng.random(10) * np.arange(1, 11) ** -rng.uniform(0.7, 3)
        envelope = np.exp(-time_s / decay_s) * np.minimum(
            time_s / sample_log_uniform(rng, 2e-3, 0.03), 1
        )
        pitches_hz = lowest_hz * 2 ** (rng.integers(0, 22, 6) / 12)
        notes = [
            envelope * generate_harmonic_tone(np.full(len(time_s), hz), levels) for hz in pitches_hz
        ]
        note_probability, amplitude = rng.uniform(0.15, 0.8), sample_log_uniform(rng, 0.3, 1)
        for start in range(0, length, beat):
            if rng.random() < note_probability:
                _mix_in(mixture, notes[rng.integers(6)] * amplitude * rng.uniform(0.5, 1), start)
    for beat_interval in (1, 2, 4):
        drum = generate_modulated_noise(rng, 4000) * np.exp(
            -np.arange(4000) / rng.uniform(200, 1000)
        )
        drum *= sample_log_uniform(rng, 0.03, 1) / abs(drum).max()
        for start in range(0, length, beat * beat_interval):
            _mix_in(mixture, drum * rng.uniform(0.4, 1), start)
    return mixture


def generate_whine(rng: Generator, length: int) -> Signal:
    """One to three steady tones, as from a power supply. Frequencies fit the clip, so it loops."""
    cycle_counts = [
        round(sample_log_uniform(rng, 400, 7800) * length / SAMPLE_RATE)
        for _ in range(rng.integers(1, 4))
    ]
    return sum(
        rng.uniform(0.2, 1) * np.sin(2 * np.pi * n * np.arange(length) / length)
        for n in cycle_counts
    )


def generate_mains_hum(rng: Generator, length: int) -> Signal:
    phase = (
        2 * np.pi * (rng.choice([50, 60]) * np.arange(length) / SAMPLE_RATE % 1).astype(np.float32)
    )
    slope = rng.uniform(0.3, 1.5)
    return sum(
        np.sin(k * phase) * np.exp(rng.normal()) / k**slope for k in range(1, rng.integers(4, 50))
    )


NOISE_GENERATORS = [
    generate_coloured_noise,
    generate_modulated_noise,
    generate_machine_noise,
    generate_impact_noise,
    generate_music,
]


def generate_harmonic_tone(pitch_hz: Signal, levels: Signal) -> Signal:
    phase = (2 * np.pi * (np.cumsum(pitch_hz) / SAMPLE_RATE % 1)).astype(np.float32)
    tone = np.zeros(len(phase), np.float32)
    for number, level in enumerate(levels.tolist(), 1):
        tone += level * np.sin(number * phase) * (number * pitch_hz < SAMPLE_RATE / 2)
    return tone


def _mix_in(mixture: Signal, samples: Signal, start: int) -> None:
    mixture[start : start + len(samples)] += samples[: len(mixture) - start]
