"""Assembles the app from its static and generated files, and writes it to a directory."""

import hashlib
import json
from pathlib import Path

from .. import bundled
from ..errors import InputError
from ..io import storage
from .assets import build_app_assets, build_engine_assets
from .web_module import PACKAGE_NAME, build_module_files

_SERVICE_WORKER = "service-worker.js"
_EXPORT_MARKER = "tables-48000.bin"  # every release has exported this file


def build_site() -> dict[str, bytes]:
    """Return the content of every file, by path relative to the site's root."""
    files = _read_static_files()
    engine_assets = build_engine_assets()
    files |= engine_assets | build_app_assets() | build_module_files(files, engine_assets)
    return files | {_SERVICE_WORKER: _build_service_worker(files)}


def export_site(output_directory: Path, overwrite: bool = False) -> int:
    """Write the site, replacing an earlier export.

    Parameters
    ----------
    output_directory : Path
        Created if it does not exist.
    overwrite : bool
        Also replace files that are not from an earlier export.

    Returns
    -------
    int
        The number of bytes written.

    Raises
    ------
    InputError
        If another file would be replaced and `overwrite` is false. Nothing is written then.
    """
    files = build_site()
    for name in files:
        path = output_directory / name
        if path.exists() and not overwrite and not _is_exported(output_directory, name):
            raise InputError(f"{path} exists already; add --overwrite to replace it")
    for name, content in files.items():
        storage.write_bytes(output_directory / name, content)
    return sum(map(len, files.values()))


def _is_exported(directory: Path, name: str) -> bool:
    if not (directory / _EXPORT_MARKER).exists():
        return False
    if name == "package.json":  # 0.3.0 exported none, so one beside its files may be the user's
        return f'"name": "{PACKAGE_NAME}"'.encode() in (directory / name).read_bytes()
    return True


def _read_static_files() -> dict[str, bytes]:
    return {
        path.relative_to(directory).as_posix(): path.read_bytes()
        for directory in (bundled.APP_DIRECTORY, bundled.WEBUI_DIRECTORY)
        for path in sorted(directory.rglob("*"))
        if path.is_file() and (path.suffix != ".ts" or path.name == "nearvoice.d.ts")
    }


def _build_service_worker(files: dict[str, bytes]) -> bytes:
    """Browsers replace the cached app when this file changes, so it holds a hash of all files."""
    build_hash = hashlib.sha256(b"".join(files.values())).hexdigest()[:16]
    cached_names = [name for name in files if name != _SERVICE_WORKER]
    header = f"const BUILD = {json.dumps(build_hash)};\nconst FILES = {json.dumps(cached_names)};\n"
    return header.encode() + files[_SERVICE_WORKER]
