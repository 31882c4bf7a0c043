"""Spectral losses. Signals are (batch, samples), with speech at unit power."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .device import to_tensor
from .synthetic import SAMPLE_RATE

FFT_SIZE, HOP = 512, 256
WINDOW = to_tensor(
    np.hanning(FFT_SIZE + 1)[:-1] / (FFT_SIZE * 0.375) ** 0.5
)  # white noise keeps its power
_HZ = np.fft.rfftfreq(FFT_SIZE, 1 / SAMPLE_RATE)


def _build_band_matrix(edges_hz: np.ndarray) -> Tensor:
    """(bins, bands): the fraction of each bin that lies in each band."""
    half = _HZ[1] / 2
    top = np.minimum(_HZ[:, None] + half, edges_hz[1:])
    overlap = top - np.maximum(_HZ[:, None] - half, edges_hz[:-1])
    return to_tensor(overlap.clip(0) / _HZ[1])


THIRD_OCTAVES = _build_band_matrix(150 * 2 ** ((np.arange(16) - 0.5) / 3))
_BARK_EDGES_HZ = 650 * np.sinh(np.linspace(np.arcsinh(47 / 650), np.arcsinh(7900 / 650), 48))
_KHZ = (_BARK_EDGES_HZ[1:] + _BARK_EDGES_HZ[:-1]) / 2000
_EARPHONE = _KHZ**4 / (_KHZ**4 + 0.1**4)  # falls away under 100 Hz
_BASS_LIFT = np.interp(_KHZ, [0.5, 1.5], [1.6, 1])
BARKS = _build_band_matrix(_BARK_EDGES_HZ) * to_tensor(_EARPHONE * _BASS_LIFT)
SPEECH_BAND = _build_band_matrix(np.array([350, 3250]))
# Terhardt's threshold of hearing, without its rise in the treble.
THRESHOLD = to_tensor(10 ** ((3.64 * _KHZ**-0.8 - 7) / 10))
LOUDNESS_POWER = to_tensor(np.interp(_KHZ, [0.1, 0.4], [0.255, 0.23]))
LISTENING_POWER = 10**9.15  # of the speech band, against the threshold
MIN_SPEECH_POWER = 0.1 * FFT_SIZE / 2  # a clip with less is a pause, and is not normalised


def compute_stft(audio: Tensor) -> tuple[Tensor, Tensor]:
    """Real and imaginary parts, apart: complex tensors cannot be compiled."""
    halves = audio[:, : audio.shape[1] // HOP * HOP].unflatten(1, (-1, HOP))
    frames = torch.cat([halves[:, :-1] * WINDOW[:HOP], halves[:, 1:] * WINDOW[HOP:]], -1)
    re, im = torch.view_as_real(torch.fft.rfft(frames)).movedim(-1, 0).contiguous()
    return re, im


def compute_spectral_losses(
    estimate_stft: tuple[Tensor, Tensor], target_stft: tuple[Tensor, Tensor]
) -> dict[str, Tensor]:
    estimate, target = (re * re + im * im + 1e-8 for re, im in (estimate_stft, target_stft))
    cross_power = estimate_stft[0] * target_stft[0] + estimate_stft[1] * target_stft[1]
    error = (estimate + target - 2 * cross_power).mean((1, 2))
    return {
        "spectrum": _compute_compressed_error(estimate, target, cross_power),
        "envelope": _compute_envelope_loss(estimate, target),
        "disturbance": 5 - compute_pesq_proxy(estimate, target).mean(),
        "oversuppression": _compute_oversuppression_loss(estimate, target),
        "snr": (error + 3e-3).log10().mean(),
    }


def _compute_compressed_error(estimate: Tensor, target: Tensor, cross_power: Tensor) -> Tensor:
    """Squared error of magnitudes, and of complex spectra, raised to the power 0.3."""
    a, b = (0.15 * estimate.log()).exp(), (0.15 * target.log()).exp()
    cosine = cross_power * (estimate * target).rsqrt()
    return ((a - b).square() + 0.6 * a * b * (1 - cosine)).mean()


def _compute_oversuppression_loss(estimate: Tensor, target: Tensor) -> Tensor:
    """Squared shortfall of compressed magnitudes: removing speech costs more than leaving noise."""
    a, b = (0.15 * estimate.log()).exp(), (0.15 * target.log()).exp()
    return (0.85 * b - a).relu().square().mean()


def _compute_envelope_loss(estimate: Tensor, target: Tensor) -> Tensor:
    """One minus the correlation of third-octave envelopes over 384 ms, where there is speech."""
    a, b = ((x @ THIRD_OCTAVES).sqrt() for x in (estimate, target))
    a, b = (_frame_overlapping(x, 6, 4) for x in (a, b))
    active = (b.square().sum(-1) > 1).float().mean(2)
    a, b = (functional.normalize(x - x.mean(2, keepdim=True), dim=2, eps=1e-3) for x in (a, b))
    return ((1 - (a * b).sum(2).mean(-1)) * active).sum() / (active.sum() + 1)


def compute_pesq_proxy(estimate: Tensor, target: Tensor) -> Tensor:
    """Each clip's score on PESQ's scale, from power spectra.

    The scale flattens for very noisy clips, so the gradient favours audible improvements.
    """
    return 1 + 4 * torch.sigmoid(2.33 - 1.367 * _compute_disturbance(estimate, target))


def _compute_disturbance(estimate: Tensor, target: Tensor) -> Tensor:
    """Audible differences of loudness on the Bark scale, after the method of ITU-T P.862.

    Added sound counts for more than lost sound, and the worst frames count most. Unlike P.862,
    it does not compensate for a constant gain or frequency response.
    """
    level = (target @ SPEECH_BAND).mean(1, keepdim=True).clamp(min=MIN_SPEECH_POWER)
    estimate, target = (x @ BARKS * (LISTENING_POWER / level) for x in (estimate, target))
    total = target.sum(-1, keepdim=True)
    gain_compensation = (total + 5e3) / (estimate.sum(-1, keepdim=True) + 5e3)
    estimate = estimate * (0.8 * gain_compensation + 0.2 * gain_compensation.roll(1, 1)).clamp(
        3e-4, 5
    )
    a, b = (_compute_loudness(x) for x in (estimate, target))
    difference = ((a - b).abs() - 0.25 * torch.minimum(a, b)).relu()
    asymmetry = (1.2 * ((estimate + 50) / (target + 50)).log()).exp()
    added = difference * asymmetry.clamp(max=12) * (asymmetry - 2).clamp(0, 2) / 2
    level_weight = ((total[..., 0] + 1e5) / 1e7) ** -0.04
    overall = 14 * (difference.square().mean(-1) + 1e-8).sqrt() * level_weight
    return 0.1 * _aggregate_lp_norm(overall) + 0.031 * _aggregate_lp_norm(
        21 * added.mean(-1) * level_weight
    )


def _compute_loudness(power: Tensor) -> Tensor:
    """Zwicker's law."""
    audible = (LOUDNESS_POWER * ((power + THRESHOLD) / 2).log()).exp() - THRESHOLD**LOUDNESS_POWER
    return 0.22 * audible.relu()


def _aggregate_lp_norm(frames: Tensor) -> Tensor:
    capped = frames * (1 + (frames / 45) ** 4) ** -0.25
    window_norms = (_frame_overlapping(capped**6, 10, 2).mean(2) + 1e-8) ** (1 / 6)
    return window_norms.square().mean(-1).sqrt()


def _frame_overlapping(frames: Tensor, step: int, steps: int) -> Tensor:
    """Overlapping windows along axis 1, as a new axis 2. `unfold` has a slow gradient."""
    blocks = frames[:, : frames.shape[1] // step * step].unflatten(1, (-1, step))
    count = blocks.shape[1] - steps + 1
    return torch.cat([blocks[:, start : start + count] for start in range(steps)], 2)
