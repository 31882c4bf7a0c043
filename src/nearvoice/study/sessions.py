"""Listeners' sessions in a study. The page receives neither conditions nor file names."""

import datetime
import secrets
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from filelock import FileLock

from ..errors import InputError
from ..hearing.names import check_name, normalise_name
from ..io import input_registry, tables
from ..validation import check_choice
from ..webui.server import decode_request
from .directory import ANSWER_COLUMNS, Study, Trial, normalise_groups
from .page_files import list_page_files

VALID_ANSWERS = {"pairs": ("a", "b"), "ratings": ("1", "2", "3", "4", "5")}


class Listener(NamedTuple):
    """A listener's name, and their group or ""."""

    name: str
    group: str


class _SignInRequest(msgspec.Struct):
    listener: str
    group: str = ""
    resume: bool = False  # the listener has confirmed that the stored answers are theirs


class _AnswerRequest(msgspec.Struct):
    session: str
    done: int  # the page's count of stored answers, which makes a repeated request idempotent
    answer: str


def shuffle_trials(study: Study, listener_name: str) -> list[Trial]:
    """Return a listener's trial order, from the seed and their name. Retests follow all tests."""
    rng = np.random.default_rng([study.manifest.seed, *listener_name.casefold().encode()])
    shuffled = (study.trials[index] for index in rng.permutation(len(study.trials)))
    return sorted(shuffled, key=lambda trial: trial.repeat)


def build_answer_row(listener: Listener, trial: Trial, answer: str, time: str = "") -> list[object]:
    """Return the cells of one answer, in the order of `ANSWER_COLUMNS`."""
    return [*listener, trial.item, *trial.conditions, answer, trial.repeat, time]


def write_answers(study: Study, listener_name: str, rows: list[list[object]]) -> None:
    """Replace a listener's answer file with `rows`, atomically."""
    path = study.get_answers_path(listener_name)
    input_registry.allow_update(path)
    tables.write_csv(path, ANSWER_COLUMNS[study.manifest.task], rows)


def list_groups(study: Study) -> list[str]:
    """Return the groups from which a new listener chooses. "" stands for no group.

    A version 1 study has no groups in its manifest, so those in its answers are offered.
    """
    if study.manifest.groups:
        return list(study.manifest.groups)
    stored = [listener.group for listener in _read_listeners(study)]
    named = sorted(normalise_groups(filter(None, stored)))
    return [*named, ""] if "" in stored or not named else named


class SessionServer:
    """The request handlers of the study page, for `webui.server.Server`.

    An answer carries a session token, not a name. Signing in invalidates the earlier token of
    that name.

    Raises
    ------
    InputError
        If a stimulus file of `study` is missing.
    """

    def __init__(self, study: Study) -> None:
        self._study = study
        self._lock = FileLock(study.directory / ".answers.lock")  # another process may serve it too
        self._groups = list_groups(study)
        self._listeners_by_token: dict[str, Listener] = {}
        self._urls = {stimulus.key: secrets.token_hex(8) for stimulus in study.stimuli}
        self._paths_by_url = list_page_files("study.html")
        for stimulus in study.stimuli:
            path = study.directory / stimulus.file
            if not path.is_file():
                raise InputError(f"{path}: this stimulus is missing")
            self._paths_by_url[self._urls[stimulus.key]] = path

    def get(self, name: str) -> bytes | None:
        """Return the resource `name`, or None if there is none."""
        if name == "groups.json":
            return msgspec.json.encode(self._groups)
        return self._paths_by_url[name].read_bytes() if name in self._paths_by_url else None

    def post(self, name: str, body: bytes) -> bytes | None:
        """Handle "sign-in" or "answer", and return the listener's progress as JSON."""
        with self._lock:
            if name == "sign-in":
                return self._sign_in(decode_request(body, _SignInRequest))
            if name == "answer":
                return self._store_answer(decode_request(body, _AnswerRequest))
        return None

    def _sign_in(self, request: _SignInRequest) -> bytes:
        """Open a session. For a name with stored answers, that needs `request.resume`."""
        name = " ".join(request.listener.split())
        check_name("listener", name)
        key = normalise_name(name)
        stored = _read_listeners(self._study)
        listener = next((other for other in stored if normalise_name(other.name) == key), None)
        if listener is None:
            if request.group not in self._groups:
                raise InputError("Please choose your group from the list.")
            listener = Listener(name, request.group)
        elif not request.resume:
            return self._encode_progress(listener, None)
        self._listeners_by_token = {
            token: other
            for token, other in self._listeners_by_token.items()
            if normalise_name(other.name) != key
        }
        token = secrets.token_hex(16)
        self._listeners_by_token[token] = listener
        return self._encode_progress(listener, token)

    def _store_answer(self, request: _AnswerRequest) -> bytes:
        listener = self._listeners_by_token.get(request.session)
        if listener is None:
            raise InputError(
                "That answer was not stored: this name has signed in somewhere else, or the study "
                "was started again. Sign in to go on."
            )
        check_choice("answer", request.answer, VALID_ANSWERS[self._study.manifest.task])
        trials = shuffle_trials(self._study, listener.name)
        rows = _read_answer_rows(self._study, self._study.get_answers_path(listener.name))
        if request.done == len(rows) < len(trials):
            now = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
            rows.append(build_answer_row(listener, trials[len(rows)], request.answer, now))
            write_answers(self._study, listener.name, rows)
        return self._encode_progress(listener, request.session)

    def _encode_progress(self, listener: Listener, token: str | None) -> bytes:
        trials = shuffle_trials(self._study, listener.name)
        answer_count = len(
            _read_answer_rows(self._study, self._study.get_answers_path(listener.name))
        )
        stimulus_urls = []
        if answer_count < len(trials):
            trial = trials[answer_count]
            stimulus_urls = [self._urls[trial.item, condition] for condition in trial.conditions]
        progress = {
            "listener": listener.name,
            "group": listener.group,
            "session": token,
            "task": self._study.manifest.task,
            "done": answer_count,
            "total": len(trials),
            "stimuli": stimulus_urls,
        }
        return msgspec.json.encode(progress)


def _read_listeners(study: Study) -> list[Listener]:
    first_rows = (_read_answer_rows(study, path)[0] for path in study.list_answer_paths())
    return [Listener(str(name), str(group)) for name, group, *_ in first_rows]


def _read_answer_rows(study: Study, path: Path) -> list[list[object]]:
    if not path.exists():
        return []
    columns = ANSWER_COLUMNS[study.manifest.task]
    rows = tables.read_columns(path, columns, number_columns=[])
    return [[row.cells[column] for column in columns] for row in rows]
