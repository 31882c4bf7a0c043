"""A study directory: study.json, stimuli.csv, trials.csv, sound/ and answers/."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple, Self

from ..errors import InputError
from ..hearing.names import Name, check_name, find_name
from ..io import storage, tables
from ..io.documents import Document

type Task = Literal["pairs", "ratings"]

ANSWER_COLUMNS = {
    "pairs": ["listener", "group", "item", "a", "b", "choice", "repeat", "time"],
    "ratings": ["listener", "group", "item", "condition", "rating", "repeat", "time"],
}
MAX_GROUPS = 20


class Manifest(Document, kw_only=True):
    """The content of study.json. Its version applies to the whole directory.

    Attributes
    ----------
    design
        The experiment's name, or "own" for custom conditions.
    task
        Whether listeners compare pairs or rate single stimuli.
    seed
        Determines each listener's trial order.
    simulated
        Whether the answers are from simulated listeners.
    groups
        The groups from which a listener chooses. Added in version 2.
    """

    format: str = "nearvoice study"
    version: int = 2
    design: str
    task: Task
    seed: int
    simulated: bool = False
    groups: tuple[Name, ...] = ()


class Stimulus(NamedTuple):
    """One item (a sentence in a scene) under one condition: a row of stimuli.csv.

    `file` is what listeners hear, `clean` is its reference, and `speech` and `noise` are its
    components. Each is a path relative to the table, or empty.
    """

    item: str
    condition: str
    scene: str
    file: str
    clean: str = ""
    speech: str = ""
    noise: str = ""

    @property
    def key(self) -> tuple[str, str]:
        """The item and the condition."""
        return self.item, self.condition


class Trial(NamedTuple):
    """A row of trials.csv. `b` is empty in a rating task. `repeat` is 2 for a retest, else 1."""

    item: str
    a: str
    b: str
    repeat: int

    @property
    def conditions(self) -> list[str]:
        """The one or two conditions that are played."""
        return [self.a, self.b] if self.b else [self.a]


@dataclass
class Study:
    """A study's design, and the directory that stores it."""

    directory: Path
    manifest: Manifest
    stimuli: list[Stimulus]
    trials: list[Trial]

    @classmethod
    def read(cls, directory: Path) -> Self:
        """Read the study in `directory`. Raises `InputError` if it is missing or inconsistent."""
        if not (directory / "study.json").exists():
            raise InputError(
                f"{directory} is not a study: it has no study.json. See `nearvoice study design`"
            )
        manifest = Manifest.read(directory / "study.json")
        stimuli = read_stimuli(directory / "stimuli.csv")
        keys = {stimulus.key for stimulus in stimuli}
        trials = []
        rows = tables.read_columns(
            directory / "trials.csv", Trial._fields, number_columns=["repeat"]
        )
        for row in rows:
            trial = Trial(
                row.get_text("item"),
                row.get_text("a"),
                row.get_text("b") if manifest.task == "pairs" else "",
                int(row.get_number("repeat")),
            )
            for condition in trial.conditions:
                if (trial.item, condition) not in keys:
                    raise InputError(
                        f"{row.location}: no stimulus has condition {condition!r} for item "
                        f"{trial.item!r}"
                    )
            trials.append(trial)
        return cls(directory, manifest, stimuli, trials)

    def write(self) -> None:
        """Write stimuli.csv, trials.csv and study.json."""
        tables.write_csv(self.directory / "stimuli.csv", Stimulus._fields, self.stimuli)
        tables.write_csv(self.directory / "trials.csv", Trial._fields, self.trials)
        self.write_manifest()

    def write_manifest(self) -> None:
        """Write study.json."""
        self.manifest.write(self.directory / "study.json")

    def get_answers_path(self, listener: str) -> Path:
        """Return the path of one listener's answers, which may not exist yet."""
        return self.directory / "answers" / f"{storage.make_file_name(listener.casefold())}.csv"

    def list_answer_paths(self) -> list[Path]:
        """Return the answer file of every listener who has begun."""
        return sorted(self.directory.glob("answers/*.csv"))


def normalise_groups(names: Iterable[str]) -> tuple[str, ...]:
    """Return `names` without surplus whitespace or other spellings of an earlier name.

    Raises
    ------
    InputError
        If a name is blank or too long, or if there are more than `MAX_GROUPS`.
    """
    groups: list[str] = []
    for name in names:
        check_name("group", name)
        if find_name(groups, name) is None:
            groups.append(" ".join(name.split()))
        if len(groups) > MAX_GROUPS:
            raise InputError(f"there are more than the limit of {MAX_GROUPS} groups")
    return tuple(groups)


def read_stimuli(path: Path) -> list[Stimulus]:
    """Read a table of stimuli. Only the columns `condition` and `file` are required."""
    rows = tables.read_columns(path, ["condition", "file"], number_columns=[])
    return [Stimulus(*(row.cells.get(field, "") for field in Stimulus._fields)) for row in rows]
