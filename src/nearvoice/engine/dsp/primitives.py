"""Small kernels that several stages use."""

from ..runtime.kernels import Floats, f32, inline, kernel
from ..runtime.simd import interleave


@inline
def slew_limit(current: f32, target: f32, max_step: f32) -> f32:
    """Return `current` moved towards `target` by at most `max_step`."""
    return current + min(max(target - current, -max_step), max_step)


@kernel
def compute_mean_square(samples: Floats) -> f32:
    total = f32(0)
    for n in range(len(samples)):
        total += samples[n] * samples[n]
    return total / f32(len(samples))


@inline
def _add_pairs(a: Floats, b: Floats) -> Floats:
    low, high = interleave(a, b)
    return low + high


@inline
def reduce_four(a: Floats, b: Floats, c: Floats, d: Floats) -> Floats:
    """Return a vector whose two halves add up to the sums of the elements of a, b, c and d."""
    return _add_pairs(_add_pairs(a, c), _add_pairs(b, d))
