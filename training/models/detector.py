"""The speech detector: the backbone alone, at every fourth hop."""

from torch import Tensor, nn

from nearvoice.engine.nn.architecture import ARCHITECTURE, DETECTOR_HOPS, Architecture

from .backbone import Backbone


class Detector(nn.Module):
    """Classifies the present frame, and two earlier ones, as speech or not."""

    def __init__(self, architecture: Architecture = ARCHITECTURE) -> None:
        super().__init__()
        self.architecture = architecture
        self.backbone = Backbone(architecture)

    def create_states(self, batch_size: int) -> list[Tensor]:
        return self.backbone.create_states(batch_size)

    def forward(self, features: Tensor, states: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        """Map `features` (batch, hops, bands, features) to logits (batch, steps, lags)."""
        encoded = self.backbone.encode(features[:, ::DETECTOR_HOPS])
        _, fullband, states = self.backbone(encoded, states)
        return self.backbone.speech_head(fullband).transpose(0, 1), states
