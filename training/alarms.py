"""Synthetic alarms, which the network must keep. Each generator returns `length` samples."""

import numpy as np
from scipy import signal

from .synthetic import SAMPLE_RATE, Generator, Signal, generate_harmonic_tone, sample_log_uniform


def generate_tonal_alarm(rng: Generator, length: int) -> Signal:
    """A beeper, a sweeping siren or a two-tone siren."""
    cycles = np.arange(length) / SAMPLE_RATE
    alarm_type = rng.choice(3, p=[0.35, 0.2, 0.45])
    gate = np.ones(length)
    if alarm_type == 0:
        pitch_hz = np.full(length, sample_log_uniform(rng, 380, 4200))
        cycles = cycles / sample_log_uniform(rng, 0.15, 2) + rng.uniform(0, 5)
        is_on = (cycles % 1 < rng.uniform(0.35, 0.9)) & (cycles % rng.integers(4, 12) >= 1)
        gate = np.convolve(is_on | (rng.random() < 0.1), np.ones(32) / 32, "same")
    elif alarm_type == 1:
        cycles = (cycles / sample_log_uniform(rng, 0.25, 7) + rng.random()) % 1
        sweep = np.interp(cycles, [0, rng.uniform(0.2, 0.95), 1], [0, 1, 0])
        if rng.random() < 0.5:
            sweep = (1 - np.cos(np.pi * sweep)) / 2
        pitch_hz = rng.uniform(420, 900) * (1 + sweep * rng.uniform(0.4, 1.7))
    else:
        is_high = (cycles / sample_log_uniform(rng, 0.3, 2.5) + rng.random()) % 1 < 0.5
        pitch_hz = sample_log_uniform(rng, 340, 1100) * (1 + is_high * rng.uniform(0.12, 0.55))
    harmonics = np.arange(1, 16)
    levels = harmonics ** -rng.choice([1, 1, 1.5, 2, 4, 20])
    levels *= np.exp(rng.normal(0, 0.3, len(levels))) * (harmonics <= rng.integers(3, 25))
    if rng.random() < 0.4:
        levels[1::2] = 0
    return gate * generate_harmonic_tone(pitch_hz, levels)


def generate_smoke_alarm(rng: Generator, length: int) -> Signal:
    """Regular pulses of a high, nearly pure tone or of a low square wave."""
    if rng.random() < 0.5:
        pitch_hz = sample_log_uniform(rng, 1800, 4200)
        levels = np.array([1, rng.uniform(0, 0.1)])
    else:
        pitch_hz = sample_log_uniform(rng, 400, 750)
        levels = np.array([k % 2 / k for k in range(1, 16)])
    tone = generate_harmonic_tone(np.full(length, pitch_hz), levels)
    return tone * _generate_gate(rng, length, sample_log_uniform(rng, 0.3, 2))


def generate_buzzer(rng: Generator, length: int) -> Signal:
    """A door or timer buzzer: a sawtooth or square wave, often band-passed, in regular bursts."""
    pitch_hz = sample_log_uniform(rng, 80, 400)
    phase = 2 * np.pi * (pitch_hz * np.arange(length) / SAMPLE_RATE % 1).astype(np.float32)
    harmonics = range(1, int(7800 / pitch_hz), rng.choice([1, 2]))
    ripple = rng.uniform(0, 0.4)
    tone = sum(np.sin(k * phase) / k * np.exp(rng.normal(0, ripple)) for k in harmonics)
    if rng.random() < 0.7:
        tone = _apply_band_pass(rng, tone, (150, 900), (2200, 6500))
    return tone * _generate_gate(rng, length, sample_log_uniform(rng, 0.3, 4))


def generate_reversing_alarm(rng: Generator, length: int) -> Signal:
    """A vehicle's broadband reversing alarm: regular bursts of band-passed noise."""
    noise = _apply_band_pass(rng, rng.standard_normal(length), (400, 1600), (2400, 7000))
    return noise * _generate_gate(rng, length, rng.uniform(0.5, 1.4))


def _apply_band_pass(
    rng: Generator, samples: Signal, low_hz: tuple[float, float], high_hz: tuple[float, float]
) -> Signal:
    """Apply a filter of a random order, with edges drawn from the ranges `low_hz` and `high_hz`."""
    edges_hz = [sample_log_uniform(rng, *limits) for limits in (low_hz, high_hz)]
    sections = signal.butter(rng.integers(1, 7), edges_hz, "bandpass", fs=SAMPLE_RATE, output="sos")
    return signal.sosfilt(sections, samples)


def _generate_gate(rng: Generator, length: int, period_s: float) -> Signal:
    is_on = np.arange(length) / SAMPLE_RATE / period_s % 1 < rng.uniform(0.35, 0.75)
    ramp_length = round(sample_log_uniform(rng, 1, 160))
    return np.convolve(is_on, np.ones(ramp_length) / ramp_length, "same")
