"""About 300 named features of a stimulus: paper 2's first step."""

import warnings

import librosa
import numpy as np
from scipy import fft, stats

from ..samples import Floats
from .alignment import SAMPLE_RATE
from .scores import score_aligned

VERSION = 3  # of the feature definitions; part of the cache key
FFT_SIZE = 512
HOP = 160
DITHER_RMS = 1e-5  # gives a silent view finite features
_MODULATION_EDGES_HZ = (0.5, 2, 4, 8, 16, 32, 50)
_BAND_COUNT = 16
_SCORE_NAMES = ("csii_low", "csii_mid", "csii_high", "q3", "pesq", "stoi")


def extract_features(
    degraded: Floats, clean: Floats, speech: Floats, noise: Floats
) -> dict[str, float]:
    """Extract the 300 features of one stimulus.

    Parameters
    ----------
    degraded, clean
        The stimulus and its clean reference: aligned, mono, of equal length, at 16 kHz.
    speech, noise
        The two components of `degraded`, in the same form.

    Returns
    -------
    dict of str to float
        73 features of each view (`noisy`, `speech`, `noise`, `difference`), named
        "view.feature", and 8 that compare two signals.

    Raises
    ------
    InputError
        If `clean` has too little speech.
    """
    views = {"noisy": degraded, "speech": speech, "noise": noise, "difference": degraded - clean}
    dither = DITHER_RMS * np.random.default_rng(0).standard_normal(len(degraded))
    features = {
        f"{view}.{name}": float(value)
        for view, signal in views.items()
        for name, value in _extract_view_features(signal + dither).items()
    }
    distortion_db = float(_to_db(np.mean((speech - clean + dither) ** 2)))
    features["snr_db"] = features["speech.level_db"] - features["noise.level_db"]
    features["sdr_db"] = features["speech.level_db"] - distortion_db
    scores = score_aligned(clean, degraded)
    return features | {name: scores[name] for name in _SCORE_NAMES}


def _to_db(power: Floats | np.floating) -> Floats:
    return 10 * np.log10(power + 1e-14)


def _extract_view_features(signal: Floats) -> dict[str, float]:
    # librosa warns about a signal that is shorter than the FFT.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        magnitude = abs(librosa.stft(signal, n_fft=FFT_SIZE, hop_length=HOP))
    power = magnitude**2
    mel = librosa.feature.melspectrogram(S=power, sr=SAMPLE_RATE, n_mels=2 * _BAND_COUNT)
    frame_features = _compute_frame_features(signal, magnitude) | {
        f"mfcc{index}": values
        for index, values in enumerate(librosa.feature.mfcc(S=_to_db(mel), n_mfcc=11))
        if index
    }
    bands_db = _to_db(mel.reshape(_BAND_COUNT, -1).mean(axis=1))
    return (
        _compute_level_features(signal, power)
        | _compute_modulation_features(mel)
        | {f"band{band:02}_db": float(level) for band, level in enumerate(bands_db)}
        | {f"{name}_mean": float(values.mean()) for name, values in frame_features.items()}
        | {f"{name}_sd": float(values.std()) for name, values in frame_features.items()}
    )


def _compute_level_features(signal: Floats, power: Floats) -> dict[str, float]:
    frames_db = _to_db(power.mean(axis=0))
    level_db = _to_db(np.mean(signal**2))
    p10_db, median_db, p90_db = np.percentile(frames_db, [10, 50, 90])
    return {
        "level_db": float(level_db),
        "crest_db": float(_to_db(np.max(signal**2)) - level_db),
        "quiet_frames_db": p10_db,
        "median_frames_db": median_db,
        "loud_frames_db": p90_db,
        "range_db": p90_db - p10_db,
        "level_sd_db": float(frames_db.std()),
        "loudness": float(np.mean(power**0.3)),
        "log_kurtosis": np.log(stats.kurtosis(signal, fisher=False)),
        "skewness": stats.skew(signal),
        # Musical noise shows as rare peaks in each bin's power.
        "spectral_log_kurtosis": np.log(stats.kurtosis(power, axis=1, fisher=False)).mean(),
    }


def _compute_modulation_features(mel: Floats) -> dict[str, float]:
    envelopes = np.sqrt(mel)
    depth = abs(fft.rfft(envelopes / envelopes.mean(axis=1, keepdims=True), norm="forward")) ** 2
    rates_hz = fft.rfftfreq(mel.shape[1], HOP / SAMPLE_RATE)
    sums, _ = np.histogram(rates_hz, _MODULATION_EDGES_HZ, weights=depth.mean(axis=0))
    return {
        f"modulation_from_{hz:g}_hz_db": level
        for hz, level in zip(_MODULATION_EDGES_HZ, _to_db(sums), strict=False)
    }


def _compute_frame_features(signal: Floats, magnitude: Floats) -> dict[str, Floats]:
    power = magnitude**2
    correlation = fft.irfft(power, axis=0)
    return {
        "centroid_hz": librosa.feature.spectral_centroid(S=magnitude, sr=SAMPLE_RATE),
        "bandwidth_hz": librosa.feature.spectral_bandwidth(S=magnitude, sr=SAMPLE_RATE),
        "rolloff_hz": librosa.feature.spectral_rolloff(S=magnitude, sr=SAMPLE_RATE),
        "flatness_db": _to_db(librosa.feature.spectral_flatness(S=magnitude, amin=1e-14)),
        "zero_crossings": librosa.feature.zero_crossing_rate(
            signal, frame_length=FFT_SIZE, hop_length=HOP
        ),
        "entropy": stats.entropy(power, axis=0),
        "spectral_crest_db": _to_db(power.max(axis=0)) - _to_db(power.mean(axis=0)),
        "flux_db": abs(np.diff(_to_db(power))).mean(axis=0),
        "roughness_db": abs(np.diff(_to_db(power), axis=0)).mean(axis=0),
        "periodicity": correlation[SAMPLE_RATE // 400 : SAMPLE_RATE // 70].max(axis=0)
        / correlation[0],
    }
