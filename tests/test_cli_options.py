"""The option groups, help sections and option checks that the commands share."""

import subprocess

import pytest

import nearvoice as nv
from nearvoice.cli.options import SettingsArguments
from tests.helpers import NEARVOICE_COMMAND

RESEARCH_OPTIONS = ["--mu", "--nu", "--rule", "--preset", "--estimator"]


@pytest.mark.parametrize("command", ["enhance", "listen", "profile set"])
def test_research_options_have_their_own_help_section(run_cli, command):
    everyday_help, research_help = run_cli(*command.split(), "-h").stdout.split("For researchers:")
    assert "--strength" in everyday_help
    for option in RESEARCH_OPTIONS:
        assert f"{option} " in research_help
        assert f"{option} " not in everyday_help


def test_single_fields_override_strength_and_preset():
    arguments = SettingsArguments(strength=2, beta=4, preset="babble", nu=0.5)
    expected = nv.Settings(beta=4, max_reduction_db=10, mu=2.5, nu=0.5, focus="near")
    assert arguments.apply_to(nv.Settings(focus="near")) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--listener Ada", "--listener has no effect without --audiogram"),
        ("--estimator tracker --focus near", "--focus has no effect with the tracker estimator"),
        ("--estimator vad --model own.npz", "--model has no effect with the vad estimator"),
        ("--rule jmap --mu 2 --beta 2", "--beta, --mu have no effect with the jmap rule"),
        ("--preset babble --mu 2 --nu 1", "--preset has no effect with both"),
        ("--strength 3 --beta 1 --max-reduction-db 9", "--strength has no effect with both"),
        ("--situation music --auto-level", "--auto-level has no effect on music"),
    ],
)
@pytest.mark.parametrize("command", ["enhance --sample", "listen"])
def test_engine_option_without_effect_is_refused(run_cli, command, arguments, message):
    assert message in run_cli(*command.split(), *arguments.split(), expected_status=1).stderr


def test_verbose_logs_diagnostics():
    command = [*NEARVOICE_COMMAND, "--verbose", "profile", "show", "missing"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert "DEBUG nearvoice.cli: the command failed\nTraceback" in result.stderr
