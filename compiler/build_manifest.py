"""The record of each committed binary: its SHA-256, the hash of its sources, and the tools."""

import hashlib
import json
from collections.abc import Sequence
from typing import Any

from nearvoice.engine.runtime.loader import BUILT_DIRECTORY

from .build import get_tool_versions, hash_sources
from .targets import Target
from .units import Unit

MANIFEST_PATH = BUILT_DIRECTORY / "manifest.json"


def describe_binary(target: Target, units: Sequence[Unit]) -> dict[str, Any]:
    """Return the entry that the file of `target` has if it was built from the current sources."""
    return {
        "sha256": hashlib.sha256(target.path.read_bytes()).hexdigest(),
        "sources": hash_sources(target, units),
        "tools": get_tool_versions(),
    }


def read_manifest() -> dict[str, dict[str, Any]]:
    """Return the entries by file name."""
    return json.loads(MANIFEST_PATH.read_text())


def update_manifest(target: Target, units: Sequence[Unit]) -> None:
    entries = read_manifest() | {target.path.name: describe_binary(target, units)}
    MANIFEST_PATH.write_text(json.dumps(entries, indent=1, sort_keys=True) + "\n")
