import shutil

import pytest

from nearvoice import bundled


@pytest.fixture
def talk_file(isolated_data_directory):
    """Copy 9 s of noisy speech at 16 kHz to talk.flac in the working directory."""
    shutil.copy(bundled.NOISY_SENTENCES, "talk.flac")
