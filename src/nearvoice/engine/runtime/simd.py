"""SIMD primitives, as NumPy reference implementations. The compiler lowers them to LLVM vectors.

A vector holds eight floats and supports +, − and ×. LLVM's loop vectoriser would neither keep the
accumulators of a matrix product in registers nor vectorise the FFT.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .kernels import Floats, Shorts, f32

VECTOR_WIDTH = 8
ACCUMULATOR_COUNT = 2 * VECTOR_WIDTH
type Accumulators = NDArray[np.int32]
SHUFFLES: list[Callable[[Floats, Floats], tuple[Floats, Floats]]] = []


def load(array: Floats, start: int) -> Floats:
    """Load a vector from `array[start:]`."""
    return array[start : start + VECTOR_WIDTH].copy()


def store(array: Floats, start: int, values: Floats) -> None:
    """Store a vector at `array[start:]`."""
    array[start : start + VECTOR_WIDTH] = values


def load_halves(array: Floats, first: int, second: int) -> Floats:
    """Load the low half of a vector from offset `first`, and the high half from `second`."""
    return np.concatenate([array[first : first + 4], array[second : second + 4]])


def store_halves(array: Floats, first: int, second: int, values: Floats) -> None:
    """Store the low half of a vector at offset `first`, and the high half at `second`."""
    array[first : first + 4] = values[:4]
    array[second : second + 4] = values[4:]


def broadcast(value: f32) -> Floats:
    """Return a vector with `value` in every lane."""
    return np.full(VECTOR_WIDTH, value, f32)


def init_accumulators(array: Accumulators, start: int, bias: int) -> Accumulators:
    """Load `ACCUMULATOR_COUNT` integers from `array[start:]`, and add `bias` to each."""
    return np.asarray(array[start : start + ACCUMULATOR_COUNT] + np.int32(bias))


def accumulate_winograd(
    sums: Accumulators, weights: NDArray[Any], start: int, x: Shorts, i: int, j: int
) -> Accumulators:
    """Add (x[i] + u)(x[j] + v) to each sum, and likewise for i + 1 and j + 1. Sums may wrap.

    In `weights`, all u precede all v, unless they are bytes: then u and v are interleaved.
    """
    tile = weights[start : start + 4 * ACCUMULATOR_COUNT]
    u, v = (tile.reshape(-1, 2).T if tile.dtype == np.uint8 else tile).reshape(
        2, ACCUMULATOR_COUNT, 2
    )
    return np.asarray(
        sums + ((x[i : i + 2] + u).astype(np.int32) * (x[j : j + 2] + v)).sum(1), np.int32
    )


def convert_accumulators(sums: Accumulators) -> tuple[Floats, Floats]:
    """Convert the accumulators to two vectors of floats."""
    return _split_vectors(sums.astype(f32))


def _split_vectors(values: Floats) -> tuple[Floats, Floats]:
    return values.ravel()[:VECTOR_WIDTH], values.ravel()[VECTOR_WIDTH:]


def shuffle[F: Callable[[Floats, Floats], tuple[Floats, Floats]]](function: F) -> F:
    """Declare a permutation of two vectors. The compiler runs it once to get the shuffle masks."""
    SHUFFLES.append(function)
    return function


# Shuffles are fastest within a 128-bit half. Loads and stores move whole halves more cheaply.


@shuffle
def interleave_halves(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """a0 a1 a2 a3 b0 b1 b2 b3, and a4 a5 a6 a7 b4 b5 b6 b7."""
    return _split_vectors(np.stack([a, b]).reshape(2, 2, 4).transpose(1, 0, 2))


@shuffle
def interleave(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Within halves: a0 b0 a1 b1 a4 b4 a5 b5, and a2 b2 a3 b3 a6 b6 a7 b7."""
    return _split_vectors(np.stack([a, b]).reshape(2, 2, 2, 2).transpose(2, 1, 3, 0))


@shuffle
def deinterleave(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Within halves: a0 a2 b0 b2 a4 a6 b4 b6, and a1 a3 b1 b3 a5 a7 b5 b7."""
    return _split_vectors(np.stack([a, b]).reshape(2, 2, 2, 2).transpose(3, 1, 0, 2))


@shuffle
def reverse_halves(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Within halves: a3 a2 a1 a0 a7 a6 a5 a4, and the same of b."""
    return _split_vectors(np.stack([a, b]).reshape(4, 4)[:, ::-1])
