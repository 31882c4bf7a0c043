"""Detection of listeners who did not finish, and of those whose choices cannot be fitted."""

import math

import pandas as pd

from ..reporting.intervals import MIN_SAMPLE_SIZE
from .answers import Answers

MIN_CHOICES = 20
ONE_SIDED_FRACTION = 0.95


def count_answers(answers: Answers, trial_count: int | None = None) -> pd.DataFrame:
    """Count each listener's answers, and decide whether they are complete.

    A listener is complete with `trial_count` answers. If that is unknown, or nobody has reached
    it, the requirement is inferred from the counts in the listener's group or, for a very small
    group, from all counts.

    Parameters
    ----------
    answers
        The answers of all listeners.
    trial_count
        The number of trials in the study, if it is known.

    Returns
    -------
    DataFrame
        Indexed by listener, with the columns `group`, `answers`, `expected` and `complete`.
    """
    listeners = answers.responses.groupby("listener", sort=False).agg(
        group=("group", "first"), answers=("group", "size")
    )
    if trial_count is not None and listeners.answers.max() >= trial_count:
        listeners["expected"] = trial_count
    else:
        overall = _infer_expected_count(listeners.answers)
        listeners["expected"] = listeners.groupby("group").answers.transform(
            lambda counts: (
                _infer_expected_count(counts) if len(counts) >= MIN_SAMPLE_SIZE else overall
            )
        )
    return listeners.assign(complete=listeners.answers >= listeners.expected)


def find_unfittable_listeners(answers: Answers) -> dict[str, str]:
    """Return the listeners whose choices cannot be fitted, each with the reason."""
    reasons = {}
    for listener, choices in answers.choices.groupby("listener", sort=False):
        b_won = choices.b_won[(choices.b_won != 0.5) & (choices.a != choices.b)]
        if len(b_won) < MIN_CHOICES:
            noun = "answers" if answers.ratings is None else "pairs of unequal ratings"
            reasons[str(listener)] = f"too few {noun} ({len(b_won)}; a fit needs {MIN_CHOICES})"
        elif answers.ratings is None and max(b_won.mean(), 1 - b_won.mean()) >= ONE_SIDED_FRACTION:
            side = "B" if b_won.mean() > 0.5 else "A"
            reasons[str(listener)] = f"one-sided answers (nearly always {side})"
    return reasons


def _infer_expected_count(counts: pd.Series) -> int:
    """Return the answer count below which a listener is taken to have stopped early.

    The typical count is the median weighted by answers, which any number of very short sessions
    barely moves. If the listeners with exactly that count gave at least half of all answers, the
    design has a fixed length. Otherwise lengths vary by design, and half of it is enough.
    """
    descending = counts.sort_values(ascending=False)
    typical = int(descending[2 * descending.cumsum() >= counts.sum()].iloc[0])
    is_fixed_length = 2 * counts[counts == typical].sum() >= counts.sum()
    return typical if is_fixed_length else math.ceil(typical / 2)
