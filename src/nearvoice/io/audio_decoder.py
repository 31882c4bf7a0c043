"""Decodes the audio stream of a container to frames, and detects damage on the way."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from io import BufferedReader
from types import SimpleNamespace
from typing import Any

lazy import av

from .demuxer import PIPE_BUFFER_BYTES, demux_packets
from .timeline import Timeline

# The elementary streams. FFmpeg derives their timestamps by counting, so gaps do not show there.
_MAX_FRAME_BYTES = {"mp3": 1729, "aac": 6144, "loas": 8194, "ac3": 3840, "eac3": 16_384}
# These demuxers skip damaged bytes silently, and otherwise leave little between packets.
_RESYNCHRONISING_FORMATS = frozenset({"matroska,webm", "ogg"})
_MAX_FRAMING_BYTES = 300
# FFmpeg shortens the declared duration of these to the file's size, unless it cannot see that size.
_SIZE_LIMITED_FORMATS = frozenset({"asf", "avi"})
_PLACEHOLDER_RATIO = 100  # a header that was written to a pipe declares hours
_CONTAINER_DURATION_TOLERANCE_S = 0.5  # the last video frame may have no duration
_EMBEDDED_TAG = re.compile(
    rb"ID3[\2-\4]\0.(?P<id3>[\0-\x7f]{4})|APETAGEX.{4}(?P<ape>.{4})", re.DOTALL
)
_OPUS_RATES_HZ = (8000, 12_000, 16_000, 24_000, 48_000)
_OPUS_HEADER_RATE_FIELD = slice(12, 16)


def get_nominal_sample_rate(container: Any, stream: Any) -> int | None:
    """Return the rate at which Ogg Opus was encoded, or else None. FFmpeg decodes it at 48 kHz."""
    if container.format.name != "ogg" or stream.cctx.name != "opus":
        return None
    input_rate = int.from_bytes(stream.cctx.extradata[_OPUS_HEADER_RATE_FIELD], "little")
    return next((rate for rate in _OPUS_RATES_HZ if 0 < input_rate <= rate), _OPUS_RATES_HZ[-1])


class StreamDecoder:
    """Decodes one audio stream of a container, and reports damage and gaps to a `Timeline`."""

    def __init__(
        self, file: BufferedReader, container: Any, stream: Any, timeline: Timeline
    ) -> None:
        self._file = file
        self._container = container
        self._stream = stream
        self._timeline = timeline
        self._is_elementary = container.format.name in _MAX_FRAME_BYTES
        self._decoded_s = 0.0
        self._decoded_bytes = 0
        self._audio_end_s = 0.0  # container time
        self._container_end_s = 0.0
        self._packet_offset = -1  # of the last packet or Ogg page
        self._payload_end_offset = -1
        self._tag_end_offset = -1

    def decode_frames(self) -> Iterator[tuple[float, Any]]:
        """Yield each frame, with the duration in seconds of the silence to insert before it."""
        start_s = self._timeline.position_s
        unread_s = 0.0
        try:
            for packet in demux_packets(self._container):
                self._track_packet(packet)
                if packet.stream_index == self._stream.index:
                    yield from self._decode_packet(packet)
        except av.FFmpegError:
            unread_s = self.estimate_duration_s(self._count_unread_bytes())
        yield from self._decode_packet(None)
        shortfall_s = self._get_shortfall_s(self._timeline.position_s - start_s)
        self._timeline.end_stream(max(shortfall_s, unread_s))

    def estimate_duration_s(self, byte_count: int) -> float:
        """Return the duration of `byte_count` bytes at the mean bit rate so far."""
        return byte_count * self._decoded_s / self._decoded_bytes if self._decoded_bytes else 0.0

    def _count_unread_bytes(self) -> int:
        if self._file.seekable():
            return self._file.seek(0, os.SEEK_END) - self._payload_end_offset
        # Whatever FFmpeg has buffered is lost too.
        chunks = iter(lambda: self._file.read(PIPE_BUFFER_BYTES), b"")
        return PIPE_BUFFER_BYTES + sum(map(len, chunks))

    def _track_packet(self, packet: Any) -> None:
        """Follow the time and the byte offset of a packet of any stream."""
        if packet.pts is not None:
            end_s = (packet.pts + (packet.duration or 0)) * float(packet.time_base)
            self._container_end_s = max(self._container_end_s, end_s)
            if packet.stream_index == self._stream.index:
                self._audio_end_s = max(self._audio_end_s, end_s)
        # FLAC numbers its samples, so there every gap is damage.
        if packet.is_corrupt or self._container.format.name == "flac":
            self._timeline.mark_damage()
        if packet.pos is not None and packet.pos != self._packet_offset:
            skipped_bytes = packet.pos - self._payload_end_offset
            if (
                self._packet_offset >= 0
                and skipped_bytes > _MAX_FRAMING_BYTES
                and self._container.format.name in _RESYNCHRONISING_FORMATS
            ):
                self._timeline.mark_damage()
            self._packet_offset = self._payload_end_offset = packet.pos
        self._payload_end_offset += packet.size

    def _decode_packet(self, packet: Any | None) -> Iterator[tuple[float, Any]]:
        """Decode a packet, or flush the decoder if `packet` is None."""
        if packet is not None and self._packet_offset < self._tag_end_offset:
            return
        try:
            frames = self._stream.decode(packet)
        except av.FFmpegError:
            if packet is not None and not self._skip_embedded_tag(packet):
                self._timeline.mark_damage(self._get_packet_duration_s(packet))
            return
        duration_s = sum(frame.samples / frame.rate for frame in frames)
        if packet is not None and (junk_s := self._get_junk_duration_s(packet)):
            self._timeline.mark_damage(junk_s)
        elif packet is not None:
            self._decoded_s += duration_s
            self._decoded_bytes += packet.size
        for frame in frames:
            time_s = None if self._is_elementary else frame.time
            yield self._timeline.advance(time_s, frame.samples / frame.rate), frame

    def _skip_embedded_tag(self, packet: Any) -> bool:
        """If a tag of a concatenated file starts in `packet`, skip to its end and return True."""
        if not self._is_elementary or not (tag := _EMBEDDED_TAG.search(bytes(packet))):
            return False
        if tag["id3"]:
            size = sum(byte << 7 * index for index, byte in enumerate(reversed(tag["id3"])))
        else:
            size = int.from_bytes(tag["ape"], "little")
        self._tag_end_offset = self._packet_offset + tag.end() + size
        return True

    def _get_packet_duration_s(self, packet: Any) -> float:
        return (packet.duration or 0) * float(packet.time_base) + self._get_junk_duration_s(packet)

    def _get_junk_duration_s(self, packet: Any) -> float:
        """Estimate the audio that junk has replaced. FFmpeg prepends junk to the next frame."""
        if self._is_elementary and packet.size > _MAX_FRAME_BYTES[self._container.format.name]:
            return self.estimate_duration_s(packet.size)
        return 0.0

    def _get_shortfall_s(self, duration_s: float) -> float:
        """Return by how much the audio, of `duration_s`, ends before the header says."""
        format_name = self._container.format.name
        audio_end_s = max(self._audio_end_s, duration_s)
        if format_name == "wav":  # `iff_chunks` knows its placeholders
            return 0.0
        if format_name == "ogg" and not self._timeline.is_near_damage:
            return 0.0  # the duration is only the last page's timestamp
        if format_name == "aac" and self._timeline.missing_s and self._file.seekable():
            return self.estimate_duration_s(self._count_unread_bytes())  # skipped as junk
        if format_name == "caf":  # only `frames`, a count of samples, is the header's value
            return self._stream.frames / self._stream.cctx.rate - duration_s
        if format_name in _SIZE_LIMITED_FORMATS and self._file.seekable():
            self._file.seek(0)
            unsized_file: Any = SimpleNamespace(read=self._file.read)
            with suppress(av.FFmpegError), av.open(unsized_file, "r", format_name) as container:
                shortfall_s = self._compare_duration_s(container, audio_end_s)
                return shortfall_s if shortfall_s < _PLACEHOLDER_RATIO * duration_s else 0.0
        shortfall_s = self._compare_duration_s(self._container, audio_end_s)
        is_placeholder = shortfall_s > _PLACEHOLDER_RATIO * duration_s
        return 0.0 if is_placeholder and not self._file.seekable() else shortfall_s

    def _compare_duration_s(self, container: Any, audio_end_s: float) -> float:
        """Return the duration that `container` declares, less that of the packets."""
        if container.duration_estimation_method != "stream":  # the header declares none
            return 0.0
        stream = container.streams[self._stream.index]
        if stream.duration and container.format.name != "asf":  # ASF has one for all streams
            return stream.duration * float(stream.time_base) - audio_end_s
        end_s = max(self._container_end_s, audio_end_s)
        shortfall_s = (container.duration or 0) / av.time_base - end_s
        return shortfall_s if shortfall_s > _CONTAINER_DURATION_TOLERANCE_S else 0.0
