"""The data directory, size-limited reads, and atomic writes."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_data_path
lazy import filelock

from ..errors import InputError, NearvoiceError
from . import input_registry

LOCK_TIMEOUT_S = 20
# A temporary file is named .OUTPUT_ID.WRITER_ID.part. Its writer holds the .lock file beside it.
_TEMPORARY_NAME = re.compile(r"(?P<prefix>\.(?P<output_id>[a-z0-9-]+)\.[0-9a-f]{8})\..*(part|lock)")


def get_data_directory() -> Path:
    """Return the directory of profiles, fitting checkpoints and batch manifests."""
    return Path(os.environ.get("NEARVOICE_HOME") or user_data_path("nearvoice"))


@contextmanager
def lock_data_directory() -> Iterator[None]:
    """Hold a reentrant lock on the data directory, against other threads and processes."""
    directory = get_data_directory()
    try:
        with filelock.FileLock(directory / "lock", timeout=LOCK_TIMEOUT_S, is_singleton=True):
            yield
    except filelock.Timeout:
        raise NearvoiceError(
            f"{directory} has been locked for {LOCK_TIMEOUT_S} s. Try again"
        ) from None


def make_file_name(text: str) -> str:
    """Return a safe file name that is unique to `text`, even on a case-insensitive file system."""
    slug = re.sub(r"[^a-z0-9]+", "-", text.lower())[:40].strip("-")
    return f"{slug}-{hashlib.sha256(os.fsencode(text)).hexdigest()[:10]}".lstrip("-")


def read_text(path: Path, limit_mb: int) -> str:
    """Return the content of a UTF-8 file, or raise `InputError` if it exceeds `limit_mb`."""
    input_registry.register_input(path)
    with path.open("rb") as file:
        content = file.read(limit_mb * 10**6 + 1)
    if len(content) > limit_mb * 10**6:
        raise InputError(f"{path}: larger than the limit of {limit_mb} MB")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text. From a spreadsheet, save as CSV UTF-8") from None


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path, and rename it to `path` if the block raises no exception.

    Raises
    ------
    InputError
        If `input_registry` forbids writing `path`.
    """
    input_registry.check_outputs([path])
    path.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".{make_file_name(path.name)}.{os.urandom(4).hex()}"
    temporary_path = path.with_name(f"{prefix}.part")
    lock_path = path.with_name(f"{prefix}.lock")
    try:
        # Locks are mandatory on Windows and SMB, so the temporary file itself cannot be locked.
        with filelock.FileLock(lock_path):
            yield temporary_path
            input_registry.reserve_output(path)
            temporary_path.replace(path)
    finally:
        for leftover_path in (temporary_path, lock_path):
            with suppress(OSError):
                leftover_path.unlink()


def remove_temporary_files(paths: Iterable[Path]) -> None:
    """Delete the temporary files of killed writers of `paths`. Those of live writers stay."""
    outputs = {(path.parent, make_file_name(path.name)) for path in paths}
    for directory in {directory for directory, _ in outputs}:
        for temporary_path in directory.glob(".*"):
            match = _TEMPORARY_NAME.fullmatch(temporary_path.name)
            if match and (directory, match["output_id"]) in outputs:
                lock_path = directory / f"{match['prefix']}.lock"
                with suppress(OSError):  # includes filelock.Timeout: the writer is alive
                    with filelock.FileLock(lock_path, blocking=False):
                        pass
                    temporary_path.unlink(missing_ok=True)
                    lock_path.unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    """Write `content` to `path` atomically and durably."""
    with write_atomically(path) as temporary_path, temporary_path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
