"""The exported and the served site."""

import http.client
import json
import ssl
import subprocess
from pathlib import Path

import numpy as np
import pytest

import nearvoice as nv
from nearvoice.app.lan import create_ephemeral_tls_context
from nearvoice.app.site import export_site
from nearvoice.samples import resample
from nearvoice.webui.server import LOOPBACK, Server
from tests.helpers import SAMPLE_RATE, require_executable, run_server


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sample_rate", "estimator", "live"),
    [
        (48_000, "neural", True),
        (44_100, "tracker", False),
        (16_000, "vad", False),
        (16_000, "neural", False),
    ],
)
def test_webassembly_matches_the_native_engine_and_allocates_nothing(
    noisy_speech, sample_rate, estimator, live
):
    export_site(Path("site"))
    samples = resample(noisy_speech, SAMPLE_RATE, sample_rate)
    thresholds = {"left": {500: 20, 4000: 50}}
    settings = {"estimator": estimator, "focus": "near" if live else "all"}
    options = dict.fromkeys(["live", "match_loudness", "auto_level"], live)
    controls = json.dumps({"audiogram": thresholds} | settings | options)
    script = Path(__file__).with_name("run_engine.mjs")
    command = [require_executable("node"), script, "site", str(sample_rate), controls]
    output = subprocess.check_output(command, input=samples.tobytes())
    stream = nv.Enhancer(
        sample_rate, 1, nv.Settings(**settings), nv.Audiogram(**thresholds), **options
    )
    actual = np.frombuffer(output, np.float32).reshape(2, -1).T
    np.testing.assert_allclose(actual, stream.process(samples), atol=1e-4)


def test_app_is_under_6_mb_with_the_largest_weights(built_site):
    other_byte_count = sum(map(len, (built_site | {"weights.bin": b""}).values()))
    assert other_byte_count + max(len(built_site["weights.bin"]), 3.5e6) < 6e6


@pytest.mark.parametrize("name", ["index.html", "package.json"])
def test_export_replaces_only_an_earlier_export(run_cli, name):
    run_cli("app", "--export", "site")
    run_cli("app", "--export", "site")
    Path(name).write_text("mine")
    assert "exists already" in run_cli("app", "--export", ".", expected_status=1).stderr
    assert Path(name).read_text() == "mine"


@pytest.mark.parametrize(
    "arguments",
    [["--export", "site", "--port", "1"], ["--export", "site", "--lan"], ["--overwrite"]],
)
def test_option_without_effect_is_refused(run_cli, arguments):
    assert "no effect" in run_cli("app", *arguments, expected_status=1).stderr


def test_https_serves_only_the_apps_files(files):
    Path("secret.txt").write_text("secret")
    server = Server(files.get, tls=create_ephemeral_tls_context(LOOPBACK))

    def send_request(path, **headers):
        connection = http.client.HTTPSConnection(
            LOOPBACK, server.server_port, context=ssl._create_unverified_context()
        )
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.getheader("Content-Type")

    with run_server(server):
        assert send_request("/engine.wasm") == (200, "application/wasm")
        for path in ("/secret.txt", "/../site.py", "/%2e%2e/site.py", "/static/"):
            assert send_request(path)[0] == 404
        assert send_request("/", Host="other.invalid")[0] == 403
