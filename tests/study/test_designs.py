import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import signal

import nearvoice as nv
from nearvoice.io import audio_reader, audio_writer
from nearvoice.samples import resample
from nearvoice.study import designs, simulation, stimulus_files
from nearvoice.study.directory import Study
from testbed.levels import measure_level_db
from tests.helpers import SAMPLE_RATE
from tests.study.helpers import write_conditions


@pytest.fixture
def clean(speech):
    return speech[: 3 * SAMPLE_RATE]


@pytest.fixture
def noise(clean, speech, noisy_speech):
    """Restaurant noise at the level of `clean`."""
    excerpt = (noisy_speech - speech)[: len(clean)]
    return excerpt * clean.std() / excerpt.std()


def read_mono(study, name):
    return audio_reader.read_audio(study.directory / name, 30)[0][:, 0]


def measure_gains_db(study, signals):
    """Return the gain that the design applied to each condition."""
    return [
        measure_level_db(read_mono(study, stimulus.file))
        - measure_level_db(signals[stimulus.condition])
        for stimulus in study.stimuli
    ]


@pytest.mark.parametrize("has_reference", [True, False])
def test_custom_conditions_have_equal_speech_level(clean, noise, has_reference):
    denoised = np.pad(clean + 0.1 * noise, (800, 0))
    signals = {
        "denoised": 0.2 * denoised,
        "noisy": clean + noise,
        "phase shifted": signal.hilbert(clean).imag.astype(np.float32),
    }
    clean_path = write_conditions({"clean": clean}, "ref") / "clean" if has_reference else None
    study = designs.design_custom_study(Path("study"), write_conditions(signals), clean_path)
    speech_levels_db = measure_level_db(clean) + np.add(
        measure_gains_db(study, signals), [20 * np.log10(0.2), 0, 0]
    )
    assert np.ptp(speech_levels_db) < 0.7
    assert speech_levels_db == pytest.approx([-26] * 3, abs=1.5)


def test_different_utterances_are_levelled_separately(speech, clean):
    signals = {"first": clean, "second": 0.1 * speech[-3 * SAMPLE_RATE :]}
    study = designs.design_custom_study(Path("study"), write_conditions(signals))
    levels_db = [measure_level_db(read_mono(study, stimulus.file)) for stimulus in study.stimuli]
    assert levels_db == pytest.approx([-26, -26], abs=1)


def test_peak_in_one_condition_attenuates_all_equally(clean):
    with_click = clean.copy()
    with_click[100] = 30 * clean.std()
    signals = {"click": with_click / 4, "plain": clean / 4}
    study = designs.design_custom_study(Path("study"), write_conditions(signals))
    assert np.ptp(measure_gains_db(study, signals)) < 0.1
    peak = abs(read_mono(study, study.stimuli[0].file)).max()
    assert peak == pytest.approx(stimulus_files.MAX_PEAK, abs=1e-3)


def test_condition_without_speech_is_not_loud(clean, white_noise):
    signals = {"broken": white_noise[: len(clean)], "plain": clean}
    study = designs.design_custom_study(Path("study"), write_conditions(signals))
    assert measure_level_db(read_mono(study, study.stimuli[0].file)) < -13.9


def test_narrow_band_condition_does_not_lower_sample_rate(white_noise):
    wide_band = white_noise[: 2 * SAMPLE_RATE]
    narrow_band = resample(wide_band, SAMPLE_RATE, 8000)
    audio_writer.write_audio(Path("own/anchor/one.wav"), [narrow_band], 8000, 1)
    study = designs.design_custom_study(Path("study"), write_conditions({"full": wide_band}))
    assert np.corrcoef(read_mono(study, study.stimuli[1].file), wide_band)[0, 1] > 0.999


def test_two_files_with_one_name_are_rejected(clean):
    shutil.copy(write_conditions({"x": clean, "y": clean}) / "x/one.wav", "own/x/one.flac")
    with pytest.raises(nv.InputError, match="would have the same name"):
        designs.design_custom_study(Path("study"), Path("own"))


@pytest.mark.slow
def test_distortions_experiment_is_complete_levelled_and_seeded():
    audio = simulation.load_bundled_audio()
    first, second = (designs.design_experiment(Path(n), "distortions", audio, 5) for n in "ab")
    assert len({(trial.a, trial.b) for trial in first.trials}) == len(first.trials) == 576
    assert all(
        Path("a", s.file).read_bytes() == Path("b", s.file).read_bytes() for s in second.stimuli
    )
    levels_db = [measure_level_db(read_mono(first, s.speech or s.file)) for s in first.stimuli]
    assert np.ptp(levels_db) < 0.4


@pytest.mark.slow
def test_unused_sentences_are_reported(run_cli, clean):
    write_conditions(dict.fromkeys("abc", clean[: 3 * SAMPLE_RATE // 2]))
    result = run_cli("study", "design", "study", "--experiment", "distortions", "--speech", "own")
    assert "only the first 2 of your 3 sentences: a/one, b/one" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "rejected_option"),
    [
        ("design new --conditions own --experiment opinion", "--experiment"),
        ("design new --conditions own --experiment reduction", "--experiment"),
        ("design new --conditions own --noise own", "--noise"),
        ("design new --speech own --experiment reduction --rate", "--rate"),
        ("design new --speech own --rate", "--rate"),
        ("design new --speech own --experiment distortions --noise own", "--noise"),
        ("analyse . --stimuli s.csv", "--stimuli"),
        ("analyse . --reference ref.wav", "--reference"),
        ("analyse t.csv --stimuli s.csv --reference ref.wav", "--reference"),
    ],
)
def test_option_without_effect_is_rejected(run_cli, arguments, rejected_option):
    result = run_cli("study", *arguments.split(), expected_status=1)
    assert f"{rejected_option} has no effect" in result.stderr
    assert not Path("new").exists()


def test_rate_and_group_options_reach_manifest(run_cli, clean):
    write_conditions({"x": clean, "y": clean})
    run_cli("study", "design", "study", "--conditions", "own", "--rate", "--group", "NH")
    manifest = Study.read(Path("study")).manifest
    assert (manifest.task, manifest.groups) == ("ratings", ("NH",))
