"""A resumable fitting of one situation of a profile."""

import datetime
from pathlib import Path

from ..errors import InputError
from ..hearing.names import check_name, find_name
from ..hearing.profile import Profile
from ..hearing.profile_schema import Choice, FittingRecord, apply_fitting_result
from ..settings import Settings
from .checkpoints import FittingCheckpoint, StimulusReference, find_checkpoints, get_checkpoint_path
from .procedure import Fitting


class FittingSession:
    """Writes a checkpoint after every answer, and changes the profile only in `save`.

    An unfinished fitting resumes with its answers and the situation's current settings.

    Parameters
    ----------
    profile_name, situation : str
        Neither need exist. A new situation starts from the everyday settings.
    seed : int, optional
    restart : bool
        Discard an unfinished fitting.
    recording : Path, optional
        The stimulus, in place of the bundled sample.
    focus : str, optional
        Overrides the situation's focus, and is saved with the result.

    Raises
    ------
    InputError
        If `seed`, `recording` or `focus` contradicts the unfinished fitting. Each defaults to the
        value that it began with.
    """

    def __init__(
        self,
        profile_name: str,
        situation: str,
        seed: int | None = None,
        restart: bool = False,
        recording: Path | None = None,
        focus: str | None = None,
    ) -> None:
        check_name("situation", situation)
        self.profile = Profile.load_or_new(profile_name)
        known_situations = [*self.profile.list_situations(), *find_checkpoints(self.profile)]
        self.situation = find_name(known_situations, situation) or situation
        self.previous_settings = _get_settings(self.profile, self.situation)
        self._path = get_checkpoint_path(self.profile.name, self.situation)
        answers, stimulus = [], None
        if self._path.exists() and not restart:
            checkpoint = FittingCheckpoint.read(self._path)
            _check_unchanged("seed", checkpoint.seed, seed)
            _check_unchanged("focus", checkpoint.focus or self.previous_settings.focus, focus)
            seed = checkpoint.seed
            focus = focus or checkpoint.focus
            answers = checkpoint.answers
            stimulus = checkpoint.recording
        self._stimulus = _resolve_stimulus(stimulus, recording)
        self.recording = Path(self._stimulus.name) if self._stimulus.name else None
        self._overrides_focus = focus is not None
        start = self.previous_settings
        self.fitting = Fitting(
            start if focus is None else start.replace(focus=focus), seed, answers
        )
        if restart:
            self.discard()

    def record_answer(self, choice: Choice) -> None:
        """Answer the current pair."""
        self.fitting.answer(choice)
        self._save_checkpoint()

    def undo(self) -> None:
        """Withdraw the last answer."""
        self.fitting.undo()
        self._save_checkpoint()

    def save(self) -> None:
        """Store the result in the profile, whose other changes since the start are kept."""
        result = self.fitting.best()
        today = datetime.date.today().isoformat()
        with Profile.editing(self.profile.name) as profile:
            situation = profile.find_situation(self.situation) or self.situation
            settings = apply_fitting_result(_get_settings(profile, situation), result)
            if self._overrides_focus:
                settings = settings.replace(focus=result.focus)
            profile.situations[situation] = settings
            profile.fittings.append(FittingRecord(situation, today, self.fitting.answers, result))
        self.discard()

    def discard(self) -> None:
        """Delete the checkpoint."""
        self._path.unlink(missing_ok=True)

    def _save_checkpoint(self) -> None:
        FittingCheckpoint(
            situation=self.situation,
            recording=self._stimulus,
            focus=self.fitting.start.focus if self._overrides_focus else None,
            seed=self.fitting.seed,
            start=self.fitting.start,
            answers=self.fitting.answers,
        ).write(self._path)


def _get_settings(profile: Profile, situation: str) -> Settings:
    return profile.settings_for(profile.find_situation(situation))


def _check_unchanged(option: str, original: object, requested: object) -> None:
    if requested not in (None, original):
        raise InputError(
            f"the unfinished fitting began with {option} {original}. Leave out --{option} to go "
            "on, or add --restart"
        )


def _resolve_stimulus(original: StimulusReference | None, path: Path | None) -> StimulusReference:
    """Return the reference to `path`, which defaults to `original` and must have its content."""
    if original and original.name and path is None and Path(original.name).is_file():
        path = Path(original.name)
    stimulus = StimulusReference.from_path(path)
    if original and original.sha256 != stimulus.sha256:
        remedy = "Give that recording, unchanged," if original.name else "Leave out --recording"
        raise InputError(
            f"the unfinished fitting began with {original.name or 'the sample'}. {remedy} to go "
            "on, or add --restart"
        )
    return stimulus
