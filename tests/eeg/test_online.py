"""Live detection equals offline detection."""

import threading

import mne
import numpy as np
import pylsl
import pytest

import nearvoice as nv
from nearvoice.eeg.annotations import GAP_NAME, get_gap_mask
from nearvoice.eeg.online import lsl
from nearvoice.eeg.online.eeg_inlet import find_eeg_inlet
from nearvoice.eeg.online.online_detector import OnlineDetector
from nearvoice.eeg.online.playback import play_recording
from nearvoice.eeg.online.service import DetectorService
from tests.helpers import STORED_DIRECTORY, wait_until

pytestmark = pytest.mark.model


@pytest.fixture
def raw(raw):
    """At the stored detector's sample rate."""
    return raw.resample(250, verbose="error")


@pytest.fixture
def raw_with_gaps(raw):
    """With 50 Hz hum, reversed channels, a dropped packet and a dropout."""
    hum = 5e-5 * np.sin(2 * np.pi * 50 * raw.times)
    raw.apply_function(lambda volts: volts + hum).reorder_channels(raw.ch_names[::-1])
    return raw.set_annotations(mne.Annotations([3, 5], [12 / 250, 1.5], GAP_NAME))


def detect_in_blocks(detector, raw, timestamps_s, block_size):
    """Return the timestamps and the probabilities of all frames."""
    online_detector = OnlineDetector(detector, raw.info["sfreq"])
    received = np.flatnonzero(~get_gap_mask(raw))
    volts = raw.get_data(detector.description.channels)
    outputs = [
        online_detector.process(timestamps_s[indices], volts[:, indices])
        for indices in np.split(received, range(block_size, len(received), block_size))
    ]
    return map(np.concatenate, zip(*outputs, strict=True))


@pytest.mark.parametrize("block_size", [3, 700])
def test_blocks_with_gaps_give_the_offline_result(stored_detector, raw_with_gaps, block_size):
    offline = stored_detector.detect(raw_with_gaps).probability
    timestamps_s, probability = detect_in_blocks(
        stored_detector, raw_with_gaps, 100 + raw_with_gaps.times, block_size
    )
    np.testing.assert_allclose(probability, offline[offline > 0], atol=1e-3)
    np.testing.assert_allclose(timestamps_s, 100.01 + np.flatnonzero(offline) / 100, atol=0.008)


@pytest.mark.parametrize("sample_rate", [128, 256, 1000])
def test_resampled_stream_gives_the_offline_result(stored_detector, raw_with_gaps, sample_rate):
    raw = raw_with_gaps.filter(None, 55, verbose="error").resample(sample_rate, verbose="error")
    raw.apply_function(lambda volts: volts + 0.05)  # a DC offset
    offline = stored_detector.detect(raw).probability
    _, probability = detect_in_blocks(stored_detector, raw, raw.times, sample_rate // 20)
    assert len(probability) >= np.count_nonzero(offline) - 10  # the resampler holds up to 100 ms
    assert np.mean(abs(probability - offline[offline > 0][: len(probability)])) < 0.02


def test_timestamps_in_bursts_are_not_gaps(stored_detector, raw):
    timestamps_s = (np.arange(raw.n_times) // 12 * 12 + 11) / 250
    _, probability = detect_in_blocks(stored_detector, raw, timestamps_s, 12)
    np.testing.assert_allclose(probability, stored_detector.detect(raw).probability, atol=1e-3)


@pytest.mark.realtime
@pytest.mark.root
def test_service_publishes_and_reconnects(private_network, stored_detector, raw_with_gaps):
    offline = stored_detector.detect(raw_with_gaps).probability
    expected = offline[offline > 0]
    statuses = []
    frame_iterator = DetectorService(stored_detector, on_status=statuses.append).iter_frames()
    [info] = pylsl.resolve_byprop("name", lsl.PROBABILITY_STREAM_NAME, timeout=60)
    inlet = lsl.open_inlet(info)

    def process_one_playback():
        player = threading.Thread(target=play_recording, args=[raw_with_gaps, "a", 10], daemon=True)
        player.start()
        probability = []
        status_count = len(statuses)
        while not any("was lost" in status for status in statuses[status_count:]):
            probability.extend(next(frame_iterator).probability)
        player.join()
        return probability

    np.testing.assert_allclose(process_one_playback(), expected, atol=1e-3)
    published, _ = inlet.pull_chunk(60, len(expected))
    np.testing.assert_allclose(published[:, 0], expected, atol=1e-3)
    assert len(process_one_playback()) == pytest.approx(len(expected), abs=3)
    assert "The notch is at 50 Hz, measured from the hum." in statuses


@pytest.mark.realtime
@pytest.mark.root
def test_missing_channel_and_second_stream_are_reported(private_network, raw):
    outlets = [lsl.create_outlet("cap_a", "EEG", ["TP9", "AF7"], "microvolts", 256)]
    with pytest.raises(nv.InputError, match="missing EEG channels: Cz; available channels: TP9"):
        wait_until(lambda: find_eeg_inlet(None, raw.ch_names))
    outlets.append(lsl.create_outlet("cap_b", "EEG", raw.ch_names, "microvolts", 256))
    wait_until(lambda: len(lsl.resolve_streams()) == 2)
    with pytest.raises(nv.InputError, match="several EEG streams: 'cap_a', 'cap_b'"):
        find_eeg_inlet(None, raw.ch_names)


@pytest.mark.realtime
@pytest.mark.root
@pytest.mark.parametrize(
    ("name", "message"), [("detector-1", "no EEG arrived"), ("detector-1-fused", "needs audio too")]
)
def test_listen_fails_without_eeg_or_with_an_audio_detector(
    private_network, run_cli, name, message
):
    path = STORED_DIRECTORY / f"{name}.safetensors"
    assert message in run_cli("eeg", "listen", path, "--seconds", 0, expected_status=1).stderr
