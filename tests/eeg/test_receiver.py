"""The receiver forwards current probabilities only."""

import copy
import math
import subprocess
import sys

import pytest

from nearvoice.eeg.online import lsl
from nearvoice.eeg.online.receiver import ProbabilityReceiver
from tests.helpers import wait_until


def create_probability_outlet():
    return lsl.create_outlet(
        lsl.PROBABILITY_STREAM_NAME, "SpeechProbability", ["speech"], "probability", 100
    )


def publish_until(condition, outlet, probability, age_s=0.0):
    def publish_and_check():
        outlet.push_sample([probability], lsl.get_time_s() - age_s)
        return condition()

    wait_until(publish_and_check)


@pytest.mark.realtime
@pytest.mark.root
def test_late_invalid_and_stopped_streams_give_no_probability(private_network):
    received, statuses = [], [""]
    with ProbabilityReceiver(received.append, statuses.append):
        outlet = create_probability_outlet()
        publish_until(lambda: "ignored" in statuses[-1], outlet, 1.0, age_s=1)
        wait_until(lambda: "No EEG" in statuses[-1])
        publish_until(lambda: "ignored" in statuses[-1], outlet, 1.0, age_s=-60)
        for invalid in (math.nan, 7.0):
            outlet.push_sample([invalid], lsl.get_time_s())
        wait_until(lambda: "No EEG" in statuses[-1])
        assert received == []

        publish_until(lambda: received, outlet, 0.75)
        del outlet
        wait_until(lambda: "Waiting" in statuses[-1])
        assert set(received) == {0.75}

        publish_until(lambda: received[-1] == 0.25, create_probability_outlet(), 0.25)


@pytest.mark.realtime
@pytest.mark.root
def test_neither_of_two_streams_is_used(private_network):
    outlets, statuses = [create_probability_outlet() for _ in range(2)], [""]
    with ProbabilityReceiver(pytest.fail, statuses.append) as receiver:
        wait_until(lambda: "2 streams are named" in statuses[-1])
        assert not any(outlet.have_consumers() for outlet in outlets)
        with pytest.raises(TypeError, match="cannot be copied"):
            copy.copy(receiver)


def test_receiver_imports_neither_torch_nor_mne():
    script = (
        "import sys; from nearvoice.eeg.online.receiver import ProbabilityReceiver; "
        "sys.exit(bool({'torch', 'mne', 'scipy'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
