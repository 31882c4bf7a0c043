"""Records what each output was made from, so that a stale output is not taken for a current one."""

import copy
import hashlib
import os
import threading
import time
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import msgspec

from .. import __version__
from ..errors import NearvoiceError
from ..io import storage
from ..io.documents import Document
from ..processing.options import Options
from ..processing.weights import load_network_weights
from .enhancement import FileState, Job, JobResult, get_file_state

# A manifest is rewritten whole, so with many short files a write per file would take most of the
# time. Writes are spaced so that they take at most this fraction of it.
MAX_WRITE_TIME_FRACTION = 0.03


class BatchManifest(Document, kw_only=True):
    """The fingerprints of one output directory, by file name digest. Losing it loses no result."""

    LIMIT_MB = 100

    format: str = "nearvoice batch"
    version: int = 1
    fingerprints: dict[str, str] = msgspec.field(default_factory=dict, name="origins")


class ManifestStore:
    """Reads and updates the manifests for one run. Any thread may call `record` and `flush`.

    Parameters
    ----------
    options, loudness_lufs
        As for `enhance_files`. The weights are identified by their content, not their path.
    """

    def __init__(self, options: Options, loudness_lufs: float | None) -> None:
        self._options = options
        self._loudness_lufs = loudness_lufs
        self._manifests: dict[Path, BatchManifest] = {}  # by output directory
        self._pending: defaultdict[Path, dict[str, str]] = defaultdict(dict)  # likewise
        self._next_write_time = 0.0
        self._lock = threading.Lock()

    def has_record(self, target: Path) -> bool:
        """Return whether an earlier run wrote a file at `target`."""
        return self._get_fingerprint(target) is not None

    def is_current(self, job: Job) -> bool:
        """Return whether the existing target was made from today's source, options and weights."""
        file_states = (get_file_state(job.source), get_file_state(job.target))
        return self._get_fingerprint(job.target) == self._compute_fingerprint(file_states)

    def record(self, result: JobResult) -> None:
        """Record the output of `result`, if it has one."""
        if all(result.file_states):
            target = result.job.target
            fingerprint = self._compute_fingerprint(result.file_states)
            with self._lock:
                self._pending[target.parent][_compute_digest(target.name)] = fingerprint
            self.flush(only_if_due=True)

    def flush(self, only_if_due: bool = False) -> None:
        """Write the pending records. A data directory that cannot be written is no error."""
        with self._lock:
            start_time = time.monotonic()
            if not self._pending or (only_if_due and start_time < self._next_write_time):
                return
            for directory, fingerprints in self._pending.items():
                with suppress(OSError, NearvoiceError), storage.lock_data_directory():
                    manifest = _read_manifest(directory)
                    manifest.fingerprints |= fingerprints
                    manifest.write(_get_manifest_path(directory))
            self._pending.clear()
            elapsed_s = time.monotonic() - start_time
            self._next_write_time = start_time + elapsed_s / MAX_WRITE_TIME_FRACTION

    @cached_property
    def _configuration(self) -> tuple[object, ...]:
        weights_digest = None
        if self._options.settings.estimator == "neural":
            weights_digest = hashlib.sha256(load_network_weights(self._options.model)).hexdigest()
        options = copy.replace(self._options, model=None)
        return options, self._loudness_lufs, weights_digest, __version__

    def _compute_fingerprint(self, file_states: tuple[FileState | None, ...]) -> str:
        return _compute_digest(repr((file_states, self._configuration)))

    def _get_fingerprint(self, target: Path) -> str | None:
        if target.parent not in self._manifests:
            self._manifests[target.parent] = _read_manifest(target.parent)
        return self._manifests[target.parent].fingerprints.get(_compute_digest(target.name))


def _get_manifest_path(output_directory: Path) -> Path:
    name = _compute_digest(str(output_directory.resolve()))
    return storage.get_data_directory() / "batches" / f"{name}.json"


def _read_manifest(output_directory: Path) -> BatchManifest:
    """Return an empty manifest for a missing, damaged or newer file, which `write` then keeps."""
    with suppress(OSError, NearvoiceError):
        return BatchManifest.read(_get_manifest_path(output_directory))
    return BatchManifest()


def _compute_digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:24]
