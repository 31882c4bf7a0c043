"""Feature extraction for a study's stimuli: in parallel, and cached by the files' content."""

import hashlib
import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from platformdirs import user_cache_path

from ..errors import InputError
from ..io import audio_reader, input_registry, storage
from ..measures import feature_bank
from ..measures.alignment import SAMPLE_RATE, align_signals
from ..samples import resample, to_mono
from .directory import Stimulus
from .stimulus_files import MAX_SENTENCE_S

MIN_PARALLEL_STIMULI = 40  # for fewer, starting worker processes costs more than it saves


def compute_feature_table(
    stimuli: Sequence[Stimulus],
    root_directory: Path,
    on_progress: Callable[[float], None] = lambda fraction: None,
) -> pd.DataFrame | None:
    """Compute the feature bank of each stimulus that has a file and a clean reference.

    Parameters
    ----------
    stimuli
        Their paths are relative to `root_directory`.
    root_directory
        The directory of the table that lists them.
    on_progress
        Called after each stimulus, with the fraction of the work that it was.

    Returns
    -------
    DataFrame or None
        Indexed by item and condition, with a column per feature. None if no stimulus qualifies.

    Raises
    ------
    InputError
        If a file is unreadable, too long or has too little speech.
    """
    usable = [stimulus for stimulus in stimuli if stimulus.file and stimulus.clean]
    if not usable:
        return None
    path_lists = [_list_paths(stimulus, root_directory.absolute()) for stimulus in usable]
    for paths in path_lists:
        input_registry.register_input(*paths)  # a worker process cannot register them
    cache_paths = [_compute_cache_path(paths) for paths in path_lists]
    uncached_count = sum(not path.exists() for path in cache_paths)
    job_count = -1 if uncached_count >= MIN_PARALLEL_STIMULI else 1
    jobs = map(joblib.delayed(_load_or_compute_features), path_lists, cache_paths, strict=True)
    rows = []
    for row in joblib.Parallel(job_count, return_as="generator")(jobs):
        rows.append(row)
        on_progress(1 / len(usable))
    keys = [stimulus.key for stimulus in usable]
    return pd.DataFrame(rows, pd.MultiIndex.from_tuples(keys, names=["item", "condition"]))


def _list_paths(stimulus: Stimulus, root_directory: Path) -> list[Path]:
    names = [stimulus.file, stimulus.clean]
    if stimulus.speech and stimulus.noise:
        names += [stimulus.speech, stimulus.noise]
    return [root_directory / name for name in names]


def _compute_cache_path(paths: list[Path]) -> Path:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    cache_directory = user_cache_path("nearvoice") / f"features-{feature_bank.VERSION}"
    return cache_directory / f"{digest.hexdigest()[:32]}.json"


def _load_or_compute_features(paths: list[Path], cache_path: Path) -> dict[str, float]:
    with suppress(OSError, ValueError):
        return dict(json.loads(cache_path.read_bytes()))
    features = _compute_features(paths)
    with suppress(OSError):
        storage.write_bytes(cache_path, json.dumps(features).encode())
    return features


def _compute_features(paths: list[Path]) -> dict[str, float]:
    """`paths` are the stimulus, its reference and, optionally, its speech and its noise."""
    recordings = [audio_reader.read_audio(path, MAX_SENTENCE_S) for path in paths]
    (degraded, degraded_rate), (clean, clean_rate), *components = recordings
    try:
        if components:  # they come from phase inversion, so all four are aligned already
            signals = [resample(to_mono(audio), rate, SAMPLE_RATE) for audio, rate in recordings]
            if len(set(map(len, signals))) > 1:
                raise InputError("its clean, speech and noise files differ from it in length")
            return feature_bank.extract_features(*signals)
        pair = align_signals(clean, degraded, clean_rate, degraded_rate)
        silence = np.zeros_like(pair.degraded)
        return feature_bank.extract_features(pair.degraded, pair.clean, pair.degraded, silence)
    except InputError as error:
        raise InputError(f"{paths[0]}: {error}") from None
