"""The time and peak memory of each command, and the speed of the Python calls."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import soxr

import nearvoice as nv
from nearvoice.io.audio_writer import write_audio

from . import systems
from .catalogue import CORPUS_SUBDIRECTORY
from .command_timing import read_vbd_samples, time_command
from .common import format_table, measure_cpu_seconds
from .testsets import FULL_BAND_RATE, SAMPLE_RATE

# The arguments of each row. `write_inputs` creates the files.
COMMANDS = {
    "`--help`": "--help",
    "`enhance`, 9 s": "enhance --sample",
    "`enhance`, 3 min of 48 kHz stereo": "enhance 3.wav",
    "`enhance`, 30 min": "enhance 30.wav",
    "`enhance`, 3 min, FLAC to FLAC": "enhance 3.flac",
    "`enhance`, 3 min, MP3 to MP3": "enhance 3.mp3",
    "`enhance`, 3 min, M4A to M4A": "enhance 3.m4a",
    "`enhance`, a video of 3 min": "enhance 3.mp4",
    "`enhance`, a video of 30 min": "enhance 30.mp4",
    "`enhance`, 1 min of 8 channels": "enhance eight.wav",
    "`enhance --loudness-lufs -16`, 3 min": "enhance 3.wav -o loud3.wav --loudness-lufs -16",
    "`enhance --loudness-lufs -16`, 30 min": "enhance 30.wav -o loud30.wav --loudness-lufs -16",
    "`enhance`, 8 × 2 min": "enhance long",
    "`enhance`, 1,000 × 2 s at 16 kHz": "enhance short",
    "`detect`, 3 min": "detect 3.wav",
    "`detect`, 30 min": "detect 30.wav",
    "`detect`, 1,000 × 2 s at 16 kHz": "detect short",
    "`score`, 59 pairs": "score vbd/clean vbd/noisy",
    "`score`, one pair of 30 s": "score clean30.wav noisy30.wav",
    "`score`, one pair of 300 s": "score clean300.wav noisy300.wav",
    "`app --export`": "app --export site",
    "`study simulate`, 32 listeners × 576 pairs": (
        "study simulate study --experiment distortions --listeners 32"
    ),
    "`study analyse`, the same": "study analyse study",
    "`eeg simulate --report`": "eeg simulate eeg --report",
    "`eeg train`, 3 min of EEG": "eeg train eeg/recordings.csv",
}


def run(data_directory, output_directory):
    speech = read_vbd_samples(data_directory)[: 60 * SAMPLE_RATE]
    full_band = soxr.resample(speech, SAMPLE_RATE, FULL_BAND_RATE)
    yield time_python_calls(speech, full_band)
    rows = []
    with tempfile.TemporaryDirectory() as name:
        write_inputs(Path(name), data_directory, speech, full_band)
        for title, arguments in COMMANDS.items():
            usage = time_command(Path(name), arguments)
            rows.append([title, f"{usage.wall_s:.2f}", f"{usage.cpu_s:.2f}", round(usage.peak_mb)])
    yield format_table(["Command", "Seconds", "CPU seconds", "Peak MB"], rows)


def create_channels(samples, channel_count):
    """Return `channel_count` distinct channels, each a circular shift of `samples`."""
    shifts = np.arange(channel_count) * len(samples) // channel_count
    return np.column_stack([np.roll(samples, shift) for shift in shifts])


def write_inputs(directory, data_directory, speech, full_band):
    """Write the files that `COMMANDS` reads. `speech` and `full_band` last one minute."""
    stereo = create_channels(full_band, 2)
    minutes_by_name = {"30.wav": 30} | {f"long/{number}.wav": 2 for number in range(8)}
    minutes_by_name |= {f"3.{suffix}": 3 for suffix in ("wav", "flac", "mp3", "m4a")}
    for name, minutes in minutes_by_name.items():
        write_audio(directory / name, [stereo] * minutes, FULL_BAND_RATE, 2)
    write_audio(directory / "eight.wav", [create_channels(full_band, 8)], FULL_BAND_RATE, 8)
    for number in range(1000):
        excerpt = speech[900 * number :][: 2 * SAMPLE_RATE]
        write_audio(directory / f"short/{number}.wav", [excerpt], SAMPLE_RATE, 1)
    for name in ("clean", "noisy"):
        samples = read_vbd_samples(data_directory, name)
        for duration_s in (30, 300):
            repeated = np.resize(samples, duration_s * SAMPLE_RATE)
            write_audio(directory / f"{name}{duration_s}.wav", [repeated], SAMPLE_RATE, 1)
    (directory / "vbd").symlink_to((data_directory / CORPUS_SUBDIRECTORY / "vbd").resolve())
    for minutes in (3, 30):
        video = f"-f lavfi -i testsrc=s=160x120:r=5:d={60 * minutes}"
        audio = f"-stream_loop {minutes // 3 - 1} -i 3.m4a"
        command = f"ffmpeg -v error {video} {audio} -preset ultrafast -c:a copy {minutes}.mp4"
        subprocess.run(command.split(), cwd=directory, check=True)


def time_python_calls(speech, full_band):
    """Return a table of each call's speed, as seconds of audio per second of CPU time."""

    def measure_enhance(samples, sample_rate):
        cpu_s = measure_cpu_seconds(lambda: systems.enhance(samples, sample_rate), 3)
        return len(samples) / sample_rate / cpu_s

    def measure_process(block_length, **options):
        enhancer = systems.create_enhancer(FULL_BAND_RATE, **options)
        blocks = list(full_band[: 10 * FULL_BAND_RATE].reshape(-1, block_length))
        return 10 / measure_cpu_seconds(lambda: list(map(enhancer.process, blocks)), 3)

    eight_channels = create_channels(full_band, 8)[: 5 * FULL_BAND_RATE]
    speeds = {
        "`enhance`, 16 kHz": measure_enhance(speech, SAMPLE_RATE),
        "`enhance`, 0.5 s at 16 kHz": measure_enhance(speech[: SAMPLE_RATE // 2], SAMPLE_RATE),
        "`enhance`, 48 kHz": measure_enhance(full_band[: 20 * FULL_BAND_RATE], FULL_BAND_RATE),
        "`enhance`, 8 channels at 48 kHz": measure_enhance(eight_channels, FULL_BAND_RATE),
        "`enhance`, the same with six of them silent": measure_enhance(
            eight_channels * (np.arange(8) < 2), FULL_BAND_RATE
        ),
        "`process`, 1 ms blocks at 48 kHz": measure_process(48),
        "`process`, 10 ms, live, with an audiogram": measure_process(
            480, live=True, audiogram=nv.Audiogram({1000: 50})
        ),
        "`detect_speech`, 16 kHz": 60
        / measure_cpu_seconds(lambda: nv.detect_speech(speech, SAMPLE_RATE), 3),
    }
    rows = [[title, f"{speed:.0f}"] for title, speed in speeds.items()]
    return format_table(["From Python", "× real time"], rows)
