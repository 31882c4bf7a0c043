"""Times nearvoice commands in a subprocess, and builds long inputs for them."""

import os
import subprocess
import sys
from typing import NamedTuple

import numpy as np

from .catalogue import CORPUS_SUBDIRECTORY
from .testsets import list_flac_files, read_samples

# A child's peak memory starts at its parent's, so a small process runs the command.
_LAUNCHER = """
import os, resource, subprocess, sys, time
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(sys.argv[1])])
start = time.monotonic()
result = subprocess.run(sys.argv[2:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
if result.returncode:
    sys.exit(result.stderr)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000)
"""


class Usage(NamedTuple):
    """What a command took, including its start-up."""

    wall_s: float
    cpu_s: float
    peak_mb: float


def time_command(directory, arguments, core_count=None):
    """Run `nearvoice ARGUMENTS` in `directory` on `core_count` cores, and return its `Usage`."""
    launcher = [sys.executable, "-c", _LAUNCHER, str(core_count or os.process_cpu_count())]
    command = [*launcher, sys.executable, "-m", "nearvoice", *arguments.split()]
    environment = os.environ | {"NEARVOICE_HOME": str(directory / "home")}
    output = subprocess.check_output(command, cwd=directory, env=environment)
    return Usage(*map(float, output.split()))


def read_vbd_samples(data_directory, name="noisy"):
    """Return the `name` ("noisy" or "clean") side of the VoiceBank+DEMAND pairs, concatenated."""
    paths = list_flac_files(data_directory / CORPUS_SUBDIRECTORY / "vbd" / name)
    return np.concatenate([read_samples(path) for path in paths])
