"""The stages from a frame to its noise reduction gains."""

from . import framing
from .controls import DISTANT, NEURAL, TELEVISION, VAD
from .dsp import (
    background_floor,
    distance_compensation,
    loudness_matching,
    noise_reduction,
    statistical_estimators,
    treble_reduction,
)
from .dsp.primitives import slew_limit
from .nn import network
from .runtime.fastmath import db_to_amplitude
from .runtime.kernels import f32, kernel
from .state import Engine, InputChannel


@kernel
def _switch_estimator(engine: Engine) -> None:
    """Restart the estimators, since the state of an idle one is stale."""
    state = engine.state
    for index in range(engine.input_channels):
        channel = state.inputs[index]
        channel.statistical_estimator.hop_count = 0
        network.restart(channel.network)
        if state.has_started:
            noise_reduction.start_fade(channel.reduction)
    state.estimator = engine.controls.estimator


@kernel
def _estimate_snr(engine: Engine, weights: network.Weights, channel: InputChannel) -> None:
    state = engine.state
    controls = engine.controls
    framing.analyse_frame(engine, channel)
    if controls.estimator == NEURAL:
        frame = channel.history[state.frame_start :]
        network.extract_features(
            channel.network, engine.tables, state.scratch, frame, channel.power
        )
        network.update(channel.network, weights, state.activations, controls, channel.estimate)
    else:
        uses_vad = controls.estimator == VAD
        statistical_estimators.update(
            channel.statistical_estimator, channel.power, uses_vad, channel.estimate
        )


@kernel
def _compute_gains(engine: Engine, channel: InputChannel) -> None:
    controls = engine.controls
    parameters = engine.state.rule_parameters
    estimate = channel.estimate
    gains = channel.reduction.gains
    power = channel.power
    scale = engine.tables.band_power_scale

    reduction_db = parameters.max_reduction_db * estimate.warmup_fraction
    television_fraction = engine.state.television_fraction
    if television_fraction > 0:
        television_db = background_floor.get_reduction_db(channel.background_floor, reduction_db)
        reduction_db += television_fraction * (television_db - reduction_db)
    floor = db_to_amplitude(-reduction_db)
    noise_reduction.compute_rule_gains(parameters, floor, estimate.xi, estimate.gamma, gains)
    if television_fraction > 0:
        background_floor.update(channel.background_floor, floor, gains, estimate, power, scale)
    if engine.tables.treble_group_count > 0:
        treble_reduction.update(
            channel.treble, engine.tables, channel.spectrum, parameters.beta, reduction_db
        )

    if controls.match_loudness:
        makeup_gain = loudness_matching.compute_makeup_gain(
            channel.loudness_matcher, parameters, floor, estimate, power, scale
        )
    else:
        is_distant = controls.focus == DISTANT and controls.estimator == NEURAL
        makeup_gain = distance_compensation.compute_makeup_gain(
            channel.distance, is_distant, estimate.speech_probability, gains, power, scale
        )
    if makeup_gain != 1:
        noise_reduction.scale_gains(gains, makeup_gain)
    noise_reduction.apply_fade(channel.reduction)


@kernel
def update_gains(engine: Engine, weights: network.Weights) -> None:
    """Analyse each input's frame, and compute its gains and the probability of speech."""
    state = engine.state
    controls = engine.controls
    is_first_hop = state.has_started == 0
    if controls.estimator != state.estimator:
        _switch_estimator(engine)
    noise_reduction.update_parameters(state.rule_parameters, controls, is_first_hop)
    state.television_fraction = slew_limit(
        state.television_fraction,
        f32(1) if controls.content == TELEVISION else f32(0),
        f32(1) if is_first_hop else noise_reduction.FRACTION_STEP,
    )
    speech_probability = f32(0)
    for index in range(engine.input_channels):
        channel = state.inputs[index]
        _estimate_snr(engine, weights, channel)
        _compute_gains(engine, channel)
        speech_probability = max(speech_probability, channel.estimate.speech_probability)
    state.meters.speech_probability = speech_probability
    if engine.input_channels == 2:
        left, right = state.inputs[0], state.inputs[1]
        noise_reduction.link_stereo(left.reduction.gains, right.reduction.gains)
        group_count = engine.tables.treble_group_count
        noise_reduction.link_stereo(left.treble.gains[:group_count], right.treble.gains[:])
