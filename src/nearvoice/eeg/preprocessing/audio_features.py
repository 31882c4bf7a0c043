"""Causal audio features for each 10 ms frame: MFCCs and the acoustic detector's logit."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, signal

from ...samples import Floats
from .acoustic_detector import AUDIO_SAMPLE_RATE, HOP_LENGTH, AcousticDetector

WINDOW_LENGTH = 400
MEL_BAND_COUNT = 40
MFCC_COUNT = 13
COLUMN_COUNT = MFCC_COUNT + 1  # the last column is the logit
MAX_VALID_SAMPLE = 1e6
_MIN_POWER = 1e-10
_BATCH_FRAMES = 4096
# Slaney's mel scale is linear up to 1 kHz, and logarithmic above.
_MEL_BREAK_HZ = 1000
_MEL_BREAK = 15
_LOG_HZ_PER_MEL = np.log(6.4) / 27


class AudioFeatureExtractor:
    """Computes audio features of a mono stream at `AUDIO_SAMPLE_RATE`."""

    def __init__(self) -> None:
        self._buffer = np.zeros(WINDOW_LENGTH - HOP_LENGTH, np.float32)
        self._acoustic_detector = AcousticDetector()

    def process(self, block: Floats) -> Floats:
        """Return (frames, `COLUMN_COUNT`) for the frames that `block` completes. NaN is silence."""
        block = np.where(abs(block) < MAX_VALID_SAMPLE, block, 0)
        samples = np.concatenate([self._buffer, block], dtype=np.float32)
        new_samples = samples[WINDOW_LENGTH - HOP_LENGTH :]
        frame_count = len(new_samples) // HOP_LENGTH
        self._buffer = samples[frame_count * HOP_LENGTH :]
        output = np.empty((frame_count, COLUMN_COUNT), np.float32)
        if frame_count:
            windows = sliding_window_view(samples, WINDOW_LENGTH)[::HOP_LENGTH]
            for first_frame in range(0, frame_count, _BATCH_FRAMES):
                frames = slice(first_frame, first_frame + _BATCH_FRAMES)
                output[frames, :MFCC_COUNT] = _compute_mfccs(windows[frames])
            complete_frames = new_samples[: frame_count * HOP_LENGTH]
            output[:, MFCC_COUNT] = self._acoustic_detector.process(complete_frames)
        return output


def _compute_mfccs(windows: Floats) -> Floats:
    """Return librosa's MFCCs. Importing librosa costs 130 MB and, at first, a JIT compilation."""
    power = abs(fft.rfft(windows * signal.get_window("hann", WINDOW_LENGTH))) ** 2
    mel_db = 10 * np.log10(np.maximum(power @ _build_mel_filterbank(), _MIN_POWER))
    return np.asarray(fft.dct(mel_db, norm="ortho")[:, :MFCC_COUNT], np.float32)


@cache
def _build_mel_filterbank() -> Floats:
    """Return triangular filters of unit area, with shape (FFT bins, `MEL_BAND_COUNT`)."""
    max_mel = _MEL_BREAK + np.log(AUDIO_SAMPLE_RATE / 2 / _MEL_BREAK_HZ) / _LOG_HZ_PER_MEL
    mels = np.linspace(0, max_mel, MEL_BAND_COUNT + 2)
    edges_hz = _MEL_BREAK_HZ * np.where(
        mels < _MEL_BREAK, mels / _MEL_BREAK, np.exp(_LOG_HZ_PER_MEL * (mels - _MEL_BREAK))
    )
    frequencies_hz = fft.rfftfreq(WINDOW_LENGTH, 1 / AUDIO_SAMPLE_RATE)
    filters = [
        np.interp(frequencies_hz, [low, centre, high], [0, 2 / (high - low), 0])
        for low, centre, high in sliding_window_view(edges_hz, 3)
    ]
    return np.array(filters, np.float32).T
