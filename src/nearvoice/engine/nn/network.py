"""The enhancement network, one hop at a time. `training/models/network.py` trains it."""

from typing import Annotated, Any

from ..controls import FOCUSES, Controls
from ..dsp.estimate import Estimate
from ..dsp.filterbank import Scratch, Tables
from ..dsp.stft_config import BAND_COUNT
from ..runtime.fastmath import exp, sigmoid
from ..runtime.kernels import Floats, f32, kernel
from . import backbone, features
from .activations import add_rows_with_relu
from .architecture import LOG_SNR_LIMIT, LOG_SNR_SCALE, NETWORK_HOPS
from .backbone import (
    CHANNEL_COUNT,
    FULLBAND_INPUT_SIZE,
    HIDDEN_SIZE,
    SUBBAND_COUNT,
    SUBBAND_WIDTH,
    BackboneBuffers,
    BackboneState,
    BackboneWeights,
    SubbandLstmState,
    SubbandLstmWeights,
)
from .features import Features
from .layers import (
    BATCHED_TILE,
    LINEAR_TILE,
    apply_batched_linear,
    apply_linear,
    define_batched_linear,
    define_linear,
    round_up,
)

FOCUS_COUNT = len(FOCUSES)
CROSSFADE_STEP = f32(1 / 128)  # per hop, which gives an idle network time to catch up

_UpProjection: Any = define_linear(HIDDEN_SIZE, SUBBAND_COUNT * CHANNEL_COUNT)
_SquareLayer: Any = define_batched_linear(CHANNEL_COUNT, CHANNEL_COUNT)
_SnrHead: Any = define_batched_linear(CHANNEL_COUNT, SUBBAND_WIDTH)


class FocusWeights:
    backbone: BackboneWeights
    up_projection: _UpProjection
    second_subband_lstm: SubbandLstmWeights
    context: _SquareLayer
    skip: _SquareLayer
    snr_head: _SnrHead


class Weights:
    focuses: Annotated[list[FocusWeights], FOCUS_COUNT]


class FocusState:
    backbone: BackboneState
    second_subband_lstm: SubbandLstmState
    context: Annotated[Floats, SUBBAND_COUNT, CHANNEL_COUNT]


class NetworkState:
    phase: int  # hops since the recurrent layers ran
    focus_fractions: Annotated[Floats, FOCUS_COUNT]  # they sum to 1, from the first hop on
    features: Features
    focuses: Annotated[list[FocusState], FOCUS_COUNT]


class Activations:
    """Buffers that the channels of a stream share."""

    backbone: BackboneBuffers
    projected: Annotated[Floats, round_up(SUBBAND_COUNT * CHANNEL_COUNT, LINEAR_TILE)]
    outputs: Annotated[Floats, SUBBAND_COUNT, round_up(SUBBAND_WIDTH, BATCHED_TILE)]


@kernel
def restart(state: NetworkState) -> None:
    """Discard the running feature means, after the network has been idle."""
    state.features.mean_count = 0


@kernel
def extract_features(
    state: NetworkState,
    tables: Tables,
    scratch: Scratch,
    frame: Floats,
    power: Floats,
) -> None:
    """Compute the input of the next `update` from a frame and its band powers."""
    features.update_levels(state.features, power)
    features.update_inputs(state.features, tables, scratch, frame)


@kernel
def _update_context(state: FocusState, weights: FocusWeights, activations: Activations) -> None:
    buffers = activations.backbone
    backbone.run_recurrent_layers(state.backbone, weights.backbone, buffers)
    hidden = state.backbone.fullband_input_and_hidden[FULLBAND_INPUT_SIZE:]
    apply_linear(weights.up_projection, hidden, buffers.quantised, activations.projected)
    for subband in range(SUBBAND_COUNT):
        for j in range(CHANNEL_COUNT):
            buffers.residual[subband, j] += activations.projected[subband * CHANNEL_COUNT + j]
    backbone.run_subband_lstm(
        state.second_subband_lstm, weights.second_subband_lstm, buffers, buffers.residual
    )
    apply_batched_linear(weights.context, buffers.residual, buffers.quantised, state.context)


@kernel
def _run_focus(
    state: NetworkState, focus: int, weights: FocusWeights, activations: Activations
) -> None:
    """Write `activations.outputs`."""
    buffers = activations.backbone
    backbone.run_encoder(weights.backbone, buffers, state.features.inputs)
    if state.phase == 0:
        _update_context(state.focuses[focus], weights, activations)
    apply_batched_linear(weights.skip, buffers.encoded, buffers.quantised, buffers.residual)
    add_rows_with_relu(buffers.residual, state.focuses[focus].context)
    apply_batched_linear(weights.snr_head, buffers.residual, buffers.quantised, activations.outputs)


@kernel
def _advance_crossfade(fractions: Floats, selected: int) -> None:
    remainder = f32(0)
    for focus in range(FOCUS_COUNT):
        if focus != selected:
            fractions[focus] = max(fractions[focus] - CROSSFADE_STEP, f32(0))
            remainder += fractions[focus]
    fractions[selected] = f32(1) - remainder


@kernel
def update(
    state: NetworkState,
    weights: Weights,
    activations: Activations,
    controls: Controls,
    out: Estimate,
) -> None:
    """Write this hop's estimate. Several networks run only during a crossfade between focuses.

    Digital silence, which training never has, holds their state.
    """
    _advance_crossfade(state.focus_fractions, controls.focus)
    logit = f32(-LOG_SNR_LIMIT) if state.features.is_silent else f32(0)
    for band in range(BAND_COUNT):
        out.xi[band] = logit
    for focus in range(FOCUS_COUNT):
        fraction = state.focus_fractions[focus]
        if fraction > 0 and not state.features.is_silent:
            _run_focus(state, focus, weights.focuses[focus], activations)
            logit += fraction * state.focuses[focus].backbone.speech_logits[0]
            scale = fraction * f32(LOG_SNR_SCALE)
            for subband in range(SUBBAND_COUNT):
                for j in range(SUBBAND_WIDTH):
                    out.xi[subband * SUBBAND_WIDTH + j] += scale * activations.outputs[subband, j]
    state.phase = (state.phase + 1) % NETWORK_HOPS
    for band in range(BAND_COUNT):
        out.xi[band] = exp(min(max(out.xi[band], f32(-LOG_SNR_LIMIT)), f32(LOG_SNR_LIMIT)))
        out.gamma[band] = f32(1) + out.xi[band]
    out.speech_probability = sigmoid(logit)
    out.warmup_fraction = f32(1)
