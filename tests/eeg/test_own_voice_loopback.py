"""End to end on loopback with simulated EEG: EEG stream, detector, receiver, enhancer."""

import copy
import threading

import numpy as np
import pytest

import nearvoice as nv
from nearvoice import eeg
from nearvoice.eeg.io.audio import read_audio_track
from nearvoice.eeg.online import lsl
from nearvoice.eeg.online.receiver import ProbabilityReceiver
from nearvoice.eeg.online.service import DetectorService
from testbed.levels import measure_level_db
from tests.helpers import NO_REDUCTION, SAMPLE_RATE, wait_until

pytestmark = [pytest.mark.model, pytest.mark.realtime, pytest.mark.root]

EEG_SAMPLE_RATE = 250
BLOCKS_PER_SECOND = 10
CALIBRATION_BLOCK_COUNT = 20
EXPIRY_BLOCK_COUNT = 4
TIMEOUT_S = 60


class LoopbackPipeline:
    """Advances the real components in lockstep on a simulated clock, so load cannot delay them."""

    def __init__(self, detector, volts, audio):
        self.statuses = [""]
        self.now_s = self._start_s = lsl.get_time_s()
        self._eeg_blocks = np.split(1e6 * volts.T, len(audio) * BLOCKS_PER_SECOND // SAMPLE_RATE)
        self._audio_blocks = np.split(audio, len(self._eeg_blocks))
        self._enhancer = nv.Enhancer(SAMPLE_RATE, settings=NO_REDUCTION)
        self._last_received = None
        self._condition = threading.Condition()
        channels = detector.description.channels
        self._outlet = lsl.create_outlet("cap", "EEG", channels, "microvolts", EEG_SAMPLE_RATE)
        self._frame_iterator = DetectorService(detector).iter_frames()
        while not self._outlet.have_consumers():
            next(self._frame_iterator)

    def set_probability(self, probability):
        self._enhancer.own_voice_probability = probability
        with self._condition:
            self._last_received = probability
            self._condition.notify()

    def send_eeg(self, index, delay_s=0):
        """Send one block, and wait until the detector has published its last frame."""
        block = self._eeg_blocks[index]
        sample_indices = index * len(block) + np.arange(len(block))
        timestamps_s = self._start_s + sample_indices / EEG_SAMPLE_RATE
        self.now_s = timestamps_s[-1] + delay_s
        self._outlet.push_chunk(block, timestamps_s.tolist())
        if index + 1 < CALIBRATION_BLOCK_COUNT:
            return None
        for frames in self._frame_iterator:
            if len(frames.probability) and frames.timestamps_s[-1] > timestamps_s[-2] + 1e-3:
                return frames.probability[-1]
        return None

    def wait_until_received(self, probability):
        with self._condition:
            assert self._condition.wait_for(lambda: self._last_received == probability, TIMEOUT_S)

    def measure_gain_db(self, index):
        block = self._audio_blocks[index]
        output = self._enhancer.process(block)[self._enhancer.latency_samples :]
        return measure_level_db(output) - measure_level_db(block[: len(output)])


def test_simulated_eeg_attenuates_own_voice_only_while_the_stream_is_current(
    private_network, monkeypatch, dataset, table
):
    held_out, *others = dataset.recordings
    detector = eeg.Detector.train(copy.replace(dataset, recordings=others), "eeg", "linear")
    volts = eeg.read(table.parent / held_out.name).get_data(tmin=0.4)
    audio = read_audio_track(table.parent / "simulated_01.flac").samples
    speech_fraction = held_out.speech_mask.reshape(30 * BLOCKS_PER_SECOND, -1).mean(axis=1)
    pipeline = LoopbackPipeline(detector, volts, audio)
    current_blocks = range(CALIBRATION_BLOCK_COUNT, 170)
    late_blocks = range(170, 230)
    stopped_blocks = range(230, 300)

    gains_db = np.full(len(speech_fraction), np.nan)
    with ProbabilityReceiver(pipeline.set_probability, pipeline.statuses.append):
        wait_until(lambda: "No EEG" in pipeline.statuses[-1])  # connected, with nothing to read
        monkeypatch.setattr(lsl, "get_time_s", lambda: pipeline.now_s)
        for index in range(CALIBRATION_BLOCK_COUNT):
            pipeline.send_eeg(index)
        for index in current_blocks:
            pipeline.wait_until_received(pipeline.send_eeg(index))
            gains_db[index] = pipeline.measure_gain_db(index)
        for index in late_blocks:
            pipeline.send_eeg(index, delay_s=1)
            wait_until(lambda: "ignored" in pipeline.statuses[-1])
            gains_db[index] = pipeline.measure_gain_db(index)
        for index in stopped_blocks:
            gains_db[index] = pipeline.measure_gain_db(index)

    is_speech = speech_fraction[current_blocks] == 1
    is_pause = speech_fraction[current_blocks] == 0
    assert np.mean(gains_db[current_blocks][is_speech] < -12) > 0.7
    assert np.mean(gains_db[current_blocks][is_pause] < -6) < 0.2
    for blocks in (late_blocks[EXPIRY_BLOCK_COUNT:], stopped_blocks):
        assert speech_fraction[blocks].mean() > 0.3
        np.testing.assert_allclose(gains_db[blocks], 0, atol=0.5)
