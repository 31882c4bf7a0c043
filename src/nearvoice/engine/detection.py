"""The signal path of speech detection alone, without synthesis."""

from . import framing
from .nn import detector
from .runtime.kernels import Floats, kernel
from .state import Engine


@kernel
def compute_logits(
    engine: Engine, weights: detector.Weights, source: Floats, logits: Floats
) -> int:
    """Write a row of `logits` per detector step of mono `source`. Return the row count."""
    state = engine.state
    channel = state.inputs[0]
    offset = 0
    row_count = 0
    while offset < len(source):
        frame_count = min(len(source) - offset, engine.tables.hop - state.buffered_count)
        framing.write_input(engine, source, offset, frame_count)
        offset += frame_count
        if state.buffered_count == engine.tables.hop:
            framing.analyse_frame(engine, channel)
            frame = channel.history[state.frame_start :]
            detector.extract_features(
                state.detector, engine.tables, state.scratch, frame, channel.power
            )
            row_count += detector.update(state.detector, weights, logits[row_count])
            framing.advance_frame(engine)
    return row_count
