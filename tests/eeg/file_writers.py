"""Writers of 10 s at 256 Hz in each format, built from the formats' specifications."""

import struct
from pathlib import Path

import mne
import numpy as np
from scipy import io

CHANNEL_NAMES = ["TP9", "AF7", "Cz", "AUX1"]
SAMPLE_RATE = 256
DURATION_S = 10
XDF_START_S = 50


def write_brainvision(path, microvolts, names=CHANNEL_NAMES):
    channel_lines = "".join(f"Ch{number}={name},,1,µV\n" for number, name in enumerate(names, 1))
    path.write_text(
        "Brain Vision Data Exchange Header File Version 1.0\n[Common Infos]\nCodepage=UTF-8\n"
        "DataFile=x.eeg\nMarkerFile=x.vmrk\nDataFormat=BINARY\nDataOrientation=MULTIPLEXED\n"
        f"NumberOfChannels={len(names)}\nSamplingInterval=3906.25\n"
        f"[Binary Infos]\nBinaryFormat=IEEE_FLOAT_32\n[Channel Infos]\n{channel_lines}",
        "utf-8",
    )
    Path("x.vmrk").write_text(
        "Brain Vision Data Exchange Marker File, Version 1.0\n"
        "[Marker Infos]\nMk1=Stimulus,S  1,257,1,0\n"
    )
    microvolts.T.astype("<f4").tofile("x.eeg")


def write_edf(path, microvolts, names=CHANNEL_NAMES, record_onsets_s=(), annotation=b""):
    """With `record_onsets_s` the last channel holds annotations, and `annotation` is at 6 s."""
    bytes_per_sample = 3 if path.suffix == ".bdf" else 2
    variant = path.suffix[1:].upper()
    count = len(names)
    labels = [*names[:-1], f"{variant} Annotations"] if record_onsets_s else names
    fields = [("0", 168), ("04.01.27", 8), ("12.00.00", 8), (256 * (count + 1), 8)]
    fields += [(f"{variant}+D" if record_onsets_s else "", 44), (DURATION_S, 8), (1, 8), (count, 4)]
    fields += [(label, 16) for label in labels]
    limits = [(value, 8) for value in (-300, 300, -30_000, 30_000)]
    for field in [("", 80), ("uV", 8), *limits, ("", 80), (SAMPLE_RATE, 8), ("", 32)]:
        fields += [field] * count
    header = "".join(f"{value:<{width}}" for value, width in fields).encode()
    digital = (100 * microvolts).round().astype("<i4").reshape(count, DURATION_S, SAMPLE_RATE)
    data = b""
    for index, record in enumerate(digital.swapaxes(0, 1)):
        signals = [row.view("u1").reshape(-1, 4)[:, :bytes_per_sample].tobytes() for row in record]
        if record_onsets_s:
            text = f"+{record_onsets_s[index]}\x14\x14\0".encode()
            if annotation and index == 6:
                text += b"+6\x14" + annotation + b"\x14\0"
            signals[-1] = text.ljust(len(signals[-1]), b"\0")
        data += b"".join(signals)
    path.write_bytes(header + data)


def write_fif(path, microvolts, names=CHANNEL_NAMES, channel_types="eeg"):
    info = mne.create_info(names, SAMPLE_RATE, channel_types)
    mne.io.RawArray(microvolts / 1e6, info, verbose="error").save(path, verbose="error")


def write_eeglab(path, microvolts, names=CHANNEL_NAMES):
    fields = {
        "nbchan": len(names),
        "trials": 1,
        "pnts": microvolts.shape[1],
        "srate": float(SAMPLE_RATE),
        "xmin": 0.0,
        "data": microvolts,
        "chanlocs": np.array([(name,) for name in names], [("labels", object)]),
        "event": [],
    }
    io.savemat(path, {"EEG": fields}, appendmat=False)


def write_muse(path, microvolts, names=CHANNEL_NAMES):
    rows = np.vstack([1e9 + np.arange(microvolts.shape[1]) / SAMPLE_RATE, microvolts]).T
    np.savetxt(path, rows, "%.3f", ",", header=",".join(["timestamps", *names]), comments="")


def write_muse_with_decimal_commas(path, microvolts):
    write_muse(path, microvolts)
    text = path.read_text().replace(",", ";").replace(".", ",")
    path.write_text(f"Session 1\n\n{text};;;;\n")


def write_openbci(path, microvolts):
    header = (
        "%OpenBCI Raw EXG Data\n%Sample Rate = 256 Hz\n"
        "Sample Index, EXG Channel 0, EXG Channel 1, EXG Channel 2, AUX1"
    )
    rows = np.vstack([np.arange(microvolts.shape[1]), microvolts]).T
    np.savetxt(path, rows, "%.3f", ", ", header=header, comments="")


def write_xdf(path, microvolts, names=CHANNEL_NAMES, dropped=(), extra_streams=b""):
    """The EEG is stream number 1, and is named cap_a."""
    eeg_stream = encode_xdf_stream(1, "cap_a", "EEG", microvolts, names=names, dropped=dropped)
    header = _encode_xdf_chunk(1, b"<info><version>1.0</version></info>")
    path.write_bytes(b"XDF:" + header + eeg_stream + extra_streams)


def encode_xdf_stream(
    stream_id,
    name,
    stream_type,
    samples,
    sample_rate=SAMPLE_RATE,
    start_s=XDF_START_S,
    names=(),
    dropped=(),
):
    channels = "".join(
        f"<channel><label>{label}</label><unit>microvolts</unit></channel>" for label in names
    )
    info = (
        f"<info><name>{name}</name><type>{stream_type}</type>"
        f"<channel_count>{len(samples)}</channel_count><nominal_srate>{sample_rate}</nominal_srate>"
        f"<channel_format>float32</channel_format><desc><channels>{channels}</channels></desc>"
        "</info>"
    )
    data = b"".join(
        struct.pack("<Bd", 8, start_s + index / (sample_rate or 1)) + sample.tobytes()
        for index, sample in enumerate(samples.T.astype("<f4"))
        if index not in dropped
    )
    sample_count = samples.shape[1] - len(dropped)
    header_chunk = _encode_xdf_chunk(2, struct.pack("<I", stream_id) + info.encode())
    data_chunk = _encode_xdf_chunk(3, struct.pack("<IBI", stream_id, 4, sample_count) + data)
    return header_chunk + data_chunk


def encode_xdf_marker(time_s):
    return encode_xdf_stream(3, "events", "Markers", np.array([[7]]), 0, time_s)


def _encode_xdf_chunk(tag, content):
    return struct.pack("<BIH", 4, len(content) + 2, tag) + content
