"""Tools for streams of audio blocks: rechunking, resampling, and spooling to a temporary file."""

import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
lazy import soxr

from ..errors import NearvoiceError
from ..samples import Floats


def rechunk_blocks(blocks: Iterable[NDArray[Any]], frame_count: int) -> Iterator[NDArray[Any]]:
    """Yield the same frames in blocks of `frame_count`. Only the last block may be shorter."""
    pending: list[NDArray[Any]] = []
    pending_count = 0
    for block in blocks:
        while pending_count + len(block) >= frame_count:
            head, block = np.split(block, [frame_count - pending_count])
            yield np.concatenate([*pending, head]) if pending else head
            pending = []
            pending_count = 0
        if len(block):
            pending.append(block)
            pending_count += len(block)
    if pending:
        yield np.concatenate(pending)


def resample_blocks(blocks: Iterable[Floats], from_rate: int, to_rate: int) -> Iterator[Floats]:
    """Yield `blocks`, of shape (frames, channels), at another sample rate."""
    resampler = None
    for block in blocks:
        resampler = resampler or soxr.ResampleStream(from_rate, to_rate, block.shape[1])
        yield resampler.resample_chunk(block)
    if resampler:
        yield resampler.resample_chunk(block[:0], last=True)


class BlockSpool:
    """A thread-safe, append-only list of arrays that is stored in an anonymous temporary file."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (closed by __exit__)
        self._lock = threading.Lock()
        self._entries: list[tuple[int, tuple[int, ...], np.dtype[Any]]] = []  # offset, shape, dtype
        self._size = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        with suppress(OSError):  # flushing fails again after a failed write
            self._file.close()

    def __len__(self) -> int:
        return len(self._entries)

    def __getitem__(self, index: int) -> NDArray[Any]:
        offset, shape, dtype = self._entries[index]
        block = np.empty(shape, dtype)
        with self._lock:
            self._file.seek(offset)
            self._file.readinto(block.data)
        return block

    def append(self, block: NDArray[Any]) -> None:
        """Store a copy of `block`."""
        with self._lock:
            try:
                self._file.seek(self._size)
                self._file.write(np.ascontiguousarray(block).data)
                self._file.flush()
            except OSError as error:
                raise NearvoiceError(
                    f"a temporary file in {tempfile.gettempdir()} could not be written: "
                    f"{error.strerror}; set TMPDIR to another directory"
                ) from None
            self._entries.append((self._size, block.shape, block.dtype))
            self._size += block.nbytes
