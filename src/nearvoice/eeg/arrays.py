"""Array types, and operations on masks and missing samples."""

import numpy as np
from numpy.typing import NDArray

type Doubles = NDArray[np.float64]
type Indices = NDArray[np.int64]
type Mask = NDArray[np.bool_]


def find_runs(mask: Mask) -> Indices:
    """Return the start and stop index of each run of true values, with shape (runs, 2)."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def reduce_any(mask: Mask, edges: Indices) -> Mask:
    """Return whether `mask[edges[i] : edges[i + 1]]` has a true value, for each `i`.

    An empty interval takes the value of the sample in which it lies.
    """
    cumulative = np.concatenate([[0], np.cumsum(mask)])
    starts = edges[:-1].clip(0, len(mask) - 1)
    return cumulative[edges[1:].clip(starts + 1, len(mask))] > cumulative[starts]


def get_first_finite(samples: Doubles) -> Doubles:
    """Return each row's first finite value, or its first value if none is finite."""
    return samples[np.arange(len(samples)), np.isfinite(samples).argmax(axis=1)]


def forward_fill(samples: Doubles, initial: Doubles | None = None) -> Doubles:
    """Replace non-finite values of `samples` (channels, samples) in place by the preceding value.

    Leading ones take `initial`, which defaults to each channel's first finite value, or 0.
    """
    is_finite = np.isfinite(samples)
    if initial is None:
        initial = np.nan_to_num(get_first_finite(samples), posinf=0, neginf=0)
    for channel in np.flatnonzero(~is_finite.all(axis=1)):
        indices = np.where(is_finite[channel], np.arange(samples.shape[1]), -1)
        sources = np.maximum.accumulate(indices)
        samples[channel] = np.where(sources < 0, initial[channel], samples[channel, sources])
    return samples
