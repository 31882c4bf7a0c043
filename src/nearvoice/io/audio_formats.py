"""The output formats, by file suffix."""

from pathlib import Path
from typing import NamedTuple

from ..errors import InputError


class OutputFormat(NamedTuple):
    """An FFmpeg muxer, and whether a file with this suffix is meant to hold video."""

    muxer: str
    is_video: bool = False


OUTPUT_FORMATS = {
    ".wav": OutputFormat("wav"),
    ".flac": OutputFormat("flac"),
    ".ogg": OutputFormat("ogg"),
    ".oga": OutputFormat("ogg"),
    ".opus": OutputFormat("ogg"),
    ".mp3": OutputFormat("mp3"),
    ".m4a": OutputFormat("mp4"),
    ".m4b": OutputFormat("mp4"),
    ".mka": OutputFormat("matroska"),
    ".aif": OutputFormat("aiff"),
    ".aiff": OutputFormat("aiff"),
    ".caf": OutputFormat("caf"),
    ".mp4": OutputFormat("mp4", is_video=True),
    ".m4v": OutputFormat("mp4", is_video=True),
    ".mov": OutputFormat("mov", is_video=True),
    ".mkv": OutputFormat("matroska", is_video=True),
    ".webm": OutputFormat("webm", is_video=True),
    ".avi": OutputFormat("avi", is_video=True),
    ".mts": OutputFormat("mpegts", is_video=True),
    ".m2ts": OutputFormat("mpegts", is_video=True),
}
SUFFIXES = OUTPUT_FORMATS.keys()
STANDARD_STREAM = Path("-")
MP4_MUXERS = ("mp4", "mov")


def get_output_format(path: Path) -> OutputFormat:
    """Return the format for the suffix of `path`, or WAV for standard output.

    Raises
    ------
    InputError
        If the suffix is not in `OUTPUT_FORMATS`.
    """
    suffix = ".wav" if path == STANDARD_STREAM else path.suffix.lower()
    if suffix not in OUTPUT_FORMATS:
        raise InputError(f"{path}: the name must end in one of {', '.join(OUTPUT_FORMATS)}")
    return OUTPUT_FORMATS[suffix]
