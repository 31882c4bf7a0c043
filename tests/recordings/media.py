"""Helpers that build and inspect media files with the system's FFmpeg, not the one under test."""

import json
import subprocess
from pathlib import Path

import numpy as np

from tests.helpers import require_executable

VIDEO_INPUT = "-f lavfi -i testsrc=s=48x32:r=10:d=4"


def run_ffmpeg(arguments):
    command = [require_executable("ffmpeg"), "-nostdin", "-v", "error", *arguments.split()]
    return subprocess.check_output(command)


def run_ffprobe(path, options="-show_format -show_streams -show_chapters"):
    command = [require_executable("ffprobe"), "-v", "error", *options.split(), "-of", "json", path]
    return json.loads(subprocess.check_output(command))


def decode_audio(path, options=""):
    """Return the interleaved samples of the first audio track."""
    return np.frombuffer(run_ffmpeg(f"-i {path} -map 0:a:0 {options} -f f32le -"), "f4")


def measure_duration_s(path):
    return len(decode_audio(path, "-ac 1 -ar 8000")) / 8000


def concatenate_files(output, *paths):
    Path(output).write_bytes(b"".join(Path(path).read_bytes() for path in paths))


def list_files():
    """Return the files in the working directory, apart from the data directory."""
    paths = (path for path in Path().rglob("*") if path.is_file() and path.parts[0] != "home")
    return sorted(path.as_posix() for path in paths)
