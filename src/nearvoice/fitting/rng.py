"""A pseudorandom generator that gives the same sequence in Python and in the app."""

import secrets
from typing import Protocol

from ..engine.runtime.kernels import f32, kernel
from ..validation import check_range

MAX_SEED = 2**31 - 1  # the generator uses only these low bits of a seed


class HasRngState(Protocol):
    """A struct that holds the generator's 31-bit state."""

    rng_state: int


def resolve_seed(seed: int | None) -> int:
    """Return `seed` after validating it, or a random seed if it is None."""
    if seed is None:
        return secrets.randbelow(MAX_SEED)
    return int(check_range("seed", seed, (0, 2**64)))


@kernel
def draw_uniform(state: HasRngState, low: float, high: float) -> f32:
    """Draw from [low, high) with a linear congruential generator and an xorshift-multiply hash."""
    state.rng_state = (state.rng_state * 1103515245 + 12345) & 0x7FFFFFFF
    hashed = ((state.rng_state ^ (state.rng_state >> 15)) * 0x2C1B3C6D) & 0x7FFFFFFF
    return f32(low + (high - low) * (hashed >> 8) / (1 << 23))
