"""The exported module as other projects use it: from a page, through Vite, and in Node."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import nearvoice as nv
from nearvoice.app.site import export_site
from nearvoice.engine.limits import INITIAL_VOLUME_DB, LIVE_CEILING_DBFS
from nearvoice.webui.server import Server
from tests.helpers import SAMPLE_RATE, require_executable, run_server

REPOSITORY = Path(__file__).parents[2]
MANUAL = (REPOSITORY / "docs/web.md").read_text("utf-8")
BROWSER_EXAMPLE, NODE_EXAMPLE = re.findall(r"```js\n(.*?)```", MANUAL, re.DOTALL)
LOAD_ON_CLICK = """<button>Start</button>
<script type="module">onclick = () => import("./main.js")</script>"""
WAIT_FOR_SPEECH = """
while ((await enhancer.meters()).speech < 0.9) {
  await new Promise((resolve) => setTimeout(resolve, 50));
}
window.result = [clearStream.getAudioTracks().length, Math.round(enhancer.delayMs)];
"""
MEASURE_GAIN_DB = """async ([settings, amplitude]) => {
  const { createEnhancer } = await import("./nearvoice/nearvoice.js");
  const context = new OfflineAudioContext(2, 32000, 16000);
  const buffer = new AudioBuffer({ length: 32000, sampleRate: 16000 });
  const input = buffer.getChannelData(0).map(() => (2 * Math.random() - 1) * amplitude);
  buffer.copyToChannel(input, 0);
  const player = new AudioBufferSourceNode(context, { buffer });
  player.connect(await createEnhancer(context, settings)).connect(context.destination);
  player.start();
  const output = (await context.startRendering()).getChannelData(1).slice(16000);
  const computeEnergy = (samples) => samples.reduce((sum, x) => sum + x * x, 0);
  return {
    gainDb: 10 * Math.log10(computeEnergy(output) / computeEnergy(input.slice(16000))),
    peakDb: 20 * Math.log10(Math.max(...output.map(Math.abs))),
  };
}"""
COLLECT_ERRORS = """async (changes) => {
  const { createEnhancer } = await import("./nearvoice/nearvoice.js");
  const enhancer = await createEnhancer(new OfflineAudioContext(2, 128, 16000));
  return changes.map((change) => {
    try { enhancer.set(change) } catch (error) { return `${error}` }
  });
}"""


@pytest.fixture
def module_page(page, files):
    """A page of another site, which serves only the files that package.json lists."""
    names = json.loads(files["package.json"])["files"]
    site = {f"nearvoice/{name}": files[name] for name in names}
    with run_server(Server((site | {"index.html": b"<!doctype html>"}).get)) as url:
        page.goto(url)
        yield page


@pytest.fixture(scope="module")
def project_directory(tmp_path_factory):
    """An npm project with a copy of the package, as a registry would install it."""
    directory = tmp_path_factory.mktemp("project")
    export_site(directory / "export")
    (directory / "package.json").write_text('{"type": "module"}')
    npm = [require_executable("npm"), "install", "--offline", "--install-links", "./export"]
    subprocess.run(npm, cwd=directory, check=True, capture_output=True)
    return directory


@pytest.mark.browser
def test_node_removes_noise_and_starts_low_when_it_amplifies(module_page):
    def measure_gain_db(**settings):
        return module_page.evaluate(MEASURE_GAIN_DB, [settings, 0.025])["gainDb"]

    assert measure_gain_db() < -10
    assert measure_gain_db(max_reduction_db=0, volume_db=-6) == pytest.approx(-6, abs=0.5)
    amplified = {"max_reduction_db": 0, "audiogram": {"right": {"1000": 50}}}
    start_db = measure_gain_db(**amplified) - measure_gain_db(**amplified, volume_db=0)
    assert start_db == pytest.approx(INITIAL_VOLUME_DB, abs=1)


@pytest.mark.browser
def test_only_headphones_have_the_lower_ceiling(module_page):
    peaks_db = [
        module_page.evaluate(MEASURE_GAIN_DB, [{"max_reduction_db": 0} | options, 0.8])["peakDb"]
        for options in ({}, {"destination": "call"})
    ]
    assert peaks_db[0] <= LIVE_CEILING_DBFS
    assert peaks_db[1] > LIVE_CEILING_DBFS + 6


@pytest.mark.browser
def test_node_accepts_only_documented_settings(module_page):
    unknown_names = ["live", "destination", "test_signal", "keep_level", "amplify", "betta"]
    invalid_values = [{"beta": 9}, {"volume_db": None}, {"audiogram": {"left": {"1": 2}}}]
    errors = module_page.evaluate(
        COLLECT_ERRORS, [{name: False} for name in unknown_names] + invalid_values
    )
    for name, error in zip(unknown_names, errors, strict=False):
        assert error.startswith(f'TypeError: unknown setting "{name}"; expected one of beta')
    assert errors[-3] == "RangeError: beta must be a number from 0.1 to 5, got 9"
    assert all(error.startswith("RangeError") for error in errors[-2:])


@pytest.mark.browser
def test_manuals_browser_example_runs_after_a_vite_build(page, project_directory):
    vite = REPOSITORY / "node_modules/.bin/vite"
    if not vite.exists():
        pytest.skip("run `npm ci` first")
    (project_directory / "main.js").write_text(BROWSER_EXAMPLE + WAIT_FOR_SPEECH)
    (project_directory / "index.html").write_text(LOAD_ON_CLICK)
    subprocess.run([vite, "build"], cwd=project_directory, check=True, capture_output=True)
    output_directory = project_directory / "dist"
    site = {
        path.relative_to(output_directory).as_posix(): path.read_bytes()
        for path in output_directory.rglob("*.*")
    }
    with run_server(Server(site.get)) as url:
        page.goto(url)
        page.get_by_role("button").click()
        assert page.wait_for_function("window.result").json_value() == [1, 10]


@pytest.mark.slow
def test_manuals_node_example_matches_python(project_directory, noisy_speech):
    samples = noisy_speech[: 2 * SAMPLE_RATE]
    script = f"""
        import fs from "node:fs";
        const samples = JSON.parse(fs.readFileSync(0));
        {NODE_EXAMPLE}
        const error = await enhance(new Int16Array(1), 16000).catch(String);
        console.log(JSON.stringify([[...clear], [...block], stream.latencySamples, error]));
    """
    (project_directory / "example.js").write_text(script)
    output = subprocess.check_output(
        [require_executable("node"), "example.js"],
        cwd=project_directory,
        input=json.dumps(samples.tolist()).encode(),
    )
    clear, block, latency_samples, error = json.loads(output)
    expected = nv.enhance(samples, SAMPLE_RATE, settings=nv.Settings(max_reduction_db=20))
    np.testing.assert_allclose(clear, expected, atol=1e-4)
    stream = nv.Enhancer(SAMPLE_RATE, settings=nv.Settings.from_situation("lecture"))
    np.testing.assert_allclose(block, stream.process(samples[:160]), atol=1e-4)
    assert latency_samples == stream.latency_samples
    assert error.endswith("got Int16Array")
