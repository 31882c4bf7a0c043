"""The expected output level, before the prescription and the volume.

It decides how much of a prescription fits under the ceiling, and how loud a sudden sound may be.
"""

from ..runtime.fastmath import power_to_db
from ..runtime.kernels import f32, kernel
from .agc import LOUD_EXCESS_DB, Agc
from .primitives import slew_limit
from .speech_level import REFERENCE_DBFS

# No sample may exceed the transient reference by more than this. A limited transient is much denser
# than speech, so its ceiling is lower while its frames are louder than any of speech.
TRANSIENT_HEADROOM_DB = f32(20)
MAX_FRAME_EXCESS_DB = f32(14)
MAX_CEILING_DROP_DB = f32(6)
# The reference moves slowly, so that a transient that is classified as speech cannot raise it.
REFERENCE_STEP_DB = f32(0.075)  # per hop
INITIAL_STEP_DB = f32(1)
INITIAL_HOPS = 100
# It follows a louder talker only after 0.6 s of their speech, which is longer than a transient.
LOUD_EVIDENCE_STEP = f32(1 / 120)  # per hop
LOUD_EVIDENCE_DECAY = f32(1 / 400)
MAX_LOUD_EVIDENCE = f32(2)
MIN_REFERENCE_DB = f32(-20)  # so that a faint talker does not make an alarm faint
MUSIC_FADE_STEP = f32(0.01)  # per hop
MUSIC_SMOOTHING = f32(0.0125)  # per hop: 400 ms
MUSIC_DECAY_DB = f32(0.0005)  # per hop: 6 dB a minute
MUSIC_CREST_MARGIN_DB = f32(4)  # its loudest passage needs less room for peaks than speech does


class OutputLevel:
    """Levels are relative to the reference level."""

    level_db: f32  # for the prescription's headroom
    transient_reference_db: f32
    speech_reference_db: f32
    speech_hops: int
    loud_evidence: f32
    music_fraction: f32  # 1 for content "music"
    music_power: f32
    music_hops: int
    music_peak_db: f32  # the loudest recent passage, and at least 0
    music_output_peak_db: f32  # the same after the volume


@kernel
def _follow_speech(state: OutputLevel, agc: Agc, is_speech: bool) -> None:
    if is_speech and agc.excess_db > LOUD_EXCESS_DB:
        state.loud_evidence = min(state.loud_evidence + LOUD_EVIDENCE_STEP, MAX_LOUD_EVIDENCE)
    else:
        state.loud_evidence = max(state.loud_evidence - LOUD_EVIDENCE_DECAY, f32(0))
    if agc.enabled_fraction > 0:
        state.speech_reference_db = f32(0)
    elif is_speech:
        state.speech_hops = min(state.speech_hops + 1, INITIAL_HOPS)
        step_db = REFERENCE_STEP_DB if state.speech_hops == INITIAL_HOPS else INITIAL_STEP_DB
        talker_db = agc.input_level_db if state.loud_evidence >= 1 else agc.baseline_db
        target_db = max(talker_db, MIN_REFERENCE_DB)
        state.speech_reference_db = slew_limit(state.speech_reference_db, target_db, step_db)


@kernel
def _follow_music(state: OutputLevel, power: f32, volume_db: f32) -> None:
    """Hold the peak level, so that the gain stays constant unless the music would not fit."""
    state.music_power += MUSIC_SMOOTHING * (power + f32(1e-20) - state.music_power)
    state.music_hops = min(state.music_hops + 1, INITIAL_HOPS)
    step_db = REFERENCE_STEP_DB if state.music_hops == INITIAL_HOPS else INITIAL_STEP_DB
    level_db = min(power_to_db(state.music_power) - REFERENCE_DBFS, state.music_peak_db + step_db)
    state.music_peak_db = max(level_db, state.music_peak_db - MUSIC_DECAY_DB, f32(0))
    output_db = level_db + min(volume_db, f32(0)) - MUSIC_CREST_MARGIN_DB
    state.music_output_peak_db = max(output_db, state.music_output_peak_db - MUSIC_DECAY_DB, f32(0))


@kernel
def update(
    state: OutputLevel,
    agc: Agc,
    is_speech: bool,
    is_music: bool,
    power: f32,
    volume_db: f32,
    is_first_hop: bool,
) -> None:
    """`power` is the frame's mean square after noise reduction."""
    step = f32(1) if is_first_hop else MUSIC_FADE_STEP
    fraction = slew_limit(state.music_fraction, f32(1) if is_music else f32(0), step)
    state.music_fraction = fraction
    _follow_speech(state, agc, is_speech)
    if fraction > 0:
        _follow_music(state, power, volume_db)
    else:
        state.music_hops = 0
        state.music_power = state.music_peak_db = state.music_output_peak_db = f32(0)
    speech_db = agc.input_level_db + agc.gain_db
    state.level_db = speech_db + fraction * (state.music_output_peak_db - speech_db)
    reference_db = state.speech_reference_db
    state.transient_reference_db = reference_db + fraction * (state.music_peak_db - reference_db)


@kernel
def get_transient_ceiling_dbfs(state: OutputLevel, agc: Agc) -> f32:
    excess_db = agc.peak_db + agc.gain_db - state.transient_reference_db
    drop_db = min(max(excess_db - MAX_FRAME_EXCESS_DB, f32(0)), MAX_CEILING_DROP_DB)
    return REFERENCE_DBFS + state.transient_reference_db + TRANSIENT_HEADROOM_DB - drop_db
