"""The 95% intervals of the EEG reports cover the population's value, in seeded simulations."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

from nearvoice.eeg.evaluation.continuation import summarise_predictions
from nearvoice.eeg.evaluation.detection import BASELINE_METRIC, METRICS, summarise_scores

pytestmark = pytest.mark.model

RUN_COUNT = 150
POPULATION_SIZE = 100_000
LOGIT_SAMPLERS = {
    "narrow": lambda rng, size: rng.normal(0.5, 0.3, size),
    "wide": lambda rng, size: rng.normal(0.5, 2, size),
    "near ceiling": lambda rng, size: rng.normal(3, 1, size),
    "bimodal": lambda rng, size: np.where(rng.random(size) < 0.15, -2, 2),
}


def compute_coverage(low, high, true_value):
    return np.mean((low <= true_value) & (true_value <= high))


@pytest.mark.parametrize("population", LOGIT_SAMPLERS)
def test_continuation_interval_covers_the_population_accuracy(population):
    subject_count, trial_count = 3, 16
    rng = np.random.default_rng(0)
    sample_logits = LOGIT_SAMPLERS[population]
    accuracies = expit(sample_logits(rng, RUN_COUNT * subject_count))
    true_accuracy = expit(sample_logits(rng, POPULATION_SIZE)).mean()
    predictions = pd.MultiIndex.from_product(
        [range(RUN_COUNT), range(subject_count), range(trial_count)],
        names=["inputs", "unit", "trial"],
    ).to_frame(index=False)
    is_correct = rng.binomial(1, np.repeat(accuracies, trial_count))
    summary = summarise_predictions(predictions.assign(truth=1, said=is_correct))
    assert compute_coverage(summary.low, summary.high, true_accuracy) >= 0.9


def simulate_held_out_metrics(rng, run_count, subject_count):
    """Score each subject with a detector along the other subjects' mean effect."""
    effects = rng.normal(0.4, 0.6, (run_count, subject_count, 4))
    directions = effects.sum(axis=1, keepdims=True) - effects
    d_prime = np.sum(effects * directions, axis=2) / np.linalg.norm(directions, axis=2)
    return stats.norm.cdf(d_prime.reshape(-1, 1) / [2, 2, np.sqrt(2)])


@pytest.mark.parametrize("subject_count", [3, 12])
def test_detection_intervals_cover_the_expected_scores_despite_shared_training(subject_count):
    rng = np.random.default_rng(0)
    runs = np.repeat(range(RUN_COUNT), subject_count)
    scores = pd.DataFrame({"inputs": runs, "model": "", "artefacts": "", BASELINE_METRIC: 0.5})
    scores[METRICS] = simulate_held_out_metrics(rng, RUN_COUNT, subject_count)
    population = simulate_held_out_metrics(rng, POPULATION_SIZE // subject_count, subject_count)
    summary = summarise_scores(scores)
    for metric, true_value in zip(METRICS, population.mean(axis=0), strict=True):
        low, high = summary[f"{metric} low"], summary[f"{metric} high"]
        assert compute_coverage(low, high, true_value) >= 0.9
