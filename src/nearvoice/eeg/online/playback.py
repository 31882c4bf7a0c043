"""Playback of a recording as an EEG stream."""

import time

import mne
import numpy as np

from ..annotations import get_gap_mask
from . import lsl

PACKET_DURATION_S = 0.02
CONSUMER_POLL_TIMEOUT_S = 0.2  # short, because the wait blocks Ctrl-C
FLUSH_DELAY_S = 0.5  # closing an outlet discards its unsent samples


def play_recording(
    raw: mne.io.BaseRaw, stream_name: str = lsl.PLAYBACK_STREAM_NAME, speed: float = 1
) -> None:
    """Wait for a consumer, then send `raw` once at `speed` times real time, without its gaps."""
    sample_rate = raw.info["sfreq"]
    outlet = lsl.create_outlet(stream_name, "EEG", raw.ch_names, "microvolts", sample_rate)
    microvolts = 1e6 * raw.get_data().T
    sample_indices = np.flatnonzero(~get_gap_mask(raw))
    packet_numbers = sample_indices // max(round(PACKET_DURATION_S * sample_rate), 1)
    packets = np.split(sample_indices, np.flatnonzero(np.diff(packet_numbers)) + 1)
    while not outlet.wait_for_consumers(CONSUMER_POLL_TIMEOUT_S):
        pass
    start_s = lsl.get_time_s()
    for packet in packets:
        time.sleep(max(start_s + packet[-1] / sample_rate / speed - lsl.get_time_s(), 0))
        outlet.push_chunk(microvolts[packet], (start_s + packet / sample_rate).tolist())
    time.sleep(FLUSH_DELAY_S)
