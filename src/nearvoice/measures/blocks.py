"""Block-wise access to signals, so that a measure's memory does not grow with their duration."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Any, Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..io.blocks import BlockSpool, rechunk_blocks, resample_blocks
from ..samples import Floats

BLOCK_LENGTH = 1 << 15


class Signal(Protocol):
    """An array of shape (frames,) or (frames, channels), or a `SpooledSignal`."""

    def __len__(self) -> int: ...

    def __getitem__(self, frames: slice, /) -> NDArray[Any]: ...


class SpooledSignal:
    """A signal in a temporary file, which can be sliced like an array.

    It is not memory-mapped, because mapped pages count towards the resident set size.

    Parameters
    ----------
    blocks
        The content: at least one frame, in arrays of shape (frames,) or (frames, channels).
    stack
        Closing it deletes the file.
    """

    def __init__(self, blocks: Iterable[Floats], stack: ExitStack) -> None:
        self._spool = stack.enter_context(BlockSpool())
        self._frame_count = 0
        for block in rechunk_blocks(blocks, BLOCK_LENGTH):
            self._spool.append(block)
            self._frame_count += len(block)

    def __len__(self) -> int:
        return self._frame_count

    def __getitem__(self, frames: slice, /) -> Floats:
        start, stop, _ = frames.indices(self._frame_count)
        if start >= stop:
            return self._spool[0][:0]
        first_index, offset = divmod(start, BLOCK_LENGTH)
        indices = range(first_index, (stop - 1) // BLOCK_LENGTH + 1)
        samples = np.concatenate([self._spool[index] for index in indices])
        return samples[offset : offset + stop - start]


def iter_blocks(signal: Signal) -> Iterator[NDArray[Any]]:
    """Yield `signal` in consecutive blocks of at most `BLOCK_LENGTH` frames."""
    for start in range(0, len(signal), BLOCK_LENGTH):
        yield signal[start : start + BLOCK_LENGTH]


def iter_block_pairs(clean: Signal, degraded: Signal) -> Iterator[NDArray[np.float64]]:
    """Yield two mono signals of equal length as float64 blocks of shape (frames, 2)."""
    if len(clean) != len(degraded):
        raise ValueError(f"clean has {len(clean)} samples, but degraded has {len(degraded)}")
    for pair in zip(iter_blocks(clean), iter_blocks(degraded), strict=True):
        yield np.stack(pair, axis=1, dtype=np.float64)


def compute_covariance(clean: Signal, degraded: Signal) -> NDArray[np.float64]:
    """Return the (2, 2) covariance matrix of two mono signals of equal length."""
    sums = np.zeros(2)
    products = np.zeros((2, 2))
    for block in iter_block_pairs(clean, degraded):
        sums += block.sum(axis=0)
        products += block.T @ block
    return products / len(clean) - np.outer(sums, sums) / len(clean) ** 2


def iter_windows(
    blocks: Iterable[NDArray[Any]], window_length: int, hop: int
) -> Iterator[NDArray[Any]]:
    """Yield the sliding windows over axis 0 of the concatenated blocks, in batches.

    Each batch has shape (windows, *block.shape[1:], window_length), and at least one window.
    """
    pending = None
    for block in blocks:
        pending = block if pending is None else np.concatenate([pending, block])
        if len(pending) >= window_length:
            windows = sliding_window_view(pending, window_length, axis=0)[::hop]
            yield windows
            pending = pending[len(windows) * hop :]


def resample_mono(blocks: Iterable[Floats], from_rate: int, to_rate: int) -> Iterable[Floats]:
    """Resample a stream of blocks of shape (frames,), without delay."""
    if from_rate == to_rate:
        return blocks
    columns = (block[:, None] for block in blocks)
    return (block[:, 0] for block in resample_blocks(columns, from_rate, to_rate))


def slice_blocks(blocks: Iterable[Floats], start: int, stop: int) -> Iterator[Floats]:
    """Yield samples `start` to `stop` of a mono stream, with zeros for those outside it."""
    yield from _iter_zeros(min(stop, 0) - start)
    position = 0
    for block in blocks:
        if position >= stop:
            break
        if position + len(block) > start:
            yield block[max(start - position, 0) : stop - position]
        position += len(block)
    yield from _iter_zeros(stop - max(position, start))


def _iter_zeros(count: int) -> Iterator[Floats]:
    for start in range(0, count, BLOCK_LENGTH):
        yield np.zeros(min(BLOCK_LENGTH, count - start), np.float32)
