"""Simulated listeners with known weights."""

import numpy as np
import pandas as pd
from scipy.special import expit

from .. import bundled
from ..errors import InputError
from ..io import audio_reader, tables
from . import sessions
from .directory import Study
from .stimulus_files import MAX_SENTENCE_S, SourceAudio

# The population's mean weight of each standardised feature. These features are only weakly
# correlated with each other, since no method can separate collinear ones.
TRUE_WEIGHTS = {
    "noise.level_db": -1.2,
    "noise.flux_db_mean": 1.0,
    "speech.flux_db_sd": -0.8,
    "speech.band11_db": -0.8,
}
WEIGHT_SD_BY_GROUP = {"alike": 0.2, "varied": 0.8}
LAPSE_RATE = 0.04
RATING_NOISE_SD = 0.6


def load_bundled_audio() -> SourceAudio:
    """Return two sentences and a restaurant noise from the bundled sample."""
    noisy, sample_rate = audio_reader.read_audio(bundled.NOISY_SENTENCES, MAX_SENTENCE_S)
    speech, _ = audio_reader.read_audio(bundled.SENTENCES, MAX_SENTENCE_S)
    first, second = np.array_split(speech[:, 0], 2)
    noises = {"restaurant": (noisy - speech)[:, 0]}
    return SourceAudio(sample_rate, {"first": first, "second": second}, noises)


def simulate_listeners(
    study: Study, features: pd.DataFrame, listener_count: int, seed: int, guessing: bool = False
) -> None:
    """Write simulated answers, and their true weights to planted_weights.csv.

    Parameters
    ----------
    study
        It is marked as simulated.
    features
        Its feature table.
    listener_count
        Split evenly between the groups of `WEIGHT_SD_BY_GROUP`.
    seed
        Determines the weights and the answers.
    guessing
        Give every listener weights of zero.

    Raises
    ------
    InputError
        If the study already has answers.
    """
    if study.list_answer_paths():
        raise InputError(f"{study.directory} holds answers already")
    study.manifest.simulated = True
    study.write_manifest()
    relevant = features[list(TRUE_WEIGHTS)]
    standardised = (relevant - relevant.mean()) / relevant.std().clip(lower=1e-6)
    rng = np.random.default_rng(seed)
    groups = list(WEIGHT_SD_BY_GROUP)
    weight_rows = []
    for index in range(listener_count):
        group = groups[index * len(groups) // listener_count]
        listener = sessions.Listener(f"simulated {index + 1:02}", group)
        weights = rng.normal(list(TRUE_WEIGHTS.values()), WEIGHT_SD_BY_GROUP[group])
        if guessing:
            weights[:] = 0
        utility = (standardised @ weights).to_dict()
        rows = []
        for trial in sessions.shuffle_trials(study, listener.name):
            if trial.b:
                logit = utility[trial.item, trial.b] - utility[trial.item, trial.a]
                b_probability = LAPSE_RATE / 2 + (1 - LAPSE_RATE) * expit(logit)
                answer = "b" if rng.random() < b_probability else "a"
            else:
                rating = rng.normal(3 + utility[trial.item, trial.a] / 2, RATING_NOISE_SD)
                answer = str(round(np.clip(rating, 1, 5)))
            rows.append(sessions.build_answer_row(listener, trial, answer))
        sessions.write_answers(study, listener.name, rows)
        weight_rows.append([listener.name, *weights.round(3)])
    tables.write_csv(
        study.directory / "planted_weights.csv", ["listener", *TRUE_WEIGHTS], weight_rows
    )
