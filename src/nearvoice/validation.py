"""Argument checks that raise `InputError` with the parameter, its value and the valid values."""

import math
from collections.abc import Collection
from numbers import Real

from .errors import InputError


def check_range(name: str, value: object, limits: tuple[float, float]) -> float:
    """Return `value` as a float, or raise if it is not a number within `limits` (inclusive)."""
    minimum, maximum = limits
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if not minimum <= number <= maximum:
        raise InputError(f"{name} must be a number from {minimum:g} to {maximum:g}, not {value!r}")
    return number


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Raise if `value` is not one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
