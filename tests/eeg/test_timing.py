"""Dropped samples shift nothing, and timing and unit faults are reported."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import nearvoice as nv
from nearvoice import eeg
from nearvoice.eeg.annotations import get_annotations, get_gap_mask
from nearvoice.eeg.io.sample_clock import fit_sample_clock
from tests.eeg import file_writers as writers

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def generate_spike(spike_s, duration_s, sample_rate):
    microvolts = np.random.default_rng(0).normal(0, 10, duration_s * sample_rate)
    microvolts[spike_s * sample_rate] = 900
    return microvolts


def measure_timing(path):
    """Return the sample rate, the time of the spike, and the total duration of the gaps."""
    raw = eeg.read(path)
    sample_rate = raw.info["sfreq"]
    return sample_rate, raw.times[raw.get_data()[0].argmax()], get_gap_mask(raw).sum() / sample_rate


@pytest.mark.parametrize(
    ("is_stamped_on_arrival", "jitter_s"), [(False, 0), (False, 0.003), (True, 0), (True, 0.01)]
)
def test_loss_of_every_fifth_packet_shifts_nothing(is_stamped_on_arrival, jitter_s):
    packet_numbers = np.arange(60 * 256) // 12
    true_times_s = np.arange(len(packet_numbers)) / 256
    latencies_s = np.random.default_rng(0).exponential(jitter_s, packet_numbers[-1] + 1)
    if is_stamped_on_arrival:
        timestamps_s = np.maximum.accumulate(true_times_s[11::12] + latencies_s)[packet_numbers]
    else:
        timestamps_s = true_times_s + latencies_s[packet_numbers]
    is_received = (packet_numbers % 5 != 0) | (abs(true_times_s - 27.5) > 7.5)
    columns = {"timestamps": 1.7e9 + timestamps_s, "TP9": generate_spike(36, 60, 256)}
    pd.DataFrame(columns)[is_received].to_csv("x.csv", index=False, float_format="%.3f")
    assert measure_timing("x.csv") == (256, pytest.approx(36, abs=0.02), pytest.approx(3, abs=0.05))


@pytest.mark.parametrize("true_rate", [255.2, 256.3])
def test_clock_drift_and_a_stall_are_not_gaps(true_rate):
    true_times_s = np.arange(120_000) / true_rate
    timestamps_s = np.repeat(true_times_s[11::12], 12)
    timestamps_s[(timestamps_s > 50) & (timestamps_s < 54)] = 54
    clock = fit_sample_clock(timestamps_s, 256)
    assert clock.sample_indices[-1] == len(true_times_s) - 1
    fitted_times_s = clock.start_s + clock.sample_indices / clock.sample_rate
    assert abs(fitted_times_s - true_times_s).max() < 0.02


def test_backward_clock_step_is_reported():
    timestamps_s = np.arange(5000) / 250
    timestamps_s[3000:] -= 0.3
    assert "step back by 0.30 s near 12.0 s" in fit_sample_clock(timestamps_s).warnings[0]
    timestamps_s[3000:] -= 4.7
    with pytest.raises(nv.InputError, match=r"step back by 5\.00 s"):
        fit_sample_clock(timestamps_s)


@pytest.mark.parametrize(
    ("dropped_count", "ticks_per_second", "counter_resets"),
    [(750, 1, False), (256, 1000, False), (1, 1000, False), (40, None, False), (100, 1, True)],
)
def test_openbci_gaps_are_found_from_counter_and_timestamps(
    dropped_count, ticks_per_second, counter_resets
):
    indices = np.delete(np.arange(2500), range(1000, 1000 + dropped_count))
    counter = indices.copy()
    if counter_resets:
        counter[1000:] -= counter[1000]
    columns = {"Sample Index": counter % 256, "EXG Channel 0": generate_spike(8, 10, 250)[indices]}
    if ticks_per_second:
        columns["Timestamp"] = ticks_per_second * (1.7e9 + indices / 250)
    text = pd.DataFrame(columns).to_csv(index=False, float_format="%.3f")
    Path("x.txt").write_text(f"%OpenBCI Raw EXG Data\n%Sample Rate = 250 Hz\n{text}")
    assert measure_timing("x.txt") == (250, 8, dropped_count / 250)


@pytest.mark.parametrize("channel_line", ["%Number of channels = 4\n", ""])
@pytest.mark.parametrize("time_format", ["", ", 23:59:{:06.3f}", ", 23:59:{:06.3f}, {:.0f}"])
def test_openbci_files_without_a_header_row_are_read(channel_line, time_format):
    rows = "".join(
        f"{n % 201}, {value:.1f}, 1, 2, 3, 0, 0, 1{time_format.format(n / 200, 1.7e12 + 5 * n)}\n"
        for n, value in enumerate(generate_spike(2, 3, 200))
        if not 300 <= n < 310
    )
    Path("x.txt").write_text(
        f"%OpenBCI Raw EEG Data\n{channel_line}%Sample Rate = 200.0 Hz\n{rows}"
    )
    assert len(eeg.read("x.txt").ch_names) == 4
    assert measure_timing("x.txt") == (200, 2, 0.05)


def test_short_xdf_gap_shifts_neither_samples_nor_markers():
    microvolts = np.tile(generate_spike(10, 20, 256), (4, 1))
    marker = writers.encode_xdf_marker(writers.XDF_START_S + 10)
    writers.write_xdf(Path("x.xdf"), microvolts, dropped=range(1000, 1128), extra_streams=marker)
    assert measure_timing("x.xdf") == (256, 10, 0.5)
    assert get_annotations(eeg.read("x.xdf"))[-1] == (pytest.approx(10), pytest.approx(10), "7")


def test_mind_monitor_event_rows_become_annotations():
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(2560) / 256, "s").round("ms")
    rows = [
        f"{time:%F %T.%f},{value:.1f},\n"
        for time, value in zip(times, generate_spike(8, 10, 256), strict=True)
    ]
    rows.insert(513, f"{times[512]:%F %T.%f},,/muse/elements/blink\n")
    Path("x.csv").write_text("TimeStamp,RAW_TP9,Elements\n" + "".join(rows))
    raw = eeg.read("x.csv")
    assert (raw.n_times, eeg.problems(raw), measure_timing("x.csv")) == (2560, [], (256, 8, 0))
    blink_s = pytest.approx(2, abs=0.002)
    assert get_annotations(raw) == [(blink_s, blink_s, "/muse/elements/blink")]


def test_markers_on_another_clock_are_reported(microvolts):
    writers.write_xdf(Path("x.xdf"), microvolts, extra_streams=writers.encode_xdf_marker(5000))
    with pytest.warns(UserWarning, match="1 of 1 markers lie outside the recording of 10.0 s"):
        eeg.read("x.xdf")


def test_marker_that_mne_discards_is_reported(microvolts):
    writers.write_brainvision(Path("x.vhdr"), microvolts)
    Path("x.vmrk").write_text(Path("x.vmrk").read_text().replace("257", "99999"))
    with pytest.warns(UserWarning, match="1 annotation.* outside"):
        eeg.read("x.vhdr")


@pytest.mark.parametrize(
    ("factor", "amplitude", "scale"), [(1e6, "20 V", "1e-06"), (1e-6, "2e-05 µV", "1e+06")]
)
def test_wrong_unit_is_reported_with_the_correcting_scale(run_cli, raw, factor, amplitude, scale):
    raw.apply_function(lambda volts: factor * volts).save("x_eeg.fif", verbose="error")
    output = run_cli("eeg", "inspect", "x_eeg.fif").stdout
    assert f"amplitude is {amplitude}" in output
    assert f"--scale {scale}" in output
    assert "Problem" not in run_cli("eeg", "inspect", "x_eeg.fif", "--scale", scale).stdout


def test_discontinuous_edf_is_refused_only_if_it_has_a_pause(microvolts):
    writers.write_edf(Path("x.edf"), microvolts, record_onsets_s=range(10))
    assert eeg.read("x.edf").duration == 10
    writers.write_edf(Path("x.edf"), microvolts, record_onsets_s=[*range(5), *range(8, 13)])
    with pytest.raises(nv.InputError, match="paused for 3 s"):
        eeg.read("x.edf")


def test_nan_interval_is_reported_with_its_times(raw):
    raw[0, 512:640] = np.nan
    assert eeg.problems(raw) == ["channel TP9 lacks 0.5 s (NaN), at 2.00–2.50 s"]
