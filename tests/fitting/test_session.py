import shutil

import pytest

import nearvoice as nv
from nearvoice import bundled
from nearvoice.fitting.checkpoints import FittingCheckpoint, find_checkpoints
from nearvoice.fitting.session import FittingSession
from nearvoice.hearing.profile_store import list_profile_paths
from nearvoice.settings import SITUATIONS
from tests.helpers import STORED_DIRECTORY


def answer_one_pair(name="default", situation="café", **options):
    session = FittingSession(name, situation, **options)
    session.fitting.next_pair()
    session.record_answer("a")
    return session


def test_interrupted_session_resumes_and_discarded_one_changes_nothing():
    first = answer_one_pair("me", "Pub")
    second = FittingSession("me", "pub")
    assert second.fitting.answers == first.fitting.answers
    assert second.fitting.next_pair() == first.fitting.next_pair()
    second.discard()
    assert FittingSession("me", "pub").fitting.answers == []
    assert list_profile_paths() == []


def test_save_keeps_other_situations_and_concurrent_changes(run_cli):
    session = answer_one_pair()
    run_cli("profile", "set", "--situation", "café", "--focus", "near")
    run_cli("profile", "set", "--situation", "bus", "--strength", "9")
    session.save()
    assert nv.Profile.load().situations == {
        "everyday": nv.Settings(),
        "café": session.fitting.best().replace(focus="near"),
        "bus": nv.Settings().with_strength(9),
    }


def test_resumed_session_uses_the_current_settings(run_cli):
    answer_one_pair(situation="everyday")
    run_cli("profile", "set", "--focus", "distant", "--strength", "2")
    session = FittingSession("default", "everyday")
    assert len(session.fitting.answers) == 1
    assert session.previous_settings == nv.Settings(focus="distant").with_strength(2)
    assert {settings.focus for settings in session.fitting.next_pair()} == {"distant"}
    session.save()
    assert nv.Profile.load().fittings[0].result.focus == "distant"


@pytest.mark.parametrize("situation", SITUATIONS)
def test_ready_made_situation_can_be_fitted(situation):
    session = answer_one_pair(situation=situation.title())
    session.save()
    fitted = nv.Profile.load().get_fitted_settings(situation)
    assert fitted == session.fitting.best()
    assert (fitted.focus, fitted.content) == (
        SITUATIONS[situation].focus,
        SITUATIONS[situation].content,
    )


def test_session_resumes_only_with_its_own_recording():
    answer_one_pair(recording=bundled.SENTENCES)
    assert FittingSession("default", "café").recording == bundled.SENTENCES.resolve()
    with pytest.raises(nv.InputError, match=r"began with .*sentences\.flac"):
        FittingSession("default", "café", recording=bundled.SAMPLE)
    restarted = FittingSession("default", "café", restart=True, recording=bundled.SAMPLE)
    assert restarted.fitting.answers == []


def test_seed_is_not_ignored_on_resuming():
    answer_one_pair(seed=4)
    assert len(FittingSession("default", "café", seed=4).fitting.answers) == 1
    with pytest.raises(nv.InputError, match="began with seed 4"):
        FittingSession("default", "café", seed=5)


def test_focus_override_is_played_resumed_and_saved():
    answer_one_pair(focus="near")
    with pytest.raises(nv.InputError, match="began with focus near"):
        FittingSession("default", "café", focus="all")
    with pytest.raises(nv.InputError, match="all, near, distant, not 'far'"):
        FittingSession("default", "café", restart=True, focus="far")
    session = FittingSession("default", "café")
    assert [settings.focus for settings in session.fitting.next_pair()] == ["near", "near"]
    assert (len(session.fitting.answers), session.previous_settings.focus) == (1, "all")
    session.save()
    focuses = {name: settings.focus for name, settings in nv.Profile.load().situations.items()}
    assert focuses == {"everyday": "all", "café": "near"}


@pytest.mark.parametrize("version", [1, 2, 3])
def test_checkpoint_of_every_version_resumes(version):
    stored_path = STORED_DIRECTORY / f"fitting-{version}.json"
    answer_one_pair()
    shutil.copy(stored_path, find_checkpoints(nv.Profile())["café"])
    stored = FittingCheckpoint.read(stored_path)
    fitting = answer_one_pair().fitting
    assert (fitting.seed, fitting.answers[:-1]) == (7, stored.answers)
    assert fitting.start.focus == stored.start.focus


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("--focus near", "--focus has no effect"), ("--profile a.json", "profile import a.json")],
)
def test_fit_rejects_an_option_that_it_would_ignore(run_cli, arguments, message):
    nv.Profile(situations={"everyday": nv.Settings(estimator="tracker")}).save()
    nv.Profile().save("a.json")
    assert message in run_cli("fit", *arguments.split(), expected_status=1).stderr
