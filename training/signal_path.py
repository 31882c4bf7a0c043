"""The engine's analysis, features, gain rule and synthesis, batched and differentiable."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from nearvoice.engine.dsp.gain_rules import sgjmap
from nearvoice.engine.dsp.stft_config import BAND_CENTRES_HZ, BAND_COUNT, StftConfig
from nearvoice.engine.nn.architecture import (
    FEATURE_SCALE,
    LEVEL_BANDS,
    MEAN_HOPS,
    RELATIVE_POWER_FLOOR,
)
from nearvoice.settings import Settings

from .device import to_tensor

_BETA, _MU, _NU = Settings().beta, Settings().mu, Settings().nu
_BAND_HZ = to_tensor(BAND_CENTRES_HZ)


class SignalPath:
    """Processes audio of shape (batch, samples), of at most `max_hop_count` hops."""

    def __init__(self, config: StftConfig, max_hop_count: int) -> None:
        self.hop = config.hop
        self.fft_size = config.fft_size
        self.analysis_window = to_tensor(config.analysis_window())
        self.short_window = to_tensor(config.short_window())
        self.synthesis_window = to_tensor(config.synthesis_window())
        self.bins_to_bands = to_tensor(config.bins_to_bands())
        distances = abs(config.band_positions() - np.arange(BAND_COUNT)[:, None])
        self.bands_to_bins = to_tensor((1 - distances).clip(0))
        self.running_mean = _build_running_mean(max_hop_count, MEAN_HOPS)

    def analyse(self, audio: Tensor) -> Tensor:
        """Return spectra of shape (batch, hops, bins)."""
        return torch.fft.rfft(self._frame_audio(audio) * self.analysis_window)

    def extract_features(self, audio: Tensor, nyquist_hz: Tensor) -> Tensor:
        """Return the networks' input (batch, hops, bands, features). `nyquist_hz` is (batch, 1)."""
        frames = self._frame_audio(audio)
        spectra = (torch.fft.rfft(frames * w) for w in (self.analysis_window, self.short_window))
        powers = (
            torch.stack([z.real.square() + z.imag.square() for z in spectra]) @ self.bins_to_bands
        )
        powers = torch.where(nyquist_hz[..., None] >= _BAND_HZ, powers, 0)
        floor = powers[0].sum(-1, keepdim=True) * RELATIVE_POWER_FLOOR + 1e-30
        level, short_level = (powers + floor).log()
        hop_count = level.shape[1]
        mean = self.running_mean[:hop_count, :hop_count] @ level
        overall = mean[..., slice(*LEVEL_BANDS)].mean(-1, keepdim=True)
        differences = [level - mean, level - overall, short_level - mean + 1]
        return FEATURE_SCALE * torch.stack(differences, -1)

    def apply_gains(self, spectra: Tensor, log_snr: Tensor, floor: float) -> Tensor:
        """Return the enhanced audio for training: aligned with the input, and one hop shorter."""
        return self.synthesise(spectra, _compute_soft_floor_gains(log_snr, floor))

    def synthesise(self, spectra: Tensor, band_gains: Tensor) -> Tensor:
        """Apply `band_gains` (batch, hops, bands), and overlap-add."""
        frames = torch.fft.irfft(spectra * (band_gains @ self.bands_to_bins), self.fft_size)
        tails = frames[..., -2 * self.hop :] * self.synthesis_window
        return (tails[:, :-1, self.hop :] + tails[:, 1:, : self.hop]).flatten(1)

    def _frame_audio(self, audio: Tensor) -> Tensor:
        padded = functional.pad(audio, (self.fft_size - self.hop, 0))
        return padded.unfold(1, self.fft_size, self.hop)


def compute_band_gains(log_snr: Tensor) -> Tensor:
    """Return paper 1's gains at the default settings, with γ = 1 + ξ."""
    xi = log_snr.exp()
    return sgjmap(xi, 1 + xi, _BETA, _MU, _NU).clamp(max=1)


def _compute_soft_floor_gains(log_snr: Tensor, floor: float) -> Tensor:
    """Unlike the engine's clamp, this floor has a gradient everywhere."""
    return floor + (1 - floor) * compute_band_gains(log_snr)


def _build_running_mean(step_count: int, time_constant: int) -> Tensor:
    """Return the engine's mean as a matrix: cumulative at first, and then exponential."""
    row, column = np.ogrid[:step_count, :step_count]
    ages = (row - np.maximum(column, time_constant - 1)).clip(0)
    return to_tensor(np.tril((1 - 1 / time_constant) ** ages) / np.minimum(row + 1, time_constant))
