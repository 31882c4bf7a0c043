import json
import shutil
from pathlib import Path

import pytest

import nearvoice as nv
from nearvoice.study.answers import read_answers
from nearvoice.study.directory import Study
from nearvoice.study.sessions import SessionServer, list_groups
from tests.helpers import STORED_DIRECTORY
from tests.study.helpers import answer_trials, create_study, post_json, read_stored_answers


@pytest.fixture
def study(speech):
    return create_study(speech, groups=["NH", "HI", " nh"])


def test_repeated_answer_request_is_stored_once(study):
    server = SessionServer(study)
    token = post_json(server, "sign-in", listener="Ann", group="NH")["session"]
    for answer in "ab":
        assert post_json(server, "answer", session=token, done=0, answer=answer)["done"] == 1
    assert read_stored_answers(study).b_won.tolist() == [0]


@pytest.mark.parametrize("spelling", ["josé ray", " JOSÉ  Ray", "Jose\u0301 Ray"])
def test_known_name_needs_confirmation_and_invalidates_earlier_session(study, spelling):
    server = SessionServer(study)
    first_token = post_json(server, "sign-in", listener="José Ray", group="NH")["session"]
    post_json(server, "answer", session=first_token, done=0, answer="a")
    progress = post_json(server, "sign-in", listener=spelling, group="HI")
    assert [progress[key] for key in ("session", "listener", "group")] == [None, "José Ray", "NH"]
    second_token = post_json(server, "sign-in", listener=spelling, resume=True)["session"]
    with pytest.raises(nv.InputError, match="not stored"):
        post_json(server, "answer", session=first_token, done=1, answer="a")
    post_json(server, "answer", session=second_token, done=1, answer="b")
    assert read_stored_answers(study)[["listener", "group", "b_won"]].to_numpy().tolist() == [
        ["José Ray", "NH", 0],
        ["José Ray", "NH", 1],
    ]


@pytest.mark.parametrize("group", ["", "nh ", "other"])
def test_group_must_be_in_list(study, group):
    server = SessionServer(Study.read(study.directory))
    assert json.loads(server.get("groups.json")) == ["NH", "HI"]
    with pytest.raises(nv.InputError, match="choose your group"):
        post_json(server, "sign-in", listener="Ann", group=group)


def test_run_adds_groups_to_those_of_version_1_answers(run_cli, speech, monkeypatch):
    study = create_study(speech, ["bright", "dull"], groups=["typed"])
    answer_trials(study, "Ann", lambda trial: "a", group="typed")
    shutil.copy(STORED_DIRECTORY / "study-1/study.json", "study")
    assert list_groups(Study.read(Path("study"))) == ["typed"]
    monkeypatch.setattr("nearvoice.cli.study.run_server", lambda server, _: server.server_close())
    run_cli("study", "run", "study", "--group", "new", "--port", 0)
    assert list_groups(Study.read(Path("study"))) == ["typed", "new"]


@pytest.mark.parametrize(
    ("version", "groups", "stored_group"), [(1, [""], "all"), (2, ["NH", "HI"], "HI")]
)
def test_stored_study_opens_whole(version, groups, stored_group):
    study = Study.read(STORED_DIRECTORY / f"study-{version}")
    assert (len(study.stimuli), len(study.trials), list_groups(study)) == (2, 2, groups)
    choices = read_answers(study.list_answer_paths(), study.stimuli).choices
    assert choices.to_numpy().tolist() == [["Ann", stored_group, "one", "bright", "dull", 1]]
