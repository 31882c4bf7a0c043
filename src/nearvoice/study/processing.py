"""The noises, distortions and baseline processing of the papers' experiments."""

from collections.abc import Callable

import numpy as np
from scipy import fft, signal

from ..samples import Floats

type Processor = Callable[[Floats], Floats]

LEAD_IN_S = 1.0  # of noise before each sentence, from which the statistical estimators initialise
BABBLE_TALKER_COUNT = 8


def generate_speech_shaped_noise(speech: Floats, length: int, rng: np.random.Generator) -> Floats:
    """Return `length` samples of Gaussian noise with the long-term spectrum of `speech`."""
    _, psd = signal.welch(speech, nperseg=512)
    spectrum = fft.rfft(rng.standard_normal(length))
    gains = np.interp(np.linspace(0, 1, len(spectrum)), np.linspace(0, 1, len(psd)), np.sqrt(psd))
    return np.asarray(fft.irfft(spectrum * gains, length), np.float32)


def generate_babble(speech: Floats, length: int, rng: np.random.Generator) -> Floats:
    """Return `length` samples of a sum of randomly shifted copies of `speech`."""
    talkers = [
        speech.take(np.arange(length) + offset, mode="wrap")
        for offset in rng.integers(len(speech), size=BABBLE_TALKER_COUNT)
    ]
    return np.asarray(np.sum(talkers, axis=0))


def generate_rumble(length: int, rng: np.random.Generator) -> Floats:
    """Return `length` samples of low-pass noise, similar to that inside a car."""
    return np.asarray(signal.lfilter([1], [1, -0.97], rng.standard_normal(length)), np.float32)


def clip_peaks(speech: Floats, percentile: float) -> Floats:
    """Limit the magnitude of each sample to this percentile of the non-zero magnitudes."""
    limit = _compute_magnitude_percentile(speech, percentile)
    return speech.clip(-limit, limit)


def clip_centre(speech: Floats, percentile: float) -> Floats:
    """Set the samples below this percentile of the non-zero magnitudes to zero."""
    return np.where(abs(speech) < _compute_magnitude_percentile(speech, percentile), 0, speech)


def apply_spectral_subtraction(noisy: Floats, sample_rate: int, max_reduction_db: float) -> Floats:
    """Apply power spectral subtraction with an over-subtraction factor of 2.

    Parameters
    ----------
    noisy
        A mono signal. The noise spectrum is estimated once, from its first `LEAD_IN_S` seconds.
    sample_rate
        In Hz.
    max_reduction_db
        The gain floor, as a positive attenuation.

    Returns
    -------
    ndarray
        The same shape as `noisy`, without delay.
    """
    window_length = 2 * round(0.016 * sample_rate)
    stft = signal.ShortTimeFFT(
        signal.get_window("hann", window_length), window_length // 2, sample_rate
    )
    spectra = stft.stft(noisy)
    power = abs(spectra) ** 2 + 1e-20
    noise_psd = power[:, 1 : int(LEAD_IN_S / stft.delta_t) - 1].mean(axis=1, keepdims=True)
    gains = np.sqrt(np.maximum(1 - 2 * noise_psd / power, 10 ** (-max_reduction_db / 10)))
    return np.asarray(stft.istft(spectra * gains, k1=len(noisy)), np.float32)


def separate_by_phase_inversion(
    process: Processor, speech: Floats, noise: Floats
) -> tuple[Floats, Floats]:
    """Split `process(speech + noise)` into its speech and its noise (Hagerman and Olofsson).

    Returns
    -------
    processed_speech, processed_noise : ndarray
        Their sum is the processed mixture.
    """
    in_phase = process(speech + noise)
    inverted = process(speech - noise)
    return (in_phase + inverted) / 2, (in_phase - inverted) / 2


def _compute_magnitude_percentile(speech: Floats, percentile: float) -> float:
    return float(np.percentile(abs(speech[speech != 0]), percentile))
