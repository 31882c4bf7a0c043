"""The location of stored profiles."""

from contextlib import suppress
from pathlib import Path

import msgspec

from ..errors import InputError
from ..io import storage
from ..io.documents import Document
from .names import find_name
from .profile_schema import DEFAULT_NAME


class _NameField(msgspec.Struct):
    name: str = DEFAULT_NAME


def get_profile_path(name: str) -> Path:
    """Return the path for exactly this name. The file need not exist."""
    return _get_directory() / f"{storage.make_file_name(name)}.json"


def list_profile_paths() -> list[Path]:
    """Return the paths of all stored profiles, sorted."""
    return sorted(_get_directory().glob("*.json"))


def find_profile_path(name: str) -> Path | None:
    """Return the path of the stored profile that `find_name` matches to `name`, if there is one."""
    if get_profile_path(name).exists():
        return get_profile_path(name)
    paths_by_name = {}
    for path in list_profile_paths():
        with suppress(InputError, msgspec.DecodeError):  # reported when that profile is loaded
            text = storage.read_text(path, Document.LIMIT_MB)
            paths_by_name[msgspec.json.decode(text, type=_NameField).name] = path
    stored_name = find_name(paths_by_name, name)
    return None if stored_name is None else paths_by_name[stored_name]


def require_profile_path(name: str) -> Path:
    """Return `find_profile_path(name)`, or raise `InputError` if there is no such profile."""
    if path := find_profile_path(name):
        return path
    raise InputError(f"no profile is named {name!r}; see `nearvoice profile list`")


def _get_directory() -> Path:
    return storage.get_data_directory() / "profiles"
