"""Hearing thresholds for each ear."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ..engine.limits import AUDIOGRAM_POINTS
from ..errors import InputError
from ..validation import check_choice, check_range
lazy from . import audiogram_files

Ear = Literal["left", "right"]

EARS: tuple[Ear, Ear] = ("left", "right")
CHART_HZ = (250, 500, 1000, 2000, 3000, 4000, 6000, 8000)
FREQUENCY_RANGE_HZ = (100, 20_000)
THRESHOLD_RANGE_DB = (-20.0, 130.0)


@dataclass(frozen=True)
class Audiogram:
    """Hearing thresholds, such as `Audiogram(left={500: 20, 2000: 45})`.

    Parameters
    ----------
    left, right : dict of int to float
        Air-conduction thresholds in dB HL (−20 to 130), by frequency in Hz (100 to 20,000).
        Missing frequencies are interpolated. An ear with no thresholds is not amplified.
    bone : dict of str to dict
        Bone-conduction thresholds for "left" and "right". Only the report uses them, so they do
        not count when audiograms are compared.

    Raises
    ------
    InputError
        If a value is out of range, or neither ear has a threshold.
    """

    left: dict[int, float] = field(default_factory=dict)
    right: dict[int, float] = field(default_factory=dict)
    bone: dict[Ear, dict[int, float]] = field(default_factory=dict, compare=False, kw_only=True)

    def __post_init__(self) -> None:
        for ear in EARS:
            object.__setattr__(self, ear, _validate_thresholds(ear, getattr(self, ear)))
        if not self.left and not self.right:
            raise InputError("an audiogram needs a threshold for at least one ear")
        if not isinstance(self.bone, Mapping):
            raise InputError(f"bone must map left or right to thresholds, not {self.bone!r}")
        for ear in self.bone:
            check_choice("a key of bone", ear, EARS)
        bone = {ear: _validate_thresholds(ear, values) for ear, values in self.bone.items()}
        object.__setattr__(self, "bone", bone)

    @classmethod
    def load(cls, path: str | Path, listener: str | None = None) -> Audiogram:
        """Read an audiogram file.

        Parameters
        ----------
        path : str or Path
            A CSV table, an Excel workbook, a JSON file or an export of Apple Health.
        listener : str, optional
            Whose thresholds to read, if the file holds several people.

        Raises
        ------
        InputError
            If the file is ambiguous or invalid. The message quotes the cause.
        """
        return cls.load_with_notes(path, listener)[0]

    @classmethod
    def load_with_notes(
        cls, path: str | Path, listener: str | None = None
    ) -> tuple[Audiogram, list[str]]:
        """As `load`, and also return a sentence on each thing that was ignored or assumed."""
        try:
            air, bone, notes = audiogram_files.read_thresholds(Path(path), listener)
            return cls(air["left"], air["right"], bone=bone), notes
        except InputError as error:
            has_path = str(error).startswith(str(Path(path)))
            raise InputError(str(error) if has_path else f"{path}: {error}") from None

    def format_lines(self) -> list[str]:
        """Return one line of text for each ear's air-conduction thresholds."""
        return [
            f"{ear} ear, dB HL at Hz: "
            + (
                ", ".join(f"{level_db:g} at {hz}" for hz, level_db in getattr(self, ear).items())
                or "not given, so not amplified"
            )
            for ear in EARS
        ]


def _validate_thresholds(ear: str, thresholds: Mapping[int, float]) -> dict[int, float]:
    """Return `thresholds` sorted by frequency, with frequencies rounded to whole hertz."""
    if not isinstance(thresholds, Mapping) or len(thresholds) > AUDIOGRAM_POINTS:
        raise InputError(f"{ear} must map up to {AUDIOGRAM_POINTS} frequencies in Hz to dB HL")
    validated = {}
    for hz, level_db in thresholds.items():
        rounded_hz = round(
            check_range(f"a frequency of the {ear} ear, in Hz,", hz, FREQUENCY_RANGE_HZ)
        )
        validated[rounded_hz] = check_range(
            f"the {ear} ear's dB HL at {hz} Hz", level_db, THRESHOLD_RANGE_DB
        )
    return dict(sorted(validated.items()))
