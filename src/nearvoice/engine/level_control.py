"""The stages that set the output's level: AGC, own-voice ducking, each ear's gain, and limiting."""

from . import framing
from .controls import FILE, HEADPHONES, MUSIC
from .dsp import (
    agc,
    binaural,
    compressor,
    noise_reduction,
    output_level,
    output_stage,
    own_voice_ducker,
    speech_level,
)
from .limits import LIVE_CEILING_DBFS
from .runtime.fastmath import db_to_amplitude
from .runtime.kernels import f32, kernel
from .state import Engine


@kernel
def _track_levels(engine: Engine) -> None:
    """All channels share the level of the loudest, which preserves their balance."""
    state = engine.state
    controls = engine.controls
    is_first_hop = state.has_started == 0
    scale = engine.tables.band_power_scale
    speech_power = total_power = output_power = f32(0)
    speech_probability = baseline_db = f32(0)
    if not controls.test_signal:  # which is at the reference level by definition
        for index in range(engine.input_channels):
            channel = state.inputs[index]
            gains = channel.reduction.gains
            powers = speech_level.compute_powers(channel.estimate, channel.power, scale)
            makeup_gain = f32(1) + channel.distance.extra_gain
            channel_speech_power = min(powers[0] * makeup_gain * makeup_gain, powers[1])
            if channel_speech_power >= speech_power:
                speech_power, total_power = channel_speech_power, powers[1]
            power = noise_reduction.compute_output_power(gains, channel.power, scale)
            output_power = max(output_power, power)
        speech_probability = state.meters.speech_probability
        is_loud = bool(state.agc.excess_db > agc.LOUD_EXCESS_DB)
        is_own_voice = state.ducker.is_active > 0
        speech_level.update(
            state.speech_level, speech_power, total_power, speech_probability, is_loud, is_own_voice
        )
        baseline_db = state.speech_level.relative_db
    is_speech = bool(speech_probability >= speech_level.VAD_THRESHOLD)
    is_music = controls.content == MUSIC and not controls.test_signal
    uses_agc = controls.auto_level > 0 and not is_music
    agc.update(state.agc, uses_agc, baseline_db, output_power, is_first_hop)
    volume_db = state.volume.level_db
    output_level.update(
        state.output_level, state.agc, is_speech, is_music, output_power, volume_db, is_first_hop
    )
    state.adapts_spectrum = int(is_speech and not is_music and not state.ducker.is_active)


@kernel
def _update_ear_gains(engine: Engine) -> None:
    state = engine.state
    controls = engine.controls
    loss_step_db, step_db = binaural.get_steps_db(controls, state.has_started == 0)
    for index in range(engine.output_channels):
        compressor.update_prescription(
            state.outputs[index].compressor, controls.tone_db, loss_step_db, step_db
        )
    ceiling_dbfs = f32(LIVE_CEILING_DBFS) if controls.destination == HEADPHONES else f32(0)
    binaural.update(
        state.binaural,
        controls,
        state.outputs[0].compressor.prescribed_gain_db,
        state.outputs[1].compressor.prescribed_gain_db,
        binaural.compute_headroom_db(ceiling_dbfs, state.output_level.level_db),
        step_db,
    )


@kernel
def update_gains(engine: Engine) -> None:
    """Compute this hop's broadband gain, and the gain of each ear."""
    state = engine.state
    controls = engine.controls
    is_first_hop = state.has_started == 0
    is_muted = controls.muted > 0 or state.feedback_guard.feedback_detected > 0
    output_stage.update_volume(state.volume, controls, is_muted, is_first_hop)
    probability = own_voice_ducker.read_external_probability(state.own_voice_input, controls)
    own_voice_ducker.update(state.ducker, probability)
    if controls.auto_level or controls.amplify or controls.destination == HEADPHONES:
        _track_levels(engine)
    gain_db = state.agc.gain_db - state.ducker.attenuation_db
    output_stage.update_gain(state.volume, gain_db, is_first_hop)
    if controls.amplify:
        _update_ear_gains(engine)


@kernel
def _update_absolute_ceiling(engine: Engine) -> f32:
    """Return the ceiling for the destination. A file gets headroom once its input has used it."""
    state = engine.state
    controls = engine.controls
    if controls.destination == HEADPHONES:
        return output_stage.LIVE_CEILING
    if controls.destination != FILE or controls.limit_to_full_scale:
        return f32(1)
    if not state.has_exceeded_full_scale:
        state.has_exceeded_full_scale = int(framing.exceeds_full_scale(engine))
    return framing.CLIP_LEVEL if state.has_exceeded_full_scale else f32(1)


@kernel
def limit_output(engine: Engine) -> None:
    """Limit the output to the absolute ceiling, and sudden sounds to a lower one."""
    state = engine.state
    controls = engine.controls
    left_ceiling = right_ceiling = _update_absolute_ceiling(engine)
    has_audiogram = controls.audiogram[0, 0, 0] + controls.audiogram[1, 0, 0] > 0
    if controls.destination == HEADPHONES or has_audiogram or state.agc.enabled_fraction > 0:
        ceiling_dbfs = output_level.get_transient_ceiling_dbfs(state.output_level, state.agc)
        ceiling_dbfs += state.volume.level_db - state.ducker.attenuation_db
        ear_gains_db = state.binaural.speech_gain_db
        left_ceiling = min(left_ceiling, db_to_amplitude(ceiling_dbfs + ear_gains_db[0]))
        right_ceiling = min(right_ceiling, db_to_amplitude(ceiling_dbfs + ear_gains_db[1]))
    # A stereo pair shares one limiter gain, which preserves the level difference.
    pair_offset = 1 if engine.output_channels == 2 else 0
    hop = engine.tables.hop
    for index in range(engine.output_channels - pair_offset):
        left, right = state.outputs[index], state.outputs[index + pair_offset]
        left.ceiling = left_ceiling
        right.ceiling = right_ceiling
        output_stage.limit_peaks(
            left.limiter, left.samples[:hop], right.samples[:hop], left_ceiling, right_ceiling
        )
