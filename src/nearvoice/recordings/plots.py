"""Spectrogram plots of recordings. Files are read in blocks, so memory use is constant."""

import threading
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..engine.limits import MAX_SAMPLE
from ..errors import InputError
from ..io import storage
from ..io.audio_reader import AudioReader, process_recording
from ..processing.detection import FRAMES_PER_SECOND, Detection
from ..samples import to_mono

MAX_COLUMNS = 2400
DYNAMIC_RANGE_DB = 65
WINDOW_S = 0.032
_matplotlib_lock = threading.Lock()  # Matplotlib's fonts are not thread-safe


class _Spectrogram(NamedTuple):
    levels_dbfs: NDArray[np.float64]  # (columns, bins)
    duration_s: float
    sample_rate: int


def get_image_format(path: Path) -> str:
    """Return Matplotlib's format for the suffix of `path`, or raise `InputError`."""
    image_format = path.suffix.lower().removeprefix(".") or "png"
    if image_format not in FigureCanvasBase.get_supported_filetypes().keys() - {"pgf"}:
        raise InputError(f"{path}: a plot's name must end in .png, .jpg, .svg or .pdf")
    return image_format


def plot_before_and_after(source: Path, target: Path, plot_path: Path) -> None:
    """Draw the spectrograms of a recording and of its enhanced version."""
    before = process_recording(source, _compute_spectrogram)
    after = process_recording(target, _compute_spectrogram)
    max_level_dbfs = float(before.levels_dbfs.max())
    with _matplotlib_lock:
        figure = Figure((10, 5.6), layout="constrained")
        top, bottom = figure.subplots(2, sharex=True)
        _draw_spectrogram(top, before, max_level_dbfs, "Before")
        image = _draw_spectrogram(bottom, after, max_level_dbfs, "After")
        figure.colorbar(image, ax=[top, bottom], label="dBFS")
        bottom.set_xlabel("Time (s)")
        _save_figure(figure, plot_path)


def plot_detection(source: Path, detection: Detection, plot_path: Path) -> None:
    """Draw the spectrogram of a recording above its speech probability and segments."""
    spectrogram = process_recording(source, _compute_spectrogram)
    spans = [(start, end - start) for start, end in detection.segments]
    times_s = (np.arange(len(detection.probability)) + 0.5) / FRAMES_PER_SECOND
    with _matplotlib_lock:
        figure = Figure((10, 5), layout="constrained")
        top, bottom = figure.subplots(2, sharex=True, height_ratios=[2, 1])
        _draw_spectrogram(top, spectrogram, float(spectrogram.levels_dbfs.max()), "Sound")
        bottom.broken_barh(spans, (0, 1), color="#bfe3dc", label="Speech")
        bottom.plot(times_s, detection.probability, "#0b5d57", linewidth=1, label="Probability")
        bottom.set(xlabel="Time (s)", ylabel="Speech probability", ylim=(0, 1.02))
        figure.legend(loc="outside lower center", ncols=2, frameon=False)
        _save_figure(figure, plot_path)


def _compute_spectrogram(reader: AudioReader) -> _Spectrogram:
    """Average the STFT power into columns, which are merged in pairs whenever they run out."""
    fft_size = 1 << int(reader.sample_rate * WINDOW_S - 1).bit_length()
    window = (np.hanning(fft_size) * 4 / fft_size).astype(np.float32)
    power_sums = np.zeros((MAX_COLUMNS, fft_size // 2 + 1))
    frame_counts = np.zeros(MAX_COLUMNS)
    pending = np.zeros(fft_size - 1, np.float32)
    hop = fft_size // 4
    frames_per_column = 1
    frame_offset = 0
    sample_count = 0
    for block in reader.blocks:
        samples = np.nan_to_num(to_mono(block)).clip(-MAX_SAMPLE, MAX_SAMPLE)
        pending = np.concatenate([pending, samples])
        sample_count += len(block)
        if len(pending) < fft_size:
            continue
        frames = sliding_window_view(pending, fft_size)[::hop]
        pending = pending[len(frames) * hop :]
        while frame_offset + len(frames) > MAX_COLUMNS * frames_per_column:
            frames_per_column *= 2
            for table in (power_sums, frame_counts):
                table[: MAX_COLUMNS // 2] = table[::2] + table[1::2]
                table[MAX_COLUMNS // 2 :] = 0
        columns, starts, counts = np.unique(
            (frame_offset + np.arange(len(frames))) // frames_per_column,
            return_index=True,
            return_counts=True,
        )
        power_sums[columns] += np.add.reduceat(abs(np.fft.rfft(frames * window)) ** 2, starts)
        frame_counts[columns] += counts
        frame_offset += len(frames)
    power = power_sums[frame_counts > 0] / frame_counts[frame_counts > 0, None]
    duration_s = sample_count / reader.sample_rate
    return _Spectrogram(10 * np.log10(power + 1e-16), duration_s, reader.sample_rate)


def _draw_spectrogram(
    axes: Axes, spectrogram: _Spectrogram, max_level_dbfs: float, title: str
) -> AxesImage:
    axes.set(ylabel="Frequency (kHz)")
    axes.set_title(title, loc="left")
    return axes.imshow(
        spectrogram.levels_dbfs.T,
        "magma",
        aspect="auto",
        origin="lower",
        extent=(0, spectrogram.duration_s, 0, spectrogram.sample_rate / 2000),
        vmin=max_level_dbfs - DYNAMIC_RANGE_DB,
        vmax=max_level_dbfs,
    )


def _save_figure(figure: Figure, path: Path) -> None:
    with storage.write_atomically(path) as temporary_path:
        figure.savefig(temporary_path, format=get_image_format(path), dpi=110)
