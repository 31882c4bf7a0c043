"""The stages that compare a live stream's input and output: feedback guard and level meters."""

from . import framing
from .controls import MUSIC
from .dsp import feedback_guard, meters, periodicity, probe
from .dsp.primitives import compute_mean_square
from .runtime.kernels import f32, kernel
from .state import Engine


@kernel
def run_feedback_guard(engine: Engine) -> None:
    """Detect feedback. Any output may reach any input, so the probe uses all channels."""
    state = engine.state
    tables = engine.tables
    guard = state.feedback_guard
    output_power = f32(0)
    max_periodicity = f32(0)
    limiter_attenuation = f32(0)
    for index in range(engine.output_channels):
        output = state.outputs[index]
        samples = output.samples[: tables.hop]
        power = compute_mean_square(samples) + framing.DENORMAL_THRESHOLD
        output.smoothed_power += feedback_guard.OUTPUT_SMOOTHING * (power - output.smoothed_power)
        is_audible = bool(output.smoothed_power > feedback_guard.MIN_OUTPUT_POWER)
        max_periodicity = max(
            max_periodicity, periodicity.update(output.periodicity, samples, is_audible)
        )
        output_power = max(output_power, output.smoothed_power)
        limiter_attenuation = max(limiter_attenuation, output.limiter.attenuation)

    input_power = f32(0)
    coherence = f32(0)
    for index in range(engine.input_channels):
        channel = state.inputs[index]
        path = channel.feedback_path
        power = framing.compute_input_power(engine, channel)
        input_power = max(input_power, power)
        if guard.reset_probe:
            probe.reset_estimate(path)
        if guard.correlation_hops_left > 0:
            frame = channel.history[state.frame_start :]
            probe.update_estimate(path, state.probe, tables, state.scratch, frame, power)
            coherence = max(coherence, feedback_guard.get_loop_coherence(path, channel.power))

    if engine.controls.content == MUSIC:
        max_periodicity = feedback_guard.gate_music_periodicity(
            guard, max_periodicity, input_power, limiter_attenuation
        )
    probe_level = feedback_guard.update(guard, input_power, max_periodicity, coherence)
    if guard.correlation_hops_left > 0:
        probe.generate_hop(state.probe, tables, state.scratch, probe_level, output_power)
        for index in range(engine.output_channels):
            output = state.outputs[index]
            samples = output.samples[: tables.hop]
            ceiling = output.ceiling * state.volume.fade
            probe.mix_into(state.probe, tables, samples, output.smoothed_power, ceiling)


@kernel
def update_meters(engine: Engine) -> None:
    state = engine.state
    input_power = f32(0)
    for index in range(engine.input_channels):
        power = framing.compute_input_power(engine, state.inputs[index])
        input_power += power / f32(engine.input_channels)
    output_power = f32(0)
    for index in range(engine.output_channels):
        samples = state.outputs[index].samples[: engine.tables.hop]
        output_power += compute_mean_square(samples) / f32(engine.output_channels)
    state.meters.input_db = meters.update_peak_meter(state.meters.input_db, input_power)
    state.meters.output_db = meters.update_peak_meter(state.meters.output_db, output_power)
    first = state.inputs[0]
    power_scale = engine.tables.band_power_scale
    meters.update_spectrum(state.meters, first.power, power_scale, first.reduction.gains)
