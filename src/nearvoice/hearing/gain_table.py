"""The prescribed gains for an audiogram, from the same function that the engine uses."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..engine.dsp import prescription
from ..engine.dsp.prescription import CHANNEL_HZ, NO_LOSS_DB, SPEECH_LEVELS_DB, SPEECH_SPECTRUM_DB
from .audiogram import CHART_HZ, EARS, THRESHOLD_RANGE_DB, Audiogram

TABLE_LOSSES_DB = list(range(int(THRESHOLD_RANGE_DB[0]), int(THRESHOLD_RANGE_DB[1]) + 1))


class VoiceGainTable(NamedTuple):
    """The prescription for one speech spectrum, as data that the app can use too.

    `power_fractions` has the fraction of the speech power in each channel. `gains_db` has a row
    for each channel, and a column for each of `TABLE_LOSSES_DB`.
    """

    power_fractions: list[float]
    gains_db: list[list[float]]

    def look_up_gains_db(self, thresholds: Mapping[int, float]) -> list[float]:
        """Return each channel's gain for one ear's thresholds."""
        return [
            float(np.interp(loss_db, TABLE_LOSSES_DB, row))
            for loss_db, row in zip(interpolate_losses_db(thresholds), self.gains_db, strict=True)
        ]


def build_voice_gain_table(tilt_db: float) -> VoiceGainTable:
    """Tabulate the gains for average speech that is tilted by `tilt_db` per octave above 1 kHz."""
    offsets_db = tilt_db * np.maximum(np.log2(CHANNEL_HZ / 1000), 0)
    powers = 10 ** ((SPEECH_SPECTRUM_DB + offsets_db) / 10)
    offsets_db -= 10 * np.log10(powers.sum() / np.sum(10 ** (SPEECH_SPECTRUM_DB / 10)))
    gains_db = [
        [
            round(float(prescription.compute_gain_db(channel, np.float32(loss_db), offset_db)), 2)
            for loss_db in TABLE_LOSSES_DB
        ]
        for channel, offset_db in enumerate(offsets_db)
    ]
    return VoiceGainTable((powers / powers.sum()).tolist(), gains_db)


def interpolate_losses_db(thresholds: Mapping[int, float]) -> NDArray[np.float32]:
    """Return one ear's threshold in dB HL for each channel, interpolated over log frequency.

    An ear with no threshold above 0 dB HL gets `NO_LOSS_DB`, which needs no gain.
    """
    losses_db = np.full(len(CHANNEL_HZ), NO_LOSS_DB)
    if max(thresholds.values(), default=0) > 0:
        losses_db[:] = np.interp(np.log(CHANNEL_HZ), np.log([*thresholds]), [*thresholds.values()])
    return losses_db


def compute_channel_gains_db(thresholds: Mapping[int, float]) -> NDArray[np.float32]:
    """Return one ear's gains in dB, of shape (3, channels), for soft, ordinary and loud speech."""
    losses_db = interpolate_losses_db(thresholds)
    return np.array(
        [
            [
                prescription.compute_gain_db(channel, loss_db, level_db)
                for channel, loss_db in enumerate(losses_db)
            ]
            for level_db in map(np.float32, SPEECH_LEVELS_DB.values())
        ]
    )


def compute_chart_gains_db(audiogram: Audiogram) -> dict[tuple[str, str], list[float]]:
    """Return the gain in dB at each of `CHART_HZ`, keyed by ear and name of the speech level."""
    return {
        (ear, level): np.interp(np.log(CHART_HZ), np.log(CHANNEL_HZ), row).tolist()
        for ear in EARS
        for level, row in zip(
            SPEECH_LEVELS_DB, compute_channel_gains_db(getattr(audiogram, ear)), strict=True
        )
    }
