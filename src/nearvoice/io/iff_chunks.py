"""The chunks of WAV and AIFF files, for the metadata that FFmpeg neither exposes nor copies."""

import os
import re
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO, Literal, NamedTuple

_FILE_HEADER = re.compile(rb"(?P<wav>(RIFF|RF64|BW64)....WAVE)|FORM....AIF[FC]", re.DOTALL)
_FILE_HEADER_SIZE = 12
_CHUNK_HEADER_SIZE = 8
_CHUNK_ID = re.compile(rb"[\w][\w ]{3}")
_MAX_CHUNK_COUNT = 10_000
_COPY_BYTES = 1 << 20
_RF64_SIZE = 0xFFFF_FFFF  # the true size is in the ds64 chunk
_MIN_PLACEHOLDER_SIZE = 0x7FFF_0000  # programs that write to a pipe declare about 2 or 4 GB
_MAX_TRAILER_SIZE = 128  # padding, or an ID3v1 tag
# The samples, their description, padding, and caches that are computed from the samples.
_NON_METADATA_IDS = frozenset(
    {b"data", b"fmt ", b"fact", b"ds64", b"SSND", b"COMM", b"FVER", b"CHAN"}
    | {b"JUNK", b"junk", b"PAD ", b"FLLR", b"PEAK", b"levl", b"MD5 ", b"ovwf", b"minf", b"elm1"}
)
_BEXT_LOUDNESS_OFFSET = 412  # five int16 fields (EBU Tech 3285, version 2)
_BEXT_VERSION_OFFSET = 346
_BEXT_UNSET_LOUDNESS = b"\xff\x7f" * 5


class Chunk(NamedTuple):
    """The ID of a chunk, and the offset and declared size of its body in bytes."""

    id: bytes
    offset: int
    size: int


class ChunkIndex(NamedTuple):
    """The chunks of a file, its FFmpeg muxer ("wav" or "aiff") and its size in bytes."""

    muxer: str
    chunks: list[Chunk]
    file_size: int

    @property
    def metadata_chunks(self) -> list[Chunk]:
        """The complete chunks that remain valid when the samples are replaced."""
        return [
            chunk
            for chunk in self.chunks
            if chunk.id not in _NON_METADATA_IDS and chunk.offset + chunk.size <= self.file_size
        ]

    @property
    def data_chunk(self) -> Chunk | None:
        """The chunk of a WAV file's samples."""
        return next((chunk for chunk in self.chunks if chunk.id == b"data"), None)

    def count_missing_bytes(self) -> int:
        """Return by how much a WAV file's samples fall short of their declared size."""
        chunk = self.data_chunk
        if not chunk or _MIN_PLACEHOLDER_SIZE <= chunk.size <= _RF64_SIZE:
            return 0
        return max(chunk.offset + chunk.size - self.file_size, 0)


def read_chunk_index(file: BufferedReader) -> ChunkIndex | None:
    """Return the index of a seekable WAV or AIFF file, or else None. Rewinds `file`."""
    file.seek(0)
    header = _FILE_HEADER.match(file.peek(_FILE_HEADER_SIZE))
    if not header:
        return None
    muxer = "wav" if header["wav"] else "aiff"
    index = ChunkIndex(muxer, [], file.seek(0, os.SEEK_END))
    offset = _FILE_HEADER_SIZE
    rf64_data_size = _RF64_SIZE
    while offset + _CHUNK_HEADER_SIZE <= index.file_size and len(index.chunks) < _MAX_CHUNK_COUNT:
        file.seek(offset)
        chunk_id = file.read(4)
        size = int.from_bytes(file.read(4), _get_byte_order(muxer))
        if not _CHUNK_ID.fullmatch(chunk_id):
            break
        if chunk_id == b"ds64":
            rf64_data_size = int.from_bytes(file.read(16)[8:], "little")
        if chunk_id == b"data" and size == _RF64_SIZE:
            size = rf64_data_size
        index.chunks.append(Chunk(chunk_id, offset + _CHUNK_HEADER_SIZE, size))
        offset += _CHUNK_HEADER_SIZE + size
        if size % 2:
            file.seek(min(offset, index.file_size))
            if file.read(1) == b"\0":  # some writers omit the padding byte
                offset += 1
    file.seek(0)
    return index


def is_unfinalised_wav(file: BufferedReader, index: ChunkIndex) -> bool:
    """Return whether samples continue past the data chunk, as after a crash. Rewinds `file`."""
    chunk = index.data_chunk
    if not chunk or index.file_size - chunk.offset - chunk.size <= _MAX_TRAILER_SIZE:
        return False
    file.seek(chunk.offset + chunk.size)
    has_id3_tag = file.read(4).lstrip(b"\0").startswith(b"ID3")
    file.seek(0)
    has_next_chunk = any(
        chunk.offset < other.offset <= index.file_size - other.size for other in index.chunks
    )
    return not (has_id3_tag or has_next_chunk)


def append_chunks(source: BinaryIO, chunks: list[Chunk], path: Path, muxer: str) -> None:
    """Copy `chunks` from `source` to the end of `path`, a file of the same format."""
    byte_order = _get_byte_order(muxer)
    with path.open("r+b") as output:
        is_rf64 = output.read(4) == b"RF64"
        for chunk in chunks:
            output.write(bytes(output.seek(0, os.SEEK_END) % 2))
            output.write(chunk.id + chunk.size.to_bytes(4, byte_order))
            source.seek(chunk.offset)
            for start in range(0, chunk.size, _COPY_BYTES):
                body = source.read(min(_COPY_BYTES, chunk.size - start))
                output.write(_clear_loudness(body) if chunk.id == b"bext" and not start else body)
        output.write(bytes(output.tell() % 2))
        form_size = output.seek(0, os.SEEK_END) - _CHUNK_HEADER_SIZE
        if is_rf64:
            output.seek(_FILE_HEADER_SIZE + _CHUNK_HEADER_SIZE)
            output.write(form_size.to_bytes(8, byte_order))
        else:
            output.seek(4)
            output.write(min(form_size, _RF64_SIZE).to_bytes(4, byte_order))


def _clear_loudness(bext: bytes) -> bytes:
    """Mark the loudness fields as unset, since they describe the old samples."""
    end = _BEXT_LOUDNESS_OFFSET + len(_BEXT_UNSET_LOUDNESS)
    if len(bext) < end or bext[_BEXT_VERSION_OFFSET] < 2:
        return bext
    return bext[:_BEXT_LOUDNESS_OFFSET] + _BEXT_UNSET_LOUDNESS + bext[end:]


def _get_byte_order(muxer: str) -> Literal["little", "big"]:
    return "little" if muxer == "wav" else "big"
