"""A fixture for tests that use Lab Streaming Layer."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from nearvoice.eeg.online import lsl
from tests.helpers import require_executable


@pytest.fixture
def private_network():
    """Move this thread, and the threads and processes that it starts, to a loopback-only network.

    liblsl listens on every interface, whatever its configuration.
    """
    if sys.platform != "linux" or os.geteuid():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("a network namespace needs root")
    with Path("/proc/thread-self/ns/net").open() as original_namespace:
        os.unshare(os.CLONE_NEWNET)
        try:
            subprocess.run([require_executable("ip"), "link", "set", "lo", "up"], check=True)
            lsl.configure_discovery(use_network=False)
            yield
        finally:
            os.setns(original_namespace.fileno(), os.CLONE_NEWNET)
