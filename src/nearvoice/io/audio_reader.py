"""Reads any audio that FFmpeg can decode, as a stream of blocks, and reports what is missing."""

import mimetypes
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from io import BufferedReader
from pathlib import Path
from typing import Any, Literal

import numpy as np
lazy import av

from .. import threads
from ..engine.dsp.stft_config import MAX_CHANNELS, RATE_RANGE_HZ
from ..errors import InputError
from ..samples import Floats, check_scale
from ..validation import check_range
from . import demuxer, iff_chunks, input_registry
from .audio_decoder import StreamDecoder, get_nominal_sample_rate
from .audio_formats import STANDARD_STREAM, SUFFIXES
from .blocks import resample_blocks
from .frame_converter import BLOCK_FRAMES, FrameConverter, SignalFormat
from .ogg_pages import read_ogg_index
from .timeline import Timeline

FILE_RATE_RANGE_HZ = (RATE_RANGE_HZ[0], 2 * RATE_RANGE_HZ[1])
MIN_FORMAT_DURATION_S = 0.5  # a shorter change of format is a corrupt frame header
MIN_PREFETCH_FRAMES = 4 * BLOCK_FRAMES
MIN_PROBE_SCORE = 26  # of 100; FFmpeg itself warns of misdetection below this
_FORMATS_WITH_GAPS = frozenset({"matroska", "mov", "ogg", "flv", "nut"})
_PLAYLIST_SIGNATURES = (b"#EXTM3U", b"ffconcat", b"[playlist]")
_UNREADABLE = "not a sound or video file that can be read, or damaged"


class _FormatWidened(Exception):
    """The recording continues at a higher sample rate, or with more channels."""

    def __init__(self, signal_format: SignalFormat) -> None:
        self.signal_format = signal_format


class AudioReader:
    """An open recording. `open_recording` and `process_recording` create it.

    Attributes
    ----------
    blocks : iterator of ndarray
        Float32 blocks of shape (frames, channel_count), at `sample_rate`.
    sample_rate : int
        In Hz. It is half of `native_sample_rate` where that is too high for the engine.
    frame_count : int or None
        The length that the header declares or that FFmpeg estimates, if any.
    layout, codec : str
        FFmpeg's names for the channel layout and the codec.
    subtype : str
        The sample format that keeps the recording's resolution, as libsndfile names it.
    timeline : Timeline
        Gaps, losses and offsets. It is complete once `blocks` is exhausted.
    peak : float
        The largest magnitude so far, if the file stores floats; otherwise 0.
    """

    def __init__(
        self,
        path: Path,
        stack: ExitStack,
        signal_format: SignalFormat | None = None,
        is_restartable: bool = False,
    ) -> None:
        self.path = path
        if path == STANDARD_STREAM:
            file = stack.enter_context(open(0, "rb", closefd=False))  # noqa: SIM115
        else:
            file = stack.enter_context(path.open("rb"))
        if not file.peek(1):
            raise InputError("the file is empty")
        if file.peek(16).removeprefix(b"\xef\xbb\xbf").startswith(_PLAYLIST_SIGNATURES):
            raise InputError("this is a playlist; give the recordings that it lists")
        self.is_regular_file = path != STANDARD_STREAM and path.is_file()
        self._is_restartable = is_restartable and self.is_regular_file
        self.chunk_index = iff_chunks.read_chunk_index(file) if file.seekable() else None
        self._is_unfinalised = bool(
            self.chunk_index and iff_chunks.is_unfinalised_wav(file, self.chunk_index)
        )
        self._ogg_index = read_ogg_index(file)
        options = {"ignore_length": "1"} if self._is_unfinalised else {}
        container, stream = _open_audio_stream(self._ogg_index.links[0], stack, **options)

        codec_context = stream.cctx
        self._signal_format = signal_format or SignalFormat(
            get_nominal_sample_rate(container, stream) or codec_context.rate,
            codec_context.channels,
            codec_context.layout.name,
        )
        self._widest_format = self._signal_format
        self.native_sample_rate, self.channel_count, self.layout = self._signal_format
        check_range("sample_rate", self.native_sample_rate, FILE_RATE_RANGE_HZ)
        check_range("channels", self.channel_count, (1, MAX_CHANNELS))
        self.codec: str = codec_context.codec.canonical_name
        self.is_lossless = _is_lossless(codec_context)
        self.subtype = _get_subtype(codec_context)
        self.has_video = demuxer.has_video(container)
        allows_gaps = not _FORMATS_WITH_GAPS.isdisjoint(container.format.name.split(","))
        self.timeline = Timeline(self.has_video, _get_start_s(container), allows_gaps)
        self.peak = 0.0
        self._native_frame_count = 0
        self.blocks = self._check_blocks(self._decode_blocks(container, stream, file.seekable()))
        self.sample_rate = self.native_sample_rate
        if self.native_sample_rate > RATE_RANGE_HZ[1]:
            self.sample_rate = (self.native_sample_rate + 1) // 2
            self.blocks = resample_blocks(self.blocks, self.native_sample_rate, self.sample_rate)
        duration_s = _get_duration_s(container, stream) if file.seekable() else 0
        self.frame_count = round(duration_s * self.sample_rate) or None

    @property
    def loss_message(self) -> str | None:
        """How much audio is missing from the file, or None. Valid once `blocks` is exhausted."""
        if not self.timeline.missing_s:
            return None
        return (
            f"{self.path}: {self.timeline.missing_s:.2f} s of sound is missing, because the file "
            "is cut off or damaged"
        )

    @property
    def warnings(self) -> list[str]:
        """Irregularities that lose no audio. Valid once `blocks` is exhausted."""
        warnings = []
        if self._is_unfinalised:
            warnings.append("the recorder did not finish this file; all its sound was used")
        if gaps_s := self.timeline.undamaged_gaps_s:
            warnings.append(f"its timestamps leave {gaps_s:.2f} s of gaps, which became silence")
        if self._widest_format != self._signal_format:
            sample_rate, channel_count, _ = self._widest_format
            warnings.append(
                f"a part with {channel_count} channel(s) at {sample_rate} Hz was converted to "
                f"{self.channel_count} channel(s) at {self.native_sample_rate} Hz"
            )
        return [f"{self.path}: {warning}" for warning in warnings]

    def report_progress(
        self, blocks: Iterator[Floats], on_progress: Callable[[float], None]
    ) -> Iterator[Floats]:
        """Yield `blocks`, and call `on_progress` with the fraction of this recording in each."""
        for block in blocks:
            on_progress(len(block) / self.frame_count if self.frame_count else 0)
            yield block

    def prefetch(self, blocks: Iterator[Floats]) -> AbstractContextManager[Iterator[Floats]]:
        """Compute `blocks`, which derive from this recording, in a thread if that is worthwhile."""
        is_short = self.frame_count is not None and self.frame_count < MIN_PREFETCH_FRAMES
        if is_short or not self.is_regular_file:  # a thread could block on a pipe forever
            return nullcontext(blocks)
        return threads.prefetch_blocks(blocks)

    def restore_sample_rate(self, blocks: Iterator[Floats]) -> Iterator[Floats]:
        """Convert `blocks`, which derive from this recording, to its native rate and length."""
        if self.sample_rate == self.native_sample_rate:
            yield from blocks
            return
        frame_count = 0
        for block in resample_blocks(blocks, self.sample_rate, self.native_sample_rate):
            trimmed = block[: self._native_frame_count - frame_count]
            frame_count += len(trimmed)
            yield trimmed
        yield np.zeros((self._native_frame_count - frame_count, block.shape[1]), np.float32)

    def _decode_blocks(self, container: Any, stream: Any, is_seekable: bool) -> Iterator[Floats]:
        # A pipe may be live, so its frames are not held back.
        converter = FrameConverter(self._signal_format, BLOCK_FRAMES if is_seekable else 1)
        first_link, *later_links = self._ogg_index.links
        decoder = StreamDecoder(first_link, container, stream, self.timeline)
        yield from self._decode_link(decoder, get_nominal_sample_rate(container, stream), converter)
        for link in later_links:
            with ExitStack() as stack:
                try:
                    container, stream = _open_audio_stream(link, stack)
                except InputError:
                    self.timeline.missing_s += decoder.estimate_duration_s(
                        link.seek(0, os.SEEK_END)
                    )
                    continue
                decoder = StreamDecoder(link, container, stream, self.timeline)
                nominal_rate = get_nominal_sample_rate(container, stream)
                yield from self._decode_link(decoder, nominal_rate, converter)
        yield from converter.flush()
        missing_bytes = self._ogg_index.truncated_page_size
        if self.chunk_index:
            missing_bytes += self.chunk_index.count_missing_bytes()
        # Some recorders declare a padding byte or a last sample that they do not write.
        if (missing_s := decoder.estimate_duration_s(missing_bytes)) >= 0.01:
            self.timeline.missing_s += missing_s

    def _decode_link(
        self, decoder: StreamDecoder, nominal_rate: int | None, converter: FrameConverter
    ) -> Iterator[Floats]:
        wider_s = 0.0
        for silence_s, frame in decoder.decode_frames():
            layout = frame.layout
            frame_format = SignalFormat(nominal_rate or frame.rate, layout.nb_channels, layout.name)
            widest_format = self._widest_format.widen(frame_format)
            if widest_format != self._widest_format:
                wider_s += frame.samples / frame.rate
                if wider_s >= MIN_FORMAT_DURATION_S:
                    if self._is_restartable:
                        raise _FormatWidened(widest_format)
                    self._widest_format = widest_format
            if silence_s:
                yield from converter.insert_silence(silence_s)
            yield from converter.convert(frame)

    def _check_blocks(self, blocks: Iterator[Floats]) -> Iterator[Floats]:
        try:
            for block in blocks:
                if self.subtype in ("FLOAT", "DOUBLE"):
                    check_scale(block, f"{self.path}: its samples")
                    self.peak = float(abs(block).max(initial=self.peak, where=np.isfinite(block)))
                self._native_frame_count += len(block)
                yield block
        except (OSError, av.FFmpegError) as error:
            raise InputError(f"{self.path}: could not be read: {error.strerror}") from None
        if not self._native_frame_count:
            raise InputError(f"{self.path}: the file holds no sound")


@contextmanager
def open_recording(
    path: Path, signal_format: SignalFormat | None = None, is_restartable: bool = False
) -> Iterator[AudioReader]:
    """Open a sound or video file, or standard input for "-".

    All audio is converted to the format that the recording starts with, unless `signal_format`
    is given. `is_restartable` is for `process_recording`.

    Raises
    ------
    InputError
        If the file has no audio that can be decoded, or its format is out of range.
    """
    input_registry.register_input(path)
    with ExitStack() as stack:
        try:
            reader = AudioReader(path, stack, signal_format, is_restartable)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        yield reader


def process_recording[T](path: Path, process: Callable[[AudioReader], T]) -> T:
    """Open `path` at its highest sample rate and channel count, and return `process(reader)`.

    Those are known only once they are reached. If a later part of the file has a wider format,
    an exception passes through `process`, which is then called again with a new reader.
    """
    signal_format = None
    while True:
        try:
            with open_recording(path, signal_format, is_restartable=True) as reader:
                return process(reader)
        except _FormatWidened as change:
            signal_format = change.signal_format


def read_audio(path: Path, limit_s: float) -> tuple[Floats, int]:
    """Return a whole recording as float32 of shape (frames, channels), and its rate in Hz.

    Raises
    ------
    InputError
        If the file cannot be read, is longer than `limit_s`, or lacks part of its audio.
    """

    def read_blocks(reader: AudioReader) -> tuple[Floats, int]:
        blocks = []
        frame_count = 0
        for block in reader.blocks:
            blocks.append(block)
            frame_count += len(block)
            if max(frame_count, reader.frame_count or 0) > limit_s * reader.sample_rate:
                raise InputError(f"{path}: longer than the limit of {limit_s:g} s")
        if reader.loss_message:
            raise InputError(
                f"{reader.loss_message}; `nearvoice enhance --strength 0` saves the rest"
            )
        return np.concatenate(blocks), reader.sample_rate

    return process_recording(path, read_blocks)


def probe_media_type(path: Path) -> Literal["audio", "video"] | None:
    """Return the type of a regular file that has audio, judged by its content; otherwise None."""
    if not path.is_file() or (mimetypes.guess_file_type(path)[0] or "").startswith("image/"):
        return None
    try:
        with path.open("rb") as file, ExitStack() as stack:
            container, _ = _open_audio_stream(read_ogg_index(file).links[0], stack)
            if container.probe_score < MIN_PROBE_SCORE:
                return None
            return "video" if demuxer.has_video(container) else "audio"
    except OSError, InputError:
        return None


def scan_directory(directory: Path) -> tuple[list[Path], list[Path]]:
    """Return the recordings below `directory`, and its other files. Both lists are sorted.

    A recording has the suffix of an output format, or content that FFmpeg recognises. Links to
    directories are not followed, and count as other files. So do hidden files.
    """
    recordings, other_files = [], []
    for path in sorted(directory.rglob("*")):
        if path.is_dir() and not path.is_symlink():
            continue
        if path.name.startswith(".") or path.is_dir():
            other_files.append(path)
        elif path.suffix.lower() in SUFFIXES or probe_media_type(path):
            recordings.append(path)
        else:
            other_files.append(path)
    return recordings, other_files


def find_recordings(directory: Path) -> list[Path]:
    """Return the recordings that `scan_directory` finds."""
    return scan_directory(directory)[0]


def _open_audio_stream(file: BufferedReader, stack: ExitStack, **options: str) -> tuple[Any, Any]:
    """Return the container of `file` and its audio stream."""
    try:
        container = stack.enter_context(demuxer.open_container(file, **options))
    except av.FFmpegError:
        raise InputError(_UNREADABLE) from None
    if stream := demuxer.find_audio_stream(container):
        return container, stream
    if not demuxer.has_video(container):
        raise InputError(_UNREADABLE)
    if container.streams.audio:
        raise InputError("the video's sound has a codec that FFmpeg cannot decode")
    raise InputError("the video has no sound")


def _is_lossless(codec_context: Any) -> bool:
    codec = codec_context.codec
    if codec.lossless and codec.lossy:  # WavPack and DTS have both modes
        return codec.name == "wavpack" or "HD MA" in (codec_context.profile or "")
    return bool(codec.lossless)


def _get_subtype(codec_context: Any) -> str:
    codec = codec_context.name
    if subtype := {"pcm_mulaw": "ULAW", "pcm_alaw": "ALAW", "pcm_s8": "PCM_U8"}.get(codec):
        return subtype
    if not _is_lossless(codec_context) or not codec_context.format:
        return "PCM_16"
    sample_format = codec_context.format.packed.name
    if sample_format == "s32":
        return "PCM_24" if 0 < codec_context.bits_per_raw_sample <= 24 else "PCM_32"
    return {"u8": "PCM_U8", "flt": "FLOAT", "dbl": "DOUBLE", "s64": "DOUBLE"}.get(
        sample_format, "PCM_16"
    )


def _get_start_s(container: Any) -> float | None:
    """Return the container time at which a video starts; None for audio, which has no picture."""
    if not demuxer.has_video(container):
        return None
    if demuxer.has_clock_resets(container):
        return 0.0
    return max(container.start_time or 0, 0) / av.time_base


def _get_duration_s(container: Any, stream: Any) -> float:
    if stream.duration:
        return stream.duration * float(stream.time_base)
    return (container.duration or 0) / av.time_base
