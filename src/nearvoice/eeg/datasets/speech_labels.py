"""Selection of the labels that mark speech, by their names."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from ...errors import InputError
from ...io.tables import normalise_column_name
from ..annotations import Annotation, is_bad_name
from ..io.labels import Labels

_SPEECH_PATTERN = re.compile(r"(overt_?)?(speech|speak|speaking|talk|talking)[\d_]*")
_SPEECH_RELATED_PATTERN = re.compile("spee?a?[ck]|talk")
_NON_SPEECH_PATTERN = re.compile(
    r"(silence|silent|sil|rest|pause|noise|fixation|baseline|non?_?speech)[\d_]*"
)
_MAX_LISTED_NAMES = 12


def select_speech(
    labels: Labels, patterns: Sequence[str] = (), as_trials: bool = False
) -> list[Annotation]:
    """Return the labels of positive duration that mark speech.

    Parameters
    ----------
    labels : Labels
    patterns : sequence of str
        The names to select, which may contain `*`. By default, names such as "speech".
    as_trials : bool
        Without `patterns`, select every name except those such as "rest".

    Raises
    ------
    InputError
        If the names do not determine the selection. The message lists them.
    """
    candidates_by_column = {
        column: [a for a in annotations if a.end_s > a.start_s and not is_bad_name(a.name)]
        for column, annotations in labels.annotations_by_column.items()
    }
    selected_by_column = {}
    for column, candidates in candidates_by_column.items():
        if names := _select_names({a.name for a in candidates}, patterns, as_trials):
            selected_by_column[column] = [a for a in candidates if a.name in names]
    if selected_by_column:
        selections = list(selected_by_column.values())
        distinct_times = {tuple((a.start_s, a.end_s) for a in each) for each in selections}
        if as_trials or "trial_type" in selected_by_column or len(distinct_times) == 1:
            return selections[0]
        raise InputError(
            f"the columns {' and '.join(selected_by_column)} disagree on which labels are speech"
        )
    if not any(candidates_by_column.values()):
        return []
    available = "; ".join(
        _format_names(candidates) + (f" in column {column}" if column else "")
        for column, candidates in candidates_by_column.items()
    )
    if patterns:
        raise InputError(
            f"no label is named {' or '.join(map(repr, patterns))}. The names are {available}"
        )
    raise InputError(
        f"the names do not determine which labels are speech: {available}. Give them with "
        "--speech NAME, or --speech '*' for all"
    )


def find_untimed_problems(labels: Labels, speech: Sequence[Annotation]) -> list[str]:
    """Return a message if labels with the names of `speech` lack an onset or a duration."""
    speech_names = {annotation.name for annotation in speech}
    untimed_count = max(
        sum(a.name in speech_names and not a.end_s >= a.start_s for a in annotations)
        for annotations in labels.annotations_by_column.values()
    )
    if not untimed_count:
        return []
    return [f"{untimed_count} speech label(s) have no onset or no duration, and are ignored"]


def matches_pattern(name: str, pattern: str) -> bool:
    """Return whether `name` equals or matches `pattern`, ignoring case and repeated spaces."""
    name, pattern = (" ".join(text.casefold().split()) for text in (name, pattern))
    return name == pattern or fnmatchcase(name, pattern)


def _select_names(names: set[str], patterns: Sequence[str], as_trials: bool) -> set[str]:
    if patterns:
        return {name for name in names if any(matches_pattern(name, p) for p in patterns)}
    keys = {name: normalise_column_name(name) for name in names}
    undecided = {name for name in names if not _NON_SPEECH_PATTERN.fullmatch(keys[name])}
    if as_trials:
        return undecided - {""}
    speech_names = {name for name in names if _SPEECH_PATTERN.fullmatch(keys[name])}
    if any(_SPEECH_RELATED_PATTERN.search(keys[name]) for name in undecided - speech_names):
        return set()  # a name such as "imagined speech" makes the selection ambiguous
    return speech_names


def _format_names(annotations: list[Annotation]) -> str:
    names = list(dict.fromkeys(annotation.name for annotation in annotations))
    text = ", ".join(repr(name) if name else "no name" for name in names[:_MAX_LISTED_NAMES])
    if len(names) > _MAX_LISTED_NAMES:
        text += f" and {len(names) - _MAX_LISTED_NAMES} more"
    return text
