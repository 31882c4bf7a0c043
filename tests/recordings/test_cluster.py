import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
lazy from distributed import LocalCluster

from tests.helpers import NEARVOICE_COMMAND, SAMPLE_RATE, wait_until


@pytest.mark.slow
def test_a_batch_survives_a_killed_worker(noisy_speech):
    names = [f"{number}.wav" for number in range(5)]
    samples = np.tile(noisy_speech, 12)
    Path("in").mkdir()
    for name in names:
        soundfile.write(f"in/{name}", samples, SAMPLE_RATE)
    with LocalCluster(
        host="127.0.0.1", dashboard_address="127.0.0.1:0", n_workers=2, threads_per_worker=1
    ) as cluster:
        arguments = ["enhance", "in", "-o", "out", "--cluster", cluster.scheduler_address]
        process = subprocess.Popen([*NEARVOICE_COMMAND, *arguments])
        wait_until(lambda: any(Path("out").glob(".*.part")), timeout_s=120)
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        assert process.wait(120) == 0
    assert sorted(path.name for path in Path("out").iterdir()) == names
    assert {soundfile.info(path).frames for path in Path("out").iterdir()} == {len(samples)}
