"""Which channels are EEG."""

from pathlib import Path

import numpy as np
import pytest

import nearvoice as nv
from nearvoice import eeg
from nearvoice.eeg.channels import select_eeg_channels
from tests.eeg import file_writers as writers

EMOTIV_ELECTRODES = ["AF3", "T7", "Pz", "T8", "AF4"]
EMOTIV_OTHERS = [
    *["TIME_STAMP_s", "TIME_STAMP_ms", "COUNTER", "INTERPOLATED", "BATTERY", "BATTERY_PERCENT"],
    *["MARKER_HARDWARE", "CQ_OVERALL"],
    *(f"{prefix}_{name}" for prefix in ("CQ", "EQ") for name in EMOTIV_ELECTRODES),
]


@pytest.mark.parametrize(
    ("electrodes", "others"),
    [
        (["EEG.AF3", "EEG.T7"], ["EEG.Counter", "EEG.RawCq", "CQ.AF3", "POW.AF3.Theta"]),
        (["EEG FP1-REF", "EEG T3-LE", "EEG Left ear"], ["PHOTIC-REF", "IBI", "BURSTS", "SpO2"]),
        (["Fc5.", "C3..", "Cz..", "Iz.."], ["Pulse"]),
        (["FP1-F7", "T8-P8-0", "T8-P8-1", "C3:A2", "C4-M1"], ["E1-M2", "Chin", "Snore", "--0"]),
        (["AFF1h", "FCCz", "CB1", "FT11", "M2"], ["HEO", "Fp1_impedance", "Ch33"]),
        ([f"{bank}{number}" for bank in "ABCD" for number in range(1, 33)], ["EXG1", "Diode"]),
        ([*(f"E{number}" for number in range(1, 129)), "Cz"], ["DIN"]),
        ([*map(str, range(1, 9)), "Cz"], ["Photo"]),
        (["L1", "L2", "R1", "R2"], ["ECG", "Counter"]),
    ],
)
def test_untyped_channels_are_classified_by_name(electrodes, others):
    assert select_eeg_channels([*others, *electrodes], has_channel_types=False) == electrodes


@pytest.mark.parametrize(
    ("write", "file_name"),
    [
        (writers.write_edf, "x.edf"),
        (writers.write_brainvision, "x.vhdr"),
        (writers.write_eeglab, "x.set"),
        (writers.write_xdf, "x.xdf"),
        (writers.write_muse, "x.csv"),
    ],
)
def test_emotiv_channels_and_unknown_names_are_set_aside(write, file_name):
    others = [*EMOTIV_OTHERS, "FwClockTime"]
    names = others[:4] + EMOTIV_ELECTRODES + others[4:]
    write(Path(file_name), np.random.default_rng(0).normal(0, 20, (len(names), 2560)), names)
    raw = eeg.read(file_name)
    assert raw.ch_names == EMOTIV_ELECTRODES
    assert eeg.set_aside(raw) == others


def test_typed_channel_needs_no_electrode_name(microvolts):
    names = ["Cz", "LeftEar", "COUNTER", "Pz"]
    writers.write_fif(Path("x_eeg.fif"), microvolts, names, ["eeg", "eeg", "eeg", "emg"])
    assert eeg.read("x_eeg.fif").ch_names == ["Cz", "LeftEar"]


@pytest.mark.model
def test_channel_that_was_set_aside_can_be_trained_on_and_detected_with(run_cli, microvolts):
    for number in (1, 2):
        writers.write_edf(Path(f"{number}.edf"), microvolts, ["Cz", "LeftEar", "Pz", "AUX1"])
    Path("labels.txt").write_text("2\t6\tspeech\n")
    Path("t.csv").write_text("subject,eeg,labels\na,1.edf,labels.txt\nb,2.edf,labels.txt\n")
    assert "LeftEar, AUX1 are set aside" in eeg.load_dataset("t.csv").warnings[0]

    run_cli("eeg", "train", "t.csv", "--model", "linear", "--channels", "Cz,leftear")
    run_cli("eeg", "detect", "detector.safetensors", "1.edf")
    detector = eeg.Detector.load("detector.safetensors")
    with pytest.raises(nv.InputError, match=r"leftear, which were set aside.*keep_channels"):
        detector.detect(eeg.read("1.edf"))
    raw = eeg.read("1.edf", keep_channels=detector.description.channels)
    assert len(detector.detect(raw).probability) == 1000
