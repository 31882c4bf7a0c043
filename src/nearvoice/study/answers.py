"""Reading of choices and ratings from tables."""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import cache, cached_property
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..errors import InputError
from ..hearing.names import normalise_name
from ..io import tables
from . import webmushra
from .directory import ANSWER_COLUMNS, MAX_GROUPS, Stimulus

LAYOUTS = (
    ["listener", "a", "b", "choice"],
    ["listener", "a", "b", "a_chosen"],
    ["listener", "condition", "rating"],
)
ITEM_COLUMNS = ("item", "material", "signal", "sentence")
CHOICE_COLUMNS = ["listener", "group", "item", "a", "b", "b_won"]
RATING_COLUMNS = ["listener", "group", "item", "condition", "rating", "file"]
DEFAULT_GROUP = "all"
MAX_PAIRS = 2_000_000
MAX_NAME_COUNTS = {"condition": 200, "listener": 2000, "group": MAX_GROUPS, "item": math.inf}
_B_WON_BY_SIDE = {
    "choice": {"a": 0, "b": 1, "same": 0.5, "tie": 0.5},
    "a_chosen": {"1": 0, "true": 0, "yes": 0, "0": 1, "false": 1, "no": 1, "0.5": 0.5},
}


class Answers(NamedTuple):
    """The answers of all listeners.

    Attributes
    ----------
    choices
        `CHOICE_COLUMNS`. `b_won` is 0, 1 or, for a tie, 0.5. In a rating task, these are derived
        from each listener's ratings of one item.
    ratings
        `RATING_COLUMNS`, or None in a comparison task.
    """

    choices: pd.DataFrame
    ratings: pd.DataFrame | None

    @property
    def responses(self) -> pd.DataFrame:
        """One row per answer that a listener gave: `ratings`, or else `choices`."""
        return self.choices if self.ratings is None else self.ratings

    def drop_listeners(self, names: Collection[str]) -> Answers:
        """Return the answers of all other listeners."""
        choices = self.choices[~self.choices.listener.isin(names)]
        if self.ratings is None:
            return Answers(choices, None)
        return Answers(choices, self.ratings[~self.ratings.listener.isin(names)])


def read_answers(
    paths: Sequence[Path],
    stimuli: Sequence[Stimulus] = (),
    columns: Mapping[str, str] = {},
    filters: Mapping[str, Collection[str]] = {},
) -> Answers:
    """Read tables in one of `LAYOUTS`, or webMUSHRA's result files.

    Parameters
    ----------
    paths
        One or more tables of the same task.
    stimuli
        If given, every answer must refer to one of these.
    columns
        Maps nearvoice's column names to those in the tables.
    filters
        Keeps the rows that have one of these values in each of these columns, ignoring case.

    Returns
    -------
    Answers
        Each name has the spelling with which it first occurs.

    Raises
    ------
    InputError
        If a table is malformed or ambiguous, if an entry of `columns` or `filters` has no effect,
        or if a limit is exceeded.
    """
    renames = _invert_column_mapping(columns)
    rows = [
        converted
        for path in paths
        for row in tables.read_columns(
            path,
            *LAYOUTS,
            *webmushra.LAYOUTS,
            names=renames,
            require_names=True,
            number_columns=["rating", *webmushra.NUMBER_COLUMNS],
        )
        for converted in webmushra.convert_row(row)
    ]
    for name, values in filters.items():
        column = tables.normalise_column_name(name)
        rows = _filter_rows(rows, renames.get(column, column), values)
    parser = _AnswerParser(stimuli, rows)
    is_rating_task = "rating" in rows[0].cells and "a" not in rows[0].cells
    if unused := set(renames.values()) - parser.list_used_columns(is_rating_task):
        raise InputError(
            f"--column {min(unused)}= has no effect on this table; its columns are "
            f"{', '.join(sorted(parser.list_used_columns(is_rating_task)))}"
        )
    if is_rating_task:
        ratings = pd.DataFrame(map(parser.parse_rating, rows), columns=RATING_COLUMNS)
        return Answers(_derive_choices(ratings), ratings)
    return Answers(pd.DataFrame(map(parser.parse_choice, rows), columns=CHOICE_COLUMNS), None)


def _invert_column_mapping(columns: Mapping[str, str]) -> dict[str, str]:
    renames: dict[str, str] = {}
    for target, source in columns.items():
        key = tables.normalise_column_name(source)
        if key in renames:
            raise InputError(f"the column {source!r} cannot be both {renames[key]} and {target}")
        renames[key] = tables.normalise_column_name(target)
    return renames


def _filter_rows(rows: list[tables.Row], column: str, values: Collection[str]) -> list[tables.Row]:
    if column not in rows[0].cells:
        raise InputError(f"no column is called {column}. Found: {', '.join(rows[0].cells)[:300]}")
    keys = {value.strip().casefold(): value for value in values}
    selected = [row for row in rows if row.cells.get(column, "").casefold() in keys]
    if unmatched := keys.keys() - {row.cells[column].casefold() for row in selected}:
        raise InputError(f"no answer has {column} = {keys[min(unmatched)]!r}")
    return selected


class _AnswerParser:
    """Converts rows to records, and gives each name the spelling with which it first occurred."""

    def __init__(self, stimuli: Sequence[Stimulus], rows: list[tables.Row]) -> None:
        self._rows = rows
        self._normalise = cache(normalise_name)
        self._stimulus_keys = {stimulus.key for stimulus in stimuli}
        self._spellings = {
            "item": {self._normalise(s.item): s.item for s in stimuli},
            "condition": {self._normalise(s.condition): s.condition for s in stimuli},
            "listener": {},
            "group": {},
        }
        self._choice_column = "choice" if "choice" in rows[0].cells else "a_chosen"
        self._item_column = next((name for name in ITEM_COLUMNS if name in rows[0].cells), "item")
        self._has_items = not stimuli or any(stimulus.item for stimulus in stimuli)

    def list_used_columns(self, is_rating_task: bool) -> set[str]:
        common = {"listener", "group", self._item_column}
        if is_rating_task:
            return common | {"condition", "rating", "file"}
        return common | {"a", "b", self._choice_column}

    def parse_choice(self, row: tables.Row) -> list[object]:
        listener, group, item = self._parse_row_keys(row)
        a = self._parse_condition(row, "a", item)
        b = self._parse_condition(row, "b", item)
        column = self._choice_column
        as_side, as_condition = self._interpret_choice(row)
        b_won = as_condition if as_side is None else as_side
        if b_won is None:
            allowed = list(_B_WON_BY_SIDE[column])
            if column == "choice":
                allowed += [a, b]
            raise InputError(
                f"{row.location}: {column} must be one of {', '.join(map(repr, allowed))}, not "
                f"{row.get_text(column)!r}"
            )
        if as_condition is not None and as_condition != b_won and a != b:
            if self._choices_name_conditions is None:
                raise InputError(
                    f"{row.location}: {row.get_text(column)!r} could be a side or a condition; "
                    "use a column a_chosen with 1 or 0"
                )
            if self._choices_name_conditions:
                b_won = as_condition
        return [listener, group, item, a, b, float(b_won)]

    def parse_rating(self, row: tables.Row) -> list[object]:
        listener, group, item = self._parse_row_keys(row)
        condition = self._parse_condition(row, "condition", item)
        return [
            listener,
            group,
            item,
            condition,
            row.get_number("rating"),
            row.cells.get("file", ""),
        ]

    @cached_property
    def _choices_name_conditions(self) -> bool | None:
        """Whether a choice of "A" is the condition of that name. None if no row settles it."""
        readings = [self._interpret_choice(row) for row in self._rows]
        has_condition = any(as_side is None for as_side, _ in readings)
        has_side = any(as_side in (0, 1) and as_name is None for as_side, as_name in readings)
        if not has_condition and list(self._rows[0].cells) == ANSWER_COLUMNS["pairs"]:
            return False  # the study page wrote this table
        return None if has_condition == has_side else has_condition

    def _interpret_choice(self, row: tables.Row) -> tuple[float | None, float | None]:
        """Return `b_won` if the choice is read as a side, and if it is read as a condition."""
        text = self._normalise(row.get_text(self._choice_column))
        as_side = _B_WON_BY_SIDE[self._choice_column].get(text.replace(",", ".").removesuffix(".0"))
        if self._choice_column != "choice":
            return as_side, None
        sides = {self._normalise(row.get_text("a")): 0, self._normalise(row.get_text("b")): 1}
        return as_side, sides.get(text)

    def _parse_row_keys(self, row: tables.Row) -> tuple[str, str, str]:
        """Return the listener, the group and the item."""
        item = row.cells.get(self._item_column, "") if self._has_items else ""
        return (
            self._canonicalise_name("listener", row.get_text("listener")),
            self._canonicalise_name("group", row.cells.get("group") or DEFAULT_GROUP),
            self._canonicalise_name("item", item),
        )

    def _parse_condition(self, row: tables.Row, column: str, item: str) -> str:
        condition = self._canonicalise_name("condition", row.get_text(column))
        if self._stimulus_keys and (item, condition) not in self._stimulus_keys:
            suffix = f" for item {item!r}" if item else ""
            raise InputError(f"{row.location}: unknown condition {condition!r}{suffix}")
        return condition

    def _canonicalise_name(self, category: str, name: str) -> str:
        spellings = self._spellings[category]
        spelling = spellings.setdefault(self._normalise(name), name)
        if len(spellings) > MAX_NAME_COUNTS[category]:
            raise InputError(
                f"there are more than the limit of {MAX_NAME_COUNTS[category]} {category}s"
            )
        return spelling


def _derive_choices(ratings: pd.DataFrame) -> pd.DataFrame:
    """Pair the conditions within each listener and item. The higher mean rating wins."""
    keys = ["listener", "group", "item"]
    means = ratings.groupby([*keys, "condition"], sort=False).rating.mean().reset_index()
    by_item = means.groupby(keys, sort=False)
    if (by_item.size() ** 2).sum() > 2 * MAX_PAIRS:
        raise InputError(f"these ratings make more than the limit of {MAX_PAIRS:,} pairs")
    index_pairs = [pair for rows in by_item.indices.values() for pair in combinations(rows, 2)]
    first_indices, second_indices = np.array(sorted(index_pairs), int).reshape(-1, 2).T
    first = means.iloc[first_indices].reset_index(drop=True)
    second = means.iloc[second_indices].reset_index(drop=True)
    b_won = (np.sign(second.rating - first.rating) + 1) / 2
    return first[keys].assign(a=first.condition, b=second.condition, b_won=b_won)
