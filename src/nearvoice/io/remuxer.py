"""Copies all that a file holds besides its main audio: video, subtitles, tags and chapters."""

import bisect
import heapq
import io
import itertools
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import itemgetter
from pathlib import Path
from typing import Any

lazy import av

from ..errors import InputError
from . import demuxer, iff_chunks, metadata, mp4_boxes
from .audio_formats import MP4_MUXERS, OutputFormat
from .audio_reader import AudioReader
from .ogg_pages import read_ogg_index

_MUXERS_WITH_COVER_STREAM = ("mp3", "flac", "mp4")
_MUXERS_WITH_VORBIS_COMMENTS = ("flac", "ogg")


class Remuxer:
    """Combines a source's other streams and metadata with new audio.

    Call `add_streams`, mux the packets of `interleave`, close the output, and call `finish`.

    Attributes
    ----------
    muxer : str
        The FFmpeg muxer to write with.
    muxer_options : dict
        The options that it needs for the source's metadata.
    """

    def __init__(
        self, file: io.BufferedReader, container: Any, source: AudioReader, output: OutputFormat
    ) -> None:
        self._file = file
        self._container = container
        self._source = source
        self._is_video = output.is_video
        self.muxer = output.muxer
        self._audio_stream: Any = demuxer.find_audio_stream(container)
        self._covers = list(filter(demuxer.is_cover_art, container.streams))
        self._losses: list[str] = []
        self._copied_streams = self._select_streams()
        self._output_streams: dict[int, Any] = {}  # by the source's stream index
        self._trimmed_ends_s: dict[int, float] = {}  # likewise
        self._tags = metadata.get_file_tags(container)
        self.muxer_options = {}
        if self.muxer in MP4_MUXERS and self._is_video:
            self.muxer_options["strict"] = "unofficial"  # keeps Dolby Vision and 360° side data
            if any("." in key for key in self._tags):  # such as com.apple.quicktime.make
                self.muxer_options["movflags"] = "+use_metadata_tags"
        self._chunks: list[iff_chunks.Chunk] = []
        self._chunk_index = source.chunk_index
        if self._chunk_index and self._chunk_index.muxer == self.muxer:
            self._chunks = self._chunk_index.metadata_chunks
        elif self.muxer == "wav" and "time_reference" in map(str.lower, self._tags):
            self.muxer_options["write_bext"] = "1"

    def add_streams(self, output: Any, add_audio_stream: Callable[[], Any]) -> Any:
        """Add the streams and metadata to `output`, and return the new audio stream."""
        for stream in sorted([self._audio_stream, *self._copied_streams], key=lambda s: s.index):
            if stream is self._audio_stream:
                copy = add_audio_stream()
            else:
                copy = _add_stream_copy(output, stream)
            copy.disposition = stream.disposition
            if self.muxer not in _MUXERS_WITH_VORBIS_COMMENTS and not self._is_ogg_audio(stream):
                copy.metadata.update(metadata.get_track_tags(stream))
            self._output_streams[stream.index] = copy
        audio_stream = self._output_streams[self._audio_stream.index]
        if not self._chunks:  # the chunks hold the same metadata, and more
            self._add_metadata(output, audio_stream)
        return audio_stream

    def interleave(self, audio_packets: Iterator[Any]) -> Iterator[Any]:
        """Yield `audio_packets` and the copied packets, in the order of their timestamps."""
        return heapq.merge(
            self._copy_packets(), self._retime_packets(audio_packets), key=_get_decode_time_s
        )

    def finish(self, path: Path) -> list[str]:
        """Complete the closed output at `path`, and name what it could not keep."""
        if self._chunks:
            iff_chunks.append_chunks(self._file, self._chunks, path, self.muxer)
        elif self._chunk_index:
            # FFmpeg reads these chunks as tags or chapters, which are compared below.
            chunk_ids = {chunk.id for chunk in self._chunk_index.metadata_chunks}
            chunk_ids -= {b"LIST", b"bext", b"cue ", b"id3 ", b"ID3 ", b"NAME", b"AUTH", b"ANNO"}
            self._losses += [f"the {name.decode().strip()} chunk" for name in sorted(chunk_ids)]
        if self._trimmed_ends_s and self.muxer in MP4_MUXERS:
            movie_end_s = (self._container.start_time + self._container.duration) / av.time_base
            track_ends_s = {
                track_index: self._trimmed_ends_s[index]
                for track_index, index in enumerate(self._output_streams)
                if index in self._trimmed_ends_s
            }
            mp4_boxes.trim_tracks(path, movie_end_s, track_ends_s)
        if self._has_metadata():
            kept_streams = [self._audio_stream, *self._copied_streams]
            with path.open("rb") as file, demuxer.open_container(file) as output:
                self._losses += metadata.list_lost_metadata(self._container, kept_streams, output)
        return list(dict.fromkeys(self._losses))

    def _has_metadata(self) -> bool:
        track_tags = any(metadata.get_track_tags(stream) for stream in self._container.streams)
        return bool(self._tags or track_tags or self._covers or self._container.chapters())

    def _is_ogg_audio(self, stream: Any) -> bool:
        """Return whether the tags of `stream` are really those of the file."""
        return stream is self._audio_stream and self._container.format.name == "ogg"

    def _select_streams(self) -> list[Any]:
        """Return the streams to copy, and record those that the output cannot hold."""
        selected = list(self._covers) if self.muxer in _MUXERS_WITH_COVER_STREAM else []
        streams = [
            stream
            for stream in self._container.streams
            if stream is not self._audio_stream and stream not in self._covers
        ]
        if self._source.has_video and not self._is_video:  # the audio alone was requested
            streams = [stream for stream in streams if stream.type == "audio"]
        # The muxer regenerates the tracks of chapters and of the time code.
        data_count = sum(s.type == "data" and "timecode" not in s.metadata for s in streams)
        if self._container.chapters():
            data_count -= 1
        if data_count > 0:
            self._losses.append(f"{data_count} track(s) of camera data")
        for stream in sorted(streams, key=lambda stream: stream.type != "video"):
            if stream.type == "video":
                self._check_video_fits(stream)
            if stream.type == "video" or (stream.type != "data" and _can_copy(stream, self.muxer)):
                selected.append(stream)
            elif stream.type != "data":
                self._losses.append(f"{stream.type} track {stream.index} ({_get_codec(stream)})")
        return selected

    def _check_video_fits(self, stream: Any) -> None:
        if _can_copy(stream, self.muxer):
            return
        fits_matroska = _can_copy(stream, "matroska")
        if fits_matroska and self.muxer == "webm" and self._source.path.suffix.lower() == ".webm":
            self.muxer = "matroska"  # browsers record H.264 as Matroska, and name it .webm
            return
        remedy = "write .mkv" if fits_matroska else "write .wav to get the sound alone"
        raise InputError(
            f"{self._source.path}: its video track ({_get_codec(stream)}) does not fit in "
            f"{self.muxer}; {remedy}"
        )

    def _add_metadata(self, output: Any, audio_stream: Any) -> None:
        tags = dict(self._tags)
        if self.muxer in _MUXERS_WITH_VORBIS_COMMENTS:
            tags |= metadata.format_chapter_comments(self._container.chapters())
        else:
            output.set_chapters(self._container.chapters())
        if self._covers and self.muxer in ("ogg", "matroska"):
            # The demuxer queues the cover art before all other packets.
            packets = list(itertools.islice(self._container.demux(), len(self._covers)))
            for number, packet in enumerate(packets):
                image_type = _get_codec(packet.stream).replace("mjpeg", "jpeg")
                mime_type = f"image/{image_type}"
                if self.muxer == "matroska":
                    name = packet.stream.metadata.get(
                        "filename", f"cover{number or ''}.{image_type}"
                    )
                    output.add_attachment(name, mime_type, bytes(packet))
                elif number == 0:
                    picture = metadata.format_picture_comment(bytes(packet), mime_type)
                    tags["METADATA_BLOCK_PICTURE"] = picture
        (audio_stream if self.muxer == "ogg" else output).metadata.update(tags)

    def _copy_packets(self) -> Iterator[Any]:
        streams = [stream for stream in self._copied_streams if stream.type != "attachment"]
        if not streams:
            return
        packets = demuxer.demux_packets(self._container)
        if all(map(demuxer.is_cover_art, streams)):
            packets = itertools.islice(packets, len(self._covers))
        indices = {stream.index for stream in streams}
        last_timestamps: dict[int, int] = {}
        try:
            for packet in self._apply_edit_list(p for p in packets if p.stream_index in indices):
                index = packet.stream_index
                if packet.dts is not None:  # muxers refuse timestamps that do not increase
                    packet.dts = max(packet.dts, last_timestamps.get(index, -math.inf) + 1)
                    packet.pts = packet.dts if packet.pts is None else max(packet.pts, packet.dts)
                    last_timestamps[index] = packet.dts
                packet.stream = self._output_streams[index]
                yield packet
        except av.FFmpegError:
            self._losses.append("the other tracks after a damaged part")

    def _apply_edit_list(self, packets: Iterator[Any]) -> Iterator[Any]:
        """Drop the packets after an end trim, and record where each trimmed stream ends.

        An edit list hides packets, which are still needed where a visible one refers to them.
        """
        hidden_packets: dict[int, list[Any]] = {}
        ends_s: dict[int, float] = {}
        for packet in packets:
            index = packet.stream_index
            if packet.is_discard:
                hidden_packets.setdefault(index, []).append(packet)
                continue
            references = hidden_packets.pop(index, [])
            if references and packet.stream.type == "video" and self.muxer not in MP4_MUXERS:
                self._losses.append("the trim (some hidden frames are shown)")
            if packet.pts is not None:
                end_s = (packet.pts + (packet.duration or 0)) * float(packet.time_base)
                ends_s[index] = max(ends_s.get(index, 0), end_s)
            yield from references
            yield packet
        self._trimmed_ends_s = {index: ends_s.get(index, 0) for index in hidden_packets}

    def _retime_packets(self, packets: Iterator[Any]) -> Iterator[Any]:
        """Move the new audio of a video to the container times of the old."""
        offsets_s = self._source.timeline.offsets_s if self._is_video else []
        last_timestamp = -math.inf
        for packet in packets:
            if offsets_s:
                time_s = _get_decode_time_s(packet)
                _, offset_s = offsets_s[bisect.bisect(offsets_s, time_s, 1, key=itemgetter(0)) - 1]
                timestamp = packet.pts + round(offset_s / float(packet.time_base))
                packet.pts = packet.dts = last_timestamp = max(timestamp, last_timestamp + 1)
            yield packet


@contextmanager
def open_remuxer(source: AudioReader | None, output: OutputFormat) -> Iterator[Remuxer | None]:
    """Open `source` a second time. Yields None if there is no source, or if it is a pipe."""
    if source is None or not source.is_regular_file:
        yield None
        return
    with (
        source.path.open("rb") as file,
        demuxer.open_container(read_ogg_index(file).links[0]) as container,
    ):
        yield Remuxer(file, container, source, output)


def _add_stream_copy(output: Any, stream: Any) -> Any:
    copy = output.add_stream_from_template(stream, opaque=True)
    if stream.type == "video":
        if stream.sample_aspect_ratio:  # the container's, which overrides the codec's
            copy.cctx.sample_aspect_ratio = stream.sample_aspect_ratio
        if stream.cctx.name == "hevc" and output.format.name in MP4_MUXERS:
            is_mp4_tag = stream.cctx.codec_tag in ("hev1", "dvh1", "dvhe")
            copy.cctx.codec_tag = stream.cctx.codec_tag if is_mp4_tag else "hvc1"  # as Apple needs
    return copy


def _can_copy(stream: Any, muxer: str) -> bool:
    """Return whether `muxer` accepts `stream` beside the main audio."""
    if stream.type == "attachment":
        return muxer == "matroska"
    if not stream.cctx or muxer not in (*MP4_MUXERS, "matroska", "webm", "avi", "mpegts"):
        return False
    try:
        with av.open(io.BytesIO(), "w", muxer) as trial:
            _add_stream_copy(trial, stream)
            trial.start_encoding()
    except av.FFmpegError, ValueError:
        return False
    return True


def _get_codec(stream: Any) -> str:
    return stream.cctx.codec.canonical_name if stream.cctx else "unknown codec"


def _get_decode_time_s(packet: Any) -> float:
    if demuxer.is_cover_art(packet.stream):  # muxers buffer the audio until the cover arrives
        return -math.inf
    return (packet.dts or packet.pts or 0) * float(packet.time_base)
