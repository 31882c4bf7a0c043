import json
import subprocess
from pathlib import Path

import pytest

from nearvoice.app.site import export_site
from tests.helpers import require_executable

RUNNER = Path(__file__).with_name("call_function.mjs")


@pytest.fixture(scope="session")
def call_javascript(tmp_path_factory):
    """Calls a function of one of the app's modules in Node, once for each list of arguments.

    Returns the list of results. An exception becomes {"error": message}.
    """
    node = require_executable("node")
    site_directory = tmp_path_factory.mktemp("site")
    export_site(site_directory)

    def call(module, function, argument_lists):
        command = [node, RUNNER, site_directory / module, function]
        return json.loads(
            subprocess.check_output(command, input=json.dumps(argument_lists).encode())
        )

    return call
