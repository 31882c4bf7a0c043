"""Batches: planning, manifests, interruption, and commands that run at the same time."""

import json
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile

from nearvoice import InputError, bundled
from nearvoice.io import audio_writer, storage
from nearvoice.recordings import JobStatus, Options, enhance_files, manifest
from tests.helpers import NEARVOICE_COMMAND, SAMPLE_RATE, STORED_DIRECTORY, wait_until
from tests.recordings.media import list_files


@pytest.fixture
def write_recordings(noisy_speech):
    def write(*names, duration_s=1):
        samples = np.resize(noisy_speech, duration_s * SAMPLE_RATE)
        for name in names:
            audio_writer.write_audio(Path(name), [samples], SAMPLE_RATE, 1)

    return write


def list_stale_outputs(**arguments):
    report = enhance_files("in", "out", **arguments)
    assert report.errors == []
    return [
        result.job.target.name
        for result in report.results
        if any("out of date" in warning for warning in result.warnings)
    ]


def test_a_batch_continues_past_failures_and_skips_finished_files(run_cli, write_recordings):
    def run_batch(*arguments):
        return run_cli("enhance", *arguments, expected_status=1).stderr

    write_recordings("in/a.wav", "in/deep/b.flac")
    Path("in/broken.wav").write_text("?")
    assert "broken.wav" in run_batch("in", "-o", "in/out").splitlines()[-1]
    assert "0 enhanced, 1 failed, 2 skipped" in run_batch("in", "-o", "in/out")
    outputs = [name for name in list_files() if "out" in name]
    assert outputs == ["in/out/a.wav", "in/out/deep/b.flac"]
    assert "would both be written" in run_batch("in/a.wav", "in/out/a.wav", "-o", "all")


@pytest.mark.parametrize("command", ["enhance", "detect"])
def test_a_directorys_other_files_are_counted_and_named(run_cli, write_recordings, command):
    write_recordings("in/a.wav", "in/.hidden.wav")
    Path("in/notes.txt").write_text("notes")
    messages = run_cli(command, "in").stderr
    assert "Left out 2 file(s)" in messages
    assert "in/.hidden.wav, in/notes.txt" in messages


def test_converted_files_do_not_collide(write_recordings):
    write_recordings("in/a.wav")
    for name in ("a.au", "b.au", "c"):
        soundfile.write(f"in/{name}", np.zeros(99), SAMPLE_RATE, format="AU")
    assert enhance_files("in", "out").errors == []
    output_names = sorted(path.name for path in Path("out").iterdir())
    assert output_names == ["a.au.wav", "a.wav", "b.wav", "c.wav"]


def test_a_truncated_file_is_written_and_fails_the_batch(run_cli, write_recordings):
    write_recordings("in/a.wav", "in/b.wav")
    Path("in/b.wav").write_bytes(Path("in/b.wav").read_bytes()[:-SAMPLE_RATE])
    messages = run_cli("enhance", "in", "-o", "out", expected_status=1).stderr
    assert "1 enhanced, 0 failed, 1 with sound missing" in messages
    assert "in/b.wav: 0.50 s of sound is missing" in messages
    assert soundfile.info("out/b.wav").duration == 0.5


@pytest.mark.parametrize("names", [["a.wav"], ["a.wav", "b.wav"]])
@pytest.mark.parametrize("options", [[], ["--overwrite"]])
def test_a_shell_pattern_may_match_earlier_outputs(run_cli, write_recordings, names, options):
    write_recordings(*names)
    run_cli("enhance", *list_files())
    write_recordings("new.wav")
    expected_files = sorted([*list_files(), "new_clear.wav"])
    messages = run_cli("enhance", *list_files(), *options).stderr
    assert f"Left out {len(names)} earlier output(s): a_clear.wav" in messages
    assert "Warning" not in messages
    assert list_files() == expected_files


def test_a_users_file_with_an_outputs_name_is_never_overwritten(run_cli, write_recordings):
    write_recordings("a.wav", "a_clear.wav")
    result = run_cli("enhance", "a.wav", "a_clear.wav", "--overwrite", expected_status=1)
    assert "a_clear.wav is an input" in result.stderr


@pytest.mark.slow
def test_plots_are_drawn_for_new_and_for_skipped_outputs(run_cli, write_recordings):
    write_recordings("in/a.wav")
    run_cli("enhance", "in", "-o", "out")
    run_cli("enhance", "in", "-o", "out", "--plot")
    run_cli("enhance", "in/a.wav", "-o", "single.wav", "--plot")
    for name in ("out/a.wav.png", "single.png"):
        assert Path(name).read_bytes().startswith(b"\x89PNG")


def test_stale_outputs_are_named(write_recordings):
    write_recordings("in/a.wav", "in/b.wav")
    assert list_stale_outputs() == list_stale_outputs() == []
    assert list_stale_outputs(options=Options(auto_level=True)) == ["a.wav", "b.wav"]
    assert list_stale_outputs(loudness_lufs=-16) == ["a.wav", "b.wav"]
    write_recordings("in/b.wav", duration_s=2)
    assert list_stale_outputs() == ["b.wav"]
    assert list_stale_outputs(overwrite=True) == list_stale_outputs() == []


def test_weights_are_identified_by_their_content(write_recordings, monkeypatch):
    write_recordings("in/a.wav")
    shutil.copy(bundled.get_weights_path("network"), "model.npz")
    options = Options(model="model.npz")
    assert list_stale_outputs() == list_stale_outputs(options=options) == []
    with np.load("model.npz") as archive:
        arrays = dict(archive)
    arrays[next(name for name in arrays if name.endswith("bias"))] += 0.5
    np.savez("model.npz", **arrays)
    assert list_stale_outputs(options=options) == ["a.wav"]
    monkeypatch.setattr(bundled, "get_weights_path", lambda name: Path("model.npz").absolute())
    assert list_stale_outputs() == ["a.wav"]


def test_an_invalid_model_fails_once_before_any_work(run_cli, write_recordings):
    write_recordings("in/a.wav", "in/b.wav")
    Path("model.npz").write_text("?")
    result = run_cli("enhance", "in", "--model", "model.npz", expected_status=1)
    assert result.stderr.count("model.npz: cannot be used as weights") == 1


def test_an_input_that_is_replaced_during_the_batch_is_stale(write_recordings):
    def replace_input(fraction):
        if Path("out/a.wav").exists():
            for name in ("a.wav", "b.wav"):
                soundfile.write(name, np.zeros(99), SAMPLE_RATE)
                Path(name).replace(f"in/{name}")

    write_recordings("in/a.wav", "in/b.wav")
    assert enhance_files("in", "out", worker_count=1, on_progress=replace_input).errors == []
    assert list_stale_outputs() == ["a.wav", "b.wav"]


@pytest.mark.parametrize(
    "path", sorted(STORED_DIRECTORY.glob("batch-*.json")), ids=lambda p: p.name
)
def test_a_batch_adds_to_a_manifest_of_every_version(write_recordings, path):
    """The stored manifests list a.wav and b.wav."""
    before = json.loads(path.read_bytes())["origins"]
    assert manifest.BatchManifest.read(path).fingerprints == before
    write_recordings("in/x.wav")
    enhance_files("in", "out")
    (manifest_path,) = (storage.get_data_directory() / "batches").iterdir()
    manifest_path.write_bytes(path.read_bytes())
    write_recordings("in/a.wav", "in/c.wav")
    enhance_files("in", "out")
    after = json.loads(manifest_path.read_bytes())["origins"]
    assert (len(after), len(after.items() & before.items())) == (3, 1)  # a.wav's is replaced


@pytest.mark.parametrize(
    ("source", "output", "expected_status"),
    [("in/a.wav", "out/a.wav", JobStatus.FAILED), ("in", "out", JobStatus.SKIPPED)],
)
def test_an_output_that_appears_meanwhile_is_kept(
    write_recordings, source, output, expected_status
):
    write_recordings("in/a.wav")
    report = enhance_files(
        source, output, on_progress=lambda _: Path("out/a.wav").write_text("1st")
    )
    assert report.results[0].status == expected_status
    assert Path("out/a.wav").read_text() == "1st"
    assert list_files() == ["in/a.wav", "out/a.wav"]


def test_only_the_temporary_files_of_dead_writers_are_removed(write_recordings):
    write_recordings("in/a.wav")
    with storage.write_atomically(Path("out/a.wav")) as live_path:
        live_path.write_text("live")
        dead_path = live_path.with_name(f"{live_path.name.rsplit('.', 2)[0]}.0123abcd.part")
        dead_path.write_text("dead")
        assert enhance_files("in", "out").errors == []
        assert (live_path.exists(), dead_path.exists()) == (True, False)
    assert list_files() == ["in/a.wav", "out/a.wav"]


def test_invalid_arguments_raise_input_error(write_recordings):
    write_recordings("a.wav")
    with pytest.raises(InputError, match="worker_count"):
        enhance_files("a.wav", worker_count=0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("inputs", "signal_number"),
    [
        ("in/b.wav", signal.SIGINT),
        ("in/b.wav", signal.SIGHUP),
        ("in", signal.SIGINT),
        ("in", signal.SIGTERM),
        ("in", signal.SIGKILL),
    ],
)
def test_an_interrupt_keeps_finished_outputs_only(write_recordings, inputs, signal_number):
    def restore_default_signals():  # a shell's background jobs inherit ignored signals
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    write_recordings("in/a.wav")
    write_recordings("in/b.wav", duration_s=900)
    is_batch = inputs == "in"
    command = [*NEARVOICE_COMMAND, "enhance", inputs, "-o", "out"]
    if is_batch:
        command += ["--jobs", "1"]  # so that a.wav is finished when b.wav starts
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=restore_default_signals
    ) as process:
        wait_until(lambda: any(Path("out").glob(".b-wav*.part")))
        process.send_signal(signal_number)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode != 0
    if signal_number != signal.SIGKILL:
        assert [path.name for path in Path("out").iterdir()] == (["a.wav"] if is_batch else [])
    write_recordings("in/b.wav")
    assert list_stale_outputs() == []
    assert sorted(path.name for path in Path("out").iterdir()) == ["a.wav", "b.wav"]
