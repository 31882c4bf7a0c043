"""The stored state of unfinished fittings."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, Self, override

import msgspec

from ..errors import InputError
from ..hearing.names import Name
from ..hearing.profile import Profile
from ..hearing.profile_schema import Answer
from ..io import storage
from ..io.documents import Document
from ..settings import Focus, Settings


class StimulusReference(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Identifies the recording that was judged. Responses to different ones must not be pooled."""

    kind: Literal["sample", "room", "file"] = "sample"
    name: str = ""
    sha256: str = ""

    @classmethod
    def from_path(cls, path: Path | None) -> Self:
        """Return the reference to a file, or to the bundled sample if `path` is None."""
        if path is None:
            return cls()
        with path.open("rb") as file:
            return cls("file", str(path.resolve()), hashlib.file_digest(file, "sha256").hexdigest())


class FittingCheckpoint(Document, kw_only=True):
    """An unfinished fitting.

    `start` records the settings that were last played; a resumed fitting takes the situation's
    current ones. `focus` is set only if it overrides the situation's. Version 1 recorded neither
    the situation nor the recording, so it takes the next ones given.
    """

    format: str = "nearvoice fitting"
    version: int = 3
    situation: Name | None = None
    recording: StimulusReference | None = None
    focus: Focus | None = None
    seed: int
    start: Settings
    answers: list[Answer]

    @classmethod
    @override
    def migrate(cls, data: dict[str, Any], version: int) -> dict[str, Any]:
        """Before version 3, an override of the focus was recorded only in `start`."""
        start = data.get("start")
        if version < 3 and isinstance(start, dict) and start.get("focus") == "near":
            return data | {"focus": "near"}
        return data


def get_checkpoint_path(profile_name: str, situation: str) -> Path:
    """Return the path for exactly these names. The file need not exist."""
    return _get_directory() / f"{storage.make_file_name(repr((profile_name, situation)))}.json"


def find_checkpoints(profile: Profile) -> dict[str, Path]:
    """Return the paths of a profile's unfinished fittings, by situation."""
    situations = set(profile.list_situations())
    for path in _get_directory().glob("*.json"):
        with suppress(InputError):  # reported when that fitting is resumed
            situations.add(FittingCheckpoint.read(path).situation or "")
    paths = {situation: get_checkpoint_path(profile.name, situation) for situation in situations}
    return {situation: path for situation, path in paths.items() if path.exists()}


def move_checkpoint(path: Path, profile_name: str, situation: str) -> None:
    """Assign the checkpoint at `path` to another profile or situation."""
    checkpoint = FittingCheckpoint.read(path)
    checkpoint.situation = situation
    new_path = get_checkpoint_path(profile_name, situation)
    checkpoint.write(new_path)
    if new_path != path:
        path.unlink()


def _get_directory() -> Path:
    return storage.get_data_directory() / "fittings"
