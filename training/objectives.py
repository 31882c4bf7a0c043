"""For each network: how a batch is drawn, and the weighted losses of the network on it."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from nearvoice.engine.dsp.stft_config import StftConfig
from nearvoice.engine.nn.architecture import SPEECH_LAGS

from . import losses
from .audio_pool import SCENE_LENGTH
from .corpus import Corpus
from .sampling import draw_bernoulli, draw_normal
from .scenes import RESIDUAL_NOISE_GAIN, SceneGenerator
from .signal_path import SignalPath
from .synthetic import SAMPLE_RATE

STFT_CONFIG = StftConfig.from_sample_rate(SAMPLE_RATE)
PADDED_FFT_SIZE = 700  # spaces the bins as the engine does at 44.1 and 48 kHz
CLEAN_LOG_SNR = 5.0  # clean speech must reach this, to pass at the strongest β too
LOSS_DITHER_RMS = 10 ** (-56 / 20)  # added to both sides, so that deeper silence earns nothing
STATE_CARRYOVER_PROBABILITY = 0.3  # a new scene starts from an old one's state, as in a long stream
# Per focus. With less, answers after a loud voice are lost.
OVERSUPPRESSION_WEIGHTS = {"all": 7, "near": 12, "distant": 10}


class SceneHalves(NamedTuple):
    """Row 2i is a new scene's first half, and row 2i + 1 the previous scene's second half."""

    spectra: Tensor
    features: Tensor
    target: Tensor
    loss_gain: Tensor
    is_speech: Tensor
    is_clean_speech: Tensor


class SceneObjective:
    """Truncates backpropagation at half a scene, and carries the state into the second half."""

    def __init__(self, corpus: Corpus, scene_count: int, focus: str) -> None:
        self.focus = focus
        self.generator = SceneGenerator(corpus, focus)
        self.scene_count = scene_count
        self.row_count = 2 * scene_count
        self.path, self.padded_path = (
            SignalPath(config, SCENE_LENGTH // config.hop)
            for config in (STFT_CONFIG, STFT_CONFIG._replace(fft_size=PADDED_FFT_SIZE))
        )
        self._pending = [halves[:, 1].clone() for halves in self._draw_halves()]

    def draw_batch(self) -> SceneHalves:
        fields = []
        for halves, pending in zip(self._draw_halves(), self._pending, strict=True):
            fields.append(torch.stack([halves[:, 0], pending], 1).flatten(0, 1))
            pending.copy_(halves[:, 1])
        return SceneHalves(*fields)

    def carry_state(self, state: Tensor) -> Tensor:
        """Return the next batch's initial state, from this batch's last."""
        is_carried = draw_bernoulli(
            (self.scene_count, *[1] * (state.ndim - 1)), STATE_CARRYOVER_PROBABILITY
        )
        return torch.stack([torch.where(is_carried, state[1::2], 0), state[::2]], 1).flatten(0, 1)

    def _draw_halves(self) -> list[Tensor]:
        scenes = self.generator.draw_batch(self.scene_count)
        pairs = [
            path.extract_features(scenes.mixture[first::2], scenes.nyquist_hz[first::2])
            for first, path in enumerate((self.path, self.padded_path))
        ]
        features = torch.stack(pairs, 1).flatten(0, 1)
        sequences = (self.path.analyse(scenes.mixture), features, *scenes[1:5])
        return [sequence.unflatten(1, (2, -1)) for sequence in sequences]


class NetworkObjective(SceneObjective):
    """Spectral losses on the enhanced audio, and cross-entropy on the probability of speech."""

    def compute_losses(
        self, model: nn.Module, batch: SceneHalves, states: list[Tensor]
    ) -> tuple[dict[str, Tensor], list[Tensor]]:
        log_snr, logits, states = model(batch.features, states)
        estimate = self.path.apply_gains(batch.spectra, log_snr, RESIDUAL_NOISE_GAIN)
        length = estimate.shape[1]
        dither = draw_normal(estimate.shape, LOSS_DITHER_RMS)
        spectral = losses.compute_spectral_losses(
            *(
                losses.compute_stft(audio[:, :length] * batch.loss_gain[:, :length] + dither)
                for audio in (estimate, batch.target)
            )
        )
        shortfall = (CLEAN_LOG_SNR - log_snr[:, ::2]).relu().mean(-1)
        return {
            "spectrum": 7 * spectral["spectrum"],
            "envelope": 7 * spectral["envelope"],
            "disturbance": spectral["disturbance"],
            "oversuppression": OVERSUPPRESSION_WEIGHTS[self.focus] * spectral["oversuppression"],
            "snr": 0.6 * spectral["snr"],
            "speech": 0.5 * functional.binary_cross_entropy_with_logits(logits, batch.is_speech),
            "pause": self._compute_pause_loss(batch, log_snr),
            "clean": 0.3 * (shortfall * batch.is_clean_speech).mean(),
        }, states

    def _compute_pause_loss(self, batch: SceneHalves, log_snr: Tensor) -> Tensor:
        """Cross-entropy between ξ / (1 + ξ) and the target's fraction of each band, outside speech.

        Bands count by their power. The spectral losses barely see one tone among hundreds of bins,
        so they alone are slow to teach which tones are alarms and which are noise.
        """
        mixture_power, target_power = (
            torch.view_as_real(spectra[:, ::2]).square().sum(-1) @ self.path.bins_to_bands + 1e-20
            for spectra in (batch.spectra, self.path.analyse(batch.target))
        )
        fraction = (target_power / mixture_power).clamp(max=1)
        weights = mixture_power / mixture_power.sum(-1, keepdim=True) * (1 + 2 * fraction)
        errors = functional.binary_cross_entropy_with_logits(
            log_snr[:, ::2], fraction, weights, reduction="none"
        )
        return (errors.sum(-1) * (1 - batch.is_speech)).mean()


class DetectorObjective(SceneObjective):
    """Cross-entropy at each lag."""

    def compute_losses(
        self, model: nn.Module, batch: SceneHalves, states: list[Tensor]
    ) -> tuple[dict[str, Tensor], list[Tensor]]:
        logits, states = model(batch.features, states)
        step_count = logits.shape[1]
        labels = batch.is_speech[:, :: batch.is_speech.shape[1] // step_count]
        return {
            f"lag {lag}": functional.binary_cross_entropy_with_logits(
                logits[:, lag:, index], labels[:, : step_count - lag]
            )
            for index, lag in enumerate(SPEECH_LAGS)
        }, states
