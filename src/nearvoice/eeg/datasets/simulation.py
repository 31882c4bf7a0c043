"""Writes a simulated dataset. It tests the pipeline, and is no evidence about brains."""

from pathlib import Path
from typing import NamedTuple

import mne
import numpy as np

from ...errors import InputError
from ...io import audio_writer, storage, tables
from .. import quality
from ..arrays import Doubles
from ..io.reader import read_raw
from ..preprocessing.acoustic_detector import AUDIO_SAMPLE_RATE
from ..preprocessing.filtering import apply_filter
from ..preprocessing.mains import select_mains
from .simulated_audio import SceneGenerator
from .simulated_eeg import EegGenerator
from .simulation_config import DEFAULT_DURATION_S, SimulationConfig

CHANNELS = [
    "Fp1", "Fp2", "F7", "F3", "F4", "F8", "T7", "C3",
    "Cz", "C4", "T8", "P3", "P4", "O1", "Oz", "O2",
]  # fmt: skip
TABLE_NAME = "recordings.csv"
EEG_SAMPLE_RATE = 250.0
AUDIO_OFFSET_S = 0.4  # not zero, so that the alignment is exercised
MIN_DURATION_S = 10
_TABLE_COLUMNS = ["subject", "eeg", "audio", "offset", "labels", "simulated"]


class _Background(NamedTuple):
    channels: list[str]
    sample_rate: float
    sample_count: int  # per recording
    segments: list[Doubles] | None = None  # of real EEG, one per recording


def simulate_dataset(
    output_directory: str | Path,
    config: SimulationConfig | None = None,
    background: str | Path | mne.io.BaseRaw | None = None,
) -> Path:
    """Write simulated EEG, audio and labels, and the table that lists them.

    Parameters
    ----------
    output_directory : str or Path
        Created if necessary.
    config : SimulationConfig, optional
    background : str, Path or mne.io.BaseRaw, optional
        Real resting EEG to add the effects to. Each recording gets a separate segment of it.

    Returns
    -------
    Path
        The table, for `load_dataset`.

    Raises
    ------
    InputError
        If the directory holds a simulation already, or `background` is too short.
    """
    directory = Path(output_directory)
    config = config or SimulationConfig()
    table_path = directory / TABLE_NAME
    for path in (table_path, *directory.glob("simulated_*")):
        if path.exists():
            raise InputError(f"{path} exists already; choose a new directory")
    recording_count = config.subject_count * config.recordings_per_subject
    channels, sample_rate, sample_count, segments = _prepare_background(
        background, recording_count, config.duration_s
    )
    rng = np.random.default_rng(config.seed)
    scene_generator = SceneGenerator(config, rng)
    eeg_generator = EegGenerator(len(channels), sample_count, sample_rate, config, rng)
    audio_length = round((sample_count / sample_rate - AUDIO_OFFSET_S) * AUDIO_SAMPLE_RATE)
    directory.mkdir(parents=True, exist_ok=True)
    rows = []
    for index in range(recording_count):
        scene = scene_generator.generate(audio_length)
        resting_volts = segments[index] if segments else eeg_generator.generate_background()
        effects = eeg_generator.generate_speech_effects(scene, AUDIO_OFFSET_S)
        volts = resting_volts + np.median(resting_volts.std(axis=1)) * effects
        raw = mne.io.RawArray(volts, mne.create_info(channels, sample_rate, "eeg"), verbose="error")
        label_text = "".join(
            f"{start_s:.3f}\t{end_s:.3f}\t{name}\n"
            for start_s, end_s, name in scene.trials or scene.speech
        )
        stem = f"simulated_{index + 1:02}"
        raw.save(directory / f"{stem}_eeg.fif", verbose="error")
        audio_writer.write_audio(directory / f"{stem}.flac", [scene.samples], AUDIO_SAMPLE_RATE, 1)
        storage.write_bytes(directory / f"{stem}.txt", label_text.encode())
        subject = f"s{index // config.recordings_per_subject + 1}"
        rows.append(
            [subject, f"{stem}_eeg.fif", f"{stem}.flac", AUDIO_OFFSET_S, f"{stem}.txt", "yes"]
        )
    storage.write_bytes(table_path, tables.to_csv(_TABLE_COLUMNS, rows).encode())
    return table_path


def _prepare_background(
    source: str | Path | mne.io.BaseRaw | None, recording_count: int, duration_s: float | None
) -> _Background:
    eeg_duration_s = (duration_s or DEFAULT_DURATION_S) + AUDIO_OFFSET_S
    if source is None:
        return _Background(CHANNELS, EEG_SAMPLE_RATE, round(eeg_duration_s * EEG_SAMPLE_RATE))
    raw = read_raw(Path(source)) if isinstance(source, str | Path) else source
    quality.check_unit(raw)
    sample_rate = raw.info["sfreq"]
    available_count = raw.n_times // recording_count
    required_s = duration_s or MIN_DURATION_S
    if available_count < required_s * sample_rate:
        raise InputError(
            f"the background has {raw.duration:.0f} s, too little for {recording_count} "
            f"recordings of {required_s:g} s each"
        )
    sample_count = min(round(eeg_duration_s * sample_rate), available_count)
    volts = apply_filter(raw.get_data(), sample_rate, select_mains(raw).frequency_hz, causal=False)
    segments = np.split(volts[:, : recording_count * sample_count], recording_count, axis=1)
    return _Background(raw.ch_names, sample_rate, sample_count, segments)
