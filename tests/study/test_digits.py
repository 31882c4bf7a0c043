import io
import json
import shutil
from pathlib import Path

import pytest
import soundfile

import nearvoice as nv
from nearvoice.processing.options import Options
from nearvoice.study.digit_sessions import DigitRecord, open_digit_session
from testbed.levels import measure_level_db
from tests.helpers import SAMPLE_RATE, STORED_DIRECTORY
from tests.study.helpers import post_json

DIRECTORY = Path("study")


def get_test_id(session):
    return json.loads(session.get("listener.json"))["test_id"]


def post_next(session, **request):
    return post_json(session, "next", **{"test_id": get_test_id(session)} | request)


def answer_trial(session):
    """Answer as a listener whose benefit from noise reduction is 8 dB."""
    test = session.test
    threshold_db = -9 if test.settings_now.max_reduction_db else -1
    response = test.spoken if test.snr_db > threshold_db else "000"
    return post_next(session, stimulus=post_next(session)["stimulus"], response=response)


def read_stimulus(session):
    return soundfile.read(io.BytesIO(session.get(post_next(session)["stimulus"])))[0]


@pytest.fixture
def run_digits(run_cli, monkeypatch):
    """Run `study digits`, with `use_session(session)` in place of the server's loop."""

    def run(use_session, *arguments, **options):
        def run_server(server, open_browser):
            with server:
                use_session(server.post.__self__)

        monkeypatch.setattr("nearvoice.cli.study_digits.run_server", run_server)
        return run_cli("study", "digits", DIRECTORY, *arguments, "--port", 0, **options)

    return run


def finish_test(session):
    while answer_trial(session)["stimulus"]:
        pass


@pytest.mark.slow
def test_resumed_result_reaches_report_and_profile(run_cli, run_digits):
    with open_digit_session(DIRECTORY, "=Ada", Options()) as first_session:
        for _ in range(5):
            answer_trial(first_session)
    assert "unfinished" in run_cli("study", "digits-report", DIRECTORY).stdout
    result = run_digits(finish_test, "=ada", "--strength", 2, expected_status=1)
    assert "other settings" in result.stderr
    run_cli("profile", "set", "Ada")
    assert "noise reduction helped" in run_digits(finish_test, "=Ada", "--profile", "Ada").stderr
    [stored] = nv.Profile.load("Ada").digit_tests
    assert stored.trials[:5] == first_session.test.trials
    assert stored.benefit.low_db < 8 < stored.benefit.high_db
    report = run_cli("study", "digits-report", DIRECTORY, "-o", "trials.csv").stdout
    assert f"{stored.benefit.estimate_db:+.1f} dB (an interval needs 3 listeners)" in report
    assert Path("trials.csv").read_text().count("'=Ada,") == 30
    assert "has finished" in run_digits(finish_test, "=Ada", expected_status=1).stderr


def test_progress_is_blind_and_requests_are_idempotent():
    noise_db = {}
    with open_digit_session(DIRECTORY, "Ada", Options()) as session:
        for _ in range(2):
            progress = post_next(session)
            assert set(progress) == {"done", "total", "stimulus"}
            reduces_noise = session.test.settings_now.max_reduction_db > 0
            lead_in = read_stimulus(session)[SAMPLE_RATE // 2 : SAMPLE_RATE]
            noise_db[reduces_noise] = measure_level_db(lead_in)
            for _ in range(2):
                reply = post_next(session, stimulus=progress["stimulus"], response="123")
                assert reply["done"] == progress["done"] + 1
        with pytest.raises(nv.InputError, match="three digits"):
            post_next(session, stimulus=post_next(session)["stimulus"], response="12")
    assert noise_db[True] < noise_db[False] - 6


@pytest.mark.parametrize(("directory", "listener"), [(DIRECTORY, "Bo"), (Path("other"), "Ada")])
def test_page_of_another_test_is_rejected(directory, listener):
    with open_digit_session(DIRECTORY, "Ada", Options()) as session:
        test_id = get_test_id(session)
    with (
        open_digit_session(directory, listener, Options()) as session,
        pytest.raises(nv.InputError, match="from an earlier test"),
    ):
        post_next(session, test_id=test_id)
    with open_digit_session(DIRECTORY, "ada", Options()) as session:
        assert post_next(session, test_id=test_id)["done"] == 0


def test_second_server_for_one_listener_is_rejected(run_digits):
    with open_digit_session(DIRECTORY, "Ada", Options()):
        assert "another command" in run_digits(answer_trial, " ADA", expected_status=1).stderr
        run_digits(answer_trial, "Bo")
    assert [record.listener for record in DigitRecord.read_all(DIRECTORY)] == ["Bo"]


@pytest.mark.parametrize("arguments", [("--strength", 0), ("--situation", "music")])
def test_settings_without_noise_reduction_are_rejected(run_digits, arguments):
    result = run_digits(answer_trial, "Ada", *arguments, expected_status=1)
    assert "these settings reduce no noise" in result.stderr


def test_options_reach_record_although_profile_is_off(run_cli, run_digits):
    run_cli("profile", "set", "Ada", "--strength", 0)
    result = run_digits(answer_trial, "Ada", "--profile", "Ada", "--focus", "near")
    assert "strength 5 is tested" in result.stderr
    run_digits(answer_trial, "Bo", "--situation", "television")
    ada, bo = (record.result for record in DigitRecord.read_all(DIRECTORY))
    assert ada.settings == nv.Settings(focus="near")
    assert (bo.situation, bo.settings.content) == ("television", "television")


def test_trials_play_at_requested_volume():
    levels_db = []
    for volume_db in (-10, -30):
        with open_digit_session(DIRECTORY, "Ada", Options(), volume_db=volume_db) as session:
            if not session.test.trials:
                answer_trial(session)  # stores the seed, so that both runs render one trial
            levels_db.append(measure_level_db(read_stimulus(session)))
    assert levels_db[0] - levels_db[1] == pytest.approx(20, abs=1)


@pytest.mark.parametrize(("version", "situation"), [(1, None), (2, "television")])
def test_stored_record_opens_whole(version, situation):
    DIRECTORY.mkdir()
    path = Path(shutil.copy(STORED_DIRECTORY / f"digits-{version}.json", DIRECTORY))
    [record] = DigitRecord.read_all(DIRECTORY)
    stored = json.loads(path.read_bytes())["result"]
    assert (record.listener, record.is_finished) == ("Zoë", True)
    assert (record.result.situation, record.result.settings.content) == (
        situation,
        situation or "speech",
    )
    assert [trial.typed for trial in record.result.trials] == [t["typed"] for t in stored["trials"]]
    assert record.result.benefit.low_db == stored["benefit"]["low_db"] > 0
