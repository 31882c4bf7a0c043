"""The layers that the speech detector and the enhancement network both have.

They are an encoder and an LSTM for each subband, a full-band LSTM, and a speech classifier.
"""

from typing import Annotated, Any

from ..dsp.stft_config import BAND_COUNT
from ..runtime.kernels import Floats, Shorts, kernel
from ..runtime.simd import VECTOR_WIDTH, load, store
from .activations import add_rows_with_relu, step_lstm
from .architecture import ARCHITECTURE, FEATURE_COUNT, SPEECH_LAGS, SUBBAND_CONTEXT
from .layers import (
    BATCHED_TILE,
    LINEAR_TILE,
    ROWS_PER_PASS,
    apply_batched_linear,
    apply_linear,
    check_multiple,
    define_batched_linear,
    define_linear,
    round_up,
)

SUBBAND_COUNT = check_multiple("subband_count", ARCHITECTURE.subband_count, ROWS_PER_PASS)
SUBBAND_WIDTH = check_multiple("BAND_COUNT", BAND_COUNT, SUBBAND_COUNT) // SUBBAND_COUNT
CHANNEL_COUNT = check_multiple("channel_count", ARCHITECTURE.channel_count, BATCHED_TILE)
SUMMARY_SIZE = check_multiple("summary_size", ARCHITECTURE.summary_size, BATCHED_TILE)
HIDDEN_SIZE = ARCHITECTURE.fullband_hidden_size
FULLBAND_INPUT_SIZE = SUBBAND_COUNT * SUMMARY_SIZE
_ENCODER_INPUT_SIZE = (SUBBAND_WIDTH + 2 * SUBBAND_CONTEXT) * FEATURE_COUNT
_MAX_INPUT_COUNT = max(
    SUBBAND_COUNT * max(_ENCODER_INPUT_SIZE, 2 * CHANNEL_COUNT), FULLBAND_INPUT_SIZE + HIDDEN_SIZE
)

SubbandLstmWeights: Any = define_batched_linear(2 * CHANNEL_COUNT, 4 * CHANNEL_COUNT)
_Encoder: Any = define_batched_linear(_ENCODER_INPUT_SIZE, CHANNEL_COUNT)
_DownProjection: Any = define_batched_linear(CHANNEL_COUNT, SUMMARY_SIZE)
_FullbandLstm: Any = define_linear(FULLBAND_INPUT_SIZE + HIDDEN_SIZE, 4 * HIDDEN_SIZE)
_SpeechHead: Any = define_linear(HIDDEN_SIZE, len(SPEECH_LAGS))


class BackboneWeights:
    encoder: _Encoder
    position_embedding: Annotated[Floats, SUBBAND_COUNT, CHANNEL_COUNT]
    subband_lstm: SubbandLstmWeights
    down_projection: _DownProjection
    fullband_lstm: _FullbandLstm
    speech_head: _SpeechHead


class SubbandLstmState:
    input_and_hidden: Annotated[Floats, SUBBAND_COUNT, 2 * CHANNEL_COUNT]
    cell: Annotated[Floats, SUBBAND_COUNT, CHANNEL_COUNT]


class BackboneState:
    subband_lstm: SubbandLstmState
    fullband_input_and_hidden: Annotated[Floats, FULLBAND_INPUT_SIZE + HIDDEN_SIZE]
    fullband_cell: Annotated[Floats, HIDDEN_SIZE]
    speech_logits: Annotated[Floats, round_up(len(SPEECH_LAGS), LINEAR_TILE)]


class BackboneBuffers:
    encoded: Annotated[Floats, SUBBAND_COUNT, CHANNEL_COUNT]
    residual: Annotated[Floats, SUBBAND_COUNT, CHANNEL_COUNT]
    subband_gates: Annotated[Floats, SUBBAND_COUNT, 4 * CHANNEL_COUNT]
    summary: Annotated[Floats, SUBBAND_COUNT, SUMMARY_SIZE]
    fullband_gates: Annotated[Floats, round_up(4 * HIDDEN_SIZE, LINEAR_TILE)]
    quantised: Annotated[Shorts, _MAX_INPUT_COUNT]


@kernel
def run_encoder(weights: BackboneWeights, buffers: BackboneBuffers, inputs: Floats) -> None:
    """Write `buffers.encoded`."""
    apply_batched_linear(weights.encoder, inputs, buffers.quantised, buffers.encoded)
    add_rows_with_relu(buffers.encoded, weights.position_embedding)


@kernel
def run_subband_lstm(
    state: SubbandLstmState, weights: Any, buffers: BackboneBuffers, x: Floats
) -> None:
    """Write `x + LSTM(x)` to `buffers.residual`, which may be `x`."""
    rows = state.input_and_hidden
    for subband in range(SUBBAND_COUNT):
        for j in range(0, CHANNEL_COUNT, VECTOR_WIDTH):
            store(rows[subband], j, load(x[subband], j))
    apply_batched_linear(weights, rows, buffers.quantised, buffers.subband_gates)
    for subband in range(SUBBAND_COUNT):
        step_lstm(
            buffers.subband_gates[subband], state.cell[subband], rows[subband][CHANNEL_COUNT:]
        )
    for subband in range(SUBBAND_COUNT):
        for j in range(CHANNEL_COUNT):
            buffers.residual[subband, j] = rows[subband, j] + rows[subband, CHANNEL_COUNT + j]


@kernel
def run_recurrent_layers(
    state: BackboneState, weights: BackboneWeights, buffers: BackboneBuffers
) -> None:
    """Advance both LSTMs from `buffers.encoded`, and write `state.speech_logits`."""
    row = state.fullband_input_and_hidden
    run_subband_lstm(state.subband_lstm, weights.subband_lstm, buffers, buffers.encoded)
    apply_batched_linear(
        weights.down_projection, buffers.residual, buffers.quantised, buffers.summary
    )
    for i in range(FULLBAND_INPUT_SIZE):
        row[i] = buffers.summary.flat[i]
    apply_linear(weights.fullband_lstm, row, buffers.quantised, buffers.fullband_gates)
    step_lstm(buffers.fullband_gates, state.fullband_cell, row[FULLBAND_INPUT_SIZE:])
    apply_linear(
        weights.speech_head, row[FULLBAND_INPUT_SIZE:], buffers.quantised, state.speech_logits
    )
