"""Take a screenshot of every screen of the app: python tools/screenshots.py OUTPUT_DIRECTORY

It also renders the app's icon and the manual's pictures of the app.
"""

import io
import shutil
import sys
import threading
from pathlib import Path
from typing import Literal

import soundfile
from PIL import Image
from playwright.sync_api import Browser, Page, sync_playwright

from nearvoice import bundled
from nearvoice.app.site import build_site
from nearvoice.webui.server import Server

IMAGE_DIRECTORY = Path(__file__).parents[1] / "docs/images"
# Each screenshot's name, and the selectors that are clicked before it.
CLICKS = {
    "guide": [],
    "headphones": ["text=Next", "text=Next", "button:text-is('Start')"],
    "listening": ["text=I hear it", "[aria-label=Louder]"],
    "adjust": ["[href='#adjust']"],
    "setup": ["button:text-is('Stop')", "nav [href='#setup']"],
    "ears": ["[href='#ears']"],
    "hearing-test": ["[href='#hearing-test']", "text=Right ○", ".chart"],
    "notices": ["nav [href='#listen']"],
    "noise": ["nav [href='#setup']", "[href='#noise']"],
    "pair": ["button:text-is('Begin')", "text=Hear B"],
    "result": ["text=Hear B", "text=A is better"] * 12,
    "digits": ["nav [href='#setup']", "[href='#digits']", "button:text-is('Begin')"],
    "report": ["nav [href='#setup']", "[href='#report']"],
    "settings": ["nav [href='#settings']"],
    "listeners": ["[href='#listeners']"],
}
MANUAL_PICTURES = {"app.png": ["listening", "adjust"], "setup.png": ["setup", "pair"]}
TEXT_SCALES: dict[Literal["light", "dark"], int] = {"light": 1, "dark": 2}  # by colour scheme
SCALE_FACTOR = 1.5
GAP_PX = 36
SETTLE_MS = 1000
EMULATE_PHONE = """delete MediaDevices.prototype.getDisplayMedia;
navigator.wakeLock.request = async () => ({ release() {} });"""


def capture_screens(page: Page, output_directory: Path, scheme: str) -> dict[str, bytes]:
    """Save each whole page, and return what fits the viewport, as PNG by name."""
    viewports = {}
    for name, selectors in CLICKS.items():
        for selector in selectors:
            page.locator(selector).filter(visible=True).first.click()
        page.evaluate("scrollTo(0, 0)")
        page.wait_for_timeout(SETTLE_MS)
        viewports[name] = page.screenshot()
        page.screenshot(path=output_directory / f"{name}-{scheme}.png", full_page=True)
    return viewports


def save_side_by_side(screenshots: list[bytes], path: Path) -> None:
    images = [Image.open(io.BytesIO(screenshot)) for screenshot in screenshots]
    width, height = images[0].size
    picture = Image.new("RGB", ((width + GAP_PX) * len(images) - GAP_PX, height), "white")
    for index, image in enumerate(images):
        picture.paste(image, (index * (width + GAP_PX), 0))
    picture.quantize().save(path, optimize=True)


def render_icon(browser: Browser, url: str) -> None:
    page = browser.new_page(viewport={"width": 512, "height": 512})
    page.goto(f"{url}icon.svg")
    page.screenshot(path=bundled.APP_DIRECTORY / "icon.png", omit_background=True)


def main(output_directory: Path) -> None:
    server = Server(build_site().get)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    output_directory.mkdir(parents=True, exist_ok=True)
    microphone_path = (output_directory / "microphone.wav").resolve()
    soundfile.write(microphone_path, *soundfile.read(bundled.SAMPLE))
    flags = [
        "--use-fake-device-for-media-stream",
        f"--use-file-for-fake-audio-capture={microphone_path}",
    ]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        render_icon(browser, server.url)
        for scheme, text_scale in TEXT_SCALES.items():
            page = browser.new_page(
                viewport={"width": 360, "height": 680},
                device_scale_factor=SCALE_FACTOR,
                color_scheme=scheme,
                permissions=["microphone"],
            )
            page.add_init_script(EMULATE_PHONE)
            page.goto(server.url)
            page.locator(".guide").wait_for()
            page.evaluate(f"document.documentElement.style.fontSize = '{118.75 * text_scale}%'")
            viewports = capture_screens(page, output_directory, scheme)
            page.close()
            if text_scale == 1:
                for file_name, names in MANUAL_PICTURES.items():
                    screenshots = [viewports[name] for name in names]
                    save_side_by_side(screenshots, IMAGE_DIRECTORY / file_name)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
