"""Faint stationary noise around a sentence, as in a home or studio recording."""

import numpy as np

from .levels import measure_level_db, scale_to_level

NOISE_TYPES = ("white", "pink", "hum", "whine")
SNRS_DB = (20, 30)
SPEECH_DBFS = -26.0
LEAD_S = 0.5
SPEECH_S = 3.0
PAUSE_S = 2.0
MEASURED_S = 1.5  # the end of the pause


def generate_stationary_noises(sample_count, sample_rate):
    """Generate white noise, pink noise, 50 Hz mains hum and a 1 kHz whine, with a fixed seed.

    Returns
    -------
    dict of str to ndarray, shape (sample_count,)
        Signals of arbitrary level, keyed by `NOISE_TYPES`.
    """
    time_s = np.arange(sample_count) / sample_rate
    white = np.random.default_rng(0).standard_normal(sample_count)
    frequencies_hz = np.fft.rfftfreq(sample_count, 1 / sample_rate).clip(20)
    return {
        "white": white,
        "pink": np.fft.irfft(np.fft.rfft(white) / np.sqrt(frequencies_hz), sample_count),
        "hum": sum(np.sin(2 * np.pi * 50 * k * time_s) / k for k in range(1, 20)),
        "whine": np.sin(2 * np.pi * 1000 * time_s),
    }


def generate_faint_noise_mixtures(sentence, sample_rate, snr_db):
    """Mix a sentence with each noise: 0.5 s of noise, 3 s of speech, then a pause of 2 s.

    Parameters
    ----------
    sentence : ndarray, shape (samples,)
        Clean speech at `sample_rate`. It is truncated or repeated to 3 s, and scaled to −26 dBFS.
    sample_rate : int
        In Hz.
    snr_db : float

    Returns
    -------
    dict of str to float32 ndarray
        The mixtures, keyed by `NOISE_TYPES`.
    """
    speech = scale_to_level(np.resize(sentence, round(SPEECH_S * sample_rate)), SPEECH_DBFS)
    clean = np.pad(speech, (round(LEAD_S * sample_rate), round(PAUSE_S * sample_rate)))
    return {
        noise_type: (clean + scale_to_level(noise, SPEECH_DBFS - snr_db)).astype(np.float32)
        for noise_type, noise in generate_stationary_noises(len(clean), sample_rate).items()
    }


def measure_pause_attenuation_db(mixture, output, sample_rate):
    """Return the level of `mixture` minus that of the aligned `output`, in the last 1.5 s."""
    pause = slice(-round(MEASURED_S * sample_rate), None)
    return float(measure_level_db(mixture[pause]) - measure_level_db(output[pause]))
