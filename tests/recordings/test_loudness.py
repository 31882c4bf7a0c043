"""`--loudness-lufs`, measured by the system's FFmpeg."""

import re
import subprocess
import tracemalloc

import numpy as np
import pytest
import soundfile

import nearvoice as nv
from nearvoice.recordings import Options, enhance_files
from nearvoice.samples import resample
from testbed.levels import measure_level_db, scale_to_level
from tests.helpers import SAMPLE_RATE, require_executable

pytestmark = pytest.mark.slow


def measure_file(path):
    """Return the integrated loudness in LUFS and the true peak in dBTP."""
    arguments = f"-nostdin -i {path} -af ebur128=peak=true -f null -".split()
    log = subprocess.run(
        [require_executable("ffmpeg"), *arguments], capture_output=True, text=True, check=True
    ).stderr
    return [float(re.findall(rf"{name}: +(\S+)", log)[-1]) for name in ("I", "Peak")]


@pytest.mark.parametrize(
    ("output", "sample_rate", "channel_count", "input_dbfs", "target_lufs"),
    [
        ("out.wav", 16_000, 1, -50, -16),
        ("out.wav", 8000, 1, -25, -14),
        ("out.flac", 44_100, 2, -15, -23),
        ("out.wav", 48_000, 6, -30, -16),
        ("out.mp3", 44_100, 1, -30, -14),
        ("out.m4a", 48_000, 2, -30, -10),
        ("out.opus", 16_000, 1, -30, -16),
        ("out.ogg", 16_000, 1, -30, -12),
    ],
)
def test_loudness_and_true_peak_meet_their_targets(
    run_cli, noisy_speech, output, sample_rate, channel_count, input_dbfs, target_lufs
):
    samples = resample(noisy_speech[: 5 * SAMPLE_RATE], SAMPLE_RATE, sample_rate)
    channels = np.tile(scale_to_level(samples, input_dbfs)[:, None], channel_count)
    soundfile.write("in.wav", channels, sample_rate, "PCM_24")
    result = run_cli("enhance", "in.wav", "-o", output, "--loudness-lufs", target_lufs)
    assert "Warning" not in result.stderr
    loudness_lufs, true_peak_dbtp = measure_file(output)
    assert loudness_lufs == pytest.approx(target_lufs, abs=0.5)
    assert true_peak_dbtp < -1


def test_intersample_peaks_are_limited_and_the_rest_only_scaled(run_cli, speech):
    samples = scale_to_level(speech[: 5 * SAMPLE_RATE], -35)
    # At a quarter of the sample rate and 45° out of phase, samples miss the peaks by 3 dB.
    samples[:200] = 0.5 * np.hanning(200) * np.sin(np.pi / 2 * np.arange(200) + np.pi / 4)
    soundfile.write("in.wav", samples, SAMPLE_RATE, "FLOAT")
    run_cli("enhance", "in.wav", "--strength", "0", "--loudness-lufs", "-27")
    assert -2 < measure_file("in_clear.wav")[1] < -1
    rest, original = soundfile.read("in_clear.wav")[0][1000:], samples[1000:]
    error = rest - original * (rest @ original) / (original @ original)
    assert measure_level_db(error) < measure_level_db(rest) - 60


@pytest.mark.parametrize(("frame_count", "gain"), [(SAMPLE_RATE, 0), (1000, 1)])
def test_unmeasurable_audio_keeps_its_level(run_cli, white_noise, frame_count, gain):
    samples = gain * white_noise[:frame_count]
    soundfile.write("in.wav", samples, SAMPLE_RATE)
    result = run_cli("enhance", "in.wav", "--strength", "0", "--loudness-lufs", "-16")
    assert "too quiet or too short" in result.stderr
    np.testing.assert_allclose(soundfile.read("in_clear.wav")[0], samples, atol=1e-4)


def test_memory_does_not_grow_with_the_length(noisy_speech):
    def measure_peak_bytes(repeat_count):
        soundfile.write("in.wav", np.tile(noisy_speech, repeat_count), SAMPLE_RATE)
        options = Options(nv.Settings(estimator="tracker"))
        tracemalloc.start()
        report = enhance_files("in.wav", None, options, loudness_lufs=-16, overwrite=True)
        peak_bytes = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert report.errors == []
        return peak_bytes

    measure_peak_bytes(1)  # loads the modules
    assert measure_peak_bytes(30) < measure_peak_bytes(3) + 2e6  # the longer has 17 MB of floats
