import mne
import numpy as np
import pytest

from nearvoice import eeg
from tests.eeg.network_namespace import private_network  # noqa: F401
from tests.helpers import STORED_DIRECTORY


@pytest.fixture(scope="session")
def table(tmp_path_factory):
    config = eeg.SimulationConfig(3, 1, 30, brain_strength=2)
    return eeg.simulate_dataset(tmp_path_factory.mktemp("eeg"), config)


@pytest.fixture(scope="session")
def dataset(table):
    return eeg.load_dataset(table)


@pytest.fixture(scope="session")
def stored_detector():
    return eeg.Detector.load(STORED_DIRECTORY / "detector-1.safetensors")


@pytest.fixture
def raw():
    volts = 2e-5 * np.random.default_rng(0).standard_normal((3, 2560))
    info = mne.create_info(["TP9", "AF7", "Cz"], 256, "eeg")
    return mne.io.RawArray(volts, info, verbose="error")


@pytest.fixture
def microvolts(raw):
    """The samples of `raw`, and a fourth channel, for the writers in `file_writers`."""
    return 1e6 * raw.get_data()[[0, 1, 2, 0]]
