"""All scores of a pair of recordings, and the pairing of two directories."""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from ..errors import InputError
from ..extras import require_extra
from ..io import audio_reader
from ..recordings.planning import OUTPUT_STEM_SUFFIX
from ..samples import Floats
from .alignment import SAMPLE_RATE, align_blockwise
from .blocks import Signal, SpooledSignal
from .coherence import compute_aligned_csii
from .distortion import compute_si_sdr
from .intelligibility import compute_stoi
from .perceptual_quality import compute_pesq

require_extra("study", "pesq")

MAX_DURATION_S = 3600


def score_files(clean_path: Path, degraded_path: Path) -> dict[str, float]:
    """Align two recordings and score the degraded one. Memory does not grow with duration.

    Parameters
    ----------
    clean_path, degraded_path
        Recordings of at most `MAX_DURATION_S`, at any sample rates and channel counts.

    Returns
    -------
    dict of str to float
        The keys of `score_aligned`, and `delay_ms` and `missing_s`.

    Raises
    ------
    InputError
        If a recording is unreadable, silent, too short or too long.
    """
    with ExitStack() as stack:
        clean, clean_rate = _spool_recording(clean_path, stack)
        degraded, degraded_rate = _spool_recording(degraded_path, stack)
        try:
            pair = align_blockwise(
                clean, degraded, clean_rate, degraded_rate, partial(SpooledSignal, stack=stack)
            )
            scores = score_aligned(pair.clean, pair.degraded, clean_rate / 2)
        except InputError as error:
            raise InputError(f"{degraded_path} against {clean_path}: {error}") from None
    # Programs may read the CSV columns by position, so the newest come last.
    newest = {name: scores.pop(name) for name in ("estoi", "si_sdr_db")}
    return scores | {"delay_ms": 1000 * pair.delay_s, "missing_s": pair.missing_s} | newest


def score_aligned(
    clean: Signal, degraded: Signal, bandwidth_hz: float = SAMPLE_RATE / 2
) -> dict[str, float]:
    """Compute every score of an aligned pair.

    Parameters
    ----------
    clean, degraded
        Aligned mono signals of equal length, at 16 kHz.
    bandwidth_hz
        The bandwidth of the original clean signal. CSII ignores the bands above it.

    Returns
    -------
    dict of str to float
        `csii_low`, `csii_mid`, `csii_high`, `q3`, `pesq`, `stoi`, `estoi` and `si_sdr_db`.

    Raises
    ------
    InputError
        If `clean` has too little speech.
    """
    csii = compute_aligned_csii(clean, degraded, bandwidth_hz)
    return {
        **{f"csii_{region}": value for region, value in csii._asdict().items()},
        "q3": csii.q3,
        "pesq": compute_pesq(clean, degraded),
        **compute_stoi(clean, degraded)._asdict(),
        "si_sdr_db": compute_si_sdr(clean, degraded),
    }


def pair_files(clean: Path, degraded: Path) -> list[tuple[Path | None, Path]]:
    """Pair each degraded recording with the clean one of the same relative path.

    Parameters
    ----------
    clean, degraded
        Each a file or a directory. Extensions and `OUTPUT_STEM_SUFFIX` are ignored in the match.

    Returns
    -------
    list of (Path or None, Path)
        The clean path, or None if there is no match, and the degraded path.

    Raises
    ------
    InputError
        If `degraded` is a directory without recordings.
    """
    degraded_paths = audio_reader.find_recordings(degraded) if degraded.is_dir() else [degraded]
    if not degraded_paths:
        raise InputError(f"{degraded}: there are no recordings in this directory")
    if not clean.is_dir():
        return [(clean, path) for path in degraded_paths]
    clean_by_name = {_get_name(path, clean): path for path in audio_reader.find_recordings(clean)}
    root = degraded if degraded.is_dir() else degraded.parent
    pairs = []
    for path in degraded_paths:
        name = _get_name(path, root)
        match = clean_by_name.get(name) or clean_by_name.get(name.removesuffix(OUTPUT_STEM_SUFFIX))
        pairs.append((match, path))
    return pairs


def _get_name(path: Path, root: Path) -> str:
    return path.relative_to(root).with_suffix("").as_posix()


def _spool_recording(path: Path, stack: ExitStack) -> tuple[SpooledSignal, int]:
    """Decode a recording once, since it may be a pipe. Returns its samples and sample rate."""

    def iter_checked_blocks(reader: audio_reader.AudioReader) -> Iterator[Floats]:
        frame_count = 0
        for block in reader.blocks:
            frame_count += len(block)
            if max(frame_count, reader.frame_count or 0) > MAX_DURATION_S * reader.sample_rate:
                raise InputError(f"{path}: longer than the limit of {MAX_DURATION_S} s")
            yield block
        if reader.loss_message:
            raise InputError(reader.loss_message)

    return audio_reader.process_recording(
        path, lambda reader: (SpooledSignal(iter_checked_blocks(reader), stack), reader.sample_rate)
    )
