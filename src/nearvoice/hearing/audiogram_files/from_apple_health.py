"""Records from Apple Health's export, as export.xml or the zip file that holds it.

An export can be gigabytes, and some versions of iOS write one that is not well-formed XML. So it
is searched in chunks, and only its <Audiogram> elements are parsed.
"""

import zipfile
import zlib
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import IO
from xml.etree import ElementTree

from ...errors import InputError
from ...io import input_registry
from .records import Cell, Record

_CHUNK_BYTES = 1 << 20  # far more than the preamble, or any one audiogram
_START_TAG = b"<Audiogram"
_END_TAG = b"</Audiogram>"
# These attributes give the range of Apple's own test. The threshold is used even if it is clamped.
_CLAMPING_ATTRIBUTE = "ClampingRange"


def read_records(path: Path) -> tuple[list[Record], list[str]]:
    """Return the records of the newest audiogram, and a note on each older one."""
    input_registry.register_input(path)
    try:
        audiograms = [ElementTree.fromstring(text) for text in _iter_file_audiograms(path)]
        if len(audiograms) > 1:
            audiograms.sort(key=_parse_date)
    except InputError:
        raise
    except (ElementTree.ParseError, ValueError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"a damaged export: {error}") from None
    if not audiograms:
        raise InputError("this export of Apple Health holds no audiogram")
    records = [
        Record(
            f"point {number}",
            [Cell(key, text) for key, text in point.items() if _CLAMPING_ATTRIBUTE not in key],
        )
        for number, point in enumerate(audiograms[-1].iter("SensitivityPoint"), 1)
    ]
    older_dates = map(_parse_date, audiograms[:-1])
    return records, [f"Set aside an older audiogram, of {date:%Y-%m-%d}" for date in older_dates]


def _parse_date(audiogram: ElementTree.Element) -> datetime:
    return datetime.strptime(audiogram.get("startDate", ""), "%Y-%m-%d %H:%M:%S %z")


def _iter_file_audiograms(path: Path) -> Iterator[bytes]:
    if path.suffix.lower() != ".zip":
        with path.open("rb") as file:
            yield from _iter_stream_audiograms(file)
        return
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():  # its name depends on the phone's language
            if name.endswith(".xml"):
                with archive.open(name) as member:
                    if b"<HealthData" in member.read(_CHUNK_BYTES):
                        member.seek(0)
                        yield from _iter_stream_audiograms(member)


def _iter_stream_audiograms(file: IO[bytes]) -> Iterator[bytes]:
    text = file.read(_CHUNK_BYTES)
    if b"<HealthData" not in text:
        raise InputError("the only XML that nearvoice reads is Apple Health's export.xml")
    while True:
        while (start := text.find(_START_TAG)) >= 0 and (end := text.find(_END_TAG, start)) >= 0:
            yield text[start : end + len(_END_TAG)]
            text = text[end:]
        chunk = file.read(_CHUNK_BYTES)
        if not chunk and start < 0 and text.rstrip().endswith(b"</HealthData>"):
            return
        text = text[start:] if start >= 0 else text[-100:]
        if not chunk or len(text) > _CHUNK_BYTES:
            raise InputError("the export is cut short. Export it again")
        text += chunk
