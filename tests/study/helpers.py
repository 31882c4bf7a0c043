"""Builders of small studies, and a client that sends the study page's requests."""

import json
from pathlib import Path

from nearvoice.io import audio_writer
from nearvoice.study import designs
from nearvoice.study.answers import read_answers
from nearvoice.study.sessions import SessionServer, shuffle_trials
from tests.helpers import SAMPLE_RATE


def write_conditions(signals, directory="own"):
    """Write one item per condition, from a mapping of condition names to samples."""
    for name, samples in signals.items():
        path = Path(directory, name, "one.wav")
        audio_writer.write_audio(path, [samples], SAMPLE_RATE, 1, "FLOAT")
    return Path(directory)


def create_study(speech, conditions=("x", "y", "z"), **options):
    """Design a study in study/, whose conditions all hold the same second of speech."""
    excerpt = speech[SAMPLE_RATE // 2 : 3 * SAMPLE_RATE // 2]
    directory = write_conditions(dict.fromkeys(conditions, excerpt))
    return designs.design_custom_study(Path("study"), directory, **options)


def post_json(server, action, **request):
    return json.loads(server.post(action, json.dumps(request).encode()))


def answer_trials(study, listener, choose_answer, count=None, group=""):
    """Sign in, and answer the first `count` trials with `choose_answer(trial)`."""
    server = SessionServer(study)
    progress = post_json(server, "sign-in", listener=listener, group=group)
    for trial in shuffle_trials(study, listener)[:count]:
        progress = post_json(
            server,
            "answer",
            session=progress["session"],
            done=progress["done"],
            answer=choose_answer(trial),
        )
    return progress


def read_stored_answers(study):
    return read_answers(study.list_answer_paths(), study.stimuli).responses
