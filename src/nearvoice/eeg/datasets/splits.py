"""Splits of a dataset that never divide a recording or, where possible, a subject."""

from collections.abc import Iterable
from typing import NamedTuple

from sklearn.model_selection import GroupKFold, GroupShuffleSplit

from ...errors import InputError
from ...validation import check_choice
from ..recording import Recording

SPLITS = ("auto", "subject", "recording")
MIN_GROUP_COUNT = 3  # for training, validation and test
DEFAULT_FOLD_COUNT = 5
RECORDINGS_PER_VALIDATION_RECORDING = 8
MAX_SEED = 2**32 - 1  # scikit-learn's limit


class Fold(NamedTuple):
    """The recordings of one round of cross-validation."""

    training: list[Recording]
    validation: list[Recording]
    test: list[Recording]


class CrossValidation(NamedTuple):
    """Folds in which every group is tested once."""

    split: str  # what a group is: "subject" or "recording"
    group_by_name: dict[str, str]  # by the recording's name
    folds: list[Fold]


def plan_cross_validation(
    recordings: list[Recording], split: str, fold_count: int | None, seed: int
) -> CrossValidation:
    """Assign `recordings` to folds.

    Parameters
    ----------
    recordings : list of Recording
    split : {"auto", "subject", "recording"}
        What is held out as a whole. "auto" is "subject" if there are three subjects or more.
    fold_count : int or None
        None is `DEFAULT_FOLD_COUNT`, or the number of groups if that is lower.
    seed : int

    Raises
    ------
    InputError
        If there are too few groups.
    """
    check_choice("split", split, SPLITS)
    _check_seed(seed)
    if split == "auto":
        subject_count = len({recording.subject for recording in recordings})
        split = "subject" if subject_count >= MIN_GROUP_COUNT else "recording"
    groups = [r.subject if split == "subject" else r.name for r in recordings]
    group_count = len(set(groups))
    if group_count < MIN_GROUP_COUNT:
        raise InputError(
            f"too few {split}s to split: {group_count}, and {MIN_GROUP_COUNT} are needed"
        )
    if fold_count is None:
        fold_count = min(DEFAULT_FOLD_COUNT, group_count)
    if not MIN_GROUP_COUNT <= fold_count <= group_count:
        raise InputError(
            f"--folds must be from {MIN_GROUP_COUNT} to the number of {split}s ({group_count}), "
            f"not {fold_count}"
        )
    splitter = GroupKFold(fold_count, shuffle=True, random_state=seed)
    folds = [
        Fold(
            *split_validation(_select_by_index(recordings, train), seed),
            _select_by_index(recordings, test),
        )
        for train, test in splitter.split(groups, groups=groups)
    ]
    names = [recording.name for recording in recordings]
    return CrossValidation(split, dict(zip(names, groups, strict=True)), folds)


def split_validation(
    recordings: list[Recording], seed: int
) -> tuple[list[Recording], list[Recording]]:
    """Return the recordings to train on, and those that decide when to stop."""
    _check_seed(seed)
    if len(recordings) < 2:
        raise InputError(
            f"too few recordings to split: {len(recordings)}; one is needed for training and one "
            "for validation"
        )
    names = [recording.name for recording in recordings]
    validation_count = max(len(recordings) // RECORDINGS_PER_VALIDATION_RECORDING, 1)
    splitter = GroupShuffleSplit(1, test_size=validation_count, random_state=seed)
    [(training, validation)] = splitter.split(names, groups=names)
    return _select_by_index(recordings, training), _select_by_index(recordings, validation)


def _check_seed(seed: int) -> None:
    if not 0 <= seed <= MAX_SEED:
        raise InputError(f"seed must be from 0 to {MAX_SEED}, not {seed}")


def _select_by_index(recordings: list[Recording], indices: Iterable[int]) -> list[Recording]:
    return [recordings[index] for index in indices]
