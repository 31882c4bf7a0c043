"""One ear's wide dynamic range compression in eight channels, and the tone control."""

from typing import Annotated

import numpy as np

from ..limits import MAX_GAIN_DB
from ..runtime.fastmath import db_to_amplitude, log, power_to_db
from ..runtime.kernels import Floats, f32, inline, kernel
from . import prescription
from .prescription import CHANNEL_COUNT, CHANNEL_HZ, EDGES_HZ, NO_LOSS_DB, SPEECH_SPECTRUM_DB
from .primitives import slew_limit
from .stft_config import BAND_CENTRES_HZ, BAND_COUNT

DETECTOR_SMOOTHING = f32(0.025)  # per hop: 200 ms, which preserves the contrast of syllables
# Most speech energy occurs while the detector is this far above the long-term level.
DETECTOR_OFFSET_DB = f32(1.5)
SPECTRUM_SMOOTHING = f32(1 / 400)  # per hop of speech: 2 s
MAX_DEVIATION_DB = f32(15)  # of one hop from the average spectrum; bounds a transient's influence

FIRST_BAND = np.array([0, *np.searchsorted(BAND_CENTRES_HZ, EDGES_HZ), BAND_COUNT], np.uint16)
# Each band's gain is interpolated between two channels.
_POSITION = np.interp(np.log(BAND_CENTRES_HZ), np.log(CHANNEL_HZ), np.arange(CHANNEL_COUNT))
LOWER_CHANNEL = np.minimum(_POSITION, CHANNEL_COUNT - 2).astype(np.uint16)
UPPER_WEIGHT = (_POSITION - LOWER_CHANNEL).astype(f32)
TILT = np.clip(np.log2(CHANNEL_HZ / 1000) / 2, -1, 1).astype(f32)  # per dB of `tone_db`
_SPEECH_POWER = 10 ** (SPEECH_SPECTRUM_DB / 10)
SPEECH_POWER_FRACTION = (_SPEECH_POWER / _SPEECH_POWER.sum()).astype(f32)


class Compressor:
    # Thresholds relative to NO_LOSS_DB, so that a zeroed struct amplifies nothing.
    target_loss_db: Annotated[Floats, CHANNEL_COUNT]
    loss_db: Annotated[Floats, CHANNEL_COUNT]
    tone_db: f32
    tone_gain_db: f32  # the broadband gain of the tilt, for speech
    prescribed_gain_db: f32  # the broadband gain of the prescription, for ordinary speech
    detector_power: Annotated[Floats, CHANNEL_COUNT]  # relative to the talker's overall power
    # The ratio of the talker's spectrum to the average speech spectrum, minus 1.
    spectrum_deviation: Annotated[Floats, CHANNEL_COUNT]
    channel_gains_db: Annotated[Floats, CHANNEL_COUNT]
    gains: Annotated[Floats, BAND_COUNT]


@inline
def _get_relative_level_db(compressor: Compressor, channel: int) -> f32:
    """Return the channel's level relative to that of ordinary speech in it."""
    level_db = power_to_db(compressor.detector_power[channel])
    return level_db - SPEECH_SPECTRUM_DB[channel] - DETECTOR_OFFSET_DB


@kernel
def _interpolate_threshold(audiogram: Floats, frequency_hz: f32) -> f32:
    """Interpolate over log frequency between the measured points, and hold beyond them."""
    threshold_db = audiogram[0, 1]
    for i in range(1, len(audiogram)):
        lower_hz, upper_hz = audiogram[i - 1, 0], audiogram[i, 0]
        if upper_hz > 0 and frequency_hz > lower_hz:
            fraction = min(log(frequency_hz / lower_hz) / log(upper_hz / lower_hz), f32(1))
            threshold_db += fraction * (audiogram[i, 1] - audiogram[i - 1, 1])
    return f32(threshold_db)


@kernel
def set_audiogram(compressor: Compressor, audiogram: Floats) -> None:
    """Set the target thresholds. An ear with none above 0 dB HL is not amplified."""
    max_threshold_db = f32(0)
    for point in range(len(audiogram)):
        max_threshold_db = max(max_threshold_db, audiogram[point, 1])
    for channel in range(CHANNEL_COUNT):
        loss_db = _interpolate_threshold(audiogram, CHANNEL_HZ[channel]) - NO_LOSS_DB
        compressor.target_loss_db[channel] = loss_db if max_threshold_db > 0 else 0


@kernel
def update_prescription(
    compressor: Compressor, tone_db: f32, loss_step_db: f32, tone_step_db: f32
) -> None:
    """Move towards the target thresholds and `tone_db`, and compute their broadband gains."""
    compressor.tone_db = slew_limit(compressor.tone_db, tone_db, tone_step_db)
    input_power = prescribed_power = tilted_power = f32(0)
    for channel in range(CHANNEL_COUNT):
        loss_db = slew_limit(
            compressor.loss_db[channel], compressor.target_loss_db[channel], loss_step_db
        )
        compressor.loss_db[channel] = loss_db
        ratio = f32(1) + compressor.spectrum_deviation[channel]
        gain_db = prescription.compute_gain_db(channel, loss_db + NO_LOSS_DB, power_to_db(ratio))
        tilt_db = compressor.tone_db * TILT[channel]
        power = SPEECH_POWER_FRACTION[channel] * ratio
        input_power += power
        prescribed_power += power * db_to_amplitude(f32(2) * gain_db)
        tilted_power += power * db_to_amplitude(f32(2) * (gain_db + tilt_db))
    compressor.prescribed_gain_db = power_to_db(prescribed_power / input_power)
    compressor.tone_gain_db = power_to_db(tilted_power / prescribed_power)


@kernel
def update_speech_spectrum(compressor: Compressor) -> None:
    """Track the talker's spectrum, on which the broadband gain depends. Call it during speech."""
    deviation = compressor.spectrum_deviation
    for channel in range(CHANNEL_COUNT):
        level_db = _get_relative_level_db(compressor, channel)
        ratio = db_to_amplitude(f32(2) * min(max(level_db, -MAX_DEVIATION_DB), MAX_DEVIATION_DB))
        deviation[channel] += SPECTRUM_SMOOTHING * (ratio - f32(1) - deviation[channel])


@kernel
def update_detector(
    compressor: Compressor, reduction: Floats, power: Floats, power_scale: Floats, talker_dbfs: f32
) -> None:
    """Follow each channel's level after noise reduction, relative to `talker_dbfs`.

    Normalising before smoothing keeps a loud turn from lowering the gain for the next talker.
    """
    normalisation = db_to_amplitude(f32(-2) * talker_dbfs)
    for channel in range(CHANNEL_COUNT):
        channel_power = f32(0)
        for band in range(FIRST_BAND[channel], FIRST_BAND[channel + 1]):
            channel_power += power[band] * power_scale[band] * reduction[band] * reduction[band]
        difference = channel_power * normalisation + f32(1e-12) - compressor.detector_power[channel]
        compressor.detector_power[channel] += DETECTOR_SMOOTHING * difference


@kernel
def compute_gains(
    compressor: Compressor, reduction: Floats, speech_gain_db: f32, linear_fraction: f32
) -> None:
    """Set `compressor.gains` to the `reduction` gains times this ear's amplification.

    The amplification is offset so that its broadband gain is `speech_gain_db`. At a
    `linear_fraction` of 1, every level gets the gain that is prescribed for ordinary speech.
    """
    trim_db = speech_gain_db - compressor.prescribed_gain_db
    channel_gains_db = compressor.channel_gains_db
    for channel in range(CHANNEL_COUNT):
        level_db = max(_get_relative_level_db(compressor, channel), prescription.KNEE_DB)
        gain_db = prescription.compute_gain_db(
            channel, compressor.loss_db[channel] + NO_LOSS_DB, (f32(1) - linear_fraction) * level_db
        )
        gain_db += compressor.tone_db * TILT[channel] - compressor.tone_gain_db
        channel_gains_db[channel] = min(gain_db, f32(MAX_GAIN_DB)) + trim_db
    for band in range(BAND_COUNT):
        lower_db = channel_gains_db[LOWER_CHANNEL[band]]
        upper_db = channel_gains_db[LOWER_CHANNEL[band] + 1]
        compressor.gains[band] = lower_db + UPPER_WEIGHT[band] * (upper_db - lower_db)
    for band in range(BAND_COUNT):
        compressor.gains[band] = db_to_amplitude(compressor.gains[band]) * reduction[band]
