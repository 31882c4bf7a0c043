"""No command writes over a file that it reads, even with --overwrite."""

import shutil
from pathlib import Path

import pytest
import typer.main

from nearvoice import bundled, eeg
from nearvoice.cli import commands
from tests.helpers import STORED_DIRECTORY

pytestmark = pytest.mark.slow

COMMAND_LINES = [
    "enhance a.flac -o a.flac",
    "enhance a.flac -o link.flac",
    "enhance a.flac --audiogram hearing.wav -o hearing.wav",
    "detect a.flac -o a.flac",
    "profile export profile.json profile.json",
    "profile show profile.json --plot profile.json",
    "profile report profile.html -o profile.html",
    "study digits-report . -o digits-1.json",
    "study analyse opinion_scores.csv -o .",
    "eeg evaluate summary.csv -o .",
    "eeg evaluate listing.csv -o .",
    "eeg continuation summary.csv -o .",
    "eeg train recordings.csv -o recordings.csv",
    "eeg train recordings.csv -o simulated_02_eeg.fif",
    "eeg train recordings.csv -o simulated_01.txt",
    "eeg detect d.safetensors simulated_01_eeg.fif -o d.safetensors",
    "eeg detect d.safetensors simulated_01_eeg.fif --audio a.flac -o a.flac",
]
COMMANDS_WITHOUT_OVERWRITABLE_INPUTS = {"app", "profile import"}


@pytest.fixture(scope="module")
def input_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("inputs")
    table = eeg.simulate_dataset(directory, eeg.SimulationConfig(2, 1, 10))
    rows = "".join(f"s{n},simulated_0{n}_eeg.fif,simulated_0{n}.txt\n" for n in (1, 2))
    table.write_text(f"subject,eeg,labels\n{rows}")
    shutil.copy(table, directory / "summary.csv")
    (directory / "listing.csv").write_text(
        table.read_text().replace("simulated_01.txt", "by_subject.csv")
    )
    (directory / "by_subject.csv").write_text("onset,duration,trial_type\n1,3,speech\n")
    (directory / "opinion_scores.csv").write_text("listener,condition,rating\nAnn,x,1\nAnn,y,3\n")
    (directory / "hearing.wav").write_text("frequency,left,right\n1000,30,30\n2000,40,40\n")
    shutil.copy(bundled.SAMPLE, directory / "a.flac")
    shutil.copy(STORED_DIRECTORY / "profile-1.json", directory / "profile.json")
    shutil.copy(STORED_DIRECTORY / "profile-1.json", directory / "profile.html")
    shutil.copy(STORED_DIRECTORY / "detector-1.safetensors", directory / "d.safetensors")
    shutil.copy(STORED_DIRECTORY / "digits-1.json", directory)
    return directory


@pytest.mark.parametrize("command_line", COMMAND_LINES)
def test_an_input_is_never_overwritten(run_cli, input_directory, command_line):
    def read_files():
        return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}

    shutil.copytree(input_directory, ".", dirs_exist_ok=True)
    Path("link.flac").hardlink_to("a.flac")
    before = read_files()
    assert "is an input" in run_cli(*command_line.split(), "--overwrite", expected_status=1).stderr
    assert read_files() == before


def test_every_command_with_overwrite_is_covered():
    def find_overwriting_commands(group, prefix=""):
        for name, command in group.commands.items():
            if hasattr(command, "commands"):
                yield from find_overwriting_commands(command, f"{name} ")
            elif any(parameter.name == "overwrite" for parameter in command.params):
                yield prefix + name

    uncovered = {
        name
        for name in find_overwriting_commands(typer.main.get_command(commands))
        if not any(line.startswith(f"{name} ") for line in COMMAND_LINES)
    }
    assert uncovered == COMMANDS_WITHOUT_OVERWRITABLE_INPUTS


def test_a_report_does_not_replace_a_table_that_it_did_not_write(run_cli, input_directory):
    Path("win_counts.csv").write_text("mine")
    table_path = input_directory / "opinion_scores.csv"
    result = run_cli("study", "analyse", table_path, "-o", ".", expected_status=1)
    assert "win_counts.csv exists already" in result.stderr
    assert [path.name for path in Path().iterdir()] == ["win_counts.csv"]
