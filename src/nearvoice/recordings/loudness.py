"""Loudness normalisation (ITU-R BS.1770) with a true-peak limiter, in constant memory."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view
lazy import av
lazy from av.filter import Graph

from .. import threads
from ..io.audio_reader import open_recording
from ..io.audio_writer import AudioWriter
from ..io.blocks import BlockSpool, rechunk_blocks
from ..samples import Floats

LOUDNESS_RANGE_LUFS = (-50.0, -5.0)
LOUDNESS_TOLERANCE_LU = 0.5
MAX_TRUE_PEAK_DBTP = -1.0
ABSOLUTE_GATE_LUFS = -70.0
# Meters under-read true peaks by up to 0.5 dB, each in its own way. Lossy codecs add overshoot.
LOSSLESS_CEILING_DBTP = -1.5
LOSSY_CEILING_DBTP = -2.5
MAX_MAKEUP_GAIN_DB = 20  # the most that is added for the loudness that limiting removes
MAX_GAIN_ITERATIONS = 8
MAX_ENCODING_ATTEMPTS = 4
# The limiter works on the true peak of each cell of about 1 ms. It holds its gain for this many
# cells on either side of a peak, longer than a pitch period, and ramps over twice as many.
LIMITER_RADIUS_CELLS = 10
_CELLS_PER_BLOCK = 1024
_OVERSAMPLED_RATE_HZ = 176_400
_OVERSAMPLING_CONTEXT_FRAMES = 256


class Loudness(NamedTuple):
    """Integrated loudness in LUFS, and the true peak in dBTP if it was measured."""

    integrated_lufs: float
    true_peak_dbtp: float


def measure_loudness(
    blocks: Iterable[Floats], sample_rate: int, layout: str, measure_peak: bool = False
) -> Loudness:
    """Run FFmpeg's meter. Silence, or less than 0.4 s, measures `ABSOLUTE_GATE_LUFS`."""
    graph = Graph()
    graph.threads = 1
    time_base = Fraction(1, sample_rate)
    graph.link_nodes(
        graph.add_abuffer(
            sample_rate=sample_rate, format="flt", layout=layout, time_base=time_base
        ),
        graph.add("ebur128", metadata="1", peak="true" if measure_peak else "none"),
        graph.add("abuffersink"),
    ).configure()
    readings: dict[str, str] = {}

    def push_frame(frame: Any) -> None:
        graph.push(frame)
        with suppress(av.BlockingIOError, av.EOFError):
            while True:
                readings.update(graph.pull().metadata)

    # The meter reports after each whole 100 ms. Silence completes the last, for its true peak.
    padding = [np.zeros((sample_rate // 10, av.AudioLayout(layout).nb_channels), np.float32)]
    for part in (blocks, padding if measure_peak else ()):
        for block in filter(len, part):
            frame = av.AudioFrame.from_ndarray(block.reshape(1, -1), "flt", layout)
            frame.rate = sample_rate
            push_frame(frame)
    push_frame(None)
    peak = float(readings.get("lavfi.r128.true_peak", 0))
    return Loudness(
        float(readings.get("lavfi.r128.I", ABSOLUTE_GATE_LUFS)),
        20 * math.log10(peak) if peak else -math.inf,
    )


def write_normalised(
    blocks: Iterable[Floats],
    target_lufs: float,
    writer: AudioWriter,
    destination: Path,
    check_cancelled: Callable[[], None],
) -> list[str]:
    """Write `blocks` at `target_lufs`, with true peaks under −1 dBTP, and return any warnings.

    A lossy output is decoded and measured, and encoded again if it misses either target.
    `check_cancelled` is called for each block of each pass, and may raise to stop the work.
    """
    with BlockSpool() as spool, BlockSpool() as peak_spool:
        normaliser = _Normaliser(blocks, writer, spool, peak_spool, check_cancelled)
        if normaliser.input_lufs <= ABSOLUTE_GATE_LUFS:
            warning = f"{writer.path}: too quiet or too short for its loudness to be set"
            return [warning, *writer.write(normaliser.render(0, MAX_TRUE_PEAK_DBTP), destination)]
        is_lossless = writer.encoding.is_lossless
        ceiling_dbtp = LOSSLESS_CEILING_DBTP if is_lossless else LOSSY_CEILING_DBTP
        codec_gain_db = 0.0
        for _ in range(MAX_ENCODING_ATTEMPTS):
            gain_db, input_lufs = normaliser.find_gain(target_lufs - codec_gain_db, ceiling_dbtp)
            warnings = writer.write(normaliser.render(gain_db, ceiling_dbtp), destination)
            result = Loudness(input_lufs, ceiling_dbtp)
            if is_lossless or not destination.is_file():
                break
            with open_recording(destination) as reader:
                result = measure_loudness(reader.blocks, reader.sample_rate, reader.layout, True)
            error_lu = result.integrated_lufs - input_lufs - codec_gain_db
            overshoot_db = result.true_peak_dbtp - (MAX_TRUE_PEAK_DBTP - 0.2)
            if overshoot_db <= 0 and abs(error_lu) < LOUDNESS_TOLERANCE_LU / 2:
                break
            codec_gain_db += error_lu
            if overshoot_db > 0:
                ceiling_dbtp -= overshoot_db + 0.5
    if (
        abs(result.integrated_lufs - target_lufs) > LOUDNESS_TOLERANCE_LU
        or result.true_peak_dbtp > MAX_TRUE_PEAK_DBTP
    ):
        warnings.append(
            f"{writer.path}: {target_lufs:g} LUFS cannot be reached with true peaks under "
            f"{MAX_TRUE_PEAK_DBTP:g} dBTP; it has {result.integrated_lufs:.1f} LUFS and "
            f"{result.true_peak_dbtp:.1f} dBTP"
        )
    return warnings


class _Normaliser:
    """Spools a recording and its true peaks, and renders it at any gain under any ceiling."""

    def __init__(
        self,
        blocks: Iterable[Floats],
        writer: AudioWriter,
        spool: BlockSpool,
        peak_spool: BlockSpool,
        check_cancelled: Callable[[], None],
    ) -> None:
        self._sample_rate = writer.sample_rate
        self._layout = writer.layout
        self._check_cancelled = check_cancelled
        self._spool = spool
        self._peak_spool = peak_spool
        self._cell_frames = writer.sample_rate // 1000
        self.input_lufs = self._measure_lufs(self._spool_blocks(blocks))
        with threads.create_thread_pool(len(spool)) as pool:
            for peaks in pool.map(self._compute_true_peaks, range(len(spool)), buffersize=16):
                check_cancelled()
                peak_spool.append(peaks)

    def find_gain(self, target_lufs: float, ceiling_dbtp: float) -> tuple[float, float]:
        """Return the gain in dB that comes closest to `target_lufs`, and the loudness it gives."""
        gain_db = target_lufs - self.input_lufs
        max_gain_db = gain_db + MAX_MAKEUP_GAIN_DB
        loudness_lufs = self._measure_lufs(self.render(gain_db, ceiling_dbtp))
        slope = 1.0  # LU per dB; limiting lowers it
        for _ in range(MAX_GAIN_ITERATIONS):
            step_db = min((target_lufs - loudness_lufs) / slope, max_gain_db - gain_db)
            if abs(target_lufs - loudness_lufs) < LOUDNESS_TOLERANCE_LU / 4 or abs(step_db) < 0.01:
                break
            gain_db += step_db
            previous_lufs = loudness_lufs
            loudness_lufs = self._measure_lufs(self.render(gain_db, ceiling_dbtp))
            slope = min(max((loudness_lufs - previous_lufs) / step_db, 0.1), 1.0)
        return gain_db, loudness_lufs

    def render(self, gain_db: float, ceiling_dbtp: float) -> Iterator[Floats]:
        """Yield the recording with a gain of `gain_db`, limited to `ceiling_dbtp`."""
        gain = np.float32(10 ** (gain_db / 20))
        max_peak = 10 ** ((ceiling_dbtp - gain_db) / 20)
        radius = LIMITER_RADIUS_CELLS
        window = np.hanning(2 * radius + 3)[1:-1]
        for index in range(len(self._spool)):
            self._check_cancelled()
            block = self._spool[index] * gain
            peaks = _read_with_context(self._peak_spool, index, 2 * radius + 2)
            if peaks.max() > max_peak:
                # Each smoothed gain is a mean of held gains that all satisfy the adjacent cells.
                required_gains = max_peak / np.maximum(peaks, max_peak)
                held_gains = sliding_window_view(required_gains, 2 * radius + 3).min(axis=1)
                cell_gains = np.convolve(held_gains, window / window.sum(), "valid")
                positions = np.arange(len(block)) / self._cell_frames + 0.5
                gains = np.interp(positions, np.arange(len(cell_gains)), cell_gains)
                block *= gains.astype(np.float32)[:, None]
            yield block

    def _spool_blocks(self, blocks: Iterable[Floats]) -> Iterator[Floats]:
        for block in rechunk_blocks(blocks, _CELLS_PER_BLOCK * self._cell_frames):
            self._spool.append(block)
            yield block

    def _measure_lufs(self, blocks: Iterable[Floats]) -> float:
        return measure_loudness(blocks, self._sample_rate, self._layout).integrated_lufs

    def _compute_true_peaks(self, index: int) -> Floats:
        """Return the largest oversampled magnitude in each cell of a block, over all channels."""
        factor = min(max(math.ceil(_OVERSAMPLED_RATE_HZ / self._sample_rate), 2), 8)
        context = _OVERSAMPLING_CONTEXT_FRAMES
        samples = _read_with_context(self._spool, index, context)
        oversampled = soxr.resample(samples, 1, factor, "MQ")[context * factor : -context * factor]
        # The interpolation filter attenuates the top of the band, so the samples count too.
        return np.maximum(
            _get_cell_maxima(oversampled, self._cell_frames * factor),
            _get_cell_maxima(samples[context:-context], self._cell_frames),
        )


def _get_cell_maxima(samples: Floats, cell_frames: int) -> Floats:
    magnitudes = abs(samples).ravel()
    starts = np.arange(0, len(magnitudes), cell_frames * samples.shape[1])
    return np.maximum.reduceat(magnitudes, starts)


def _read_with_context(spool: BlockSpool, index: int, length: int) -> Floats:
    """Return block `index` with `length` rows on either side, which are zero beyond the ends."""
    block = spool[index]
    zeros = np.zeros((length, *block.shape[1:]), block.dtype)
    before = spool[index - 1][-length:] if index else zeros
    after = spool[index + 1][:length] if index + 1 < len(spool) else zeros
    return np.concatenate([before, block, after, zeros[len(after) :]])
