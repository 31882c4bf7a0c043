import os
import shutil
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import nearvoice as nv

SAMPLE_RATE = 16_000
STORED_DIRECTORY = Path(__file__).parent / "stored"
NEARVOICE_COMMAND = [sys.executable, "-m", "nearvoice"]
ESTIMATORS = ["neural", "tracker", "vad"]
NO_REDUCTION = nv.Settings(max_reduction_db=0)


def require_executable(name):
    """Return its path. If it is missing, skip the test, or fail it in CI, which installs it."""
    path = shutil.which(name)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path


def wait_until(condition, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, f"timed out after {timeout_s} s"
        time.sleep(0.02)


@contextmanager
def run_server(server):
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    try:
        yield server.url
    finally:
        server.shutdown()
        server.server_close()
