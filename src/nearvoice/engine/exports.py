"""The entry points that Python calls."""

from . import detection, pipeline
from .nn import detector, network
from .runtime.kernels import Address, export, view_float_array
from .state import Engine


@export
def process_frames(
    engine: Engine, weights: network.Weights, source: Address, target: Address, frames: int
) -> None:
    pipeline.process(
        engine,
        weights,
        view_float_array(source, frames * engine.input_channels),
        view_float_array(target, frames * engine.output_channels),
    )


@export
def detect(
    engine: Engine,
    weights: detector.Weights,
    source: Address,
    frames: int,
    logits: Address,
    rows: int,
) -> int:
    return detection.compute_logits(
        engine,
        weights,
        view_float_array(source, frames),
        view_float_array(logits, (rows, detector.LAG_COUNT)),
    )
