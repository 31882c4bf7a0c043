"""The digits-in-noise test in a study: one listener's session, and the mean over listeners."""

import copy
import hashlib
import io
import os
import secrets
import threading
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import filelock
import msgspec
import soundfile

from ..errors import InputError
from ..fitting.digit_test import DigitTest
from ..fitting.digit_trials import MAX_INTERVAL_WIDTH_DB, TRIAL_COUNT
from ..hearing.digit_results import DigitResult
from ..hearing.names import Name, check_name
from ..io import storage
from ..io.documents import Document
from ..processing.enhancer import Enhancer
from ..processing.options import Options
from ..reporting.intervals import compute_mean_ci
from ..webui.server import decode_request
from .page_files import list_page_files


class DigitRecord(Document, kw_only=True):
    """One listener's test. It is stored after every answer, so `result` may be unfinished.

    Version 2 added `result.situation` and `result.settings.content`.
    """

    format: str = "nearvoice digits"
    version: int = 2
    listener: Name
    seed: int
    result: DigitResult

    @classmethod
    def read_all(cls, directory: Path) -> list[Self]:
        """Read every record in `directory`. Raises `InputError` if there is none."""
        records = [cls.read(path) for path in sorted(directory.glob("digits-*.json"))]
        if not records:
            raise InputError(
                f"{directory} has no answers yet: nearvoice study digits {directory} NAME"
            )
        return records

    @property
    def is_finished(self) -> bool:
        """Whether every trial has an answer."""
        return len(self.result.trials) >= TRIAL_COUNT


class _NextRequest(msgspec.Struct):
    test_id: str  # from listener.json, when the page was loaded
    stimulus: str = ""  # the URL of the answered trial, which makes a repeated request idempotent
    response: str = ""


class DigitSession:
    """The request handlers of one listener's test. Create it with `open_digit_session`.

    The page receives neither the digits nor the condition.

    Attributes
    ----------
    test : DigitTest
        The state after the last stored answer.
    """

    def __init__(
        self,
        path: Path,
        listener: str,
        test: DigitTest,
        options: Options,
        volume_db: float | None,
        on_finish: Callable[[DigitResult], None],
    ) -> None:
        self.test = test
        self._path = path
        self._listener = listener
        self._options = options
        self._volume_db = volume_db
        self._on_finish = on_finish
        # It survives a restart for the same listener and directory, and changes for any other.
        self._test_id = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()
        self._page_files = list_page_files("digits.html")
        self._lock = threading.Lock()
        self._render_trial()

    def get(self, name: str) -> bytes | None:
        """Return the resource `name`, or None if there is none."""
        if name == "listener.json":
            return msgspec.json.encode({"listener": self._listener, "test_id": self._test_id})
        with self._lock:
            if name == self._stimulus_url:
                return self._stimulus_wav
        return self._page_files[name].read_bytes() if name in self._page_files else None

    def post(self, name: str, body: bytes) -> bytes | None:
        """Handle "next": store a response, if there is one, and return the progress as JSON."""
        if name != "next":
            return None
        request = decode_request(body, _NextRequest)
        if request.test_id != self._test_id:
            raise InputError(
                "This page is from an earlier test, and cannot go on. The next listener should "
                "open the page again."
            )
        with self._lock:
            if request.stimulus == self._stimulus_url and not self.test.done:
                self._store_response(request.response)
            progress = {
                "done": len(self.test.trials),
                "total": TRIAL_COUNT,
                "stimulus": None if self.test.done else self._stimulus_url,
            }
        return msgspec.json.encode(progress)

    def _store_response(self, response: str) -> None:
        """Advance a copy of the test, so that a failed write leaves the trial unanswered."""
        test = copy.deepcopy(self.test)
        test.answer(response)
        DigitRecord(listener=self._listener, seed=test.seed, result=test.result()).write(self._path)
        self.test = test
        self._render_trial()
        if test.done:
            self._on_finish(test.result())

    def _render_trial(self) -> None:
        options = copy.replace(self._options, settings=self.test.settings_now, live=True)
        enhancer = Enhancer.of(self.test.sample_rate, 1, options)
        if self._volume_db is not None:
            enhancer.volume_db = self._volume_db
        output = enhancer.process(self.test.sound())
        wav = io.BytesIO()
        soundfile.write(wav, output, self.test.sample_rate, "FLOAT", format="WAV")
        self._stimulus_url = f"{secrets.token_hex(8)}.wav"
        self._stimulus_wav = wav.getvalue()


@contextmanager
def open_digit_session(
    directory: Path,
    listener: str,
    options: Options,
    *,
    situation: str | None = None,
    volume_db: float | None = None,
    on_finish: Callable[[DigitResult], None] = lambda result: None,
) -> Iterator[DigitSession]:
    """Start or resume a listener's test, and hold an exclusive lock on their record.

    Parameters
    ----------
    directory
        Stores one record per listener.
    listener
        A name or code. Case and spacing are ignored.
    options
        The processing of the trials. `options.settings` is compared with no noise reduction.
    situation
        The name of the situation that the settings came from, for the result.
    volume_db
        The playback volume. By default it is that of a new live `Enhancer`.
    on_finish
        Called with the result, after the last answer has been stored.

    Yields
    ------
    DigitSession

    Raises
    ------
    InputError
        If the settings reduce no noise; or if the listener is being tested by another process,
        has finished, or began with other settings.
    """
    check_name("listener", listener)
    if not options.settings.max_reduction_db:
        raise InputError(
            "the digits test compares noise reduction with none, but these settings reduce no "
            "noise. Choose a strength from 1 to 10"
        )
    # This formula is part of the stored format: it must find the records of earlier releases.
    key = " ".join(unicodedata.normalize("NFKC", listener).casefold().split())
    path = directory / f"digits-{storage.make_file_name(key)}.json"
    lock = filelock.FileLock(path.with_name(f".{path.stem}.lock"), blocking=False)
    try:
        acquired_lock = lock.acquire()
    except filelock.Timeout:
        raise InputError(
            f"{listener!r} is being tested in {directory} by another command. Stop that one first"
        ) from None
    with acquired_lock:
        if path.exists():
            test = _resume_test(DigitRecord.read(path), options)
        else:
            test = DigitTest(options.settings, situation=situation)
        yield DigitSession(path, listener, test, options, volume_db, on_finish)


def compute_mean_benefit(records: list[DigitRecord]) -> tuple[int, float, float, float]:
    """Average the benefit over the finished tests that measured one.

    Returns
    -------
    listener_count : int
    mean_db, low_db, high_db : float
        The mean and its 95% interval, as `compute_mean_ci` gives them.
    """
    benefits_db = [
        record.result.benefit.estimate_db
        for record in records
        if record.is_finished and record.result.benefit
    ]
    limit_db = max([float(MAX_INTERVAL_WIDTH_DB), *map(abs, benefits_db)])
    return len(benefits_db), *compute_mean_ci(benefits_db, (-limit_db, limit_db))


def _resume_test(record: DigitRecord, options: Options) -> DigitTest:
    result = record.result
    if record.is_finished:
        raise InputError(f"{record.listener!r} has finished. To test again, use another name")
    if result.settings != options.settings:
        raise InputError(f"{record.listener!r} began with other settings: {result.settings}")
    return DigitTest(result.settings, record.seed, result.trials, situation=result.situation)
