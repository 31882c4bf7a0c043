"""The one check that no output overwrites an input, or a file that appeared in the meantime.

Readers register each file that they open, and every write consults the registry first. The check
therefore also covers files that a command was not given directly, such as those listed in a table.
The registry is a context variable: outside `track_inputs`, nothing is recorded.
"""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError


class OutputExistsError(InputError):
    """An output exists, and overwriting was not allowed."""


@dataclass
class _Registry:
    input_ids: set[Hashable] = field(default_factory=set)
    exclusive_outputs: set[Path] = field(default_factory=set)  # must not exist when committed


_current_registry: ContextVar[_Registry | None] = ContextVar("input_registry", default=None)


@contextmanager
def track_inputs() -> Iterator[None]:
    """Record inputs until the block ends. A nested block shares the outer block's registry."""
    with _current_registry.set(_get_registry()):
        yield


def get_file_id(path: Path) -> Hashable:
    """Return a value that is equal for all names of one file, including links."""
    try:
        status = path.stat()
    except OSError:
        return path
    return status.st_dev, status.st_ino


def register_input(*paths: Path) -> None:
    """Protect `paths` from being overwritten."""
    _get_registry().input_ids.update(map(get_file_id, paths))


def allow_update(path: Path) -> None:
    """Unregister a file that was read in order to be modified, such as a profile."""
    _get_registry().input_ids.discard(get_file_id(path))


def check_outputs(outputs: Iterable[Path | None], overwrite: bool = True) -> None:
    """Validate output paths. Call this before the work too, so that a refusal wastes none.

    Parameters
    ----------
    outputs : iterable of Path or None
        None is ignored.
    overwrite : bool
        If false, no output may exist, either now or when it is first written.

    Raises
    ------
    InputError
        If an output is a registered input.
    OutputExistsError
        If an output exists and `overwrite` is false.
    """
    registry = _get_registry()
    paths = [path for path in outputs if path]
    existing_paths = [path for path in paths if path.exists()]
    for path in existing_paths:
        if get_file_id(path) in registry.input_ids:
            raise InputError(f"{path} is an input, and an input is never overwritten")
    if not overwrite:
        if existing_paths:
            raise _create_exists_error(existing_paths[0])
        registry.exclusive_outputs.update(paths)


def reserve_output(path: Path) -> None:
    """Create `path` exclusively if `check_outputs` forbade overwriting it.

    Of two processes that are about to rename a file to `path`, only one gets past this call.
    """
    exclusive_outputs = _get_registry().exclusive_outputs
    if path in exclusive_outputs:
        try:
            path.touch(exist_ok=False)
        except FileExistsError:
            raise _create_exists_error(path) from None
        exclusive_outputs.discard(path)


def _get_registry() -> _Registry:
    return _current_registry.get() or _Registry()


def _create_exists_error(path: Path) -> OutputExistsError:
    return OutputExistsError(f"{path} exists already; add --overwrite to replace it")
