"""The files that are generated from the Python source and the bundled data."""

import json
import re

from .. import __version__, bundled
from ..processing import engine_factory
from ..processing.weights import load_network_weights
from . import schema
from .engine_config import RATES, build_engine_config
from .hearing_config import build_hearing_config

_RECORDINGS = (bundled.SAMPLE, bundled.DIGITS, bundled.BABBLE, bundled.SENTENCES)


def build_engine_assets() -> dict[str, bytes]:
    """Return the configuration, the weights and the tables for each sample rate, by file name."""
    config = (
        {"version": __version__, "schemas": schema.build_schemas()}
        | build_engine_config()
        | build_hearing_config()
    )
    return {
        "config.json": json.dumps(config).encode(),
        "weights.bin": load_network_weights().tobytes(),
        **{f"tables-{rate}.bin": engine_factory.get_tables_image(rate).tobytes() for rate in RATES},
    }


def build_app_assets() -> dict[str, bytes]:
    """Return the recordings and the credits, which only the app uses, by file name."""
    credits_markdown = (bundled.DATA_DIRECTORY / "CREDITS.md").read_text("utf-8")
    return {path.name: path.read_bytes() for path in _RECORDINGS} | {
        "credits.txt": _convert_to_plain_text(credits_markdown).encode()
    }


def _convert_to_plain_text(markdown: str) -> str:
    """Drop headings and table headers, and turn each table row into a paragraph."""
    text = re.sub(r"^#.*\n+|^\|.*\n\|[-|]+\n", "", markdown, flags=re.MULTILINE)
    text = re.sub(r"\[(.+?)\]\((.+?)\)", r"\1 (\2)", text).replace("`", "")
    text = re.sub(r" *\| *", "\n", text)
    return re.sub(r"\n{3,}", "\n\n", text).strip()
