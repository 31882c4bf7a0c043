"""Estimation of the level of the speech in a signal that also holds noise or distortion."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import signal as scipy_signal

from ..measures.alignment import SAMPLE_RATE, align_signals
from ..processing.offline import enhance
from ..samples import Floats

FRAME_LENGTH = 320
# The speech mask is the smallest set of time-frequency cells with this fraction of the reference's
# energy. Speech is sparse, so the SNR there is far above the SNR of the whole signal.
MASK_ENERGY_FRACTION = 0.95
MIN_SPECTROGRAM_CORRELATION = 0.5  # between two versions of one utterance
MIN_SPEECH_FRACTION = 0.01  # of a signal's power


def estimate_speech_rms(
    signals: Sequence[Floats], clean: Floats | None, sample_rate: int
) -> list[float]:
    """Estimate the RMS of the speech alone in each version of one item.

    Each signal is measured against a reference: `clean` or, without it, the least noisy version
    after noise reduction. A signal that is a different utterance, as from another synthesiser, is
    measured against its own enhanced version. Only magnitudes are compared, so a vocoder's change
    of phase does not lower the estimate.

    Parameters
    ----------
    signals
        Mono signals. Their gains, delays and lengths may differ.
    clean
        The clean speech, if it is available.
    sample_rate
        Of all signals, in Hz.

    Returns
    -------
    list of float
        One positive RMS per signal.
    """
    enhanced = [enhance(samples, sample_rate) for samples in signals]
    retained = [after.var() / before.var() for before, after in zip(signals, enhanced, strict=True)]
    if clean is None and max(retained) < MIN_SPEECH_FRACTION:  # there is no speech to level
        return [float(samples.std()) for samples in signals]
    shared_reference = enhanced[int(np.argmax(retained))] if clean is None else clean
    levels = []
    for samples, own_reference in zip(signals, enhanced, strict=True):
        is_same = _is_same_utterance(shared_reference, own_reference, sample_rate)
        reference = shared_reference if is_same else own_reference
        power = _estimate_power_gain(reference, samples, sample_rate) * reference.var()
        levels.append(float(np.sqrt(max(power, MIN_SPEECH_FRACTION * samples.var()))))
    return levels


def _compute_aligned_spectrograms(
    reference: Floats, samples: Floats, sample_rate: int
) -> NDArray[np.float64]:
    """Return the power spectrograms of both signals, of shape (2, bins, frames)."""
    pair = align_signals(reference, samples, sample_rate)
    stft = scipy_signal.ShortTimeFFT.from_window(
        "hann", SAMPLE_RATE, FRAME_LENGTH, FRAME_LENGTH // 2
    )
    return stft.spectrogram(np.stack([pair.clean, pair.degraded]))


def _is_same_utterance(reference: Floats, samples: Floats, sample_rate: int) -> bool:
    magnitudes = np.sqrt(_compute_aligned_spectrograms(reference, samples, sample_rate))
    magnitudes -= magnitudes.mean(axis=2, keepdims=True)  # all speech has a similar mean spectrum
    return bool(np.corrcoef(magnitudes.reshape(2, -1))[0, 1] > MIN_SPECTROGRAM_CORRELATION)


def _estimate_power_gain(reference: Floats, samples: Floats, sample_rate: int) -> float:
    """Return the power of the speech in `samples`, relative to that of `reference`."""
    spectrograms = _compute_aligned_spectrograms(reference, samples, sample_rate)
    descending = np.sort(spectrograms[0], axis=None)[::-1]
    cumulative = descending.cumsum()
    threshold = descending[np.searchsorted(cumulative, MASK_ENERGY_FRACTION * cumulative[-1])]
    mask = spectrograms[0] >= threshold
    # Outside the mask, each bin's mean is its noise floor. It is subtracted from both signals.
    outside_counts = np.maximum((~mask).sum(axis=1, keepdims=True), 1)
    floors = spectrograms.sum(axis=2, where=~mask, keepdims=True) / outside_counts
    reference_power, power = (spectrograms - floors).sum(axis=(1, 2), where=mask)
    return float(power / reference_power)
