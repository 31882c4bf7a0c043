"""Valid recordings are decoded whole, and missing audio is measured and reported."""

import os
import re
import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile

import nearvoice as nv
from nearvoice.io import audio_reader, audio_writer
from testbed.levels import measure_level_db
from tests.helpers import SAMPLE_RATE
from tests.recordings.media import (
    VIDEO_INPUT,
    concatenate_files,
    measure_duration_s,
    run_ffmpeg,
    run_ffprobe,
)

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("talk_file")]

VIDEO = f"{VIDEO_INPUT} -i talk.flac -t 4"
TRUNCATABLE_SUFFIXES = (".wav", ".flac", ".mp3", ".aiff", ".caf", ".wma")
SMALL_CLUSTERS = "-cluster_time_limit 500"


def get_missing_s(result):
    return float(re.search(r"([\d.]+) s of sound is missing", result.stderr)[1])


def split_ogg_pages(path):
    return [bytearray(b"OggS" + page) for page in Path(path).read_bytes().split(b"OggS")[1:]]


def write_ogg_pages(path, pages):
    for page in pages:
        page[22:26] = bytes(4)
        checksum = 0
        for byte in page:
            checksum ^= byte << 24
            for _ in range(8):
                checksum = (checksum << 1) ^ (0x104C11DB7 if checksum >> 31 else 0)
        page[22:26] = struct.pack("<I", checksum)
    Path(path).write_bytes(b"".join(pages))


def shift_granule_position(page, sample_count):
    struct.pack_into("<q", page, 6, struct.unpack_from("<q", page, 6)[0] + sample_count)


@pytest.mark.parametrize(
    ("suffix", "first", "second", "expected_format"),
    [
        (".mp3", "-ar 44100", "-ar 48000", (48_000, 1)),
        (".mp3", "-ar 16000", "-ar 44100 -ac 2", (44_100, 2)),
        (".mp3", "-ar 48000 -ac 2", "-ar 32000", (48_000, 2)),
        (".aac", "-ar 16000", "-ar 44100 -ac 2", (44_100, 2)),
        (".opus", "-ar 16000", "-ar 16000", (16_000, 1)),
        (".opus", "-ar 16000", "-ar 48000 -ac 2", (48_000, 2)),
        (".ogg", "-ar 44100 -ac 2", "-ar 16000", (44_100, 2)),
        (".ogg", "-c:a libvorbis", "-c:a libopus", (16_000, 1)),
    ],
)
def test_concatenated_files_are_decoded_whole_in_their_widest_format(
    run_cli, suffix, first, second, expected_format
):
    run_ffmpeg(f"-i talk.flac -t 2 {first} first{suffix} -t 2 {second} second{suffix}")
    concatenate_files(f"in{suffix}", f"first{suffix}", f"second{suffix}")
    result = run_cli("enhance", f"in{suffix}", "-o", "out.wav", "--strength", "0")
    assert f"in{suffix}" not in result.stderr
    output, sample_rate = soundfile.read("out.wav", always_2d=True)
    assert (sample_rate, output.shape[1]) == expected_format
    assert 4 <= len(output) / sample_rate < 4.2  # codec delays are not trimmed inside a file
    assert measure_level_db(output[2 * sample_rate :]) > measure_level_db(output) - 3


def test_cover_art_between_concatenated_mp3_files_is_not_damage(run_cli):
    cover = "-f lavfi -i nullsrc=s=256x256:d=0.04,geq=random(1)*255:128:128"
    run_ffmpeg(f"-t 2 -i talk.flac {cover} -map 0 -map 1 -c:v png -ar 44100 part.mp3")
    concatenate_files("in.mp3", "part.mp3", "part.mp3")
    run_cli("enhance", "in.mp3", "-o", "out.wav")
    assert soundfile.info("out.wav").duration == pytest.approx(4, abs=0.1)


def test_a_video_that_changes_from_stereo_to_surround_keeps_all_channels(run_cli):
    run_ffmpeg("-i talk.flac -t 2 -ar 48000 -ac 2 first.ac3 -t 2 -ar 48000 -ac 6 second.ac3")
    concatenate_files("both.ac3", "first.ac3", "second.ac3")
    run_ffmpeg(f"{VIDEO_INPUT} -i both.ac3 -c:v mpeg4 -c:a copy in.mkv")
    assert "Warning" not in run_cli("enhance", "in.mkv").stderr
    assert run_ffprobe("in_clear.mkv")["streams"][1]["channels"] == 6
    assert measure_duration_s("in_clear.mkv") == pytest.approx(4.032, abs=0.025)


def test_concatenated_transport_streams_play_one_after_the_other(run_cli):
    run_ffmpeg(f"{VIDEO} -c:v libx264 -c:a ac3 -ar 48000 -output_ts_offset 3600 part.mts")
    concatenate_files("in.mts", "part.mts", "part.mts")
    run_cli("enhance", "in.mts", "-o", "out.mp4")
    for stream in run_ffprobe("out.mp4")["streams"]:
        assert float(stream["start_time"]) < 0.1
        assert float(stream["duration"]) == pytest.approx(8, abs=0.3)


@pytest.mark.parametrize(("page_index", "shift_s"), [(3, 0.15), (-1, 0.04), (-1, 0.6)])
def test_inexact_ogg_page_times_are_not_damage(run_cli, page_index, shift_s):
    run_ffmpeg("-i talk.flac -t 4 -b:a 8k in.opus")
    pages = split_ogg_pages("in.opus")
    shift_granule_position(pages[page_index], round(shift_s * 48_000))
    pages[-1][5] = 0  # voice notes often lack the end-of-stream flag
    write_ogg_pages("in.opus", pages)
    assert "Warning" not in run_cli("enhance", "in.opus", "-o", "out.wav").stderr
    assert soundfile.info("out.wav").duration == pytest.approx(4, abs=0.03)


@pytest.mark.parametrize(
    ("name", "arguments", "expected_name"),
    [
        ("in.wma", "-i talk.flac -t 4", "in_clear.wav"),
        ("in.aac", "-i talk.flac -t 4", "in_clear.wav"),
        ("in.wv", "-i talk.flac -t 4", "in_clear.wav"),
        ("in.w64", "-i talk.flac -t 4", "in_clear.wav"),
        ("in.m4b", "-i talk.flac -t 4", "in_clear.m4b"),
        ("in.mka", "-i talk.flac -t 4", "in_clear.mka"),
        ("in.avi", VIDEO, "in_clear.avi"),
        ("in.mts", f"{VIDEO} -c:v libx264 -c:a ac3 -ar 48000", "in_clear.mts"),
        ("in.wmv", VIDEO, "in_clear.mkv"),
        ("in.flv", f"{VIDEO} -c:v libx264 -c:a aac", "in_clear.mkv"),
        ("in.mpg", f"{VIDEO} -r 25", "in_clear.mkv"),
    ],
)
def test_any_format_that_ffmpeg_decodes_is_read(run_cli, name, arguments, expected_name):
    Path("in").mkdir()
    run_ffmpeg(f"{arguments} in/{name}")
    run_cli("enhance", f"in/{name}")
    assert measure_duration_s(f"in/{expected_name}") == pytest.approx(4, abs=0.2)
    stream_counts = [len(run_ffprobe(path)["streams"]) for path in Path("in").iterdir()]
    assert stream_counts == [2 if VIDEO in arguments else 1] * 2
    assert len(audio_reader.find_recordings(Path("in"))) == 2


def test_amr_is_read(run_cli):
    rng = np.random.default_rng(0)  # FFmpeg has no AMR encoder, and any payload decodes
    Path("call.amr").write_bytes(b"#!AMR\n" + b"".join(b"<" + rng.bytes(31) for _ in range(200)))
    run_cli("enhance", "call.amr")
    info = soundfile.info("call_clear.wav")
    assert (info.samplerate, info.duration) == (8000, 4)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        *((f"in{suffix}", "-i talk.flac -t 4") for suffix in TRUNCATABLE_SUFFIXES),
        ("in.wav", "-i talk.flac -t 4 -rf64 always"),
        ("in.m4a", "-i talk.flac -t 4 -movflags faststart"),
        ("in.mka", "-i talk.flac -t 4 -c:a flac"),
        ("in.mkv", f"{VIDEO} -c:v mpeg4 -c:a flac"),
        ("in.avi", f"{VIDEO} -c:a pcm_s16le"),
    ],
)
def test_a_truncated_file_reports_the_missing_seconds(run_cli, name, arguments):
    run_ffmpeg(f"{arguments} {name}")
    os.truncate(name, Path(name).stat().st_size // 2)
    result = run_cli("enhance", name, "-o", "out.wav", expected_status=1)
    duration_s = soundfile.info("out.wav").duration
    assert 1.2 < duration_s < 2.5
    assert get_missing_s(result) == pytest.approx(4 - duration_s, abs=0.15)
    assert get_missing_s(run_cli("detect", name, expected_status=1)) == get_missing_s(result)
    with pytest.raises(nv.InputError, match="s of sound is missing"):
        audio_reader.read_audio(Path(name), 9)


@pytest.mark.parametrize("suffix", [".ogg", ".opus"])
def test_a_truncated_ogg_page_is_reported(run_cli, noisy_speech, suffix):
    path = Path(f"in{suffix}")
    audio_writer.write_audio(path, [noisy_speech], SAMPLE_RATE, 1)
    os.truncate(path, path.stat().st_size * 7 // 10)
    assert get_missing_s(run_cli("enhance", path, "-o", "out.wav", expected_status=1)) > 0.3
    assert 0.55 < soundfile.info("out.wav").frames / len(noisy_speech) < 0.75


@pytest.mark.parametrize("is_zeroed", [True, False], ids=["zeroed", "removed"])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("in.mkv", f"{VIDEO} -c:v mpeg4 -c:a flac {SMALL_CLUSTERS}"),
        ("in.mka", f"-i talk.flac -t 4 -c:a ac3 -ar 32000 {SMALL_CLUSTERS}"),
        ("in.opus", "-i talk.flac -t 4 -page_duration 200000"),
        ("in.flac", "-i talk.flac -t 4"),
        ("in.mp3", "-i talk.flac -t 4"),
        ("in.mts", f"{VIDEO} -c:v libx264 -c:a ac3 -ar 48000"),
    ],
)
def test_a_hole_is_reported(run_cli, name, arguments, is_zeroed):
    run_ffmpeg(f"{arguments} {name}")
    content = Path(name).read_bytes()
    start, end = len(content) * 4 // 10, len(content) * 6 // 10
    Path(name).write_bytes(content[:start] + bytes(end - start if is_zeroed else 0) + content[end:])
    missing_s = get_missing_s(run_cli("enhance", name, "-o", "out.wav", expected_status=1))
    assert 0.55 < missing_s < 1.6
    if name != "in.mp3" or is_zeroed:  # MP3 has no timestamps to place the rest by
        assert soundfile.info("out.wav").duration == pytest.approx(4, abs=0.1)


@pytest.mark.parametrize("suffix", [".m4a", ".aac", ".wma"])
def test_zeroed_packets_are_reported(run_cli, suffix):
    run_ffmpeg(f"-i talk.flac -t 4 in{suffix}")
    with Path(f"in{suffix}").open("r+b") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(size * 4 // 10)
        file.write(bytes(size // 5))
    result = run_cli("enhance", f"in{suffix}", "-o", "out.wav", expected_status=1)
    assert 0.55 < get_missing_s(result) < 1.1
    if suffix != ".aac":  # whose demuxer does not say where it skipped
        assert soundfile.info("out.wav").duration == pytest.approx(4, abs=0.2)


def test_a_gap_without_damage_is_a_warning(run_cli):
    run_ffmpeg(f"{VIDEO} -af aselect=not(between(t\\,1\\,2)) -c:v mpeg4 -c:a pcm_s16le in.mkv")
    assert "which became silence" in run_cli("enhance", "in.mkv", "-o", "out.wav").stderr
    assert soundfile.info("out.wav").duration == pytest.approx(4, abs=0.01)


@pytest.mark.parametrize("suffix", [".mkv", ".mp4", ".avi", ".wmv"])
def test_audio_that_ends_before_the_picture_is_not_missing(run_cli, suffix):
    run_ffmpeg(f"{VIDEO_INPUT} -t 2 -i talk.flac in{suffix}")
    assert f"in{suffix}" not in run_cli("enhance", f"in{suffix}", "-o", "out.wav").stderr


@pytest.mark.parametrize("declared_size", [0, 8000])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
def test_an_unfinalised_wav_gives_all_its_audio(run_cli, noisy_speech, subtype, declared_size):
    samples = noisy_speech[: 2 * SAMPLE_RATE]
    soundfile.write("in.wav", samples, SAMPLE_RATE, subtype)
    content = bytearray(Path("in.wav").read_bytes())
    struct.pack_into("<I", content, content.index(b"data") + 4, declared_size)
    Path("in.wav").write_bytes(content)
    assert "did not finish" in run_cli("enhance", "in.wav", "--strength", "0").stderr
    np.testing.assert_allclose(soundfile.read("in_clear.wav")[0], samples, atol=1e-4)


@pytest.mark.parametrize("muxer", ["wav", "caf", "au", "flac", "avi", "matroska"])
def test_a_file_that_was_written_to_a_pipe_is_whole(run_cli, muxer):
    Path("in").write_bytes(run_ffmpeg(f"-i talk.flac -t 2 -f {muxer} -"))
    assert "Warning" not in run_cli("enhance", "in").stderr
    assert soundfile.info("in_clear.wav").duration == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("trailer", [b"LIST\xf4\1\0\0", b"ID3\4\0\0\0\0"])
def test_tags_after_the_samples_are_not_decoded_as_audio(noisy_speech, trailer):
    soundfile.write("in.wav", noisy_speech[:SAMPLE_RATE], SAMPLE_RATE)
    Path("in.wav").write_bytes(Path("in.wav").read_bytes() + trailer + bytes(500))
    assert len(audio_reader.read_audio(Path("in.wav"), 9)[0]) == SAMPLE_RATE
