"""The enhancement network: a light path every hop, around LSTMs that run every second hop."""

from torch import Tensor, nn

from nearvoice.engine.controls import FOCUSES
from nearvoice.engine.nn.architecture import (
    ARCHITECTURE,
    LOG_SNR_LIMIT,
    LOG_SNR_SCALE,
    NETWORK_HOPS,
    Architecture,
)

from .backbone import Backbone, create_lstm, run_lstm


class FocusNetwork(nn.Module):
    """Estimates each band's a priori SNR, and the probability of speech, for one focus."""

    def __init__(self, sizes: Architecture) -> None:
        super().__init__()
        channels = sizes.channel_count
        self.backbone = Backbone(sizes)
        self.up_projection = nn.Linear(sizes.fullband_hidden_size, sizes.subband_count * channels)
        self.second_subband_lstm = create_lstm(channels, channels)
        self.context = nn.Linear(channels, channels)
        self.skip = nn.Linear(channels, channels, bias=False)
        self.snr_head = nn.Linear(channels, sizes.subband_width)

    def create_states(self, batch_size: int) -> list[Tensor]:
        subband_state, fullband_state = self.backbone.create_states(batch_size)
        return [subband_state, fullband_state, subband_state.clone()]

    def forward(
        self, features: Tensor, states: list[Tensor]
    ) -> tuple[Tensor, Tensor, list[Tensor]]:
        """Run over `features` (batch, hops, bands, features).

        Returns log ξ (batch, hops, bands), the speech logits (batch, steps) and the next states.
        """
        encoded = self.backbone.encode(features).unflatten(0, (-1, NETWORK_HOPS))
        x, fullband, backbone_states = self.backbone(encoded[:, 0], states)
        x = x + self.up_projection(fullband).view_as(x)
        output, last_state = run_lstm(self.second_subband_lstm, x, states[2])
        hidden = self.skip(encoded).add_(self.context(x + output)[:, None]).relu_()
        outputs = self.snr_head(hidden).flatten(0, 1).flatten(2).transpose(0, 1)
        log_snr = (LOG_SNR_SCALE * outputs).clamp(-LOG_SNR_LIMIT, LOG_SNR_LIMIT)
        logits = self.backbone.speech_head(fullband)[..., 0].T
        return log_snr, logits, [*backbone_states, last_state]


class Network(nn.Module):
    """A `FocusNetwork` for each of `FOCUSES`: one with two outputs does not learn distance."""

    def __init__(self, architecture: Architecture = ARCHITECTURE) -> None:
        super().__init__()
        self.architecture = architecture
        self.focuses = nn.ModuleList(FocusNetwork(architecture) for _ in FOCUSES)
