"""The documents that only the app stores, in the browser's local storage."""

from typing import Annotated

import msgspec

from ..hearing.audiogram import Audiogram, Ear
from ..hearing.digit_results import DigitTrial
from ..hearing.names import Name
from ..hearing.profile_schema import DEFAULT_NAME, DEFAULT_SITUATION, Choice
from ..hearing.standard_audiograms import StandardAudiogramName
from ..io.documents import Document
from ..settings import Settings


class Microphone(msgspec.Struct, forbid_unknown_fields=True):
    """An audio input, as `enumerateDevices` reports it."""

    id: str
    label: str


class Device(Document, kw_only=True):
    """The state of one browser that belongs to no listener.

    `guide_step` is the index of the guide's open step, or None if the guide is closed.
    """

    format: str = "nearvoice device"
    version: int = 2
    listener: Name = DEFAULT_NAME
    situation: Name = DEFAULT_SITUATION
    microphone: Microphone | None = None
    guide_step: Annotated[int, msgspec.Meta(ge=0)] | None = None


class PrescriptionResponse(msgspec.Struct, forbid_unknown_fields=True):
    """The listener's choice between two standard prescriptions."""

    a: StandardAudiogramName
    b: StandardAudiogramName
    choice: Choice


class PrescriptionCheckpoint(Document, kw_only=True):
    """An unfinished comparison of standard prescriptions."""

    format: str = "nearvoice prescription checkpoint"
    version: int = 1
    seed: int
    answers: list[PrescriptionResponse]


class Amplification(msgspec.Struct, forbid_unknown_fields=True):
    """The fields of a profile that fit the sound to the ears."""

    audiogram: Audiogram | None
    preferred_sound: StandardAudiogramName | None
    tone_db: float
    balance_db: float


class DigitTestCheckpoint(Document, kw_only=True):
    """An unfinished digits-in-noise test. It is stale once `settings` or `amplification` change."""

    format: str = "nearvoice digit test checkpoint"
    version: int = 1
    seed: int
    situation: Name
    settings: Settings
    amplification: Amplification
    trials: list[DigitTrial]


class AudiogramCheckpoint(Document, kw_only=True):
    """The unsaved audiogram form: each field's text, which may be invalid, by frequency in Hz."""

    format: str = "nearvoice audiogram checkpoint"
    version: int = 1
    left: dict[int, str]
    right: dict[int, str]
    bone: dict[Ear, dict[int, float]]


APP_DOCUMENTS = (Device, PrescriptionCheckpoint, DigitTestCheckpoint, AudiogramCheckpoint)
