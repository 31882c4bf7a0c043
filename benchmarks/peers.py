"""Client of `peer_worker.py`, which runs in the peers' own Python environment."""

import os
import pickle
import subprocess
from functools import cache
from pathlib import Path

from nearvoice import NearvoiceError

from .cache import call_cached
from .testsets import SAMPLE_RATE

REPOSITORY_DIRECTORY = Path(__file__).parents[1]
ENVIRONMENT_DIRECTORY = Path(
    os.environ.get("NEARVOICE_PEERS", REPOSITORY_DIRECTORY / "build/peers")
).absolute()
PEER_PYTHON = ENVIRONMENT_DIRECTORY / "bin/python"
STREAMING_PEERS = ("SpeexDSP", "WebRTC", "RNNoise", "GTCRN", "Hush", "DeepFilterNet3")
ENHANCEMENT_PEERS = ("noisereduce", *STREAMING_PEERS)
FULL_BAND_PEERS = ("RNNoise", "DeepFilterNet3")
DETECTION_PEERS = ("Silero", "TEN")


def call_worker(function_name, *arguments):
    """Call a public function of `peer_worker.py` and return its result.

    Raises
    ------
    NearvoiceError
        If the peers are not installed, or if their process exits.
    """
    worker = _start_worker()
    try:
        pickle.dump((function_name, arguments), worker.stdin, protocol=5)
        worker.stdin.flush()
        return pickle.load(worker.stdout)
    except BrokenPipeError, EOFError:
        raise NearvoiceError(
            f"the peers' process exited with status {worker.wait()} during {function_name}; "
            "run benchmarks/install_peers.sh if a package is missing"
        ) from None


def run_peer(name, samples, sample_rate=SAMPLE_RATE):
    """Return the output of the peer `name` for `samples`, from the disk cache if it is there."""
    return call_cached(call_worker, "compute_output", name, samples, sample_rate)


@cache
def _start_worker():
    if not PEER_PYTHON.exists():
        raise NearvoiceError(f"{PEER_PYTHON} does not exist; run benchmarks/install_peers.sh")
    return subprocess.Popen(
        [PEER_PYTHON, "-E", "-m", "benchmarks.peer_worker"],
        cwd=REPOSITORY_DIRECTORY,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    )
