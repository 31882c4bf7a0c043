"""The field types and records of the stored profile format."""

from typing import Annotated, Literal

import msgspec

from ..engine.limits import BALANCE_RANGE_DB, TONE_RANGE_DB, VOLUME_RANGE_DB
from ..settings import Settings
from .names import Name

DEFAULT_NAME = "default"
DEFAULT_SITUATION = "everyday"
# The fields that `Profile` shares with the engine's `Options`.
AMPLIFICATION_FIELDS = ("audiogram", "preferred_sound", "tone_db", "balance_db")
# The fields of `Settings` that a fitting determines.
FITTED_FIELDS = ("beta", "max_reduction_db", "rule")

VolumeDb = Annotated[float, msgspec.Meta(ge=VOLUME_RANGE_DB[0], le=VOLUME_RANGE_DB[1])]
ToneDb = Annotated[float, msgspec.Meta(ge=TONE_RANGE_DB[0], le=TONE_RANGE_DB[1])]
BalanceDb = Annotated[float, msgspec.Meta(ge=BALANCE_RANGE_DB[0], le=BALANCE_RANGE_DB[1])]
Choice = Literal["a", "b", "same"]


class Answer(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The listener's response to one paired comparison."""

    a: Settings
    b: Settings
    choice: Choice


class FittingRecord(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A completed fitting. `date` is the local date, as YYYY-MM-DD."""

    situation: Name
    date: str
    answers: list[Answer]
    result: Settings


class VolumeReference(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The volume before a change of amplification, and the speech levels that it applied to.

    `speech_levels_db` is a result of `volume_policy.estimate_speech_levels_db`.
    """

    volume_db: VolumeDb
    speech_levels_db: Annotated[list[float], msgspec.Meta(min_length=8, max_length=8)]


def apply_fitting_result(settings: Settings, result: Settings) -> Settings:
    """Return `settings` with the `FITTED_FIELDS` of `result`."""
    return settings.replace(**{name: getattr(result, name) for name in FITTED_FIELDS})
