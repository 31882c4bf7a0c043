"""Terminal input and output. Messages go to standard error, so that results can be piped."""

import os
import queue
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from select import select
lazy import termios
lazy import tty

import typer
lazy from rich.console import Console
lazy from rich.progress import Progress

PROGRESS_DELAY_S = 1.0  # work that ends sooner shows no progress
PROGRESS_LOG_INTERVAL_S = 5.0
_CTRL_D = b"\x04"
_ESCAPE = b"\x1b"
_MAX_ESCAPE_SEQUENCE_BYTES = 32


def strip_control_characters(text: object) -> str:
    """Replace control characters with "?", since users' names may contain escape sequences."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", str(text))


def print_status(message: str) -> None:
    """Print a line on standard error."""
    print(strip_control_characters(message), file=sys.stderr, flush=True)


def print_table(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print aligned columns on standard output, with floats to three decimal places."""
    lines = [[_format_cell(value) for value in row] for row in (columns, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for cells in lines:
        print("  ".join(map(str.ljust, cells, widths, strict=True)).rstrip())


@contextmanager
def show_progress(title: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a thread-safe callback that adds an amount, out of `total`, to the progress.

    A terminal shows a bar. Other outputs get a line every `PROGRESS_LOG_INTERVAL_S`.
    """
    lock = threading.Lock()
    completed = 0.0
    next_report_at = time.monotonic() + PROGRESS_DELAY_S
    bar: Progress | None = None

    def on_progress(amount: float) -> None:
        nonlocal completed, next_report_at, bar
        with lock:
            completed += amount
            if bar is None and time.monotonic() > next_report_at:
                if sys.stderr.isatty():
                    console = Console(stderr=True)
                    bar = Progress(console=console, transient=True, redirect_stdout=False)
                    exit_stack.enter_context(bar).add_task(title, total=total)
                else:
                    next_report_at = time.monotonic() + PROGRESS_LOG_INTERVAL_S
                    print_status(f"{title}: {min(completed / total, 1):.0%}")
            if bar is not None:
                bar.update(bar.task_ids[0], completed=completed)

    with ExitStack() as exit_stack:
        yield on_progress


def read_keys() -> Iterator[str]:
    """Yield each key in lower case as it is pressed or, from a pipe, each non-space character."""
    while True:
        with _set_cbreak_mode():  # not across `yield`, since the caller may abandon the iterator
            key = _read_key()
        if key is None:
            return
        yield key


@contextmanager
def read_keys_in_background(quit_key: str) -> Iterator[queue.Queue[str]]:
    """Yield a queue of the keys that `read_keys` would yield, up to `quit_key`."""
    keys: queue.Queue[str] = queue.Queue()

    def enqueue_keys() -> None:
        try:
            for key in iter(_read_key, None):
                keys.put(key)
                if key == quit_key:
                    return
        except KeyboardInterrupt:  # on Windows, Ctrl-C is raised in the reading thread
            keys.put(quit_key)

    with _set_cbreak_mode():
        threading.Thread(target=enqueue_keys, daemon=True).start()
        yield keys


def _format_cell(value: object) -> str:
    return f"{value:.3f}" if isinstance(value, float) else strip_control_characters(value)


def _read_key() -> str | None:
    """Return the next key, or None at the end of input."""
    is_terminal = sys.stdin.isatty()
    if is_terminal and sys.platform == "win32":
        try:
            return typer.getchar().lower()
        except EOFError:
            return None
    # Unbuffered, because a daemon thread that holds the buffer's lock would abort Python's exit.
    while (data := os.read(0, 1)) not in (b"", _CTRL_D):
        # An arrow key sends an escape sequence such as "[A", which must not count as two keys.
        if is_terminal and data == _ESCAPE and select([0], [], [], 0)[0]:
            data += os.read(0, _MAX_ESCAPE_SEQUENCE_BYTES)
        if is_terminal or not data.isspace():
            return data.decode(errors="replace").lower()
    return None


@contextmanager
def _set_cbreak_mode() -> Iterator[None]:
    """Make a POSIX terminal deliver keys at once, without echo. Pending keys are not discarded."""
    if sys.platform == "win32" or not sys.stdin.isatty():
        yield
        return
    attributes = tty.setcbreak(0, termios.TCSANOW)
    try:
        yield
    finally:
        termios.tcsetattr(0, termios.TCSANOW, attributes)
