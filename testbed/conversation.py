"""Turns of a simulated conversation at 16 kHz, and what the AGC does to them."""

import numpy as np
from scipy.signal import fftconvolve

import nearvoice as nv

from .levels import measure_gain_db, measure_level_db, scale_to_level

SAMPLE_RATE = 16_000
FRIEND_DBFS = -45
BLOCK_LENGTH = SAMPLE_RATE // 100
GAP_LENGTH = SAMPLE_RATE // 4
ONSET_LENGTH = SAMPLE_RATE // 4


def add_reverberation(samples, direct_to_reverberant_db, reverberation_s=0.5, seed=0):
    """Convolve with an impulse and an exponentially decaying noise tail. The length is kept."""
    time_s = np.arange(round(reverberation_s * SAMPLE_RATE)) / SAMPLE_RATE
    tail = np.random.default_rng(seed).standard_normal(len(time_s))
    tail *= 10 ** (-3 * time_s / reverberation_s)
    tail *= 10 ** (-direct_to_reverberant_db / 20) / np.linalg.norm(tail)
    return fftconvolve(samples, np.r_[1, np.zeros(60), tail])[: len(samples)].astype(np.float32)


def trim_silence(samples):
    """Return `samples` from the first to the last that is within 20 dB of the peak."""
    indices = np.flatnonzero(abs(samples) > abs(samples).max() / 10)
    return samples[indices[0] : indices[-1] + 1]


def measure_agc_gains_db(samples, spans, enhance=nv.enhance):
    """Return the AGC's gain in each slice of `spans`, against the same stream without the AGC."""
    plain, levelled = (enhance(samples, SAMPLE_RATE, auto_level=on) for on in (False, True))
    return np.array([measure_gain_db(plain[span], levelled[span]) for span in spans])


def measure_loss_after_turn_db(first_turn, loud_turn, next_sound, noise, spans, enhance=nv.enhance):
    """Return how much gain each slice of `next_sound` loses because `loud_turn` preceded it.

    `loud_turn` includes the gap after it, and `noise` is repeated under the whole conversation.
    """
    gains_db = []
    for middle in (np.zeros_like(loud_turn), loud_turn):
        samples = np.concatenate([first_turn, np.zeros(GAP_LENGTH), middle, next_sound])
        start = len(samples) - len(next_sound)
        shifted = [slice(start + span.start, start + span.stop) for span in spans]
        noisy = samples + np.resize(noise, len(samples))
        gains_db.append(measure_agc_gains_db(noisy, shifted, enhance))
    return gains_db[0] - gains_db[1]


def make_loud_turn(samples, reverberate, excess_db):
    """Return the wearer's turn, `excess_db` above the friend, and its reverberation in the gap."""
    turn = reverberate(np.pad(trim_silence(samples), (0, GAP_LENGTH)))
    level_db = measure_level_db(turn[:-GAP_LENGTH])
    return turn * 10 ** float((FRIEND_DBFS + excess_db - level_db) / 20)


def measure_swell_db(turn, noise, enhance=nv.enhance):
    """Return the AGC's highest gain in any second of `noise` after `turn`, over that at its end."""
    samples = noise.copy()
    samples[: len(turn)] += scale_to_level(turn, FRIEND_DBFS)
    starts = range(len(turn), len(samples) - SAMPLE_RATE + 1, SAMPLE_RATE)
    spans = [slice(len(turn) - 2 * SAMPLE_RATE, len(turn))]
    spans += [slice(start, start + SAMPLE_RATE) for start in starts]
    gains_db = measure_agc_gains_db(samples, spans, enhance)
    return gains_db[1:].max() - gains_db[0]


def process_with_own_voice(stream, samples, own_voice_span):
    """Run `stream` in blocks of 10 ms, and flag those in `own_voice_span` as the wearer's voice."""
    outputs = []
    for start in range(0, len(samples), BLOCK_LENGTH):
        is_own_voice = own_voice_span.start <= start < own_voice_span.stop
        stream.own_voice_probability = 0.9 if is_own_voice else 0
        outputs.append(stream.process(samples[start : start + BLOCK_LENGTH]))
    return np.concatenate(outputs)
