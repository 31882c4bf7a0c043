"""Finds the speech in a file, in constant memory, and writes the speech alone."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..io.audio_reader import AudioReader, process_recording
from ..io.audio_writer import write_audio
from ..processing import segment_defaults
from ..processing.detection import Detection, compute_speech_probability
from ..samples import to_mono


class FileDetection(NamedTuple):
    """The speech in a file. `error` says how much audio the file lacks, if any."""

    detection: Detection
    error: str | None
    warnings: list[str]


def detect_file(
    path: str | Path,
    threshold: float = segment_defaults.THRESHOLD,
    min_speech_s: float = segment_defaults.MIN_SPEECH_S,
    min_pause_s: float = segment_defaults.MIN_PAUSE_S,
    padding_s: float = 0.0,
    *,
    on_progress: Callable[[float], None] = lambda fraction: None,
) -> FileDetection:
    """Find the speech in a sound or video file of any length, as `nearvoice detect` does.

    Parameters
    ----------
    path : path
        The file, or "-" for standard input.
    threshold, min_speech_s, min_pause_s, padding_s
        As for `nearvoice.detect_speech`.
    on_progress : callable
        Called from any thread with each further fraction of the file that is done.

    Returns
    -------
    FileDetection
        A named tuple of the `detection`, an `error` if audio is missing, and `warnings`.

    Raises
    ------
    InputError
        If the file cannot be read, or an option is out of range.
    """

    def detect(reader: AudioReader) -> FileDetection:
        mono_blocks = map(to_mono, reader.report_progress(reader.blocks, on_progress))
        with reader.prefetch(mono_blocks) as blocks:
            probability = compute_speech_probability(blocks, reader.sample_rate)
        detection = Detection(probability, threshold, min_speech_s, min_pause_s, padding_s)
        return FileDetection(detection, reader.loss_message, reader.warnings)

    return process_recording(Path(path), detect)


def write_speech(source: Path, detection: Detection, target: Path) -> None:
    """Write the segments of `detection`, which was made from `source`, one after another."""

    def write(reader: AudioReader) -> None:
        blocks = detection.speech_in(reader.blocks, reader.sample_rate)
        write_audio(target, blocks, reader.sample_rate, reader.channel_count, reader.subtype)

    process_recording(source, write)
