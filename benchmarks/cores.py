"""One long recording on one core and on two. Run it on an otherwise idle machine."""

import tempfile
from pathlib import Path

import numpy as np
import soundfile
import soxr

from nearvoice.io.audio_writer import write_audio

from .command_timing import read_vbd_samples, time_command
from .common import format_table
from .testsets import FULL_BAND_RATE, SAMPLE_RATE

DURATION_S = 30 * 60


def run(data_directory, output_directory):
    speech = read_vbd_samples(data_directory)
    full_band = soxr.resample(speech, SAMPLE_RATE, FULL_BAND_RATE)
    inputs = {
        "16 kHz mono": (speech[:, None], SAMPLE_RATE),
        "48 kHz stereo": (np.column_stack([full_band, np.roll(full_band, 20)]), FULL_BAND_RATE),
    }
    rows = [[title, *compare_core_counts(*arguments)] for title, arguments in inputs.items()]
    yield format_table(
        ["30 min of WAV", "One core, s", "Two cores, s", "Ratio", "CPU time ratio", "Error, dB"],
        rows,
    )


def compare_core_counts(samples, sample_rate):
    """Return the table cells for `samples`, repeated to `DURATION_S`."""
    repeat_count, remainder = divmod(DURATION_S * sample_rate, len(samples))
    blocks = [*[samples] * repeat_count, samples[:remainder]]
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        write_audio(directory / "in.wav", blocks, sample_rate, samples.shape[1], "PCM_24")
        one, two = (time_command(directory, f"enhance in.wav -o {n}.wav", n) for n in (1, 2))
        error_db = measure_error_db(directory / "1.wav", directory / "2.wav")
    ratios = (two.wall_s / one.wall_s, two.cpu_s / one.cpu_s)
    return [
        f"{one.wall_s:.1f}",
        f"{two.wall_s:.1f}",
        *(f"{r:.2f}" for r in ratios),
        round(error_db),
    ]


def measure_error_db(reference_path, path):
    """Return the energy of the difference between two files, relative to the first."""
    reference_energy = error_energy = 0.0
    block_pairs = (soundfile.blocks(each, 1 << 20) for each in (reference_path, path))
    for reference, block in zip(*block_pairs, strict=True):
        reference_energy += np.sum(np.square(reference))
        error_energy += np.sum(np.square(block - reference))
    return 10 * np.log10(max(error_energy / reference_energy, 1e-20))
