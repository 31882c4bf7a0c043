"""Descriptive statistics: win rates, test-retest agreement and mean opinion scores."""

from collections.abc import Sequence

import pandas as pd

from ..reporting.intervals import compute_mean_ci, explain_missing_ci
from .prediction import select_decided_choices

DEFAULT_KEYS = ("scene", "group", "condition")
STANDARD_SCALES = ((1, 5), (0, 10), (0, 100))


def list_outcomes(choices: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each side of each comparison, with its `condition` and whether it `won`."""
    distinct = choices[choices.a != choices.b]
    return pd.concat(
        [
            distinct.assign(condition=distinct.a, won=1 - distinct.b_won),
            distinct.assign(condition=distinct.b, won=distinct.b_won),
        ]
    )


def compute_win_rates(choices: pd.DataFrame) -> pd.DataFrame:
    """Return the percentage of wins and its 95% interval, by scene, group and condition."""
    outcomes = list_outcomes(choices)
    return _average_over_listeners(
        outcomes.assign(value=100 * outcomes.won), DEFAULT_KEYS, "choices", "wins %", (0, 100)
    )


def compute_opinion_scores(
    ratings: pd.DataFrame, keys: Sequence[str] = DEFAULT_KEYS
) -> pd.DataFrame:
    """Return the mean rating and its 95% interval, for each combination of the columns `keys`."""
    return _average_over_listeners(
        ratings.assign(value=ratings.rating), keys, "ratings", "mean score", infer_scale(ratings)
    )


def compute_mean_errors(errors: pd.DataFrame) -> pd.DataFrame:
    """Return each model's mean error and 95% interval. `errors` is listeners by models."""
    rows = [
        [model, *compute_mean_ci(values), explain_missing_ci(values.count(), "listeners")]
        for model, values in errors.items()
    ]
    return pd.DataFrame(rows, columns=["model", "mean error", "low", "high", "note"])


def compute_retest_disagreement(choices: pd.DataFrame) -> pd.Series:
    """Return, by listener, the probability that two answers to the same pair differ."""
    by_pair = select_decided_choices(choices).groupby(["listener", "item", "a", "b"], sort=False)
    b_wins = by_pair.b_won.sum()
    counts = by_pair.size()
    discordant = (b_wins * (counts - b_wins)).groupby("listener", sort=False).sum()
    total = (counts * (counts - 1) / 2).groupby("listener", sort=False).sum()
    return (discordant / total).dropna().rename("test-retest disagreement")


def infer_scale(ratings: pd.DataFrame) -> tuple[float, float]:
    """Return the ends of the narrowest standard scale that contains every rating."""
    lowest = ratings.rating.min()
    highest = ratings.rating.max()
    candidates = ((low, high) for low, high in STANDARD_SCALES if low <= lowest and highest <= high)
    return next(candidates, (min(lowest, 0), max(highest, 0)))


def _average_over_listeners(
    answers: pd.DataFrame,
    keys: Sequence[str],
    count_column: str,
    mean_column: str,
    limits: tuple[float, float],
) -> pd.DataFrame:
    """Average `answers.value` by `keys`. Each listener counts once, since answers correlate."""
    by_listener = answers.groupby([*keys, "listener"], sort=False).value.agg(["mean", "size"])
    rows = [
        [
            *key,
            cell["size"].sum(),
            *compute_mean_ci(cell["mean"], limits),
            explain_missing_ci(len(cell), "listeners"),
        ]
        for key, cell in by_listener.reset_index().groupby(list(keys), sort=False)
    ]
    return pd.DataFrame(rows, columns=[*keys, count_column, mean_column, "low", "high", "note"])
