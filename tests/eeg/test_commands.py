"""The `eeg` commands, from a table to a report and a detection."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from nearvoice import bundled, eeg
from nearvoice.eeg.evaluation import reports
from nearvoice.reporting.reports import list_report_files
from tests.helpers import STORED_DIRECTORY

pytestmark = pytest.mark.model


def test_evaluate_writes_a_complete_report(run_cli, table):
    result = run_cli("eeg", "evaluate", table, "-o", "report", "--model", "linear")
    assert "simulated EEG" in result.stdout
    assert list(pd.read_csv("report/paper_table.csv"))[2:5] == ["MFCC", "EEG", "MFCC + EEG"]
    expected_files = list_report_files(Path("report"), reports.DETECTION_TABLE_NAMES)
    assert set(Path("report").iterdir()) == set(expected_files)
    assert "This EEG is simulated" in Path("report/report.html").read_text("utf-8")


def test_train_then_detect_with_aligned_audio(run_cli, table, dataset):
    run_cli(
        "eeg", "train", table, "--model", "linear", "--inputs", "fused", "--speech", "sp*", "*h"
    )
    stem = table.parent / "simulated_01"
    detect = ["eeg", "detect", "detector.safetensors", f"{stem}_eeg.fif", "-f", "json"]
    assert "give it with --audio" in run_cli(*detect, expected_status=1).stderr
    detect += ["--audio", f"{stem}.flac"]
    assert "give --offset" in run_cli(*detect, expected_status=1).stderr
    result = run_cli(*detect, "--offset", 0.4)
    assert "trained on simulated EEG" in result.stderr
    probability = pd.Series(json.loads(result.stdout)["probability"][40:])
    assert ((probability > 0.5) == dataset.recordings[0].speech_mask).mean() > 0.8


def test_detect_refuses_a_file_that_is_no_detector(run_cli, table):
    result = run_cli("eeg", "detect", table, table, expected_status=1)
    assert "not a nearvoice EEG detector" in result.stderr


def test_continuation_report_finds_the_simulated_classes(run_cli):
    size = ["--subjects", 3, "--recordings", 1, "--seconds", 100]
    run_cli("eeg", "simulate", "trials", "--continuation", "--report", *size, "--brain", 2)
    directory = Path("trials/continuation")
    expected_files = list_report_files(directory, reports.CONTINUATION_TABLE_NAMES)
    assert set(directory.iterdir()) == set(expected_files)
    accuracy = pd.read_csv(directory / "summary.csv").set_index("inputs").accuracy
    assert accuracy["eeg"] > 0.5
    assert accuracy["mfcc"] < 0.4


@pytest.mark.parametrize(
    ("arguments", "option"),
    [
        ("inspect x_eeg.fif --xdf-stream a", "--xdf-stream"),
        ("simulate new --network", "--network"),
        ("simulate new --scale 2", "--scale"),
        ("simulate x_eeg.fif --stream --report", "--report"),
        ("simulate x_eeg.fif --stream --brain 2", "--brain"),
        ("simulate . --stream --seconds 20", "--seconds"),
        ("simulate . --stream --seed 1", "--seed"),
        ("evaluate recordings.csv --model linear --paper-schedule", "--paper-schedule"),
        ("evaluate recordings.csv --task talk", "--task"),
        ("continuation recordings.csv --xdf-stream a", "--xdf-stream"),
        ("train recordings.csv --scale 2", "--scale"),
        ("train recordings.csv --model linear --paper-schedule", "--paper-schedule"),
        ("train recordings.csv --inputs mfcc --keep-artefacts", "--keep-artefacts"),
        ("detect d.safetensors x_eeg.fif --audio a.flac --offset 0", "--audio"),
        ("detect d.safetensors x_eeg.fif --offset 1", "--offset"),
        ("detect d.safetensors x_eeg.fif --overwrite", "--overwrite"),
    ],
)
def test_option_without_effect_is_refused(run_cli, raw, arguments, option):
    raw.save("x_eeg.fif", verbose="error")
    Path("recordings.csv").write_text("subject,eeg,labels,scale\na,x_eeg.fif,annotations,1\n")
    shutil.copy(STORED_DIRECTORY / "detector-1.safetensors", "d.safetensors")
    shutil.copy(bundled.SAMPLE, "a.flac")
    result = run_cli("eeg", *arguments.split(), expected_status=1)
    assert f"{option} has no effect" in result.stderr


def test_background_shortens_only_the_default_duration(run_cli, table):
    simulate = ["eeg", "simulate", "new", "--subjects", 1]
    simulate += ["--background", table.parent / "simulated_01_eeg.fif"]
    result = run_cli(*simulate, "--seconds", 30, expected_status=1)
    assert "too little for 2 recordings of 30 s each" in result.stderr
    run_cli(*simulate)
    assert eeg.read("new/simulated_02_eeg.fif").duration == 15.2
