"""The trainer, on a few seconds of the bundled sample."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch
from pesq import pesq

from nearvoice import bundled
from nearvoice.engine.controls import FOCUSES
from tests.helpers import SAMPLE_RATE
from training import blend, corpus, export, losses, train, validation
from training.device import DEVICE, to_tensor
from training.objectives import DetectorObjective
from training.scenes import SceneGenerator

pytestmark = pytest.mark.model
FILE_COUNT = 20


@pytest.fixture(scope="module")
def data_directory(tmp_path_factory, speech, white_noise):
    root = tmp_path_factory.mktemp("data")
    rir = white_noise[:4000] * np.exp(-np.arange(4000) / 500)
    for name, samples in (
        ("speech", speech[:32_000]),
        ("noise", white_noise[:8000]),
        ("rooms", rir),
    ):
        (root / name).mkdir()
        for index in range(FILE_COUNT):
            soundfile.write(
                root / name / f"clip{index}.wav", np.roll(samples, 99 * index), SAMPLE_RATE
            )
    ramp = np.linspace(-0.5, 0.5, SAMPLE_RATE)
    soundfile.write(root / "noise/crying.wav", ramp, SAMPLE_RATE, "FLOAT")
    return root


@pytest.fixture(scope="module")
def data_files(data_directory):
    return corpus.DataFiles.from_directories(
        *([data_directory / name] for name in corpus.DataFiles._fields)
    )


@pytest.fixture(scope="module")
def splits(data_files, data_directory):
    return [
        corpus.load_corpus(data_files, split, data_directory / "cache", 1)
        for split in ("training", "validation")
    ]


def run_training(data_directory, *arguments):
    data = [f"--{name}={data_directory / name}" for name in corpus.DataFiles._fields]
    data += [f"--cache-directory={data_directory / 'cache'}", "--synthetic-clips=1"]
    return train.train([*data, "--scenes=2", *map(str, arguments)])


def test_validation_shares_no_talker_and_no_cry_with_training(splits):
    training, held_out = (
        {
            clip.tobytes()
            for clip in np.split(split["speech.samples"], split["speech.lengths"].cumsum()[:-1])
        }
        for split in splits
    )
    assert held_out
    assert len(training | held_out) >= FILE_COUNT
    assert not training & held_out
    head, tail = (split["cry.samples"][: split["cry.lengths"][0]] for split in splits)
    assert len(head) + len(tail) == SAMPLE_RATE
    assert head.max() <= tail.min()


def test_target_of_focus_all_holds_no_noise_floor(splits):
    torch.manual_seed(0)
    scenes = SceneGenerator(splits[0], "all").draw_batch(8)
    is_before_speech = scenes.is_speech.cummax(1).values.roll(-20, 1)[:, 20] == 0
    assert is_before_speech.any()
    mixture, target = (x[is_before_speech, 1600:3200].norm(dim=1) for x in scenes[:2])
    assert (target / mixture).median() < 0.02


def test_run_resumes_and_records_its_origin(data_directory, data_files, monkeypatch, capsys):
    monkeypatch.setattr(train, "VALIDATION_BATCH_COUNT", 1)
    start_path = bundled.get_weights_path("network")
    bundled_bytes = start_path.read_bytes()
    path = run_training(data_directory, "--start", start_path, "--steps", 1)
    first = torch.load(path.with_suffix(".pt"))
    assert run_training(data_directory, "--start", start_path, "--steps", 2) == path
    second = torch.load(path.with_suffix(".pt"))
    assert path == Path("build/training/all.npz")
    assert start_path.read_bytes() == bundled_bytes
    assert second["optimiser"]["adam"]["state"][0]["step"] == second["step"] == 2
    assert any(
        not torch.equal(first["model"][key], value) for key, value in second["model"].items()
    )
    metadata = export.read_metadata(path)
    assert metadata["training_command"].endswith("--steps 2")
    assert metadata["data_manifest_sha256"] == data_files.compute_manifest_hash()
    with pytest.raises(SystemExit):
        run_training(data_directory, "--steps", 2)
    assert "is complete" in capsys.readouterr().err


def test_detector_loss_falls_on_a_repeated_batch(splits):
    torch.manual_seed(0)
    model = export.create_model("detector", {}).to(DEVICE)
    trainer = train.Trainer(model, DetectorObjective(splits[0], 2, "all"))
    trainer.optimiser.learning_rate.fill_(2e-3)
    batch = trainer.objective.draw_batch()
    totals = []
    for _ in range(5):
        trainer.train_on(batch)
        totals.append(sum(trainer.pop_mean_losses(1).values()))
    assert totals[-1] < totals[0]


def test_bundled_weights_beat_untrained_ones_on_validation(splits):
    export.save_weights(export.create_model("network", {}), Path("new.npz"), "", "")
    mixtures = validation.generate_mixtures(splits[1], FOCUSES[0], 2)
    untrained, trained = (
        validation.compute_mean_scores(path, FOCUSES[0], mixtures)[0]
        for path in (Path("new.npz"), bundled.get_weights_path("network"))
    )
    assert trained > untrained + 0.1


def test_pesq_proxy_follows_pesq(speech, noisy_speech):
    noise = noisy_speech - speech
    clean = speech + noise / 100
    degraded = np.stack([clean + noise * gain for gain in (0.5, 0.15, 0.05, 0.015)])
    spectra = [
        losses.compute_stft(to_tensor(signals / clean.std()))
        for signals in (degraded, np.stack([clean] * len(degraded)))
    ]
    estimate, target = (re * re + im * im for re, im in spectra)
    expected = [pesq(SAMPLE_RATE, clean, signal, "wb") for signal in degraded]
    assert losses.compute_pesq_proxy(estimate, target).tolist() == pytest.approx(expected, abs=0.3)


def test_average_is_weighted_by_the_coefficients():
    paths = [bundled.get_weights_path("detector"), Path("new.npz")]
    export.save_weights(export.create_model("detector", {}), paths[1], "", "")
    first, second = (
        export.load_weights(path).backbone.fullband_lstm.weight_hh_l0 for path in paths
    )
    average = blend.average_weights(paths, [3, 1]).backbone.fullband_lstm.weight_hh_l0
    torch.testing.assert_close(average, first.lerp(second, 0.25))
