"""The baseline speech level: that of the quietest talker who spoke recently.

Syllables differ in level by as much as talkers do, so no single time constant suits both. The
level is a running mean of speech power, which restarts when a much quieter talker speaks. Pauses
do not change it. Nor does a louder talker, whom `agc.py` handles, unless that talker dominates
for much longer than the baseline was observed.
"""

from ..limits import REFERENCE_LEVEL_DBFS
from ..runtime.fastmath import power_to_db
from ..runtime.kernels import Floats, f32, kernel
from .estimate import Estimate
from .primitives import slew_limit
from .stft_config import BAND_COUNT

REFERENCE_DBFS = f32(REFERENCE_LEVEL_DBFS)
REFERENCE_POWER = f32(10 ** (REFERENCE_LEVEL_DBFS / 10))
VAD_THRESHOLD = f32(0.7)
SYLLABLE_SMOOTHING = f32(0.08)  # per hop: 60 ms
# A hop is foreground if it is mostly speech and stands out of the background, as babble does not.
MIN_SPEECH_FRACTION = f32(0.5)
FOREGROUND_MARGIN_DB = f32(6)
HANGOVER_HOPS = 40  # other speech counts for this long after a foreground hop
BACKGROUND_STEP_DB = f32(0.05)  # per hop
BACKGROUND_SPREAD_DB = f32(10)  # beyond this, the background has changed, and is followed faster
BACKGROUND_SMOOTHING = f32(0.02)  # per hop
BACKGROUND_WARMUP_HOPS = 40
NEW_TALKER_DB = f32(10)  # a syllable this far from the mean may be another talker's
QUIETER_TALKER_HOPS = 25
RESTART_WEIGHT_HOPS = 16  # the weight of the syllable that the mean restarts from
MAX_MEAN_HOPS = 400
# A louder talker replaces the baseline after this many hops of speech per hop of evidence for it.
LOUD_HOPS_PER_HOP = 15
MIN_EVIDENCE_HOPS = 60
MAX_EVIDENCE_HOPS = 860  # which gives a minute
LOUD_HOLDOFF_HOPS = 200  # a loud turn includes its soft words and its reverberation
OWN_VOICE_HOLDOFF_HOPS = 20
CHECKPOINT_HOPS = 40  # a loud turn or the wearer's voice is recognised up to this late
# A steady sound that noise reduction keeps, such as an alarm, cancels a gain below 0 dB.
ALARM_HOPS = 40
MIN_ALARM_POWER = f32(10 ** (-55 / 10))
MIN_STEADY_RATIO = f32(0.8)  # of a hop's power to its syllable's; reverberation decays faster


class RunningMean:
    power: f32
    hop_count: int  # 0 until someone speaks


class SpeechLevel:
    relative_db: f32  # to the reference level
    mean: RunningMean
    recent_checkpoint: RunningMean
    old_checkpoint: RunningMean
    checkpoint_age: int
    syllable_power: f32
    background_db: f32
    background_hops: int
    hangover_hops_left: int
    quieter_hops: int
    alarm_hops: int
    loud_speech_hops: int  # since the baseline was last observed
    loud_holdoff_hops_left: int
    own_voice_holdoff_hops_left: int


@kernel
def compute_powers(estimate: Estimate, power: Floats, power_scale: Floats) -> tuple[f32, f32]:
    """Return the mean square of the frame's speech, whatever the settings, and of all of it."""
    speech_power = total_power = f32(0)
    for band in range(BAND_COUNT):
        band_power = power[band] * power_scale[band]
        total_power += band_power
        speech_power += band_power * estimate.xi[band] / (f32(1) + estimate.xi[band])
    return speech_power, total_power


@kernel
def _get_lead_db(level: SpeechLevel) -> f32:
    """Return the level of the current syllable relative to the mean."""
    return power_to_db(level.syllable_power) - power_to_db(level.mean.power)


@kernel
def _copy_mean(source: RunningMean, target: RunningMean) -> None:
    target.power = source.power
    target.hop_count = source.hop_count


@kernel
def _restart_mean(level: SpeechLevel, power: f32) -> None:
    level.mean.power = power
    level.mean.hop_count = RESTART_WEIGHT_HOPS
    level.loud_speech_hops = 0
    level.loud_holdoff_hops_left = 0
    # The evidence for the previous talker must not bring that talker's level back.
    level.recent_checkpoint.hop_count = min(level.recent_checkpoint.hop_count, RESTART_WEIGHT_HOPS)
    level.old_checkpoint.hop_count = min(level.old_checkpoint.hop_count, RESTART_WEIGHT_HOPS)


@kernel
def _track_background(level: SpeechLevel, noise_power: f32, is_speech: bool) -> None:
    """Follow the median level of the noise."""
    level.background_hops = min(level.background_hops + 1, BACKGROUND_WARMUP_HOPS)
    noise_db = power_to_db(noise_power)
    error_db = noise_db - level.background_db
    step_db = BACKGROUND_STEP_DB
    if level.background_hops < BACKGROUND_WARMUP_HOPS:
        step_db = abs(error_db)
    elif error_db < 0 or not is_speech:
        step_db += BACKGROUND_SMOOTHING * max(abs(error_db) - BACKGROUND_SPREAD_DB, f32(0))
    level.background_db = slew_limit(level.background_db, noise_db, step_db)


@kernel
def _update_holdoffs(
    level: SpeechLevel, is_speech: bool, is_loud: bool, is_own_voice: bool
) -> None:
    """Exclude loud turns and the wearer's voice from the mean, back to their onsets."""
    was_held = level.loud_holdoff_hops_left + level.own_voice_holdoff_hops_left > 0
    level.loud_holdoff_hops_left = max(level.loud_holdoff_hops_left - 1, 0)
    level.own_voice_holdoff_hops_left = max(level.own_voice_holdoff_hops_left - 1, 0)
    if is_own_voice:
        level.own_voice_holdoff_hops_left = OWN_VOICE_HOLDOFF_HOPS
    elif is_loud:
        evidence_hops = level.old_checkpoint.hop_count - MIN_EVIDENCE_HOPS
        if level.loud_speech_hops < LOUD_HOPS_PER_HOP * evidence_hops:
            level.loud_holdoff_hops_left = LOUD_HOLDOFF_HOPS
            level.loud_speech_hops += int(is_speech)
        else:
            level.loud_holdoff_hops_left = 0
    is_held = level.loud_holdoff_hops_left + level.own_voice_holdoff_hops_left > 0
    if is_held and not was_held:
        _copy_mean(level.old_checkpoint, level.mean)
        _copy_mean(level.old_checkpoint, level.recent_checkpoint)
    level.checkpoint_age = (level.checkpoint_age + 1) % CHECKPOINT_HOPS
    if level.checkpoint_age == 0:
        _copy_mean(level.recent_checkpoint, level.old_checkpoint)
        _copy_mean(level.mean, level.recent_checkpoint)


@kernel
def _observe_speech(level: SpeechLevel, speech_power: f32, is_foreground: bool) -> None:
    mean = level.mean
    lead_db = _get_lead_db(level)
    if lead_db >= -NEW_TALKER_DB:
        level.quieter_hops = 0
    elif is_foreground:
        level.quieter_hops += 1
    is_louder = lead_db > NEW_TALKER_DB and level.loud_holdoff_hops_left == 0
    if is_foreground:
        level.hangover_hops_left = HANGOVER_HOPS
        if is_louder or level.quieter_hops > QUIETER_TALKER_HOPS:
            _restart_mean(level, level.syllable_power)
    if level.hangover_hops_left > 0 and level.loud_holdoff_hops_left == 0:
        mean.hop_count = min(mean.hop_count + 1, MAX_EVIDENCE_HOPS)
        mean.power += (speech_power - mean.power) / f32(min(mean.hop_count, MAX_MEAN_HOPS))
        if lead_db < 0:
            level.loud_speech_hops = max(level.loud_speech_hops - LOUD_HOPS_PER_HOP, 0)


@kernel
def _observe_other_sound(level: SpeechLevel, kept_power: f32, is_foreground: bool) -> None:
    power = level.syllable_power
    is_steady = is_foreground and kept_power > max(MIN_STEADY_RATIO * power, MIN_ALARM_POWER)
    if is_steady and _get_lead_db(level) < -NEW_TALKER_DB:
        level.alarm_hops = min(level.alarm_hops + 1, ALARM_HOPS)
    else:
        level.alarm_hops = max(level.alarm_hops - 1, 0)
    if level.alarm_hops == ALARM_HOPS and level.mean.power > REFERENCE_POWER:
        _restart_mean(level, max(power, REFERENCE_POWER))


@kernel
def update(
    level: SpeechLevel,
    speech_power: f32,
    total_power: f32,
    speech_probability: f32,
    is_loud: bool,
    is_own_voice: bool,
) -> None:
    """Add one hop. `is_loud` says that the input is well above the baseline."""
    is_speech = bool(speech_probability >= VAD_THRESHOLD)
    level.syllable_power += SYLLABLE_SMOOTHING * (speech_power + f32(1e-20) - level.syllable_power)
    level.hangover_hops_left = max(level.hangover_hops_left - 1, 0)
    _track_background(level, max(total_power - speech_power, f32(0)), is_speech)
    is_louder = bool(_get_lead_db(level) > NEW_TALKER_DB)
    _update_holdoffs(level, is_speech, is_loud or is_louder, is_own_voice)
    if level.own_voice_holdoff_hops_left > 0:
        level.syllable_power = f32(0)
    else:
        is_foreground = bool(
            speech_power > MIN_SPEECH_FRACTION * total_power
            and power_to_db(level.syllable_power) > level.background_db + FOREGROUND_MARGIN_DB
        )
        if is_speech:
            _observe_speech(level, speech_power, is_foreground)
        else:
            _observe_other_sound(level, speech_power, is_foreground)
    level.relative_db = f32(0)
    if level.mean.hop_count > 0:
        level.relative_db = power_to_db(level.mean.power) - REFERENCE_DBFS
