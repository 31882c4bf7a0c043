"""The layers that the speech detector and the enhancement network both have.

All but the full-band LSTM share their weights across subbands, so that what is learnt about a
noise at one frequency carries over to others. Activations are (steps, batch, subbands, channels).
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from nearvoice.engine.nn.architecture import (
    FEATURE_COUNT,
    SPEECH_LAGS,
    SUBBAND_CONTEXT,
    Architecture,
)


class Backbone(nn.Module):
    """An encoder and an LSTM for each subband, a full-band LSTM, and a speech classifier."""

    def __init__(self, sizes: Architecture) -> None:
        super().__init__()
        self.sizes = sizes
        channels = sizes.channel_count
        input_size = (sizes.subband_width + 2 * SUBBAND_CONTEXT) * FEATURE_COUNT
        self.encoder = nn.Linear(input_size, channels, bias=False)
        self.position_embedding = nn.Parameter(torch.zeros(sizes.subband_count, channels))
        self.subband_lstm = create_lstm(channels, channels)
        self.down_projection = nn.Linear(channels, sizes.summary_size)
        self.fullband_lstm = create_lstm(
            sizes.subband_count * sizes.summary_size, sizes.fullband_hidden_size
        )
        self.speech_head = nn.Linear(sizes.fullband_hidden_size, len(SPEECH_LAGS))

    def create_states(self, batch_size: int) -> list[Tensor]:
        """Return each LSTM's zero hidden and cell state, stacked on axis 1."""
        sizes = self.sizes
        shapes = [(sizes.subband_count, sizes.channel_count), (1, sizes.fullband_hidden_size)]
        return [self.position_embedding.new_zeros(batch_size, 2, *shape) for shape in shapes]

    def encode(self, features: Tensor) -> Tensor:
        """Encode the overlapping subbands of `features` (batch, hops, bands, features)."""
        padded = functional.pad(features.flatten(2), (SUBBAND_CONTEXT * FEATURE_COUNT,) * 2)
        rows = padded.unfold(2, self.encoder.in_features, self.sizes.subband_width * FEATURE_COUNT)
        return self.encoder(rows.transpose(0, 1).contiguous()).add_(self.position_embedding).relu_()

    def forward(self, encoded: Tensor, states: list[Tensor]) -> tuple[Tensor, Tensor, list[Tensor]]:
        """Return the subbands' activations, the full-band LSTM's output, and the next states."""
        output, subband_state = run_lstm(self.subband_lstm, encoded, states[0])
        x = encoded + output
        summary = self.down_projection(x).flatten(2)[:, :, None]
        fullband, fullband_state = run_lstm(self.fullband_lstm, summary, states[1])
        return x, fullband[:, :, 0], [subband_state, fullband_state]


def create_lstm(input_size: int, hidden_size: int) -> nn.LSTM:
    """Positive forget-gate biases give it a long memory from the start."""
    lstm = nn.LSTM(input_size, hidden_size)
    lstm.get_parameter("bias_ih_l0").data.view(4, -1)[1] = torch.linspace(0, 3, hidden_size)
    return lstm


def run_lstm(lstm: nn.LSTM, inputs: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
    """Run `lstm` over every row of `inputs` (steps, batch, rows, channels)."""
    hidden, cell = state.transpose(0, 1).flatten(1, 2)[:, None].contiguous()
    outputs, last = lstm(inputs.flatten(1, 2), (hidden, cell))
    rows = inputs.shape[1:3]
    return outputs.unflatten(1, rows), torch.cat(last).unflatten(1, rows).transpose(0, 1)
