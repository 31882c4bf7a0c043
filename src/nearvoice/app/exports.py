"""The entry points that JavaScript calls. The input is mono, and the output is stereo."""

from typing import Annotated

from ..engine import pipeline
from ..engine.nn.network import Weights
from ..engine.runtime.kernels import Floats, export
from ..engine.state import Engine

BLOCK_FRAMES = 1024


class Block:
    frames: int
    source: Annotated[Floats, BLOCK_FRAMES]
    target: Annotated[Floats, 2 * BLOCK_FRAMES]  # left and right, interleaved


@export
def process(engine: Engine, weights: Weights, block: Block) -> None:
    pipeline.process(engine, weights, block.source[: block.frames], block.target[:])
