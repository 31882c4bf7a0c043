"""Shortens the edit lists of an MP4 or QuickTime file. FFmpeg's muxer cannot write an end trim."""

import mmap
import struct
from collections.abc import Iterator, Mapping
from pathlib import Path

type _Span = tuple[int, int]  # the start and end offsets of a box's body

# For box versions 0 and 1: the type of a duration, and its offset in each box's body.
_DURATION_FIELDS = (struct.Struct(">I"), struct.Struct(">Q"))
_MVHD_TIMESCALE_OFFSETS = (12, 20)
_MVHD_DURATION_OFFSETS = (16, 24)
_TKHD_DURATION_OFFSETS = (20, 28)
_ELST_HEADER_SIZE = 8
_ELST_ENTRY_SIZES = (12, 20)


def trim_tracks(path: Path, movie_end_s: float, track_ends_s: Mapping[int, float]) -> None:
    """End every track by `movie_end_s`, in place, and by `track_ends_s[index]` if that is given."""
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0) as content:
        (moov,) = _find_boxes(content, (0, len(content)), b"moov")
        ((mvhd_start, _),) = _find_boxes(content, moov, b"mvhd")
        timescale_offset = mvhd_start + _MVHD_TIMESCALE_OFFSETS[content[mvhd_start]]
        (timescale,) = struct.unpack_from(">I", content, timescale_offset)
        _limit_duration(content, mvhd_start, _MVHD_DURATION_OFFSETS, round(movie_end_s * timescale))
        for index, trak in enumerate(_find_boxes(content, moov, b"trak")):
            duration = round(min(track_ends_s.get(index, movie_end_s), movie_end_s) * timescale)
            for tkhd_start, _ in _find_boxes(content, trak, b"tkhd"):
                _limit_duration(content, tkhd_start, _TKHD_DURATION_OFFSETS, duration)
            for edts in _find_boxes(content, trak, b"edts"):
                for elst in _find_boxes(content, edts, b"elst"):
                    _limit_edit_list(content, elst, duration)


def _find_boxes(content: mmap.mmap, parent: _Span, box_type: bytes) -> Iterator[_Span]:
    offset, parent_end = parent
    while offset < parent_end:
        size, found_type = struct.unpack_from(">I4s", content, offset)
        header_size = 8
        if size == 1:
            (size,) = struct.unpack_from(">Q", content, offset + header_size)
            header_size = 16
        if found_type == box_type:
            yield offset + header_size, offset + size
        offset += size


def _limit_duration(
    content: mmap.mmap, box_start: int, field_offsets: tuple[int, int], max_duration: int
) -> int:
    """Limit the duration field of a versioned box, and return its new value."""
    version = content[box_start]
    field, offset = _DURATION_FIELDS[version], box_start + field_offsets[version]
    duration = min(field.unpack_from(content, offset)[0], max_duration)
    field.pack_into(content, offset, duration)
    return duration


def _limit_edit_list(content: mmap.mmap, elst: _Span, max_duration: int) -> None:
    start, end = elst
    for offset in range(_ELST_HEADER_SIZE, end - start, _ELST_ENTRY_SIZES[content[start]]):
        max_duration -= _limit_duration(content, start, (offset, offset), max_duration)
