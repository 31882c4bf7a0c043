"""`enhance` on single sound files: formats, options, refusals and failures to write."""

import io
import os
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile

import nearvoice as nv
from nearvoice.io import audio_reader, audio_writer
from nearvoice.samples import resample
from testbed.levels import measure_level_db
from tests.helpers import NEARVOICE_COMMAND, SAMPLE_RATE
from tests.recordings.media import list_files

WAV_SUBTYPES = ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW")
FORMATS = [
    *((".wav", subtype) for subtype in WAV_SUBTYPES),
    *((".aiff", subtype) for subtype in ("PCM_U8", "PCM_16", "PCM_24", "FLOAT")),
    *((".FLAC", subtype) for subtype in ("PCM_16", "PCM_24")),
    (".caf", "PCM_24"),
    *((suffix, "PCM_16") for suffix in (".ogg", ".opus", ".Mp3", ".m4a", ".m4b")),
]


@pytest.mark.parametrize(("suffix", "subtype"), FORMATS)
def test_rate_channels_length_and_depth_are_kept(run_cli, noisy_speech, suffix, subtype):
    source = Path(f"Łódź 会話{suffix}")
    stereo = np.column_stack([noisy_speech, noisy_speech[::-1]])[:27_777]
    audio_writer.write_audio(source, [stereo], 24_000, 2, subtype)
    assert "Warning" not in run_cli("enhance", source).stderr
    with audio_reader.open_recording(source.with_stem(f"{source.stem}_clear")) as reader:
        output = np.concatenate(list(reader.blocks))
    assert (reader.sample_rate, output.shape, reader.subtype) == (24_000, stereo.shape, subtype)
    assert reader.loss_message is None
    expected = nv.enhance(audio_reader.read_audio(source, 9)[0], 24_000)
    assert measure_level_db(output - expected) < measure_level_db(output) - 10


@pytest.mark.parametrize("suffix", [".wav", ".flac", ".aiff", ".caf"])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
def test_integer_samples_match_libsndfile_exactly(white_noise, suffix, subtype):
    soundfile.write(f"theirs{suffix}", white_noise[:6000].reshape(-1, 3) * 9, SAMPLE_RATE, subtype)
    samples, _ = audio_reader.read_audio(Path(f"theirs{suffix}"), 9)
    audio_writer.write_audio(Path(f"ours{suffix}"), [samples], SAMPLE_RATE, 3, subtype)
    for name in ("theirs", "ours"):
        np.testing.assert_array_equal(soundfile.read(f"{name}{suffix}")[0], samples)


@pytest.mark.parametrize(
    ("arguments", "settings"),
    [
        (
            "--preset babble --nu 0.5 --strength 8 --estimator tracker",
            nv.Settings(mu=2.5, nu=0.5, estimator="tracker").with_strength(8),
        ),
        ("--focus distant", nv.Settings(focus="distant")),
        *(
            (f"--situation {name}", nv.Settings.from_situation(name))
            for name in ("restaurant", "lecture", "television", "music")
        ),
    ],
)
def test_options_reach_the_engine(run_cli, noisy_speech, arguments, settings):
    samples = noisy_speech[: 2 * SAMPLE_RATE]
    soundfile.write("in.wav", samples, SAMPLE_RATE, "FLOAT")
    run_cli("enhance", "in.wav", "-o", "out.wav", *arguments.split())
    expected = nv.enhance(samples, SAMPLE_RATE, settings)
    np.testing.assert_allclose(soundfile.read("out.wav")[0], expected, atol=1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("enhance talk.flac --listener Ada", "--listener has no effect"),
        ("enhance talk.flac --jobs 2 --cluster 127.0.0.1:1", "--jobs has no effect"),
        ("enhance talk.flac --focus near --estimator tracker", "--focus has no effect"),
        ("enhance talk.flac --loudness-lufs 16", "loudness_lufs must be a number from -50 to -5"),
        ("enhance talk.flac -o - --plot", "need files, not a pipe"),
        ("enhance talk.flac --sample", "or else --sample"),
        ("detect talk.flac --plot speech.xyz", "must end in .png"),
        ("detect talk.flac --speech -", "needs one recording and --output"),
        ("detect . -o speech.json", "must be a directory"),
        ("detect . --format csv", "name a directory"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(run_cli, talk_file, arguments, message):
    assert message in run_cli(*arguments.split(), expected_status=1).stderr
    assert list_files() == ["talk.flac"]


def test_detect_prints_for_an_output_of_dash(run_cli, talk_file):
    assert run_cli("detect", "talk.flac", "-f", "csv", "-o", "-").stdout.startswith("start,end")
    assert list_files() == ["talk.flac"]


@pytest.mark.parametrize("suffix", [".wav", ".flac", ".mp3", ".m4a", ".ogg", ".txt"])
@pytest.mark.parametrize("content", [b"", b"some text\n" * 500, b"RIFF\0\0", b"OggS\0" * 99, None])
def test_an_unreadable_file_gets_one_error_and_no_output(run_cli, suffix, content):
    if content is not None:
        Path(f"bad{suffix}").write_bytes(content)
    files_before = list_files()
    result = run_cli("enhance", f"bad{suffix}", "-o", "out.wav", expected_status=1)
    assert result.stderr.splitlines()[-1].startswith(f"Error: bad{suffix}: ")
    assert list_files() == files_before


@pytest.mark.parametrize(
    "content",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\ntalk.flac\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile talk.flac\n",
    ],
)
@pytest.mark.parametrize("name", ["list.m3u8", "list.wav"])
def test_a_playlist_is_refused(run_cli, talk_file, content, name):
    Path(name).write_text(content)
    assert "is a playlist" in run_cli("enhance", name, expected_status=1).stderr
    assert audio_reader.probe_media_type(Path(name)) is None  # FFmpeg itself may not follow it


@pytest.mark.parametrize(
    ("shape", "sample_rate", "output", "message"),
    [
        ((0,), SAMPLE_RATE, "o.wav", "no sound"),
        ((9,), 384_000, "o.wav", "not 384000"),
        ((9, 9), SAMPLE_RATE, "o.wav", "not 9"),
        ((999,), 96_000, "o.mp3", "cannot hold"),
        ((999, 3), 48_000, "o.mp3", "MP3 cannot hold 3"),
        ((999,), 44_100, "o.opus", "OPUS cannot hold"),
        ((9,), SAMPLE_RATE, "o.xyz", "must end in"),
    ],
)
def test_an_unsupported_format_is_named(run_cli, shape, sample_rate, output, message):
    soundfile.write("in.wav", np.zeros(shape), sample_rate)
    assert message in run_cli("enhance", "in.wav", "-o", output, expected_status=1).stderr
    assert list_files() == ["in.wav"]


def test_inputs_are_never_overwritten_and_outputs_only_on_request(run_cli, noisy_speech):
    def get_error(*arguments):
        return run_cli("enhance", *arguments, expected_status=1).stderr

    soundfile.write("in.wav", noisy_speech[:SAMPLE_RATE], SAMPLE_RATE)
    os.link("in.wav", "same.wav")
    Path("out.wav").write_text("existing")
    assert "never overwritten" in get_error("in.wav", "-o", "same.wav", "--overwrite")
    assert "never overwritten" in get_error(".", "-o", ".", "--overwrite")
    assert "Error: out.wav exists already" in get_error("in.wav", "-o", "out.wav")
    assert Path("out.wav").read_text() == "existing"
    run_cli("enhance", "in.wav", "-o", "out.wav", "--overwrite")
    assert soundfile.info("out.wav").frames == SAMPLE_RATE


@pytest.mark.parametrize("channel_count", [1, 2])
@pytest.mark.parametrize("sample_rate", [24_000, 32_000, 44_100, 48_000])
def test_mp3_keeps_its_length_at_libsndfiles_quality(noisy_speech, sample_rate, channel_count):
    channels = noisy_speech[: channel_count * SAMPLE_RATE].reshape(channel_count, -1)
    samples = resample(channels.T.copy(), SAMPLE_RATE, sample_rate)
    for frame_count in (1, 4607, 4608, 4609, 4608 + 47, 4608 + 623, sample_rate):
        blocks = np.array_split(samples[:frame_count], 3)
        audio_writer.write_audio(Path("ours.mp3"), blocks, sample_rate, channel_count)
        decoded, _ = audio_reader.read_audio(Path("ours.mp3"), 9)
        assert len(decoded) == soundfile.info("ours.mp3").frames == frame_count
    soundfile.write("reference.mp3", samples, sample_rate)
    reference, _ = audio_reader.read_audio(Path("reference.mp3"), 9)
    expected_db = measure_level_db(reference - samples)
    assert measure_level_db(decoded - samples) == pytest.approx(expected_db, abs=0.2)


@pytest.mark.slow
@pytest.mark.parametrize("output", ["out.wav", "out.flac", "out.ogg", "out.mp3", "out.m4a"])
def test_a_full_disk_leaves_no_file(noisy_speech, output):
    soundfile.write("in.wav", np.tile(noisy_speech, 2), 48_000)
    result = subprocess.run(
        [*NEARVOICE_COMMAND, "enhance", "in.wav", "-o", output],
        text=True,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
    )
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1].startswith(f"Error: {output}: could not be written")
    assert list_files() == ["in.wav"]


def test_standard_input_and_output_carry_wav(noisy_speech):
    wav = io.BytesIO()
    soundfile.write(wav, noisy_speech, SAMPLE_RATE, format="WAV")
    command = [*NEARVOICE_COMMAND, "enhance", "-", "-o", "-"]
    result = subprocess.run(command, input=wav.getvalue(), capture_output=True, check=True)
    expected = nv.enhance(noisy_speech, SAMPLE_RATE)
    np.testing.assert_allclose(soundfile.read(io.BytesIO(result.stdout))[0], expected, atol=1e-4)


@pytest.mark.parametrize("sample_rate", [176_400, 192_000])
def test_studio_rates_keep_their_rate_length_and_signal(run_cli, noisy_speech, sample_rate):
    samples = resample(noisy_speech[:SAMPLE_RATE], SAMPLE_RATE, sample_rate)[:-1]
    soundfile.write("in.flac", samples, sample_rate, "PCM_24")
    run_cli("enhance", "in.flac", "--strength", "0")
    output, output_rate = soundfile.read("in_clear.flac")
    assert (output_rate, len(output)) == (sample_rate, len(samples))
    assert measure_level_db(output - samples) < measure_level_db(samples) - 50


def test_floats_with_the_scale_of_integers_are_refused(run_cli, noisy_speech):
    soundfile.write("in.wav", noisy_speech * 32768, SAMPLE_RATE, "FLOAT")
    assert "divide them by 32768" in run_cli("enhance", "in.wav", expected_status=1).stderr
    for function in (nv.enhance, nv.detect_speech):
        with pytest.raises(nv.InputError, match="divide them by 32768"):
            function(noisy_speech * 32768, SAMPLE_RATE)
    assert list_files() == ["in.wav"]


@pytest.mark.parametrize("peak", [4, 32])
def test_float_output_keeps_its_headroom(run_cli, noisy_speech, peak):
    samples = noisy_speech[: 3 * SAMPLE_RATE] / abs(noisy_speech[: 3 * SAMPLE_RATE]).max()
    soundfile.write("in.wav", peak * samples, SAMPLE_RATE, "FLOAT")
    assert "Warning" not in run_cli("enhance", "in.wav").stderr
    expected = 4 * peak * nv.enhance(samples / 4, SAMPLE_RATE)
    error = soundfile.read("in_clear.wav")[0] - expected
    assert measure_level_db(error) < measure_level_db(expected) - 40
    assert "were limited" in run_cli("enhance", "in.wav", "-o", "out.flac").stderr
