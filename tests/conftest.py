import subprocess
import sys

import numpy as np
import pytest
import soundfile
from hypothesis import settings

from nearvoice import bundled

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")

EXPENSIVE_MARKERS = {"browser", "realtime", "model", "root", "slow"}


@pytest.hookimpl(tryfirst=True)  # before `-m` deselects
def pytest_collection_modifyitems(items):
    for item in items:
        if EXPENSIVE_MARKERS.isdisjoint(marker.name for marker in item.iter_markers()):
            item.add_marker("quick")


@pytest.fixture(autouse=True)
def isolated_data_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("NEARVOICE_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def noisy_speech():
    return soundfile.read(bundled.NOISY_SENTENCES, dtype="float32")[0]


@pytest.fixture(scope="session")
def speech():
    return soundfile.read(bundled.SENTENCES, dtype="float32")[0]


@pytest.fixture(scope="session")
def white_noise():
    return (0.02 * np.random.default_rng(0).standard_normal(160_000)).astype(np.float32)


@pytest.fixture
def run_cli(monkeypatch, capsys):
    """Run the command line in this process, assert its exit status, and return its output."""
    from nearvoice.cli import main

    def run(*arguments, expected_status=0):
        monkeypatch.setattr(sys, "argv", ["nearvoice", *map(str, arguments)])
        monkeypatch.setattr("signal.signal", lambda *_: None)
        with pytest.raises(SystemExit) as exit_info:
            main()
        status = int(exit_info.value.code or 0)
        result = subprocess.CompletedProcess(arguments, status, *capsys.readouterr())
        assert status == expected_status, result.stderr
        return result

    return run
