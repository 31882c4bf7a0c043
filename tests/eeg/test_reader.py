"""One contract for every format, and the particulars of each."""

import copy
import pickle
from pathlib import Path

import mne
import numpy as np
import pytest

import nearvoice as nv
from nearvoice import eeg
from nearvoice.eeg.annotations import get_annotations
from nearvoice.eeg.io.audio import read_audio_track
from tests.eeg import file_writers as writers

WRITERS = [
    (writers.write_brainvision, "x.vhdr"),
    (writers.write_edf, "x.EDF"),
    (writers.write_edf, "x.bdf"),
    (writers.write_fif, "x.fif"),
    (writers.write_eeglab, "x.set"),
    (writers.write_muse, "x.csv"),
    (writers.write_muse_with_decimal_commas, "x.csv"),
    (writers.write_openbci, "x.txt"),
    (writers.write_xdf, "x.xdf"),
]


@pytest.mark.parametrize(("write", "file_name"), WRITERS)
def test_every_format_gives_eeg_channels_in_volts(microvolts, write, file_name):
    write(Path(file_name), microvolts)
    raw = eeg.read(file_name)
    np.testing.assert_allclose(raw.get_data() * 1e6, microvolts[:3], atol=0.02)
    assert raw.info["sfreq"] == 256
    assert eeg.set_aside(raw)[-1] == "AUX1"


@pytest.mark.parametrize("file_name", [*sorted({name for _, name in WRITERS}), "x.doc"])
def test_damaged_file_error_names_the_file(file_name):
    Path(file_name).write_bytes(b"\xff nonsense" * 99)
    with pytest.raises(nv.InputError, match=file_name):
        eeg.read(file_name)


@pytest.mark.parametrize(
    "duplicate", [mne.io.BaseRaw.copy, copy.copy, lambda raw: pickle.loads(pickle.dumps(raw))]
)
def test_copy_keeps_dropped_channels_and_warnings(microvolts, duplicate):
    writers.write_edf(Path("x_eeg.edf"), microvolts)
    Path("x_channels.tsv").touch()
    with pytest.warns(UserWarning, match="x_channels.tsv is not applied"):
        raw = duplicate(eeg.read("x_eeg.edf"))
    assert eeg.set_aside(raw) == ["AUX1"]
    assert "x_channels.tsv is not applied" in eeg.problems(raw)[0]
    assert "temp" not in raw.info


def test_brainvision_markers_are_read_and_missing_companion_is_named(microvolts):
    writers.write_brainvision(Path("x.vhdr"), microvolts)
    [marker] = get_annotations(eeg.read("x.vhdr"))
    assert (marker.start_s, marker.name) == (1, "Stimulus/S  1")
    Path("x.eeg").unlink()
    with pytest.raises(nv.InputError, match=r"companion file is missing.*x\.eeg"):
        eeg.read("x.vhdr")


def test_trigger_codes_become_annotations_in_a_cropped_recording(microvolts):
    codes = np.full(2560, 1 << 20)  # a status bit of the amplifier
    codes[512:600] += 7
    codes[600] += 3
    codes[1024:] += 1 << 21
    codes[-1] += 9
    info = mne.create_info(["Cz", "STI 014"], 256, ["eeg", "stim"])
    raw = mne.io.RawArray([microvolts[0] / 1e6, codes], info, verbose="error")
    raw.crop(1).save("x_eeg.fif", verbose="error")
    markers = get_annotations(eeg.read("x_eeg.fif"))
    assert [marker.name for marker in markers] == ["7", "3", "9"]
    assert [256 * marker.start_s for marker in markers] == pytest.approx([256, 344, 2303])


def test_empty_cells_of_a_marker_column_are_no_event(microvolts):
    rows = [f"{n / 256},{microvolts[0, n]},{'5' if n == 512 else ''}\n" for n in range(2560)]
    Path("x.csv").write_text("time,Cz,Marker\n" + "".join(rows))
    assert get_annotations(eeg.read("x.csv")) == [(2, 2, "5")]


@pytest.mark.parametrize("file_name", ["x.edf", "x.bdf", "sub-1/eeg/sub-1_task-a_eeg.edf"])
@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_edf_annotations_are_read_in_utf8_or_latin1(microvolts, file_name, encoding):
    path = Path(file_name)
    path.parent.mkdir(parents=True, exist_ok=True)
    annotation = "Augen geöffnet".encode(encoding)
    writers.write_edf(path, microvolts, record_onsets_s=range(10), annotation=annotation)
    assert get_annotations(eeg.read(path)) == [(6, 6, "Augen geöffnet")]


def test_text_errors_name_the_encoding_or_the_ambiguous_number():
    Path("x.csv").write_bytes("time,Cz (µV)\n0,1\n".encode("latin-1"))
    with pytest.raises(nv.InputError, match="not UTF-8 text"):
        eeg.read("x.csv")
    Path("x.tsv").write_text("%Sample Rate = 256\nCz\tPz\n" + "4,200\t4,210\n" * 600)
    with pytest.raises(nv.InputError, match="'4,200' is ambiguous"):
        eeg.read("x.tsv")


def test_matlab_73_error_gives_a_remedy():
    Path("x.set").write_bytes(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\x02IM" + bytes(512))
    with pytest.raises(nv.InputError, match=r"version 7\.3 .* save\('new.set'.*'-v7'\)"):
        eeg.read("x.set")


def test_epochs_are_not_called_damaged(raw):
    mne.make_fixed_length_epochs(raw, verbose="error").save("x-epo.fif", verbose="error")
    with pytest.raises(nv.InputError, match="cut into epochs"):
        eeg.read("x-epo.fif")


@pytest.mark.parametrize(
    ("name", "stream_type", "selector"),
    [("cap_b", "EEG", "cap_b"), ("cap_a", "EEG", "2"), ("amplifier", "ExG", "Amplifier")],
)
def test_xdf_stream_is_selected_by_name_or_number(microvolts, name, stream_type, selector):
    second = writers.encode_xdf_stream(2, name, stream_type, microvolts[:1], names=["C3"])
    writers.write_xdf(Path("x.xdf"), microvolts, extra_streams=second)
    assert eeg.read("x.xdf", xdf_stream=selector).ch_names == ["C3"]
    assert eeg.read("x.xdf", xdf_stream="1").ch_names == ["TP9", "AF7", "Cz"]


def test_xdf_errors_list_the_streams(run_cli, microvolts):
    second = writers.encode_xdf_stream(2, "cap_b", "EEG", microvolts[:1], names=["C3"])
    writers.write_xdf(Path("x.xdf"), microvolts, extra_streams=second)
    with pytest.raises(nv.InputError, match=r"2 EEG streams: 'cap_a'.*'cap_b'.*--xdf-stream"):
        eeg.read("x.xdf")
    with pytest.raises(nv.InputError, match=r"no signal stream 'cap_c'.*'cap_a'.*'cap_b'"):
        eeg.read("x.xdf", xdf_stream="cap_c")
    result = run_cli("eeg", "inspect", "x.xdf", "--xdf-stream", "cap_b")
    assert "1 EEG channels at 256 Hz" in result.stdout


def test_xdf_audio_stream_is_aligned_and_selectable(microvolts, speech):
    samples = speech[None, :32_000]
    audio = writers.encode_xdf_stream(2, "near", "Audio", samples, 16_000, 51.5)
    writers.write_xdf(Path("x.xdf"), microvolts, extra_streams=audio)
    track = read_audio_track(Path("x.xdf"))
    assert track.offset_s == pytest.approx(1.5, abs=1e-3)
    np.testing.assert_allclose(track.samples[:30_000], speech[:30_000], atol=0.02)

    audio += writers.encode_xdf_stream(4, "far", "Audio", samples[:, :4000], 16_000, 53)
    writers.write_xdf(Path("x.xdf"), microvolts, extra_streams=audio)
    with pytest.raises(nv.InputError, match="2 audio streams: 'near'"):
        read_audio_track(Path("x.xdf"))
    assert read_audio_track(Path("x.xdf"), ["far"]).offset_s == pytest.approx(3, abs=1e-3)
