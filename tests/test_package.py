"""The package's public names, import cost and limits."""

import contextvars
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

import nearvoice as nv
from nearvoice import threads
from nearvoice.engine import controls
from nearvoice.extras import require_extra
from nearvoice.settings import CHOICES


def test_cli_imports_no_numerical_library():
    script = (
        "import sys, nearvoice.cli; print(*{'numpy', 'numba', 'scipy', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).strip() == b""


def test_every_public_name_resolves():
    assert all(getattr(nv, name) for name in nv.__all__)


def test_settings_and_engine_list_the_same_choices():
    assert CHOICES == controls.CHOICES


def test_missing_extra_names_its_install_command():
    with pytest.raises(ImportError, match=re.escape("pip install '.[eeg]'")):
        require_extra("eeg", "numpy", "no_such_library")


def test_pool_threads_inherit_context_variables():
    variable = contextvars.ContextVar("variable", default="unset")
    with variable.set("inherited"), threads.create_thread_pool(1) as pool:
        assert pool.submit(variable.get).result() == "inherited"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("create_rows", "message"),
    [
        (lambda: "x,p,q,a\n" * 1_000_001, "1,000,000 rows"),
        (lambda: ("," * 1000 + "\n") * 20_001, "20,000,000 cells"),
        (lambda: "".join(f"x,{index},q,a\n" for index in range(300)), "200 conditions"),
    ],
    ids=["rows", "cells", "conditions"],
)
def test_table_over_limit_is_refused(run_cli, create_rows, message):
    Path("big.csv").write_text("listener,a,b,choice\n" + create_rows())
    assert message in run_cli("study", "analyse", "big.csv", expected_status=1).stderr


@pytest.mark.slow
def test_recording_over_limit_is_refused(run_cli):
    soundfile.write("long.flac", np.zeros(3601 * 8000, np.int16), 8000)
    assert "limit of 3600 s" in run_cli("score", "long.flac", "long.flac", expected_status=1).stderr
