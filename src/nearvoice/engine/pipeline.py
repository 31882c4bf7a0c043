"""The signal path: the order of the stages in one hop, and the loop over a block."""

from . import framing, level_control, monitoring, suppression
from .controls import FILE, HEADPHONES
from .dsp import compressor, filterbank, output_stage, speech_level
from .nn import network
from .runtime.kernels import Floats, kernel
from .state import Engine


@kernel
def _render_channel(engine: Engine, index: int) -> None:
    """Apply noise reduction, amplification and the broadband gain to one output channel."""
    state = engine.state
    tables = engine.tables
    channel = state.inputs[min(index, engine.input_channels - 1)]
    output = state.outputs[index]
    gains = reduction = channel.reduction.gains
    if engine.controls.amplify:
        talker_dbfs = speech_level.REFERENCE_DBFS + state.agc.input_level_db
        compressor.update_detector(
            output.compressor, reduction, channel.power, tables.band_power_scale, talker_dbfs
        )
        speech_gain_db = state.binaural.speech_gain_db[min(index, 1)]
        linear_fraction = state.output_level.music_fraction
        compressor.compute_gains(output.compressor, reduction, speech_gain_db, linear_fraction)
        gains = output.compressor.gains
        if state.adapts_spectrum:
            compressor.update_speech_spectrum(output.compressor)
    filterbank.apply_band_gains(tables, state.scratch, channel.spectrum, gains)
    filterbank.apply_treble_gains(
        tables, state.scratch, channel.spectrum, gains, reduction, channel.treble.gains
    )
    filterbank.synthesise_hop(tables, state.scratch, output.overlap, output.samples)
    volume = state.volume
    output_stage.apply_gain_ramp(output.samples[: tables.hop], volume.previous_gain, volume.gain)


@kernel
def _process_hop(engine: Engine, weights: network.Weights) -> None:
    state = engine.state
    controls = engine.controls
    if controls.revision != state.revision or not state.has_started:
        state.revision = controls.revision
        for ear in range(2):
            compressor.set_audiogram(state.outputs[ear].compressor, controls.audiogram[ear])
    suppression.update_gains(engine, weights)
    level_control.update_gains(engine)
    for index in range(engine.output_channels):
        _render_channel(engine, index)
    level_control.limit_output(engine)
    if controls.destination == HEADPHONES and not controls.test_signal:
        monitoring.run_feedback_guard(engine)
    if controls.destination != FILE:
        monitoring.update_meters(engine)
    state.has_started = 1
    framing.advance_frame(engine)


@kernel
def process(engine: Engine, weights: network.Weights, source: Floats, target: Floats) -> None:
    """Process any number of interleaved frames, with a delay of two hops minus one sample."""
    state = engine.state
    hop = engine.tables.hop
    total_count = len(source) // engine.input_channels
    offset = 0
    while offset < total_count:
        frame_count = min(total_count - offset, hop - state.buffered_count)
        hop_offset = state.buffered_count + 1
        framing.write_input(engine, source, offset, frame_count)
        if state.buffered_count < hop:
            framing.read_output(engine, target, offset, frame_count, hop_offset)
        else:  # the input frame that completes a hop yields the first frame of the new output hop
            framing.read_output(engine, target, offset, frame_count - 1, hop_offset)
            _process_hop(engine, weights)
            framing.read_output(engine, target, offset + frame_count - 1, 1, state.buffered_count)
        offset += frame_count
