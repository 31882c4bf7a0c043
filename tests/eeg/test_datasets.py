"""Loading of tables and BIDS directories: alignment, mains, invalid frames and validation."""

import json
import shutil
from pathlib import Path

import mne
import numpy as np
import pytest

import nearvoice as nv
from nearvoice import bundled, eeg
from nearvoice.eeg.annotations import GAP_NAME
from nearvoice.eeg.arrays import find_runs
from nearvoice.eeg.preprocessing.mains import detect_mains
from tests.eeg import file_writers as writers


def add_hum(raw, frequency_hz):
    hum = 5e-5 * np.sin(2 * np.pi * frequency_hz * raw.times)
    return raw.copy().apply_function(lambda volts: volts + hum)


def write_table(raws, label_text="2\t4\tspeech\n7\t9\tspeech\n"):
    Path("labels.txt").write_text(label_text)
    for index, raw in enumerate(raws):
        raw.save(f"{index}_eeg.fif", verbose="error")
    rows = "".join(f"s{index},{index}_eeg.fif,labels.txt\n" for index in range(len(raws)))
    Path("t.csv").write_text(f"subject,eeg,labels\n{rows}")
    return Path("t.csv")


@pytest.mark.parametrize(
    ("hum_hz", "stated_hz", "expected"),
    [
        (50, None, "50 Hz, measured from the hum"),
        (59.9, None, "60 Hz, measured from the hum"),
        (0, 50, "50 Hz, as the file states"),
        (50, 60, "50 Hz, measured from the hum (the file states 60 Hz)"),
        (0, None, "None"),
    ],
)
def test_mains_frequency_is_detected(raw, hum_hz, stated_hz, expected):
    raw.info["line_freq"] = stated_hz
    assert str(detect_mains(add_hum(raw, hum_hz))) == expected


@pytest.mark.model
def test_50_hz_hum_reaches_neither_features_nor_a_60_hz_detector(raw, stored_detector):
    with_hum = add_hum(raw, 50)
    assert np.median(eeg.features(with_hum)[:, 0]) < 1.05 * np.median(eeg.features(raw)[:, 0])
    expected = stored_detector.detect(raw, mains_hz=50).probability
    assert np.mean(abs(stored_detector.detect(with_hum).probability - expected)) < 0.02
    assert np.mean(abs(stored_detector.detect(with_hum, mains_hz=60).probability - expected)) > 0.04


def test_each_recording_is_notched_at_its_own_mains_frequency(raw):
    raws = [add_hum(raw, 50), add_hum(raw, 60), add_hum(raw, 50), raw]
    dataset = eeg.load_dataset(write_table(raws))
    assert max(recording.microvolts[:, 256:].std() for recording in dataset.recordings) < 16
    assert dataset.mains_hz == 50
    assert "60 Hz, measured from the hum, in 1" in dataset.mains_summary


def test_only_dropped_and_bad_frames_are_excluded(raw):
    raw[1, 256:384] = np.nan
    raw.set_annotations(mne.Annotations([3, 5], [0.5, 0.25], [GAP_NAME, "bad_blink"]))
    [recording] = eeg.load_dataset(write_table([raw])).recordings
    assert find_runs(~recording.valid_mask).tolist() == [[100, 150], [300, 350], [500, 525]]
    assert find_runs(recording.targets == 1).tolist() == [[200, 300], [350, 400], [700, 900]]


def test_speech_label_without_onset_draws_a_warning(raw):
    events = "onset\tduration\ttrial_type\n1\t2\tspeech\nNaN\t2\tspeech\nNaN\t0\tresponse\n"
    warnings = eeg.load_dataset(write_table([raw], events)).warnings
    assert "1 speech label(s) have no onset or no duration" in warnings[0]


def test_marker_and_annotations_give_the_same_labels_as_offset_and_label_file(table, dataset):
    expected = dataset.recordings[0]
    raw = eeg.read(table.parent / expected.name)
    raw.annotations.append(0.4, 0, "Sync")
    for start_s, end_s, name in expected.labels:
        raw.annotations.append(0.4 + start_s, end_s - start_s, name)
    raw.save("marked_eeg.fif", verbose="error")
    shutil.copy(table.parent / "simulated_01.flac", "a.flac")
    Path("t.csv").write_text(
        "Subject;EEG;Audio;Marker;Labels\ns;marked_eeg.fif;a.flac;sync;annotations\n"
    )
    [recording] = eeg.load_dataset("t.csv").recordings
    np.testing.assert_array_equal(recording.speech_mask, expected.speech_mask)


def test_clean_microphone_gives_model_labels(table, speech):
    shutil.copy(bundled.SENTENCES, "clean.flac")
    shutil.copy(table.parent / "simulated_01_eeg.fif", "x_eeg.fif")
    Path("t.csv").write_text(
        "subject,eeg,audio,offset,labels\ns,x_eeg.fif,clean.flac,0,clean.flac\n"
    )
    dataset = eeg.load_dataset("t.csv")
    assert dataset.model_labelled
    assert "unequal length" in dataset.warnings[0]
    [recording] = dataset.recordings
    assert recording.frame_count == len(speech) // 160
    segments = nv.detect_speech(speech, 16_000).segments
    np.testing.assert_allclose(find_runs(recording.speech_mask) / 100, segments, atol=0.011)


def test_every_invalid_row_is_reported_at_once(raw):
    write_table([raw, raw.copy().apply_function(lambda volts: 1e6 * volts)])
    Path("empty.txt").touch()
    Path("link_eeg.fif").hardlink_to("0_eeg.fif")
    Path("t.csv").write_text(
        "subject,eeg,labels\na,0_eeg.fif,empty.txt\nb,missing.edf,labels.txt\n"
        "c,1_eeg.fif,labels.txt\nd,link_eeg.fif,labels.txt\n"
    )
    with pytest.raises(nv.InputError) as error:
        eeg.load_dataset("t.csv")
    assert "line 2: the labels are of one class" in str(error.value)
    assert "line 3: missing.edf: there is no such file" in str(error.value)
    assert "line 4: the EEG amplitude is 20 V" in str(error.value)
    assert "link_eeg.fif is listed twice" in str(error.value)


def test_scale_column_corrects_one_row_and_unmatched_pattern_is_refused(raw):
    raws = [raw, raw.copy().apply_function(lambda volts: 1e6 * volts)]
    write_table(raws, "2\t4\thello\n6\t8\tgoodbye\n").write_text(
        "subject,eeg,labels,scale\na,0_eeg.fif,labels.txt,\nb,1_eeg.fif,labels.txt,1e-6"
    )
    first, second = eeg.load_dataset("t.csv", eeg.LoadOptions(speech_patterns=["*"])).recordings
    np.testing.assert_allclose(first.microvolts, second.microvolts, atol=1e-3)
    with pytest.raises(nv.InputError, match="no label in any recording is named 'godbye'"):
        eeg.load_dataset("t.csv", eeg.LoadOptions(speech_patterns=["hello", "godbye"]))


def test_each_row_selects_its_xdf_stream(microvolts):
    names = writers.CHANNEL_NAMES
    second = writers.encode_xdf_stream(2, "cap_b", "EEG", -microvolts, names=names)
    writers.write_xdf(Path("x.xdf"), microvolts, extra_streams=second)
    Path("labels.txt").write_text("2\t4\tspeech\n")
    rows = "subject,eeg,labels,xdf_stream\na,x.xdf,labels.txt,cap_a\nb,x.xdf,labels.txt,"
    Path("t.csv").write_text(rows)
    first, second = eeg.load_dataset("t.csv", eeg.LoadOptions(xdf_streams=["cap_b"])).recordings
    np.testing.assert_array_equal(first.microvolts, -second.microvolts)
    assert first.name != second.name
    Path("t.csv").write_text(rows + "1")
    with pytest.raises(nv.InputError, match="listed twice"):
        eeg.load_dataset("t.csv")


@pytest.fixture
def bids_directory():
    """Only the channel Cz follows speech, and channels.tsv gives it the type EMG."""
    rng = np.random.default_rng(0)
    for subject in ("01", "02", "03"):
        stem = f"bids/sub-{subject}/eeg/sub-{subject}_task-talk"
        Path(stem).parent.mkdir(parents=True)
        microvolts = rng.normal(0, 10, (4, 2560))
        microvolts[2, 512:1536] *= 5
        writers.write_edf(Path(f"{stem}_eeg.edf"), microvolts)
        Path(f"{stem}_eeg.json").write_text(json.dumps({"PowerLineFrequency": 50}))
        Path(f"{stem}_events.tsv").write_text(
            "onset\tduration\tvalue\n0\t2\trest\n2\t4\tspeech\nNaN\t0\tresponse\n7\tNaN\tcue\n"
        )
        Path(f"{stem}_channels.tsv").write_text(
            "name\ttype\tunits\tstatus\nTP9\tEEG\tuV\tgood\n"
            f"AF7\tEEG\tuV\t{'bad' if subject == '02' else 'good'}\n"
            "Cz\tEMG\tuV\tgood\nAUX1\tMISC\tuV\tgood\n"
        )
    shutil.copy(f"{stem}_eeg.edf", f"{stem.replace('talk', 'rest')}_eeg.edf")
    return Path("bids")


def test_bids_directory_loads_without_its_bad_and_muscle_channels(bids_directory):
    dataset = eeg.load_dataset(bids_directory)
    assert (dataset.channels, dataset.mains_hz, len(dataset.recordings)) == (["TP9"], 50, 3)
    assert find_runs(dataset.recordings[0].speech_mask).tolist() == [[200, 600]]
    assert "task-rest_eeg.edf has no events file" in "".join(dataset.warnings)
    assert eeg.set_aside(eeg.read(bids_directory / dataset.recordings[0].name)) == ["Cz", "AUX1"]


@pytest.mark.model
def test_bids_report_is_written_outside_the_dataset(run_cli, bids_directory):
    run_cli("eeg", "evaluate", bids_directory, "--model", "linear", "--task", "talk")
    summary = np.genfromtxt("bids_report/summary.csv", delimiter=",", names=True)
    assert summary["AUC"].max() < 0.65
