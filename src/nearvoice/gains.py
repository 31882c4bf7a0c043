"""The gain rules on NumPy arrays. They evaluate the engine's own formulas."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .engine.dsp import gain_rules
from .errors import InputError
from .settings import Settings

_DEFAULT = Settings()
_EPSILON = 1e-100  # replaces 0, where the rules have a limit but are undefined


def sgjmap(
    xi: ArrayLike,
    gamma: ArrayLike,
    beta: float = _DEFAULT.beta,
    mu: float = _DEFAULT.mu,
    nu: float = _DEFAULT.nu,
) -> NDArray[np.float64]:
    """Evaluate the super-Gaussian joint MAP gain: equation 14 of paper 1, as printed.

    G = u + √(u² + ν/(2γβ²)), where u = 1/(2β) − μ/(4√(γξ)). It tends to 1/β at high SNR.

    Parameters
    ----------
    xi, gamma : array_like
        The a priori and a posteriori SNR, as power ratios. They are broadcast together.
    beta, mu, nu : float
        As in `Settings`.

    Returns
    -------
    ndarray of float64
        The amplitude gain, in the broadcast shape.

    Raises
    ------
    InputError
        If an argument is negative or NaN.
    """
    return _evaluate_rule(gain_rules.sgjmap, xi=xi, gamma=gamma, beta=beta, mu=mu, nu=nu)


def jmap(xi: ArrayLike, gamma: ArrayLike) -> NDArray[np.float64]:
    """Evaluate Wolfe and Godsill's joint MAP gain: G = (ξ + √(ξ² + 2(1 + ξ)ξ/γ)) / (2(1 + ξ)).

    Parameters
    ----------
    xi, gamma : array_like
        The a priori and a posteriori SNR, as power ratios. They are broadcast together.

    Returns
    -------
    ndarray of float64
        The amplitude gain, in the broadcast shape.

    Raises
    ------
    InputError
        If an argument is negative or NaN.
    """
    return _evaluate_rule(gain_rules.jmap, xi=xi, gamma=gamma)


def _evaluate_rule(rule: Any, **arguments: ArrayLike) -> Any:
    arrays = {name: np.asarray(value, np.float64) for name, value in arguments.items()}
    for name, values in arrays.items():
        if not (values >= 0).all():
            raise InputError(f"{name} must be 0 or more, not {values.min()}; it is a ratio, not dB")
    return rule(*(values.clip(_EPSILON, 1 / _EPSILON) for values in arrays.values()))
