"""Thread pools. The engine, the codecs and PyTorch release the GIL, so threads run in parallel."""

import contextvars
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from .samples import Floats


def create_thread_pool(max_workers: int) -> ThreadPoolExecutor:
    """Return a pool of at most one thread per core, with the caller's context variables."""
    return ThreadPoolExecutor(
        min(max_workers, os.process_cpu_count() or 1),
        initializer=_set_context_variables,
        initargs=(contextvars.copy_context(),),
    )


@contextmanager
def prefetch_blocks(blocks: Iterator[Floats]) -> Iterator[Iterator[Floats]]:
    """Yield an iterator over `blocks` that produces each next block in a background thread.

    Leaving the context waits for the block in progress, so `blocks` must not read from a pipe.
    """

    def iterate_blocks() -> Iterator[Floats]:
        future = pool.submit(next, blocks, None)
        while (block := future.result()) is not None:
            future = pool.submit(next, blocks, None)
            yield block

    with create_thread_pool(1) as pool:
        yield iterate_blocks()


def _set_context_variables(context: contextvars.Context) -> None:
    for variable, value in context.items():
        variable.set(value)
