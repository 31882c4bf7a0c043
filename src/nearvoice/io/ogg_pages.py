"""The pages of Ogg files. FFmpeg neither reports truncation nor follows every chained stream."""

import io
import os
import struct
from collections.abc import Buffer
from typing import NamedTuple, override

_CAPTURE_PATTERN = b"OggS\0"
_PAGE_HEADER = struct.Struct("<5sB20xB")  # capture pattern and version, flags, segment count
_BEGINNING_OF_STREAM = 0x02
_MAX_PAGE_SIZE = 65_307


class OggIndex(NamedTuple):
    """Each link of a chained file as a file of its own, and the size of a truncated last page."""

    links: list[io.BufferedReader]
    truncated_page_size: int = 0


def read_ogg_index(file: io.BufferedReader) -> OggIndex:
    """Scan the page headers of `file`. A pipe or a file of another format is one whole link."""
    if not file.seekable() or not file.peek(len(_CAPTURE_PATTERN)).startswith(_CAPTURE_PATTERN):
        return OggIndex([file])
    file_size = file.seek(0, os.SEEK_END)
    link_offsets = []
    offset = page_size = 0
    is_in_link_header = False
    while offset + _PAGE_HEADER.size <= file_size:
        file.seek(offset)
        pattern, flags, segment_count = _PAGE_HEADER.unpack(file.read(_PAGE_HEADER.size))
        if pattern != _CAPTURE_PATTERN:
            # Resynchronise from inside the previous page, which may have been cut short.
            offset = _find_page(file, offset - page_size + 1)
            page_size = 0
            continue
        is_first_page = bool(flags & _BEGINNING_OF_STREAM)
        if is_first_page and not is_in_link_header:
            link_offsets.append(offset)
        is_in_link_header = is_first_page
        page_size = _PAGE_HEADER.size + segment_count + sum(file.read(segment_count))
        offset += page_size
    file.seek(0)
    starts = [0, *link_offsets[1:]]
    links: list[io.BufferedReader] = [
        io.BufferedReader(_FileSlice(file, start, end))
        for start, end in zip(starts, [*starts[1:], file_size], strict=True)
    ]
    return OggIndex(links, page_size if offset > file_size else 0)


def _find_page(file: io.BufferedReader, offset: int) -> int:
    """Return the offset of the first capture pattern from `offset`, or else the file's size."""
    while True:
        file.seek(offset)
        content = file.read(_MAX_PAGE_SIZE)
        if (index := content.find(_CAPTURE_PATTERN)) >= 0:
            return offset + index
        if len(content) < _MAX_PAGE_SIZE:
            return offset + len(content)
        offset += len(content) - len(_CAPTURE_PATTERN)


class _FileSlice(io.RawIOBase):
    """A read-only view of the bytes from `start` to `end` of a file."""

    def __init__(self, file: io.BufferedReader, start: int, end: int) -> None:
        self._file = file
        self._start = start
        self._size = end - start
        self._position = 0

    @override
    def readable(self) -> bool:
        return True

    @override
    def seekable(self) -> bool:
        return True

    @override
    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origin = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._size}[whence]
        self._position = origin + offset
        return self._position

    @override
    def readinto(self, buffer: Buffer) -> int:
        self._file.seek(self._start + self._position)
        count = self._file.readinto(memoryview(buffer)[: max(self._size - self._position, 0)])
        self._position += count
        return count
