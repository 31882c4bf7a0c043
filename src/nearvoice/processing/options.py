"""An enhancer's configuration as one immutable value, which commands and jobs pass on."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Literal, get_args

from ..engine.limits import BALANCE_RANGE_DB, INITIAL_VOLUME_DB, TONE_RANGE_DB
from ..errors import InputError
from ..hearing.audiogram import Audiogram
from ..hearing.standard_audiograms import STANDARD_AUDIOGRAM_NAMES, get_thresholds
from ..settings import Settings
from ..validation import check_choice, check_range

Destination = Literal["headphones", "call"]
DESTINATIONS: tuple[Destination, ...] = get_args(Destination)


@dataclass(frozen=True)
class Options:
    """Each field is the `Enhancer` parameter of the same name."""

    settings: Settings = field(default_factory=Settings)
    audiogram: Audiogram | None = None
    live: bool = False
    match_loudness: bool = False
    auto_level: bool = False
    tone_db: float = 0.0
    balance_db: float = 0.0
    preferred_sound: str | None = None
    destination: Destination | None = None
    model: str | Path | None = None
    limit_to_full_scale: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.audiogram, Audiogram | None):
            raise InputError(f"audiogram must be a nearvoice.Audiogram, not {self.audiogram!r}")
        if not isinstance(self.model, str | PathLike | None):
            raise InputError(f"model must be the path of a weights file, not {self.model!r}")
        check_range("tone_db", self.tone_db, TONE_RANGE_DB)
        check_range("balance_db", self.balance_db, BALANCE_RANGE_DB)
        if self.preferred_sound is not None:
            check_choice("preferred_sound", self.preferred_sound, STANDARD_AUDIOGRAM_NAMES)
        if self.destination is not None:
            check_choice("destination", self.destination, DESTINATIONS)
        if self.destination == "call" and self.requires_stereo_output:
            raise InputError(
                "audiogram, preferred_sound and balance_db are for the listener's own ears, and "
                "cannot be used with destination 'call'"
            )

    @property
    def effective_destination(self) -> Destination | Literal["file"]:
        """`destination` if it is given; otherwise "headphones" if `live`, or else "file"."""
        return self.destination or ("headphones" if self.live else "file")

    @property
    def plays_to_headphones(self) -> bool:
        return self.effective_destination == "headphones"

    @property
    def effective_audiogram(self) -> Audiogram | None:
        """`audiogram` if it is given, or else the standard audiogram of `preferred_sound`."""
        if self.audiogram or not self.preferred_sound:
            return self.audiogram
        return Audiogram(*[get_thresholds(self.preferred_sound)] * 2)

    @property
    def amplifies(self) -> bool:
        """Whether the AGC or a prescription can make the output louder than the input."""
        return bool(self.auto_level or self.audiogram or self.preferred_sound)

    @property
    def initial_volume_db(self) -> float:
        """The volume of a stream for which none was chosen."""
        return INITIAL_VOLUME_DB if self.plays_to_headphones and self.amplifies else 0.0

    @property
    def requires_stereo_output(self) -> bool:
        return bool(self.audiogram or self.preferred_sound or self.balance_db)

    @property
    def links_channels(self) -> bool:
        """Whether the AGC, the compressor or the feedback guard makes channels interdependent."""
        is_live = self.effective_destination != "file"
        return bool(self.auto_level or self.tone_db or self.requires_stereo_output or is_live)

    def get_output_channel_count(self, input_channel_count: int) -> int:
        return 2 if self.requires_stereo_output else input_channel_count
