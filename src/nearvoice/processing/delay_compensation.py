"""Aligns a processed stream with its input."""

from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray


def make_silence(template: NDArray[Any], frame_count: int) -> NDArray[Any]:
    """Return `frame_count` frames of zeros, with the channels and dtype of `template`."""
    return np.zeros((frame_count, *template.shape[1:]), template.dtype)


def compensate_delay(
    process: Callable[[Iterator[NDArray[Any]]], Generator[NDArray[Any]]],
    latency: int,
    blocks: Iterable[NDArray[Any]],
) -> Iterator[NDArray[Any]]:
    """Flush `process` with `latency` frames of silence, and drop as many from its start."""

    def append_silence() -> Iterator[NDArray[Any]]:
        block = None
        for block in blocks:
            yield block
        if block is not None:
            yield make_silence(block, latency)

    outputs = process(append_silence())
    try:
        skip_count = latency
        for output in outputs:
            yield output[skip_count:]
            skip_count = max(skip_count - len(output), 0)
    finally:
        outputs.close()
