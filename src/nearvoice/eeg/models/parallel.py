"""Training of several classifiers at once, one per core."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError
from itertools import repeat

from threadpoolctl import threadpool_limits

from ...threads import create_thread_pool
from .training import ProgressCallback, limit_torch_to_one_thread

MAX_WORKERS = 8  # each holds its own copy of the inputs


def train_in_parallel[Task, Result](
    train: Callable[[Task, ProgressCallback], Result],
    tasks: Iterable[Task],
    on_task_done: Callable[[], object],
) -> list[Result]:
    """Return `train(task, check_cancelled)` for each task, in order.

    `train` must pass `check_cancelled` to `train_classifier` as its progress callback, so that an
    interrupt or another task's failure stops it.
    """
    cancel_event = threading.Event()

    def check_cancelled(fraction: float) -> None:
        if cancel_event.is_set():
            raise CancelledError

    results = []
    with (
        limit_torch_to_one_thread(),
        threadpool_limits(1, "blas"),
        create_thread_pool(MAX_WORKERS) as pool,
    ):
        try:
            for result in pool.map(
                train, tasks, repeat(check_cancelled), buffersize=2 * MAX_WORKERS
            ):
                results.append(result)
                on_task_done()
        finally:
            cancel_event.set()
            pool.shutdown(cancel_futures=True)
    return results
