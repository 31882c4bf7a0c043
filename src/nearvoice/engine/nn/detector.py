"""The speech detector, one hop at a time. `training/models/detector.py` trains it."""

from ..dsp.filterbank import Scratch, Tables
from ..runtime.kernels import Floats, kernel
from . import backbone, features
from .architecture import DETECTOR_HOPS, SPEECH_LAGS
from .backbone import BackboneBuffers, BackboneState, BackboneWeights
from .features import Features

LAG_COUNT = len(SPEECH_LAGS)


class Weights:
    backbone: BackboneWeights


class DetectorState:
    phase: int  # hops since the layers ran
    features: Features
    backbone: BackboneState
    buffers: BackboneBuffers


@kernel
def extract_features(
    state: DetectorState, tables: Tables, scratch: Scratch, frame: Floats, power: Floats
) -> None:
    """Compute the input of the next `update` from a frame and its band powers."""
    features.update_levels(state.features, power)
    if state.phase == 0:
        features.update_inputs(state.features, tables, scratch, frame)


@kernel
def update(state: DetectorState, weights: Weights, logits: Floats) -> int:
    """Run one hop. Returns 1 if it wrote `logits`, which it does every `DETECTOR_HOPS` hops."""
    phase = state.phase
    state.phase = (phase + 1) % DETECTOR_HOPS
    if phase:
        return 0
    backbone.run_encoder(weights.backbone, state.buffers, state.features.inputs)
    backbone.run_recurrent_layers(state.backbone, weights.backbone, state.buffers)
    for lag in range(LAG_COUNT):
        logits[lag] = state.backbone.speech_logits[lag]
    return 1
