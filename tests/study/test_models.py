"""The reduction experiment, answered by simulated listeners."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from nearvoice.io import audio_reader
from nearvoice.study import designs, simulation, stimulus_features
from nearvoice.study.directory import Study
from nearvoice.study.prediction import cross_validate
from tests.study.helpers import read_stored_answers

pytestmark = pytest.mark.model


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    audio = simulation.load_bundled_audio()
    return designs.design_experiment(tmp_path_factory.mktemp("study"), "reduction", audio, 0)


@pytest.fixture(scope="module")
def features(study):
    return stimulus_features.compute_feature_table(study.stimuli, study.directory)


def simulate_and_cross_validate(study, features, listener_count, **options):
    copy = Study.read(shutil.copytree(study.directory, Path("copy")))
    simulation.simulate_listeners(copy, features, listener_count, 0, **options)
    return cross_validate(read_stored_answers(copy), features, hold_out_items=False)


def test_every_pair_is_retested_and_components_add_up(study, features):
    tests, retests = (
        sorted((t.item, *sorted(t.conditions)) for t in study.trials if t.repeat == repeat)
        for repeat in (1, 2)
    )
    assert tests == retests
    assert (len(study.trials), len({stimulus.scene for stimulus in study.stimuli})) == (224, 4)
    last = study.stimuli[-1]
    mixture, speech, noise = (
        audio_reader.read_audio(study.directory / name, 9)[0]
        for name in (last.file, last.speech, last.noise)
    )
    np.testing.assert_allclose(mixture, speech + noise, atol=1e-5)
    snr_db = features.snr_db.groupby("condition").mean()
    assert snr_db["off"] < snr_db["subtraction 16 dB"] < snr_db["nearvoice 16 dB"]


def test_selection_recovers_true_or_collinear_features(study, features):
    # With 16 listeners, another subset fits as well by chance in about one run of seven.
    prediction = simulate_and_cross_validate(study, features, 48)
    a = features.loc[[(trial.item, trial.a) for trial in study.trials]].reset_index(drop=True)
    b = features.loc[[(trial.item, trial.b) for trial in study.trials]].reset_index(drop=True)
    correlations = (b - a).corr().loc[list(simulation.TRUE_WEIGHTS), prediction.selection.feature]
    assert (correlations.abs().max(axis=1) > 0.85).sum() >= 3
    errors = prediction.errors.mean()
    assert errors["shrunk"] < 0.3
    assert errors["shrunk"] <= errors["pooled"] + 0.005


def test_random_answers_give_chance_error(study, features):
    prediction = simulate_and_cross_validate(study, features, 16, guessing=True)
    assert prediction.errors.mean().between(0.46, 0.54).all()
