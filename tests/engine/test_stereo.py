import numpy as np

import nearvoice as nv
from testbed.levels import measure_level_db
from tests.helpers import SAMPLE_RATE


def test_level_difference_between_channels_is_kept(speech, noisy_speech):
    talker = np.c_[speech, speech / 4]
    noise = np.c_[noisy_speech - speech, (noisy_speech - speech)[::-1]]
    talker_output = sum(nv.enhance(talker + sign * noise, SAMPLE_RATE) for sign in (1, -1)) / 2
    left, right = (
        np.square(talker_output[: len(talker_output) // 800 * 800]).reshape(-1, 800, 2).mean(1).T
    )
    is_active = left > left.max() / 300
    error_db = abs(10 * np.log10(left[is_active] / right[is_active]) - 12)
    assert np.percentile(error_db, 95) < 3


def test_each_channel_keeps_its_own_talker(speech, white_noise):
    talkers = np.c_[speech, np.roll(speech, 3 * SAMPLE_RATE) / 10]
    output = nv.enhance(talkers + white_noise[: len(speech), None] / 20, SAMPLE_RATE)
    for channel, talker in zip(output.T, talkers.T, strict=True):
        assert measure_level_db(channel - talker) < measure_level_db(talker) - 13
