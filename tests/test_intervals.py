"""The 95% intervals of a study's report cover a known true value, in seeded simulations."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

from nearvoice.reporting.intervals import compute_mean_ci
from nearvoice.study import summaries
from nearvoice.study.prediction import cross_validate

pytestmark = pytest.mark.model

RUN_COUNT = 150
# The distribution, over listeners, of the logit of a favourable answer.
POPULATIONS = {
    "homogeneous": lambda rng, size: rng.normal(0.5, 0.3, size),
    "heterogeneous": lambda rng, size: rng.normal(0.5, 2, size),
    "near ceiling": lambda rng, size: rng.normal(3, 1, size),
    "bimodal": lambda rng, size: np.where(rng.random(size) < 0.15, -2, 2),
}


def compute_coverage(summary, true_value):
    return ((summary.low <= true_value) & (true_value <= summary.high)).mean()


@pytest.mark.parametrize("population", POPULATIONS)
@pytest.mark.parametrize(("listener_count", "answer_count"), [(3, 2), (8, 20)])
def test_win_rate_and_opinion_score_coverage(population, listener_count, answer_count):
    rng = np.random.default_rng(0)
    draw_logits = POPULATIONS[population]
    true_probability = expit(draw_logits(rng, 10**5)).mean()
    probabilities = np.repeat(expit(draw_logits(rng, RUN_COUNT * listener_count)), answer_count)
    # Each scene is one simulated study.
    answers = pd.MultiIndex.from_product(
        [range(RUN_COUNT), ["all"], range(listener_count), range(answer_count)],
        names=["scene", "group", "listener", "trial"],
    ).to_frame(index=False)
    choices = answers.assign(a="x", b="y", b_won=rng.binomial(1, probabilities))
    win_rates = summaries.compute_win_rates(choices)
    assert compute_coverage(win_rates[win_rates.condition == "y"], 100 * true_probability) >= 0.9
    ratings = answers.assign(condition="y", rating=1 + rng.binomial(4, probabilities))
    scores = summaries.compute_opinion_scores(ratings)
    assert compute_coverage(scores, 1 + 4 * true_probability) >= 0.9


@pytest.mark.parametrize(
    ("lapse_range", "item_count"), [((0, 0.2), 40), ((0.5, 0.5), 4)], ids=["lapses", "guesses"]
)
def test_prediction_error_coverage_with_shared_folds(lapse_range, item_count):
    """All listeners share one ranking, so a model's true error is the mean lapse rate.

    With many items every model learns the ranking. With a lapse rate of 0.5 there is nothing to
    learn, and an error below 0.5 would be a leak between folds.
    """
    rng = np.random.default_rng(0)
    trials = pd.DataFrame(
        [
            (listener, item, a, b)
            for listener in range(8)
            for item in range(item_count)
            for a, b in ("xy", "xz", "yz") * 2
        ],
        columns=["listener", "item", "a", "b"],
    )
    runs = []
    for _ in range(20):
        lapse_rates = rng.uniform(*lapse_range, 8)[trials.listener]
        choices = trials.assign(b_won=rng.binomial(1, 1 - lapse_rates))
        prediction = cross_validate(choices, None, hold_out_items=False)
        runs.append(summaries.compute_mean_errors(prediction.errors))
    for _, summary in pd.concat(runs).groupby("model"):
        assert compute_coverage(summary, np.mean(lapse_range)) >= 0.9
        assert summary["mean error"].mean() == pytest.approx(np.mean(lapse_range), abs=0.04)


def test_large_sample_interval_approaches_students():
    values = np.random.default_rng(0).uniform(0.2, 0.8, 300)
    _, low, high = compute_mean_ci(values)
    assert high - low == pytest.approx(2 * 1.97 * stats.sem(values), rel=0.15)
