"""Key input from a pseudo-terminal."""

import os
import subprocess
import sys

import pytest

from testbed.sound_server import run_process

termios = pytest.importorskip("termios")

READ_KEYS = """
from nearvoice.cli.terminal import read_keys_in_background
with read_keys_in_background("q") as keys:
    print("ready", flush=True)
    for key in iter(keys.get, "q"):
        print(ascii(key), flush=True)
"""


def test_no_key_is_lost_or_split_and_the_terminal_is_restored():
    controller, terminal = os.openpty()
    attributes = termios.tcgetattr(terminal)
    command = [sys.executable, "-c", READ_KEYS]
    with run_process(command, stdin=terminal, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "ready\n"
        os.write(controller, b"\x1b[A")  # the up arrow
        assert process.stdout.readline() == "'\\x1b[a'\n"
        os.write(controller, b"-- Fq")
        assert process.stdout.read().splitlines() == ["'-'", "'-'", "' '", "'f'"]
        assert process.wait() == 0
    assert termios.tcgetattr(terminal) == attributes
    os.close(controller)
    os.close(terminal)
