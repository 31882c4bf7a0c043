"""A listener's profile: settings for each situation, an audiogram and past results."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self, override

import msgspec

from ..errors import InputError
from ..io import storage
from ..io.documents import Document
from ..settings import SITUATIONS, Settings
from . import profile_store, volume_policy
from .audiogram import Audiogram
from .digit_results import DigitResult
from .names import Name, check_name, find_name
from .profile_migrations import migrate_profile
from .profile_schema import (
    DEFAULT_NAME,
    DEFAULT_SITUATION,
    BalanceDb,
    FittingRecord,
    ToneDb,
    VolumeDb,
    VolumeReference,
    apply_fitting_result,
)
from .standard_audiograms import StandardAudiogramName


class Profile(Document, kw_only=True):
    """One listener's settings. Names are matched whatever their case or Unicode form.

    Attributes
    ----------
    name : str
    situations : dict of str to Settings
        The stored situations, which always include "everyday". `list_situations` adds the
        ready-made ones.
    audiogram : Audiogram or None
    preferred_sound : str or None
        A standard prescription, which is used if there is no audiogram.
    tone_db, balance_db : float
        As for `Enhancer`.
    auto_level : bool
        Whether live playback uses automatic gain control.
    volume_db : float or None
        The volume of live playback. None until one is chosen.
    volume_reference : VolumeReference or None
        Maintained by `save`: the levels before the amplification last changed, until the listener
        chooses or hears the volume.
    fittings : list of FittingRecord
    digit_tests : list of DigitResult
    """

    format: str = "nearvoice profile"
    version: int = 3
    name: Name = DEFAULT_NAME
    situations: dict[Name, Settings] = msgspec.field(default_factory=dict)
    audiogram: Audiogram | None = None
    preferred_sound: StandardAudiogramName | None = None
    tone_db: ToneDb = 0.0
    balance_db: BalanceDb = 0.0
    auto_level: bool = True
    volume_db: VolumeDb | None = None
    volume_reference: VolumeReference | None = None
    fittings: list[FittingRecord] = msgspec.field(default_factory=list)
    digit_tests: list[DigitResult] = msgspec.field(default_factory=list)

    def __post_init__(self) -> None:
        if DEFAULT_SITUATION not in self.situations:
            self.situations = {DEFAULT_SITUATION: Settings(), **self.situations}

    @classmethod
    @override
    def migrate(cls, data: dict[str, Any], version: int) -> dict[str, Any]:
        return migrate_profile(data, version)

    @classmethod
    def load(cls, name_or_path: str | Path = DEFAULT_NAME) -> Self:
        """Load a stored profile by its name, or else a profile file.

        Raises
        ------
        InputError
            If there is neither, or the file is damaged or from a newer version. The default
            profile always loads, with default values if it has never been saved.
        """
        if isinstance(name_or_path, Path):
            return cls.read(name_or_path)
        if stored_path := profile_store.find_profile_path(name_or_path):
            return cls.read(stored_path)
        if Path(name_or_path).suffix and Path(name_or_path).is_file():
            return cls.read(Path(name_or_path))
        if find_name([DEFAULT_NAME], name_or_path):
            return cls()
        raise InputError(
            f"no profile or file is named {name_or_path!r}; see `nearvoice profile list`"
        )

    @classmethod
    def load_or_new(cls, name: str) -> Self:
        """Return the stored profile `name`, or else a new, unsaved profile of that name."""
        check_name("profile", name)
        if stored_path := profile_store.find_profile_path(name):
            return cls.read(stored_path)
        return cls(name=find_name([DEFAULT_NAME], name) or name)

    @classmethod
    @contextmanager
    def editing(cls, name: str = DEFAULT_NAME) -> Iterator[Self]:
        """Yield `load_or_new(name)` under an interprocess lock, and `save` it on a normal exit."""
        with storage.lock_data_directory():
            profile = cls.load_or_new(name)
            yield profile
            profile.save()

    @staticmethod
    def is_stored(name: str) -> bool:
        """Return whether a profile is stored under `name`."""
        return profile_store.find_profile_path(name) is not None

    @classmethod
    def rename(cls, name: str, new_name: str) -> None:
        """Rename a stored profile. Raises `InputError` if another profile has `new_name`."""
        check_name("profile", new_name)
        with storage.lock_data_directory():
            path = profile_store.require_profile_path(name)
            if (other_path := profile_store.find_profile_path(new_name)) not in (None, path):
                raise InputError(f"there is a profile {cls.read(other_path).name!r} already")
            if copy.replace(cls.read(path), name=new_name).save() != path:
                path.unlink()

    @classmethod
    def delete(cls, name: str) -> None:
        """Delete a stored profile. Raises `InputError` if there is none."""
        with storage.lock_data_directory():
            profile_store.require_profile_path(name).unlink()

    def save(self, path: str | Path | None = None) -> Path:
        """Store the whole profile under its name, or export it.

        If it replaces a stored profile with another audiogram or `auto_level`, and `volume_db` has
        not been changed too, `volume_db` falls by the level that the change adds.

        Parameters
        ----------
        path : str or Path, optional
            The file to export to.

        Returns
        -------
        Path
            The file that was written.

        Raises
        ------
        InputError
            If a field is invalid, or the existing file is damaged or from a newer version.
        """
        if path is not None:
            self.write(Path(path))
            return Path(path)
        stored_path = profile_store.get_profile_path(self.name)
        with storage.lock_data_directory():
            if stored_path.exists():
                self._apply_volume_policy(self.read(stored_path))
            self.write(stored_path)
        return stored_path

    def list_situations(self) -> dict[str, Settings]:
        """Return the stored situations, then the ready-made ones that none of them replaces."""
        return self.situations | {
            name: settings
            for name, settings in SITUATIONS.items()
            if find_name(self.situations, name) is None
        }

    def find_situation(self, situation: str) -> str | None:
        """Return the key of `list_situations` that `situation` names, or None."""
        return find_name(self.list_situations(), situation)

    def settings_for(self, situation: str | None = None) -> Settings:
        """Return the settings of a stored or ready-made situation, "everyday" by default.

        Raises
        ------
        InputError
            If there is no such situation.
        """
        name = self._require_situation(DEFAULT_SITUATION if situation is None else situation)
        return self.list_situations()[name]

    def get_fitted_settings(self, situation: str) -> Settings | None:
        """Return the situation's settings with its last fitting result, or None if it has none."""
        name = self.find_situation(situation)
        results = [record.result for record in self.fittings if record.situation == name]
        return apply_fitting_result(self.settings_for(name), results[-1]) if results else None

    def rename_situation(self, situation: str, new_name: str) -> None:
        """Rename a stored situation, in its results too. Raises `InputError` if that is taken."""
        check_name("situation", new_name)
        name = self._require_removable_situation(situation)
        if (other_name := find_name(self.situations, new_name)) not in (None, name):
            raise InputError(f"profile {self.name!r} has a situation {other_name!r} already")
        self.situations[new_name] = self.situations.pop(name)
        self.fittings = _rename_results(self.fittings, name, new_name)
        self.digit_tests = _rename_results(self.digit_tests, name, new_name)

    def delete_situation(self, situation: str) -> None:
        """Delete a stored situation and its fittings. A ready-made one returns to its defaults."""
        name = self._require_removable_situation(situation)
        del self.situations[name]
        self.fittings = [record for record in self.fittings if record.situation != name]

    def _apply_volume_policy(self, stored: Self) -> None:
        if self.volume_db != stored.volume_db:
            self.volume_reference = None
        elif not volume_policy.has_same_levels(stored, self):
            self.volume_db, self.volume_reference = volume_policy.update_stored_volume(stored, self)

    def _require_situation(self, situation: str) -> str:
        name = self.find_situation(situation)
        if name is None:
            available = ", ".join(map(repr, self.list_situations()))
            raise InputError(
                f"profile {self.name!r} has no situation {situation!r}; it has {available}"
            )
        return name

    def _require_removable_situation(self, situation: str) -> str:
        name = self._require_situation(situation)
        if name == DEFAULT_SITUATION or name not in self.situations:
            raise InputError(f"every profile has {name!r}: it cannot be renamed or deleted")
        return name


def _rename_results[R: (FittingRecord, DigitResult)](
    results: list[R], situation: str, new_name: str
) -> list[R]:
    return [
        copy.replace(result, situation=new_name) if result.situation == situation else result
        for result in results
    ]
