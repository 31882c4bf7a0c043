"""The periodicity of a signal, from 0 to 1: its highest coherence with a delayed copy of itself.

A signal that circulates in a feedback loop is periodic, whether it is a tone or an echo. Speech
and babble are not, at any level. Alarms, hum and sustained notes are, so periodicity alone does
not establish feedback.
"""

from typing import Annotated

import numpy as np

from ..runtime.kernels import Floats, f32, kernel

LAG_COUNT = 80  # in hops: loop delays of up to 0.4 s
MIN_LAG = 8  # vowels are periodic over shorter lags; a shorter loop appears at its multiples
SMOOTHING = f32(0.02)  # per hop
# Each hop is decimated without a low-pass filter: aliasing preserves periodicity.
SAMPLES_PER_HOP = 40
FRAME_LENGTH = 2 * SAMPLES_PER_HOP
BIN_COUNT = 48
_TIMES = np.arange(FRAME_LENGTH)[:, None] + 0.5
_WINDOW = np.sin(np.pi * _TIMES / FRAME_LENGTH) ** 2
_ANGLES = np.pi * _TIMES * (np.arange(BIN_COUNT) + 0.5) / BIN_COUNT
COSINES = np.asarray(_WINDOW * np.cos(_ANGLES), f32)
SINES = np.asarray(_WINDOW * np.sin(_ANGLES), f32)


class PeriodicityDetector:
    newest_row: int
    frame: Annotated[Floats, FRAME_LENGTH]
    # A ring buffer of spectra, and the smoothed cross-spectrum at each lag.
    re: Annotated[Floats, LAG_COUNT, BIN_COUNT]
    im: Annotated[Floats, LAG_COUNT, BIN_COUNT]
    cross_re: Annotated[Floats, LAG_COUNT, BIN_COUNT]
    cross_im: Annotated[Floats, LAG_COUNT, BIN_COUNT]


@kernel
def _compute_spectrum(frame: Floats, re: Floats, im: Floats, norm: f32) -> None:
    """Compute the DFT, half whitened and scaled to `norm`, so that no frame or bin dominates."""
    for k in range(BIN_COUNT):
        re[k] = im[k] = 0
    for n in range(FRAME_LENGTH):
        for k in range(BIN_COUNT):
            re[k] += frame[n] * COSINES[n, k]
            im[k] += frame[n] * SINES[n, k]
    total = f32(0)
    for k in range(BIN_COUNT):
        total += (re[k] * re[k] + im[k] * im[k] + f32(1e-20)) ** f32(0.5)
    for k in range(BIN_COUNT):
        magnitude = (re[k] * re[k] + im[k] * im[k] + f32(1e-20)) ** f32(0.5)
        scale = norm / (magnitude * total) ** f32(0.5)
        re[k], im[k] = re[k] * scale, im[k] * scale


@kernel
def update(detector: PeriodicityDetector, samples: Floats, is_audible: bool) -> f32:
    """Add one hop of `samples`, as silence unless `is_audible`. Return the periodicity."""
    frame = detector.frame
    for n in range(SAMPLES_PER_HOP):
        frame[n] = frame[SAMPLES_PER_HOP + n]
        frame[SAMPLES_PER_HOP + n] = samples[n * len(samples) // SAMPLES_PER_HOP]
    detector.newest_row = (detector.newest_row + 1) % LAG_COUNT
    re, im = detector.re[detector.newest_row], detector.im[detector.newest_row]
    _compute_spectrum(frame, re, im, f32(1) if is_audible else f32(0))
    max_coherence = f32(0)
    for lag in range(MIN_LAG, LAG_COUNT):
        row = (detector.newest_row + LAG_COUNT - lag) % LAG_COUNT
        old_re, old_im = detector.re[row], detector.im[row]
        cross_re, cross_im = detector.cross_re[lag], detector.cross_im[lag]
        coherence = f32(0)
        for k in range(BIN_COUNT):
            # The offset keeps a decaying mean from becoming denormal.
            cross_re[k] += SMOOTHING * (
                re[k] * old_re[k] + im[k] * old_im[k] + f32(1e-9) - cross_re[k]
            )
            cross_im[k] += SMOOTHING * (
                im[k] * old_re[k] - re[k] * old_im[k] + f32(1e-9) - cross_im[k]
            )
            coherence += (cross_re[k] * cross_re[k] + cross_im[k] * cross_im[k]) ** f32(0.5)
        max_coherence = max(max_coherence, coherence)
    return max_coherence
