import json
import shutil
from pathlib import Path

import numpy as np
import soundfile

import nearvoice as nv
from nearvoice import bundled
from tests.helpers import SAMPLE_RATE


def test_every_format_gives_the_same_segments(run_cli, noisy_speech, tmp_path):
    segments = nv.detect_speech(noisy_speech, SAMPLE_RATE).segments
    text, as_json, as_csv, labels = (
        run_cli("detect", bundled.NOISY_SENTENCES, "-f", name).stdout
        for name in ("text", "json", "csv", "audacity")
    )
    assert f"{len(segments)} segment" in text
    assert [
        (segment["start"], segment["end"]) for segment in json.loads(as_json)["segments"]
    ] == segments
    assert [tuple(map(float, line.split(","))) for line in as_csv.splitlines()[1:]] == segments
    assert [tuple(map(float, line.split("\t")[:2])) for line in labels.splitlines()] == segments
    run_cli("detect", bundled.NOISY_SENTENCES, "-o", "detection.csv", "--plot", "detection.png")
    assert (tmp_path / "detection.csv").read_text() == as_csv
    assert (tmp_path / "detection.png").read_bytes().startswith(b"\x89PNG")


def test_the_recording_is_never_overwritten(run_cli, tmp_path):
    (tmp_path / "talk.flac").write_bytes(bundled.NOISY_SENTENCES.read_bytes())
    result = run_cli(
        "detect", "talk.flac", "-o", tmp_path / "talk.flac", "--overwrite", expected_status=1
    )
    assert "never overwritten" in result.stderr
    assert (tmp_path / "talk.flac").read_bytes() == bundled.NOISY_SENTENCES.read_bytes()


def test_directory_gets_a_report_and_the_speech_of_each_recording(run_cli, noisy_speech):
    Path("in/deep").mkdir(parents=True)
    for name in ("in/a.flac", "in/deep/a.flac"):
        shutil.copy(bundled.NOISY_SENTENCES, name)
    Path("in/broken.wav").write_text("?")
    options = ["-o", "detection", "-f", "csv", "--speech", "speech_only", "--padding-s", "0.1"]
    result = run_cli("detect", "in", *options, expected_status=1)
    assert "broken.wav" in result.stderr
    detection = nv.detect_speech(noisy_speech, SAMPLE_RATE, padding_s=0.1)
    rows = np.loadtxt("detection/deep/a.flac.csv", delimiter=",", skiprows=1, ndmin=2)
    np.testing.assert_array_equal(rows, detection.segments)
    speech_only = soundfile.read("speech_only/a.flac")[0]
    np.testing.assert_allclose(
        speech_only, detection.only_speech(noisy_speech, SAMPLE_RATE), atol=1e-4
    )
