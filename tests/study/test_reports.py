import re
from pathlib import Path

import pandas as pd
import pytest

from nearvoice.io import audio_writer, tables
from nearvoice.study import designs
from nearvoice.study.directory import Study
from tests.helpers import SAMPLE_RATE
from tests.study.helpers import answer_trials, create_study

RATINGS = "listener,item,condition,rating\n" + "".join(
    f"{listener},{item},{condition},5\n"
    for listener in "ABC"
    for item in "12"
    for condition in "xy"
)
CHOICES = "listener,a,b,choice\nAnn,soft,loud,a\nAnn,loud,soft,b\n"


@pytest.fixture
def skip_rendering(monkeypatch):
    """Figures are still built. Their layout and rasterisation take most of a report's time."""
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)


def write_table(path, text):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(text, "utf-8")


def read_values(path, column):
    rows = tables.read_columns(Path(path), ["condition", column])
    return {row.get_text("condition"): row.get_number(column) for row in rows}


def read_page(directory):
    return Path(directory, "report.html").read_text("utf-8")


@pytest.mark.slow
def test_opinion_report_leads_with_scores_by_noise_and_snr(run_cli, speech, monkeypatch):
    monkeypatch.setattr("nearvoice.study.stimulus_features.compute_feature_table", lambda *_: None)
    audio_writer.write_audio(Path("one.wav"), [speech[: 3 * SAMPLE_RATE // 2]], SAMPLE_RATE, 1)
    arguments = [
        "study",
        "design",
        "study",
        "--experiment",
        "opinion",
        "--speech",
        "one.wav",
        "--rate",
    ]
    assert "45 trials" in run_cli(*arguments).stderr
    study = Study.read(Path("study"))
    expected_scores = dict(zip(designs.OPINION_SYSTEMS, range(1, 6), strict=True))
    for listener in ("Ann", "Bo", "Cy"):
        answer_trials(study, listener, lambda trial: str(expected_scores[trial.a]))
    run_cli("study", "analyse", "study")

    page = read_page("study/report")
    assert "3 listeners, 5 conditions, 135 ratings." in page
    assert "paired comparison" not in page
    assert re.findall('<img alt="(.*?)"', page)[:2] == [
        "By system, noise and SNR",
        "Overall, by system",
    ]
    overall = read_values("study/report/overall_scores.csv", "mean_score")
    assert list(overall.items()) == list(expected_scores.items())
    scores = pd.read_csv("study/report/scores_by_noise_and_snr.csv")
    assert scores[["noise", "snr_db", "condition", "mean score"]].to_numpy().tolist() == [
        [noise, snr_db, *item]
        for noise in ("speech-shaped", "synthetic babble", "synthetic rumble")
        for snr_db in (-5, 0, 5)
        for item in expected_scores.items()
    ]
    scenes = pd.read_csv("study/report/opinion_scores.csv").scene.unique().tolist()
    assert scenes == list(dict.fromkeys(stimulus.scene for stimulus in study.stimuli))


@pytest.mark.usefixtures("skip_rendering")
class TestAnalyse:
    def test_incomplete_listener_of_study_is_named_and_left_out(self, run_cli, speech):
        study = create_study(speech, ["dull", "=1+1"], task="ratings")
        for listener in ("A", "B", "C"):
            assert answer_trials(study, listener, lambda trial: "5")["stimuli"] == []
        answer_trials(study, "<i>Al", lambda trial: "1", count=1)
        warning = "is incomplete, with 1 of 2 expected answers, and is left out"
        assert f"'<i>Al' {warning}" in run_cli("study", "analyse", "study").stderr
        assert f"&lt;i&gt;Al&#x27; {warning}" in read_page("study/report")
        assert "Left out as incomplete: listener &#x27;&lt;i&gt;Al" in read_page("study/report")
        assert "<i>" not in read_page("study/report")
        scores = pd.read_csv("study/report/opinion_scores.csv")
        assert scores[["condition", "mean score"]].to_numpy().tolist() == [
            ["'=1+1", 5],
            ["dull", 5],
        ]
        run_cli("study", "analyse", "study", "--include-incomplete")
        scores = read_values("study/report/overall_scores.csv", "mean_score")
        assert sorted(scores.values()) == [4, 5]
        assert "may bias" in read_page("study/report")

    def test_filter_does_not_make_listeners_incomplete(self, run_cli, speech):
        answer_trials(create_study(speech), "Ann", lambda trial: "a")
        assert (
            "incomplete" not in run_cli("study", "analyse", "study", "--where", "repeat=1").stderr
        )

    def test_incomplete_listener_of_table_is_left_out(self, run_cli):
        write_table("t.csv", RATINGS + "D,1,x,1\n")
        assert "'D' is incomplete" in run_cli("study", "analyse", "t.csv").stderr
        assert read_values("t_report/overall_scores.csv", "mean_score") == {"x": 5, "y": 5}
        assert pd.read_csv("t_report/listeners.csv").included.tolist() == [True] * 3 + [False]

    def test_report_of_other_source_needs_overwrite_and_leaves_no_tables(self, run_cli):
        write_table("a/t.csv", RATINGS)
        write_table("b/t.csv", CHOICES)
        for _ in range(2):
            run_cli("study", "analyse", "a/t.csv")
        write_table("t_report/notes.csv", "mine")
        first_page = read_page("t_report")
        for arguments in (
            ["b/t.csv"],
            ["a/t.csv", "--where", "item=1"],
            ["b/t.csv", "-o", "t_report"],
        ):
            result = run_cli("study", "analyse", *arguments, expected_status=1)
            assert "--overwrite" in result.stderr
        assert read_page("t_report") == first_page
        run_cli("study", "analyse", "b/t.csv", "--overwrite")
        assert {path.stem for path in Path("t_report").iterdir()} == {
            *("report", "listeners", "win_counts", "test_retest"),
            "notes",
        }

    def test_report_without_source_id_is_replaced_only_inside_its_study(self, run_cli, speech):
        answer_trials(create_study(speech), "Ann", lambda trial: "a")
        write_table("t.csv", CHOICES)
        for directory in ("study/report", "t_report"):
            write_table(f"{directory}/report.html", "from release 0.3.0")
        run_cli("study", "analyse", "study")
        run_cli("study", "analyse", "t.csv", expected_status=1)
        assert "Listening study" in read_page("study/report")

    @pytest.mark.parametrize(
        "names", [("A", "B"), ("SGJMAP, β 0.5", "a", "same"), ("1.0", "1", "NA")]
    )
    def test_any_condition_names_reach_report(self, run_cli, speech, names):
        study = create_study(speech, names)
        answer_trials(study, "Ann", lambda t: "a" if names.index(t.a) < names.index(t.b) else "b")
        run_cli("study", "analyse", "study")
        wins = read_values("study/report/win_counts.csv", "wins")
        assert (wins[names[0]], wins[names[-1]], len(wins)) == (100, 0, len(names))

    def test_names_that_differ_by_trailing_punctuation_are_reported(self, run_cli):
        write_table("t.csv", CHOICES + "Ann.,soft.,loud,a\n")
        warnings = run_cli("study", "analyse", "t.csv").stderr
        assert "'Ann' and 'Ann.' count as two listeners" in warnings
        assert "'soft' and 'soft.' count as two conditions" in warnings

    def test_two_listeners_get_no_interval(self, run_cli):
        write_table("t.csv", RATINGS)
        run_cli("study", "analyse", "t.csv", "--where", "listener=A", "--where", "listener=B")
        for name in ("opinion_scores", "overall_scores", "win_counts"):
            summary = pd.read_csv(f"t_report/{name}.csv")
            assert summary[["low", "high"]].isna().all(axis=None)
            assert set(summary.note) == {"an interval needs 3 listeners"}


def test_reference_without_file_column_is_rejected(run_cli):
    write_table("t.csv", RATINGS)
    result = run_cli("study", "analyse", "t.csv", "--reference", "ref.wav", expected_status=1)
    assert "--reference needs a table of ratings with a file column" in result.stderr


@pytest.mark.slow
def test_names_are_not_parsed_as_math_text(run_cli):
    write_table("t.csv", "who,a,b,choice\n$\\bad$,$\\x$,y,a\n")
    result = run_cli("study", "analyse", "t.csv", expected_status=1)
    assert "no column for listener" in result.stderr
    run_cli("study", "analyse", "t.csv", "--column", "listener=Who")
    assert read_values("t_report/win_counts.csv", "wins")["$\\x$"] == 100
