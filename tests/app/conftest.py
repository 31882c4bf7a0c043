import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect, sync_playwright

from nearvoice.app.site import build_site
from nearvoice.webui.server import Server
from tests.app.page_helpers import INSTALL_SPIES
from tests.helpers import SAMPLE_RATE, STORED_DIRECTORY, require_executable, run_server

expect.set_options(timeout=20_000)

TAP_GUARD_FILE = "components/tap-guard.js"


@pytest.fixture(scope="package")
def playwright():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="package")
def browser(playwright, tmp_path_factory, noisy_speech):
    microphone_path = tmp_path_factory.mktemp("microphone") / "room.wav"
    soundfile.write(microphone_path, np.tile(noisy_speech, 2), SAMPLE_RATE)
    flags = [
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone_path}",
        "--disable-quic",
    ]
    return playwright.chromium.launch(executable_path=require_executable("chromium"), args=flags)


@pytest.fixture(scope="package")
def built_site():
    return build_site()


@pytest.fixture
def files(built_site, request):
    """The served files. The tap guard, a wait before most clicks, needs the `tap_guard` fixture."""
    if "tap_guard" in request.fixturenames:
        return dict(built_site)
    return built_site | {TAP_GUARD_FILE: b"export function installTapGuard() {}"}


@pytest.fixture
def tap_guard():
    """Serves the real tap guard."""


@pytest.fixture
def service_worker():
    """Lets the page install its service worker, which would slow the other tests."""


@pytest.fixture
def page(browser, request):
    """Fails a test in which the page throws, or makes a request to another host."""
    faults = []

    def check_host(page_request):
        if not page_request.url.removeprefix("blob:").startswith("http://127.0.0.1:"):
            faults.append(page_request.url)

    with browser.new_context(
        viewport={"width": 360, "height": 720},
        permissions=["microphone"],
        has_touch=True,
        timezone_id="Pacific/Kiritimati",  # UTC+14, so that local and UTC dates differ
        service_workers="allow" if "service_worker" in request.fixturenames else "block",
    ) as context:
        context.add_init_script(INSTALL_SPIES)
        context.on("request", check_host)
        page = context.new_page()
        page.on("pageerror", faults.append)
        yield page
        assert faults == []


@pytest.fixture
def server(files):
    return Server(lambda name: files.get(name.partition("sub/path/")[2]))


@pytest.fixture
def app_url(server):
    with run_server(server) as url:
        yield f"{url}sub/path/"


@pytest.fixture
def first_visit(page, app_url):
    page.goto(app_url)
    page.locator("nav a").first.wait_for()
    return page


@pytest.fixture
def app(page, app_url):
    """The app on a device whose guide has been closed."""
    page.add_init_script(
        """if (!sessionStorage.isSeeded) {
          localStorage["nearvoice device"] ??= '{"format": "nearvoice device", "version": 2}';
        }
        sessionStorage.isSeeded = true;"""
    )
    page.goto(app_url)
    page.locator("nav a").first.wait_for()
    return page


@pytest.fixture
def read_stored_example():
    return lambda name: (STORED_DIRECTORY / f"{name}.json").read_text("utf-8")
