"""Every `sh` and `python` block of the manual runs, a page at a time and in order."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import require_executable
from tools.make_command_reference import REFERENCE_PATH, format_reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]


def extract_examples(page):
    return re.findall(r"```(sh|python)\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def get_page_id(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.slow
@pytest.mark.parametrize("page", list(filter(extract_examples, PAGES)), ids=get_page_id)
def test_examples_run(page, run_cli):
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    }
    for language, code in extract_examples(page):
        if language == "python":
            exec(code, {})
            continue
        for line in code.replace("tools/run ", "").splitlines():
            if line.startswith("ffmpeg"):
                require_executable("ffmpeg")
            if line.startswith("nearvoice"):  # in this process, which has the libraries loaded
                run_cli(*shlex.split(line, comments=True)[1:])
            elif not line.startswith("pytest"):
                subprocess.run(["bash", "-o", "pipefail", "-c", line], env=environment, check=True)


@pytest.mark.parametrize("page", PAGES, ids=get_page_id)
def test_relative_links_resolve(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_command_reference_is_current():
    is_current = REFERENCE_PATH.read_text("utf-8") == format_reference()
    assert is_current, "run: python tools/make_command_reference.py"
