import subprocess
from pathlib import Path

import pytest

from nearvoice.app import site
from tests.helpers import require_executable


@pytest.mark.slow
def test_javascript_wrapper_and_webassembly_binary():
    site.export_site(Path("site"))
    script = Path(__file__).with_name("wasm_engine.test.mjs")
    command = [require_executable("node"), script, "site"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
