"""Simulated programme material at 16 kHz, and the measures of the ready-made situations."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import signal

import nearvoice as nv

from .conversation import SAMPLE_RATE
from .levels import (
    measure_gain_db,
    measure_window_gains_db,
    scale_to_level,
    separate_by_phase_inversion,
)

WINDOW_LENGTH = 2 * SAMPLE_RATE // 5
INTERLUDE_LENGTH = 4 * SAMPLE_RATE


def generate_piano(duration_s, seed=0):
    """Return two-note chords of decaying partials, with 15 dB of dynamics, at unit power."""
    rng = np.random.default_rng(seed)
    samples = np.zeros(round(duration_s * SAMPLE_RATE))
    time_s = np.arange(SAMPLE_RATE) / SAMPLE_RATE
    envelope = np.minimum(time_s / 0.005, 1) * (1 - time_s)
    for start in range(0, len(samples), 3 * SAMPLE_RATE // 10):
        amplitude = 10 ** rng.uniform(-15 / 20, 0)
        for fundamental_hz in 440 * 2 ** (rng.integers(-20, 12, 2) / 12):
            note = sum(
                np.sin(2 * np.pi * k * fundamental_hz * time_s) * np.exp(-(1 + k) * time_s) / k
                for k in range(1, 9)
            )
            span = samples[start : start + SAMPLE_RATE]
            span += (amplitude * envelope * note)[: len(span)]
    return scale_to_level(samples, 0).astype(np.float32)


def generate_effects(duration_s, seed=0):
    """Return a rumble with an explosion every 1.7 s, at unit power."""
    time_s = np.arange(round(duration_s * SAMPLE_RATE)) / SAMPLE_RATE
    noise = signal.lfilter([1], [1, -0.9], np.random.default_rng(seed).standard_normal(len(time_s)))
    return scale_to_level(noise * (1 + 4 * np.exp(-(time_s % 1.7) / 0.2)), 0).astype(np.float32)


class TelevisionResult(NamedTuple):
    """All values are in dB. Ranges are from the 5th to the 95th percentile of 400 ms windows."""

    dialogue_benefit: float  # the rise of the dialogue's level over the background's
    simultaneous_benefit: float  # the same, without the interlude
    background_loss: float  # the largest in any window without dialogue
    interlude_range: float  # of the background's gain, without dialogue
    background_step: float  # the change of its mean gain when dialogue starts


def measure_television(dialogue, background, enhance=nv.enhance):
    """Play `background` alone for `INTERLUDE_LENGTH` samples, and then under `dialogue`."""
    dialogue = np.pad(dialogue, (INTERLUDE_LENGTH, 0))
    background = background[: len(dialogue)]
    settings = nv.Settings.from_situation("television")
    process = partial(enhance, sample_rate=SAMPLE_RATE, settings=settings)
    dialogue_output, background_output = separate_by_phase_inversion(process, dialogue, background)
    interlude, scene = slice(WINDOW_LENGTH, INTERLUDE_LENGTH), slice(INTERLUDE_LENGTH, None)
    gains_db = measure_window_gains_db(
        background[interlude], background_output[interlude], WINDOW_LENGTH
    )
    scene_gain_db = measure_gain_db(background[scene], background_output[scene])
    dialogue_gain_db = measure_gain_db(dialogue, dialogue_output)
    return TelevisionResult(
        dialogue_gain_db - measure_gain_db(background, background_output),
        dialogue_gain_db - scene_gain_db,
        -gains_db.min(),
        np.ptp(np.percentile(gains_db, [5, 95])),
        abs(scene_gain_db - np.median(gains_db)),
    )


def measure_talker_loss_db(talker, noise, settings, enhance=nv.enhance):
    """Return the level that `talker` loses in `noise`, by phase inversion."""
    process = partial(enhance, sample_rate=SAMPLE_RATE, settings=settings)
    return -measure_gain_db(talker, separate_by_phase_inversion(process, talker, noise)[0])


def measure_music_gains_db(music, create_enhancer=nv.Enhancer, **options):
    """Return the gain in each 400 ms of live `music` after the fade-in, in the last channel.

    It is measured in a narrow band around 500 Hz, so that a fixed prescription
    gives the same value for any notes.
    """
    settings = nv.Settings.from_situation("music")
    stream = create_enhancer(SAMPLE_RATE, settings=settings, live=True, auto_level=True, **options)
    output = np.concatenate(list(stream.aligned([music]))).reshape(len(music), -1)[:, -1]
    sections = signal.butter(4, [450, 550], "bandpass", fs=SAMPLE_RATE, output="sos")
    input_band, output_band = (signal.sosfilt(sections, x)[SAMPLE_RATE:] for x in (music, output))
    return measure_window_gains_db(input_band, output_band, WINDOW_LENGTH)
