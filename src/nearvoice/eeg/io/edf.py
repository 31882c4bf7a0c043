"""Detection of pauses in EDF+ files. MNE concatenates their records regardless of time."""

import re
from pathlib import Path

from ...errors import InputError

SUFFIXES = (".edf", ".bdf")
_HEADER_BYTES = 256  # for the file, and again for each signal
_LABEL_BYTES = 16
_SAMPLE_COUNT_OFFSET = 216  # in bytes per signal, within the signal headers
_PAUSE_TOLERANCE_S = 0.02


def check_continuous(path: Path) -> None:
    """Raise `InputError` if the records' onsets show a pause.

    The header's flag does not suffice: many files marked as discontinuous have no pause.
    """
    with path.open("rb") as file:
        header = file.read(_HEADER_BYTES)
        if header[192:197] not in (b"EDF+D", b"BDF+D"):
            return
        record_count = int(header[236:244])
        record_duration_s = float(header[244:252])
        signal_count = int(header[252:])
        bytes_per_sample = 3 if header[192:195] == b"BDF" else 2
        signal_headers = file.read(_HEADER_BYTES * signal_count)
        sample_counts = signal_headers[_SAMPLE_COUNT_OFFSET * signal_count :]
        signal_sizes = [
            bytes_per_sample * int(sample_counts[8 * index : 8 * index + 8])
            for index in range(signal_count)
        ]
        annotation_index = signal_headers.index(b"DF Annotations") // _LABEL_BYTES
        first_offset = _HEADER_BYTES * (signal_count + 1) + sum(signal_sizes[:annotation_index])
        onsets_s = []
        for record_index in (0, record_count - 1):
            file.seek(first_offset + record_index * sum(signal_sizes))
            onsets_s.append(float(re.split(b"[\x14\x15]", file.read(64))[0]))
    paused_s = onsets_s[1] - onsets_s[0] - (record_count - 1) * record_duration_s
    if paused_s > _PAUSE_TOLERANCE_S:
        raise InputError(
            f"it was paused for {paused_s:.3g} s in total (EDF+D), which would shift its events; "
            "export it as continuous EDF, or as one file for each segment"
        )
