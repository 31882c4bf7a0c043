"""The files that make the site's directory an npm package that bundlers can follow."""

import json
import posixpath
import re
from collections.abc import Iterable, Mapping

from .. import __version__

PACKAGE_NAME = "nearvoice"
_ENTRY = "nearvoice.js"
_IMPORT = re.compile(r'^import \{[^}]*\} from "(\.[^"]+)";\n', re.MULTILINE)
_EXPORT_KEYWORD = re.compile(r"^export ", re.MULTILINE)


def build_module_files(files: Mapping[str, bytes], asset_names: Iterable[str]) -> dict[str, bytes]:
    """Return `asset-urls.js`, `package.json` and a self-contained `worklet.js`, by file name.

    Parameters
    ----------
    files : mapping of str to bytes
        The static files, by path relative to the site's root.
    asset_names : iterable of str
        The generated files that the module loads at run time.
    """
    loaded_names = ["engine.wasm", "worklet.js", *asset_names]
    asset_urls = {"asset-urls.js": _build_asset_urls(loaded_names)}
    script_names = _list_modules({**files, **asset_urls}, _ENTRY)
    return asset_urls | {
        "worklet.js": _inline_imports(files, "worklet.js"),
        "package.json": _build_manifest([*script_names, "nearvoice.d.ts", *loaded_names]),
    }


def _list_modules(files: Mapping[str, bytes], name: str) -> list[str]:
    """Return `name` after its transitive imports, in dependency order."""
    dependencies = [
        module
        for specifier in _IMPORT.findall(files[name].decode())
        for module in _list_modules(
            files, posixpath.normpath(posixpath.join(posixpath.dirname(name), specifier))
        )
    ]
    return list(dict.fromkeys([*dependencies, name]))


def _inline_imports(files: Mapping[str, bytes], name: str) -> bytes:
    """Concatenate `name` and its imports. Bundlers copy a worklet without following them.

    The modules share one scope, so their top-level names must differ.
    """
    source = "\n".join(files[module].decode() for module in _list_modules(files, name))
    return _EXPORT_KEYWORD.sub("", _IMPORT.sub("", source)).encode()


def _build_asset_urls(names: Iterable[str]) -> bytes:
    """Bundlers recognise an asset only by a `new URL` expression with a literal path."""
    entries = "".join(f'  "{name}": new URL("./{name}", import.meta.url),\n' for name in names)
    return f"export const ASSET_URLS = {{\n{entries}}};\n".encode()


def _build_manifest(file_names: list[str]) -> bytes:
    manifest = {
        "name": PACKAGE_NAME,
        "version": __version__,
        "description": "Removes noise from speech, in Web Audio or on plain arrays",
        "license": "MIT",
        "type": "module",
        "exports": {".": {"types": "./nearvoice.d.ts", "default": f"./{_ENTRY}"}},
        "files": sorted(file_names),
    }
    return json.dumps(manifest, indent=2).encode() + b"\n"
