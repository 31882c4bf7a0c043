"""`python -m benchmarks` on a user's own pairs, run as a subprocess and without the peers."""

import csv
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

from tests.helpers import SAMPLE_RATE

pytestmark = pytest.mark.slow

REPOSITORY_DIRECTORY = Path(__file__).parents[1]
PYTHON = shlex.quote(sys.executable)


def run_benchmark(*arguments, expected_status=0):
    result = subprocess.run(
        [sys.executable, "-m", "benchmarks", *arguments],
        env=os.environ | {"PYTHONPATH": get_python_path(), "NEARVOICE_PEERS": "missing"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == expected_status, result.stderr
    assert "Traceback" not in result.stderr
    return result


def get_python_path():
    return os.pathsep.join([str(REPOSITORY_DIRECTORY), str(REPOSITORY_DIRECTORY / "src")])


@pytest.fixture(autouse=True)
def pair_directory(isolated_data_directory, speech, noisy_speech):
    """Two pairs in VoiceBank+DEMAND's layout, and delayed 48 kHz copies of the noisy files."""
    for directory, samples in (
        ("data/clean_testset_wav", speech),
        ("data/noisy_testset_wav", noisy_speech),
    ):
        Path(directory).mkdir(parents=True)
        for index, half in enumerate(np.array_split(samples, 2)):
            soundfile.write(f"{directory}/p232_00{index}.wav", half, SAMPLE_RATE)
    Path("delayed").mkdir()
    for index, half in enumerate(np.array_split(noisy_speech, 2)):
        delayed = np.pad(soxr.resample(half, SAMPLE_RATE, 48_000), (1440, 0))
        soundfile.write(f"delayed/p232_00{index}.flac", delayed, 48_000)


def test_external_systems_are_aligned_and_scored_beside_nearvoice():
    copy_command = (
        f"{PYTHON} -c 'import shutil, sys; shutil.copy(*sys.argv[1:])' {{input}} {{output}}"
    )
    result = run_benchmark("data", "--command", f"copy={copy_command}", "--outputs", "late=delayed")

    with Path("build/benchmark/pairs.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 4 * 2

    def get_scores(system, measure):
        return np.array([float(row[measure]) for row in rows if row["system"] == system])

    for measure, tolerance in (("pesq", 0.02), ("stoi", 0.002), ("si_sdr_db", 0.3)):
        unprocessed = get_scores("Unprocessed", measure)
        assert get_scores("copy", measure) == pytest.approx(unprocessed, abs=tolerance)
        assert get_scores("late", measure) == pytest.approx(unprocessed, abs=tolerance)
        assert (get_scores("nearvoice", measure) > unprocessed + tolerance).all()
    assert "published scores do not apply" in result.stdout
    assert "install_peers.sh" in result.stderr


def test_unknown_layout_names_the_expected_layouts_and_the_download():
    result = run_benchmark("delayed", expected_status=1)
    assert "clean/ and noisy/" in result.stderr
    assert "datashare.ed.ac.uk" in result.stderr


def test_unpaired_file_is_named():
    shutil.copy("delayed/p232_000.flac", "data/noisy_testset_wav/extra.flac")
    assert "extra.flac" in run_benchmark("data", expected_status=1).stderr


def test_failing_command_reports_its_status_and_message():
    command = f"""{PYTHON} -c 'raise SystemExit("no " + "licence")' {{input}} {{output}}"""
    result = run_benchmark(
        "data", "--systems", "none", "--command", f"x={command}", expected_status=1
    )
    assert "status 1: no licence" in result.stderr
