"""Writes a stream of audio blocks to a file, with everything else that its source held."""

import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from numpy.typing import NDArray
lazy import av
lazy import soundfile

from ..errors import InputError, NearvoiceError
from ..samples import to_float32
from . import audio_encoder, demuxer, storage
from .audio_formats import STANDARD_STREAM, get_output_format
from .audio_reader import AudioReader
from .blocks import rechunk_blocks
from .remuxer import Remuxer, open_remuxer

# Vorbis puts the centre between left and right, and the LFE last. For each channel count, these
# are the indices of its channels in WAV order.
_VORBIS_CHANNEL_ORDER = {
    3: [0, 2, 1],
    5: [0, 2, 1, 3, 4],
    6: [0, 2, 1, 4, 5, 3],
    7: [0, 2, 1, 5, 6, 4, 3],
    8: [0, 2, 1, 6, 7, 4, 5, 3],
}
_MPEG1_RATES_HZ = (32_000, 44_100, 48_000)
_VIDEO_PCM_PACKET_FRAMES = 2048
_SNDFILE_SYSTEM_ERROR = 2


class AudioWriter:
    """Encodes audio in the format that the suffix of `path` names.

    Parameters
    ----------
    path : Path
        The output, or "-" for WAV on standard output.
    sample_rate : int
        In Hz.
    channel_count : int
    subtype : str
        The sample format, as in `AudioReader.subtype`. It is kept if the file format has it.
    source : AudioReader, optional
        The recording whose video, tags and other content the output also gets.
    """

    def __init__(
        self,
        path: Path,
        sample_rate: int,
        channel_count: int,
        subtype: str = "PCM_16",
        source: AudioReader | None = None,
    ) -> None:
        self.path = path
        self.sample_rate = sample_rate
        self._channel_count = channel_count
        self._source = source
        self._output_format = get_output_format(path)
        self.encoding = audio_encoder.choose_encoding(
            path, sample_rate, channel_count, subtype, source
        )

    @property
    def layout(self) -> str:
        """The channel layout that a player assumes: the encoded one, or else FFmpeg's default."""
        is_unspecified = self.encoding.layout.endswith("channels")
        return f"{self._channel_count}c" if is_unspecified else self.encoding.layout

    @contextmanager
    def open_destination(self) -> Iterator[Path]:
        """Yield the temporary path for `write`, which becomes the output when the block ends."""
        try:
            if self.path == STANDARD_STREAM:
                yield STANDARD_STREAM
            else:
                with storage.write_atomically(self.path) as temporary_path:
                    yield temporary_path
        except (OSError, av.FFmpegError) as error:
            reason = error.strerror or error
            raise NearvoiceError(f"{self.path}: could not be written: {reason}") from None

    def write(self, blocks: Iterable[NDArray[Any]], destination: Path) -> list[str]:
        """Write `blocks`, of shape (frames, channels), and return a warning for what was lost."""
        blocks = map(to_float32, blocks)
        is_pipe = destination == STANDARD_STREAM
        with (
            open_remuxer(None if is_pipe else self._source, self._output_format) as remuxer,
            ExitStack() as stack,
        ):
            if self._needs_libsndfile() and not remuxer:
                self._encode_with_libsndfile(blocks, destination)
            elif self._needs_libsndfile():
                audio_path = destination.with_suffix(".audio.part")
                stack.callback(audio_path.unlink, missing_ok=True)
                self._encode_with_libsndfile(blocks, audio_path)
                file = stack.enter_context(audio_path.open("rb"))
                audio = stack.enter_context(demuxer.open_container(file))
                self._mux(
                    destination,
                    remuxer,
                    lambda output: output.add_stream_from_template(audio.streams[0], opaque=True),
                    lambda stream: _reassign_packets(demuxer.demux_packets(audio), stream),
                )
            else:
                if self._output_format.is_video and self.encoding.codec.startswith("pcm_"):
                    blocks = rechunk_blocks(blocks, _VIDEO_PCM_PACKET_FRAMES)
                self._mux(
                    destination,
                    remuxer,
                    lambda output: audio_encoder.add_encoder_stream(output, self.encoding),
                    lambda stream: audio_encoder.encode_blocks(stream, blocks, self.sample_rate),
                )
            losses = remuxer.finish(destination) if remuxer else []
        losses += self._list_audio_losses()
        return [f"{self.path}: could not keep {'; '.join(losses)}"] if losses else []

    def _needs_libsndfile(self) -> bool:
        """FFmpeg's LAME is three times faster, but appends samples below the MPEG-1 rates."""
        if self.encoding.codec == "libmp3lame":
            return self.sample_rate not in _MPEG1_RATES_HZ or self._channel_count > 2
        return self.encoding.codec == "libvorbis"

    def _mux(
        self,
        destination: Path,
        remuxer: Remuxer | None,
        add_audio_stream: Callable[[Any], Any],
        generate_packets: Callable[[Any], Iterator[Any]],
    ) -> None:
        url = "pipe:1" if destination == STANDARD_STREAM else f"file:{destination}"
        muxer = remuxer.muxer if remuxer else self._output_format.muxer
        options = audio_encoder.get_muxer_options(self.path, self.encoding.sample_rate)
        if remuxer:
            options |= remuxer.muxer_options
        with av.open(url, "w", muxer, container_options=options) as output:
            try:
                if remuxer:
                    stream = remuxer.add_streams(output, lambda: add_audio_stream(output))
                else:
                    stream = add_audio_stream(output)
                output.start_encoding()
            except OSError:
                raise
            except av.FFmpegError, ValueError:
                raise self._create_unsupported_error() from None
            packets = generate_packets(stream)
            for packet in remuxer.interleave(packets) if remuxer else packets:
                output.mux(packet)

    def _encode_with_libsndfile(self, blocks: Iterable[NDArray[Any]], path: Path) -> None:
        file_format = self._output_format.muxer.upper()
        path.touch()  # libsndfile does not say why a file cannot be created
        try:
            file = soundfile.SoundFile(
                path, "w", self.sample_rate, self._channel_count, format=file_format
            )
        except soundfile.LibsndfileError as error:
            if error.code == _SNDFILE_SYSTEM_ERROR:
                raise OSError("is the disk full?") from None
            raise self._create_unsupported_error() from None
        channel_order = _VORBIS_CHANNEL_ORDER.get(self._channel_count)
        frame_count = 0
        # A full disk causes an error, a failed assertion or nothing, so the length is read back.
        with suppress(soundfile.LibsndfileError, AssertionError):
            with file:
                # libvorbis allocates a block on the stack.
                for block in rechunk_blocks(blocks, 1 << 16):
                    file.write(block[:, channel_order] if channel_order else block)
                    frame_count += len(block)
            if soundfile.info(path).frames == frame_count:
                return
        raise OSError("is the disk full?")

    def _list_audio_losses(self) -> list[str]:
        source = self._source
        if not source:
            return []
        losses = []
        is_video = source.has_video and self._output_format.is_video
        if is_video and source.is_lossless and not self.encoding.is_lossless:
            losses.append("lossless sound")
        layouts = {each.removesuffix("(side)") for each in (source.layout, self.encoding.layout)}
        is_specified = source.channel_count > 2 and not source.layout.endswith("channels")
        if is_specified and self._channel_count == source.channel_count and len(layouts) > 1:
            losses.append(f"the speaker layout {source.layout}")
        return losses

    def _create_unsupported_error(self) -> InputError:
        codec = self.encoding.codec.removeprefix("lib").removesuffix("lame").upper()
        suggested_suffixes = ".mkv" if self._output_format.is_video else ".wav or .flac"
        return InputError(
            f"{self.path}: {codec} cannot hold {self._channel_count} channel(s) at "
            f"{self.sample_rate} Hz; write {suggested_suffixes}"
        )


def write_audio(
    path: Path,
    blocks: Iterable[NDArray[Any]],
    sample_rate: int,
    channel_count: int,
    subtype: str = "PCM_16",
) -> None:
    """Write `blocks` to `path` atomically. `AudioWriter` describes the other parameters.

    Raises
    ------
    InputError
        If the format cannot hold `channel_count` channels at `sample_rate`.
    NearvoiceError
        If writing fails.
    """
    writer = AudioWriter(path, sample_rate, channel_count, subtype)
    with writer.open_destination() as destination:
        writer.write(blocks, destination)


def _reassign_packets(packets: Iterator[Any], stream: Any) -> Iterator[Any]:
    for packet in packets:
        if stream.cctx.name == "vorbis" and packet.has_sidedata("skip_samples"):
            # The Ogg muxer would otherwise make the last packet's padding audible.
            packet.duration -= struct.unpack_from("<4xI", packet.get_sidedata("skip_samples"))[0]
        packet.stream = stream
        yield packet
