"""Confidence intervals for paired differences between systems."""

import numpy as np
from scipy import stats


def compute_paired_interval(differences, cluster_names, weights=None):
    """Return the ratio `sum(differences) / sum(weights)` with its 95% confidence interval.

    Items that share a sentence are correlated, so the standard error is cluster-robust and the
    t distribution has one degree of freedom fewer than there are clusters.

    Parameters
    ----------
    differences : array_like, shape (items,)
        One system's score or error count minus the other's, for each item.
    cluster_names : sequence of str
        The sentence of each item.
    weights : array_like, shape (items,), optional
        The denominator's term for each item, such as its word count. The default is 1.

    Returns
    -------
    estimate, lower, upper : float
        The bounds are NaN if there is only one cluster.
    """
    _, cluster_indices = np.unique(cluster_names, return_inverse=True)
    difference_sums = np.bincount(cluster_indices, differences)
    weight_sums = np.bincount(cluster_indices, weights)
    estimate = difference_sums.sum() / weight_sums.sum()
    cluster_count = len(weight_sums)
    if cluster_count < 2:
        return estimate, np.nan, np.nan
    residuals = difference_sums - estimate * weight_sums
    standard_error = np.sqrt(cluster_count) * residuals.std(ddof=1) / weight_sums.sum()
    margin = stats.t.ppf(0.975, cluster_count - 1) * standard_error
    return estimate, estimate - margin, estimate + margin


def format_interval(interval, decimal_count):
    """Format the result of `compute_paired_interval` as `+0.10 (+0.05 to +0.15)`."""
    estimate, lower, upper = (f"{value:+.{decimal_count}f}" for value in interval)
    return estimate if np.isnan(interval[1]) else f"{estimate} ({lower} to {upper})"
