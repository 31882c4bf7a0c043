"""95% confidence intervals for the reports."""

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

MIN_SAMPLE_SIZE = 3
# The smallest value that gave 95% coverage in simulations of small, skewed and bimodal samples.
PSEUDO_COUNT = 0.7


def compute_mean_ci(
    values: ArrayLike, limits: tuple[float, float] = (0, 1)
) -> tuple[float, float, float]:
    """Compute the mean of independent, bounded values and its 95% confidence interval.

    Student's interval is far too narrow when a few values happen to agree. Each bound here is a
    quantile of the Bayesian bootstrap, after adding `PSEUDO_COUNT` observations at that end of the
    scale. With a pseudo-count of 1 and binary values, this is the Clopper-Pearson interval.

    Parameters
    ----------
    values
        Shape (n,). NaN is ignored.
    limits
        The lowest and highest possible value.

    Returns
    -------
    mean, low, high : float
        `low` and `high` are NaN for fewer than `MIN_SAMPLE_SIZE` values, and `mean` for none.
    """
    sample = np.asarray(values, float)
    sample = sample[~np.isnan(sample)]
    mean = float(sample.mean()) if len(sample) else np.nan
    if len(sample) < MIN_SAMPLE_SIZE:
        return mean, np.nan, np.nan
    minimum, maximum = limits
    span = maximum - minimum
    fractions = (sample - minimum) / span
    low = minimum + span * _compute_lower_bound(fractions)
    high = maximum - span * _compute_lower_bound(1 - fractions)
    return mean, low, high


def explain_missing_ci(sample_size: int, unit_name: str) -> str:
    """Return why `sample_size` units (`unit_name`, plural) get no interval, or "" if they do."""
    if sample_size < MIN_SAMPLE_SIZE:
        return f"an interval needs {MIN_SAMPLE_SIZE} {unit_name}"
    return ""


def _compute_lower_bound(fractions: NDArray[np.float64]) -> float:
    """Return the 2.5% quantile of the beta distribution with the bootstrap's mean and variance."""
    total_weight = len(fractions) + PSEUDO_COUNT
    mean = fractions.sum() / total_weight
    if mean < 1e-9:
        return 0.0
    variance = (fractions @ fractions / total_weight - mean**2) / (total_weight + 1)
    concentration = mean * (1 - mean) / variance - 1
    return float(stats.beta.ppf(0.025, mean * concentration, (1 - mean) * concentration))
