"""Everything besides the main audio is kept, or named in a warning."""

import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy import signal

from nearvoice import bundled
from nearvoice.io import iff_chunks
from testbed.levels import measure_level_db
from tests.helpers import SAMPLE_RATE
from tests.recordings.media import VIDEO_INPUT, decode_audio, run_ffmpeg, run_ffprobe

pytestmark = pytest.mark.slow

TAGS = ";FFMETADATA1\ntitle=Łódź = 会話\nartist=Ada\nreplaygain_track_gain=9 dB\n" + "".join(
    f"[CHAPTER]\nTIMEBASE=1/1000\nSTART={start}\nEND={start + 1500}\ntitle=Part {start}\n"
    for start in (0, 1500)
)
VIDEO = f"{VIDEO_INPUT} -i talk.flac -t 3"
CODECS = {
    ".mp4": "-c:v libx264 -c:s mov_text",
    ".mov": "-c:v libx264 -c:s mov_text -timecode 01:00:00:00",
    ".mkv": "-c:v mpeg4 -c:a flac",
    ".webm": "-c:v libvpx -c:a libopus",
}


def read_tags(path):
    report = run_ffprobe(path)
    tags = report["streams"][0].get("tags", {}) | report["format"].get("tags", {})
    return {key.lower(): value for key, value in tags.items()}


def read_chapters(path):
    chapters = run_ffprobe(path)["chapters"]
    return [(float(chapter["start_time"]), chapter["tags"]["title"]) for chapter in chapters]


def read_non_audio_packets(path):
    """Return the times of the video and subtitle packets from the first one, and their hashes."""
    all_packets = run_ffprobe(path, "-show_packets -show_data_hash md5")["packets"]
    packets = [
        packet
        for codec_type in ("video", "subtitle")
        for packet in all_packets
        if packet["codec_type"] == codec_type
    ]
    times_s = np.array([float(packet["pts_time"]) for packet in packets])
    return times_s - times_s[0], [packet["data_hash"] for packet in packets]


def render_audio_on_video_clock(path):
    """Decode as a player does, with silence wherever the timestamps leave a gap."""
    resampler = f"-af aresample={SAMPLE_RATE}:async=1:min_hard_comp=0.002:first_pts=0"
    samples = decode_audio(path, f"-copyts {resampler} -ac 1")
    return samples[round(float(run_ffprobe(path)["streams"][0]["start_time"]) * SAMPLE_RATE) :]


def read_chunks(path):
    with Path(path).open("rb") as file:
        content = file.read()
        chunks = iff_chunks.read_chunk_index(file).chunks
    return {chunk.id: content[chunk.offset : chunk.offset + chunk.size] for chunk in chunks}


def add_chunks(path, chunks, byte_order="<"):
    content = bytearray(Path(path).read_bytes())
    for chunk_id, body in chunks.items():
        content += (
            struct.pack(f"{byte_order}4sI", chunk_id, len(body)) + body + bytes(len(body) % 2)
        )
    struct.pack_into(f"{byte_order}I", content, 4, len(content) - 8)
    Path(path).write_bytes(content)


@pytest.fixture(autouse=True)
def source_files(talk_file):
    Path("tags.txt").write_text(TAGS, "utf-8")
    Path("words.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nHello\n")


@pytest.mark.parametrize("suffix", CODECS)
@pytest.mark.parametrize("timestamps", ["PTS", "PTS+0.05/TB+gt(T\\,1.5)*0.3/TB"])
def test_a_video_keeps_its_picture_subtitles_and_sync(run_cli, suffix, timestamps):
    source, target = f"in{suffix}", f"in_clear{suffix}"
    inputs = f"{VIDEO_INPUT} -i talk.flac -i words.srt -i tags.txt"
    mapping = "-map 0 -map 1 -map 2 -map_metadata 3 -metadata:s:a language=pol"
    run_ffmpeg(f"{inputs} {mapping} -t 3 -af asetpts={timestamps} {CODECS[suffix]} {source}")
    assert "could not keep" not in run_cli("enhance", source).stderr
    (old_times_s, old_hashes), (new_times_s, new_hashes) = map(
        read_non_audio_packets, (source, target)
    )
    assert (new_hashes, new_times_s) == (old_hashes, pytest.approx(old_times_s, abs=0.002))
    assert read_chapters(target) == read_chapters(source)
    assert read_tags(target)["title"] == "Łódź = 会話"
    assert run_ffprobe(target)["streams"][1]["tags"]["language"] == "pol"
    old, new = map(render_audio_on_video_clock, (source, target))
    removed_db = measure_level_db(new[:SAMPLE_RATE] - old[:SAMPLE_RATE])
    assert removed_db > measure_level_db(old[:SAMPLE_RATE]) - 12
    for start_s, end_s in ((0.5, 1.5), (2, 2.8)):
        span = slice(round(start_s * SAMPLE_RATE), round(end_s * SAMPLE_RATE))
        lag = signal.correlate(new[span], old[span]).argmax() - len(old[span]) + 1
        assert abs(lag) < 0.005 * SAMPLE_RATE


def test_rotation_and_a_second_audio_track_are_kept(run_cli):
    run_ffmpeg(f"{VIDEO} -map 0 -map 1 -map 1 -c:v libx264 upright.mp4")
    if b"display_rotation" in run_ffmpeg("-h full"):
        run_ffmpeg("-display_rotation 90 -i upright.mp4 -map 0 -c copy in.mp4")
    else:
        run_ffmpeg("-i upright.mp4 -map 0 -c copy -metadata:s:v rotate=90 in.mp4")
    run_cli("enhance", "in.mp4", "-o", "out.mp4")
    assert abs(run_ffprobe("out.mp4")["streams"][0]["side_data_list"][0]["rotation"]) == 90
    old, new = (run_ffmpeg(f"-i {name}.mp4 -map 0:a:1 -c copy -f md5 -") for name in ("in", "out"))
    assert new == old
    assert "audio track 2 (aac)" in run_cli("enhance", "in.mp4", "-o", "out.wav").stderr


@pytest.mark.parametrize("track_index", [1, 2])
def test_an_undecodable_spatial_track_is_left_out_and_named(run_cli, track_index):
    run_ffmpeg(f"{VIDEO} -map 0 -map 1 -map 1 -c:v libx264 in.mov")
    content = Path("in.mov").read_bytes()
    second_track = content.rindex(b"trak")
    track = slice(None, second_track) if track_index == 1 else slice(second_track, None)
    relabelled = content[track].replace(b"mp4a", b"apac").replace(b"esds", b"free")
    Path("in.mov").write_bytes(content.replace(content[track], relabelled))
    assert f"could not keep audio track {track_index}" in run_cli("enhance", "in.mov").stderr
    streams = run_ffprobe("in_clear.mov")["streams"]
    assert [stream["codec_name"] for stream in streams] == ["h264", "aac"]


def test_a_browsers_h264_webm_is_written(run_cli):
    run_ffmpeg(f"{VIDEO} -c:v libx264 -c:a libopus -live 1 -f matroska in.webm")
    assert "Warning" not in run_cli("enhance", "in.webm").stderr
    streams = run_ffprobe("in_clear.webm")["streams"]
    assert [stream["codec_name"] for stream in streams] == ["h264", "opus"]


@pytest.mark.parametrize("source", ["in.mp4", "in.mkv"])
@pytest.mark.parametrize("target", ["out.mp4", "out.mov", "out.mkv"])
def test_the_containers_aspect_ratio_is_kept(run_cli, source, target):
    run_ffmpeg(f"{VIDEO} -c:v libx264 square.mp4")
    run_ffmpeg(f"-i square.mp4 -c copy -aspect 16:9 {source}")
    run_cli("enhance", source, "-o", target)
    assert run_ffprobe(target)["streams"][0]["display_aspect_ratio"] == "16:9"


def test_a_trim_in_the_edit_list_is_kept(run_cli):
    run_ffmpeg(f"{VIDEO_INPUT} -i talk.flac -t 4 -c:v libx264 whole.mov")
    run_ffmpeg("-ss 1 -i whole.mov -c copy in.mov")
    content = bytearray(Path("in.mov").read_bytes())
    for offset in (content.index(b"elst"), content.rindex(b"elst")):
        struct.pack_into(">I", content, offset + 12, 1700)  # the edit's duration in ms
    Path("in.mov").write_bytes(content)
    assert "Warning" not in run_cli("enhance", "in.mov").stderr
    old, new = (run_ffmpeg(f"-i {name}.mov -an -f rawvideo -") for name in ("in", "in_clear"))
    assert (new, len(new)) == (old, 17 * 48 * 32 * 3)
    output = Path("in_clear.mov").read_bytes()
    timescale, duration = struct.unpack_from(">II", output, output.index(b"mvhd") + 16)
    assert duration / timescale == pytest.approx(1.7, abs=0.001)
    assert "could not keep the trim" in run_cli("enhance", "in.mov", "-o", "out.mkv").stderr


def test_quicktime_tags_are_kept(run_cli):
    tags = {"com.apple.quicktime.make": "Maker", "com.apple.quicktime.model": "Phone"}
    metadata = " ".join(f"-metadata {key}={value}" for key, value in tags.items())
    date = "-metadata creation_time=2026-05-01T08:00:00Z"
    run_ffmpeg(f"{VIDEO} -movflags use_metadata_tags {metadata} {date} in.mov")
    assert "Warning" not in run_cli("enhance", "in.mov").stderr
    assert read_tags("in_clear.mov").items() >= tags.items()
    assert read_tags("in_clear.mov")["creation_time"].startswith("2026-05-01T08:00:00")
    assert "com.apple.quicktime.make" in run_cli("enhance", "in.mov", "-o", "out.wav").stderr


@pytest.mark.parametrize(
    ("suffix", "key"),
    [(".mov", "handler_name"), (".mp4", "handler_name"), (".mov", "title"), (".mkv", "title")],
)
def test_track_names_are_kept(run_cli, suffix, key):
    run_ffmpeg(f"{VIDEO} -metadata:s:v {key}=Wide-shot -metadata:s:a {key}=Boom-mic in{suffix}")
    assert "Warning" not in run_cli("enhance", f"in{suffix}").stderr
    content = Path(f"in_clear{suffix}").read_bytes()
    assert b"Wide-shot" in content
    assert b"Boom-mic" in content


@pytest.mark.parametrize(
    ("source", "codec", "target", "expected_codec"),
    [
        ("in.mov", "pcm_s16le", "out.mov", "pcm_s16le"),
        ("in.mov", "pcm_s24be", "out.mov", "pcm_s24be"),
        ("in.mov", "pcm_s16be", "out.mp4", "alac"),
        ("in.mp4", "alac", "out.mp4", "alac"),
        ("in.mkv", "flac", "out.mkv", "flac"),
        ("in.mkv", "flac", "out.mov", "pcm_s16le"),
    ],
)
def test_lossless_audio_in_a_video_stays_lossless(run_cli, source, codec, target, expected_codec):
    run_ffmpeg(f"{VIDEO} -c:v mpeg4 -c:a {codec} {source}")
    run_cli("enhance", source, "-o", target, "--strength", "0")
    assert run_ffprobe(target)["streams"][1]["codec_name"] == expected_codec
    np.testing.assert_allclose(decode_audio(target), decode_audio(source), atol=1e-4)


@pytest.mark.parametrize("options", ["", "-rf64 always"])
def test_a_broadcast_wav_keeps_its_chunks_and_speaker_layout(run_cli, options):
    bext = "-write_bext 1 -metadata time_reference=576000000"
    run_ffmpeg(f"-i talk.flac -t 1 -af pan=3.1|c0=c0 {bext} {options} in.wav")
    chunks = {
        b"iXML": b"<BWFXML><SCENE>12A</SCENE></BWFXML>",
        b"cue ": struct.pack("<III4sIII", 1, 1, 8000, b"data", 0, 0, 8000),
    }
    add_chunks("in.wav", chunks)
    assert "Warning" not in run_cli("enhance", "in.wav").stderr
    assert read_chunks("in_clear.wav").items() >= chunks.items()
    assert read_tags("in_clear.wav")["time_reference"] == "576000000"
    assert run_ffprobe("in_clear.wav")["streams"][0]["channel_layout"] == "3.1"
    assert soundfile.info("in_clear.wav").frames == SAMPLE_RATE
    assert "the iXML chunk" in run_cli("enhance", "in.wav", "-o", "out.flac").stderr
    assert read_tags("out.flac")["time_reference"] == "576000000"
    assert "speaker layout 3.1" in run_cli("enhance", "in.wav", "-o", "out.opus").stderr


@pytest.mark.parametrize("target", ["out.wav", "out.flac", "out.m4a"])
def test_tracks_without_a_speaker_layout_are_all_kept(run_cli, white_noise, target):
    soundfile.write("in.wav", white_noise[:16_000].reshape(-1, 4), SAMPLE_RATE)
    assert "Warning" not in run_cli("enhance", "in.wav", "-o", target, "--strength", "0").stderr
    assert decode_audio(target).reshape(-1, 4).std(axis=0).min() > 0.015
    if target == "out.wav":
        assert "channel_layout" not in run_ffprobe(target)["streams"][0]


def test_aiff_markers_are_kept(run_cli):
    run_ffmpeg("-i talk.flac -t 1 in.aiff")
    chunks = {b"MARK": struct.pack(">HHI", 1, 1, 8000) + b"\3Cue"}
    add_chunks("in.aiff", chunks, ">")
    run_cli("enhance", "in.aiff")
    assert read_chunks("in_clear.aiff").items() >= chunks.items()


@pytest.mark.parametrize("target", ["out.wav", "out.flac", "out.m4a"])
def test_a_latin1_tag_is_no_error(run_cli, target):
    run_ffmpeg("-i talk.flac -t 1 in.wav")
    add_chunks("in.wav", {b"LIST": b"INFOINAM\6\0\0\0Caf\xe9\0\0"})
    run_cli("enhance", "in.wav", "-o", target)
    assert b"Caf" in Path(target).read_bytes()


def test_videos_are_found_in_directories_and_read_by_other_commands(run_cli):
    Path("in").mkdir()
    run_ffmpeg(f"{VIDEO_INPUT} -i talk.flac -c:v libx264 in/talk.mp4")
    run_ffmpeg(f"{VIDEO_INPUT} -c:v libx264 in/silent.mp4")
    result = run_cli("enhance", "in", "-o", "out", expected_status=1)
    assert "silent.mp4: the video has no sound" in result.stderr
    assert "segment(s)" in run_cli("detect", "out/talk.mp4").stdout
    run_cli("score", bundled.SENTENCES, "out/talk.mp4")
    assert "Warning" not in run_cli("enhance", "in/talk.mp4", "-o", "sound.wav").stderr
    result = run_cli("enhance", "in/talk.mp4", "-o", "out.webm", expected_status=1)
    assert "(h264) does not fit in webm; write .mkv" in result.stderr


@pytest.mark.parametrize("source_suffix", [".mp3", ".m4a"])
@pytest.mark.parametrize(
    "suffix", [".mp3", ".m4a", ".flac", ".ogg", ".opus", ".mka", ".aiff", ".wav"]
)
def test_tags_cover_and_chapters_are_kept_or_named(run_cli, source_suffix, suffix):
    source, target = f"in{source_suffix}", f"out{suffix}"
    cover = "-f lavfi -i color=s=32x32:d=0.04 -i tags.txt -map 0 -map 1 -map_metadata 2"
    run_ffmpeg(f"-t 3 -i talk.flac {cover} -c:v png -disposition:v attached_pic {source}")
    run_ffmpeg(f"-i {source} -map 0:a -map_metadata -1 -map_chapters -1 -c copy bare-{source}")
    messages = run_cli("enhance", source, "-o", target).stderr
    run_cli("enhance", f"bare-{source}", "-o", f"bare-{target}")
    tags = read_tags(target)
    assert (tags["title"], tags["artist"]) == ("Łódź = 会話", "Ada")
    assert "replaygain_track_gain" not in tags
    np.testing.assert_array_equal(decode_audio(target), decode_audio(f"bare-{target}"))
    if suffix in (".wav", ".aiff"):
        assert "the cover art" in messages
        return
    assert "Warning" not in messages
    old, new = (
        run_ffmpeg(f"-i {path} -map 0:v -c copy -f rawvideo -") for path in (source, target)
    )
    assert new == old
    assert read_chapters(target) == read_chapters(source)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("wav", "ogg"),
        ("wav", "opus"),
        ("ogg", "flac"),
        ("opus", "wav"),
        ("m4a", "ogg"),
        ("flac", "m4a"),
    ],
)
def test_surround_channels_keep_their_order(run_cli, source, target):
    frequencies_hz = np.array([300, 500, 700, 60, 1100, 1300])
    tones = np.sin(2 * np.pi * np.arange(48_000)[:, None] / 48_000 * frequencies_hz) / 9
    soundfile.write("tones.wav", tones, 48_000)
    run_ffmpeg(f"-i tones.wav in.{source}")
    run_cli("enhance", f"in.{source}", "-o", f"out.{target}", "--strength", "0")
    output = decode_audio(f"out.{target}").reshape(-1, 6)
    assert abs(np.fft.rfft(output, 48_000, axis=0)).argmax(0).tolist() == frequencies_hz.tolist()
