"""Logistic models of paired comparisons: logit(p) = w · (features(B) − features(A)).

Throughout, `x` holds feature differences, of shape (rows, features), and `y` holds the fraction of
each row's trials that B won, of shape (rows,).
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

type Array = NDArray[np.float64]

SELECTED_FEATURE_COUNT = 4
SHORTLIST_SIZE = 12
SWAP_ROUNDS = 4
WEAK_PRECISION = 0.1  # keeps the weights finite when a listener's choices are separable
MAX_NEWTON_STEPS = 40
EM_ITERATIONS = 6


def fit_logistic(
    x: Array,
    y: Array,
    prior_mean: Array | float = 0,
    prior_precision: Array | float = WEAK_PRECISION,
    sample_weight: Array | float = 1,
) -> tuple[Array, Array]:
    """Fit the MAP weights under a Gaussian prior, by Newton's method.

    scikit-learn cannot centre the prior on a group's weights.

    Parameters
    ----------
    x, y
        See the module's docstring.
    prior_mean, prior_precision
        Scalars, or of shape (features,).
    sample_weight
        The number of trials in each row.

    Returns
    -------
    weights, variances : ndarray of shape (features,)
        The variances are those of the Laplace approximation.
    """
    weights = np.zeros(x.shape[1])
    precision = np.diag(np.broadcast_to(prior_precision, x.shape[1]))
    for _ in range(MAX_NEWTON_STEPS):
        p = expit(x @ weights)
        hessian = (x.T * (sample_weight * p * (1 - p))) @ x + precision
        gradient = x.T @ (sample_weight * (y - p)) - precision @ (weights - prior_mean)
        step = np.linalg.solve(hessian, gradient)
        weights += step / max(1, abs(step).max())
        if abs(step).max() < 1e-3:
            break
    return weights, np.diag(np.linalg.inv(hessian))


def fit_hierarchical(listeners: list[tuple[Array, Array]], pooled_weights: Array) -> Array:
    """Fit each listener's weights under a Gaussian prior that EM estimates from all listeners.

    Parameters
    ----------
    listeners
        Each listener's `x` and `y`.
    pooled_weights
        The initial mean of the prior.

    Returns
    -------
    ndarray of shape (listeners, features)
    """
    prior_mean = pooled_weights
    prior_variance = np.ones(len(pooled_weights))
    for _ in range(EM_ITERATIONS):
        fits = np.array([fit_logistic(x, y, prior_mean, 1 / prior_variance) for x, y in listeners])
        weights, variances = fits.swapaxes(0, 1)
        prior_mean = weights.mean(axis=0)
        prior_variance = weights.var(axis=0) + variances.mean(axis=0)
    return weights


def select_features(x: Array, b_wins: Array, a_wins: Array) -> list[int]:
    """Select the `SELECTED_FEATURE_COUNT` features with the highest joint likelihood.

    The first features on an L1 path are often nearly collinear, so a single local search from
    them depends on the solver's rounding. A search starts from each of the first
    `SHORTLIST_SIZE` instead, and the best result is returned.

    Parameters
    ----------
    x
        Shape (pairs, features).
    b_wins, a_wins
        The win counts of each pair.

    Returns
    -------
    list of int
        Column indices, in ascending order.
    """
    is_observed = b_wins + a_wins > 0
    x = x[is_observed]
    counts = (b_wins + a_wins)[is_observed]
    y = b_wins[is_observed] / counts

    def fit_logits(features: list[int] | tuple[int, ...]) -> Array:
        return x[:, features] @ fit_logistic(x[:, features], y, sample_weight=counts)[0]

    def compute_negative_log_likelihood(features: tuple[int, ...]) -> float:
        logits = fit_logits(features)
        return float(counts @ (np.logaddexp(0, logits) - y * logits))

    # The searches use a quadratic approximation around the fit on the shortlist, and need no fits.
    shortlist = _shortlist_by_l1_path(x, y, counts)
    logits = fit_logits(shortlist)
    p = expit(logits)
    hessian = (x.T * (counts * p * (1 - p))) @ x + WEAK_PRECISION * np.eye(x.shape[1])
    gradient_at_zero = x.T @ (counts * (p * (1 - p) * logits + y - p))
    subsets = {_search_subset(hessian, gradient_at_zero, first) for first in shortlist}
    return list(min(sorted(subsets), key=compute_negative_log_likelihood))


def select_best_single_feature(x: Array, y: Array) -> tuple[int, float]:
    """Return the index and direction (±1) of the feature whose sign predicts the most choices."""
    agreement = (2 * y - 1) @ np.sign(x)
    index = int(abs(agreement).argmax())
    return index, float(np.sign(agreement[index]))


def _shortlist_by_l1_path(x: Array, y: Array, counts: Array) -> list[int]:
    """Return the first `SHORTLIST_SIZE` or so features to enter as the L1 penalty decreases."""
    rows = np.concatenate([x, x])
    labels = np.repeat([1, 0], len(x))
    sample_weight = np.concatenate([counts * y, counts * (1 - y)])
    gradient_magnitudes = abs(x.T @ (counts * (2 * y - 1)))
    shortlist = {int(gradient_magnitudes.argmax())}
    model = LogisticRegression(
        l1_ratio=1, solver="newton-cd", fit_intercept=False, warm_start=True, tol=1e-2
    )
    for penalty in max(gradient_magnitudes.max(), 1e-9) / 2.0 ** np.arange(2, 13):
        model.set_params(alpha=penalty)
        shortlist.update(np.flatnonzero(model.fit(rows, labels, sample_weight).coef_[0]).tolist())
        if len(shortlist) >= SHORTLIST_SIZE:
            break
    return sorted(shortlist)


def _search_subset(hessian: Array, gradient: Array, first_index: int) -> tuple[int, ...]:
    """Run forward selection from one feature, then swap each feature in turn for the best one."""
    subset = [first_index]
    size = min(SELECTED_FEATURE_COUNT, len(gradient))
    if size == 1:
        return (first_index,)
    for _ in range(SELECTED_FEATURE_COUNT * SWAP_ROUNDS):
        retained = subset[1:] if len(subset) == size else subset
        projection = np.linalg.solve(hessian[np.ix_(retained, retained)], hessian[retained])
        schur_diagonal = hessian.diagonal() - np.sum(hessian[retained] * projection, axis=0)
        residual_gradient = gradient - gradient[retained] @ projection
        improvement = residual_gradient**2 / np.maximum(schur_diagonal, WEAK_PRECISION)
        improvement[retained] = -1
        subset = [*retained, int(improvement.argmax())]
    return tuple(sorted(subset))
