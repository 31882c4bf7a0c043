import io
import subprocess
import sys
from pathlib import Path

import pytest
import soundfile

import nearvoice as nv
from nearvoice.fitting.checkpoints import find_checkpoints
from nearvoice.hearing.profile_store import list_profile_paths
from nearvoice.settings import SITUATIONS
from testbed.levels import measure_level_db
from tests.fitting.test_session import answer_one_pair
from tests.helpers import STORED_DIRECTORY

PROFILE_PATH = STORED_DIRECTORY / "profile-1.json"
PROFILE_NAME = "Zoë <b>&"


@pytest.mark.slow
def test_show_prints_and_plots_the_gains_without_the_compiler(run_cli):
    Path("a.csv").write_text("Hz,right\n500,35\n4000,60\n")
    run_cli("profile", "set", "--audiogram", "a.csv", "--tone-db", "-3")
    script = (
        "import sys; from nearvoice.cli import main\n"
        "try: main()\n"
        "finally: assert 'numba' not in sys.modules"
    )
    arguments = [sys.executable, "-c", script, "profile", "show", "--plot", "gains.png"]
    lines = subprocess.check_output(arguments, text=True).splitlines()
    rows = {" ".join(row[:3]): row[3:] for row in map(str.split, lines)}
    # The Cambridge formula: 0.48 × 35 − 8 at 500 Hz, and 0.48 × 60 at 4 kHz.
    assert [rows["right ear ordinary"][column] for column in (1, 5)] == ["9", "29"]
    assert [rows[f"right ear {level}"][1] for level in ("soft", "loud")] == ["12", "6"]
    assert set(rows["left ear soft"]) == {"0"}
    assert "tone -3 dB, balance +0 dB" in lines
    assert Path("gains.png").read_bytes().startswith(b"\x89PNG")


def test_enhance_takes_the_balance_from_the_profile_or_the_command(run_cli):
    run_cli("profile", "set", "--balance-db", "6", "--preferred-sound", "N2")
    assert nv.Profile.load().preferred_sound == "N2"
    for expected_db, options in ((6, []), (-4, ["--balance-db", "-4"])):
        run_cli("enhance", "--sample", "--overwrite", "--profile", "default", *options)
        left, right = map(measure_level_db, soundfile.read("clear.wav")[0].T)
        assert right - left == pytest.approx(expected_db, abs=0.1)


def test_enhance_uses_a_profile_only_when_asked(run_cli):
    Path("ears.csv").write_text("frequency,left\n1000,50\n")
    run_cli("profile", "set", "--situation", "bus", "--strength", "0", "--audiogram", "ears.csv")
    assert nv.Profile.load().settings_for("bus").max_reduction_db == 0
    run_cli("enhance", "--sample", "-o", "plain.wav")
    run_cli("enhance", "--sample", "-o", "ears.wav", "--situation", "bus")
    assert [soundfile.info(name).channels for name in ("plain.wav", "ears.wav")] == [1, 2]
    result = run_cli("enhance", "--sample", "--situation", "pub", expected_status=1)
    assert "it has 'everyday', 'bus', 'restaurant'" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("set --tone-db 11", "-10 to 10"),
        ("set --preferred-sound N9", "one of plain, N1"),
        ("set --preferred-sound N1 --audiogram a.csv", "no audiogram"),
        ("set --no-audiogram --audiogram a.csv", "--no-audiogram has no effect"),
        ("set --listener Ada", "--listener has no effect"),
        ("set --situation music --tone-db 2", "--situation has no effect"),
        ("show --overwrite", "--overwrite has no effect"),
        ("import a.json --name=", "1 to 100 characters"),
    ],
)
def test_invalid_or_ineffective_option_saves_nothing(run_cli, arguments, message):
    Path("a.csv").write_text("Hz,right\n500,35\n")
    nv.Profile().save("a.json")
    assert message in run_cli("profile", *arguments.split(), expected_status=1).stderr
    assert list_profile_paths() == []


def test_set_adjusts_a_ready_made_or_differently_spelt_situation(run_cli):
    run_cli("profile", "set", "Ada", "--situation", "Lecture", "--strength", "8")
    run_cli("profile", "set", "ada", "--situation", "Café", "--focus", "distant")
    run_cli("profile", "set", "ADA", "--situation", "café", "--strength", "2")
    assert run_cli("profile", "list").stdout == "Ada\n"
    assert nv.Profile.load("Ada").situations == {
        "everyday": nv.Settings(),
        "lecture": SITUATIONS["lecture"].with_strength(8),
        "Café": nv.Settings(focus="distant").with_strength(2),
    }


def test_rename_changes_case_but_creates_no_confusable_name(run_cli):
    for name, situation in (("ada", "pub"), ("ada", "Café"), ("Bo", "pub")):
        run_cli("profile", "set", name, "--situation", situation)
    run_cli("profile", "rename", "ada", "Ada")
    assert run_cli("profile", "list").stdout.split() == ["Ada", "Bo"]
    assert "'Bo' already" in run_cli("profile", "rename", "Ada", "BO", expected_status=1).stderr
    result = run_cli("profile", "rename", "Ada", "café", "--situation", "pub", expected_status=1)
    assert "'Café' already" in result.stderr


def test_import_and_export_keep_everything_but_the_volume(run_cli):
    run_cli("profile", "import", PROFILE_PATH)
    assert "62.5 at 4000" in run_cli("profile", "show", PROFILE_NAME).stdout
    run_cli("profile", "export", PROFILE_NAME, "copy.json")
    expected = nv.Profile.load(PROFILE_PATH)
    expected.volume_db = expected.volume_reference = None
    assert nv.Profile.load("copy.json") == expected
    arguments = ["profile", "import", PROFILE_PATH, "--name", PROFILE_NAME.upper()]
    assert "already" in run_cli(*arguments, expected_status=1).stderr
    answer_one_pair(PROFILE_NAME)
    run_cli(*arguments, "--overwrite")
    assert run_cli("profile", "list").stdout == f"{PROFILE_NAME}\n"
    assert find_checkpoints(expected) == {}


def test_rename_and_delete_include_fittings_and_checkpoints(run_cli, monkeypatch):
    run_cli("profile", "import", PROFILE_PATH)
    run_cli("profile", "set", "Bo")
    for situation in ("café", "not saved yet"):
        answer_one_pair(PROFILE_NAME, situation)
    run_cli("profile", "rename", PROFILE_NAME, "Ada")
    run_cli("profile", "rename", "Ada", "pub", "--situation", "café")
    profile = nv.Profile.load("Ada")
    assert profile.get_fitted_settings("pub") == nv.Profile.load(PROFILE_PATH).settings_for("café")
    assert set(find_checkpoints(profile)) == {"pub", "not saved yet"}
    result = run_cli("profile", "delete", "Ada", "--situation", "everyday", expected_status=1)
    assert "cannot" in result.stderr
    run_cli("profile", "delete", "Ada", "--situation", "pub", "--yes")
    profile = nv.Profile.load("Ada")
    assert (list(profile.situations), profile.fittings) == (["everyday"], [])
    assert set(find_checkpoints(profile)) == {"not saved yet"}
    for answer, status, remaining in (("n", 1, ["Ada", "Bo"]), ("y", 0, ["Bo"])):
        monkeypatch.setattr("sys.stdin", io.StringIO(answer))
        run_cli("profile", "delete", "Ada", expected_status=status)
        assert run_cli("profile", "list").stdout.split() == remaining
    assert find_checkpoints(profile) == {}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 99', "newer nearvoice"),
        ("]\n}", "", "damaged"),
        ('"beta": 1.8', '"beta": 99', "beta must be"),
        ("62.5", "1e9", "dB HL at 4000"),
        ('"name"', '"surname"', "unknown field"),
        pytest.param('"2027', f'"{" " * 9_000_000}', "limit of 8 MB", id="huge"),
    ],
)
def test_damaged_or_newer_profile_is_reported_and_unchanged(run_cli, old, new, message):
    path = nv.Profile().save()
    text = PROFILE_PATH.read_text("utf-8").replace(old, new)
    path.write_text(text, "utf-8")
    assert message in run_cli("profile", "set", "--beta", "2", expected_status=1).stderr
    with pytest.raises(nv.InputError, match=message):
        nv.Profile().save()
    assert path.read_text("utf-8") == text
