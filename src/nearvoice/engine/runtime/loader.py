"""Selects and loads the prebuilt shared library for this operating system and instruction set."""

import ctypes
import logging
import platform
import sys
import sysconfig
from functools import cache
from pathlib import Path
from typing import Any

from numpy.lib.introspect import opt_func_info

BUILT_DIRECTORY = Path(__file__).parent / "built"
_SUFFIXES = {"linux": ".so", "darwin": ".dylib", "win32": ".dll"}
_X86_LEVELS = ("x86-64-v4", "x86-64-v3", "x86-64-v2")  # AVX-512, AVX2 and SSE4.2
_logger = logging.getLogger(__name__)


def get_library_path(system: str, instruction_set: str) -> Path:
    """Return the library's path for a value of `sys.platform`, such as "linux" and "arm64"."""
    return BUILT_DIRECTORY / f"{system}-{instruction_set}{_SUFFIXES.get(system, '')}"


def list_usable_libraries() -> list[Path]:
    """Return the libraries that this process can run, fastest first."""
    architecture = _get_process_architecture()
    instruction_sets = _list_x86_levels() if architecture == "x86_64" else (architecture,)
    paths = (get_library_path(sys.platform, name) for name in instruction_sets)
    return [path for path in paths if path.exists()]


@cache
def load_library() -> ctypes.CDLL:
    """Load the fastest usable library, or raise `OSError` if there is none."""
    paths = list_usable_libraries()
    if not paths:
        raise OSError(
            f"nearvoice has no engine for {sys.platform} on {_get_process_architecture()}. It "
            "needs 64-bit Python on Linux or macOS, or x64 Python on Windows. `nearvoice app` "
            "runs the engine in a browser instead"
        )
    _logger.debug("loading the engine from %s", paths[0])
    return ctypes.CDLL(paths[0])


def load_function(name: str, abi_symbol: str) -> Any:
    """Return an exported function, or raise `OSError` if the library lacks `abi_symbol`."""
    library = load_library()
    if not hasattr(library, abi_symbol):
        raise OSError(
            f"ABI mismatch: {library._name} was built from a different definition of {name}. "
            "Reinstall nearvoice or, in a checkout, run: python -m compiler"
        )
    return library[name]


def _get_process_architecture() -> str:
    """Return the interpreter's architecture, which differs from the CPU's under emulation."""
    if sys.platform == "win32":  # platform.machine() is the CPU's: ARM64 even for x64 Python
        architecture = sysconfig.get_platform().removeprefix("win-")
    else:
        architecture = platform.machine()
    if sys.maxsize < 2**32:
        return f"{architecture} (32-bit Python)"
    return {"amd64": "x86_64", "aarch64": "arm64"}.get(architecture, architecture)


def _list_x86_levels() -> tuple[str, ...]:
    """Return the supported levels, from NumPy's run-time detection of CPU features."""
    dispatch_target = str(opt_func_info("^exp$", "float32")["exp"]["ff"]["current"])
    if "V4" in dispatch_target:
        return _X86_LEVELS
    if "V3" in dispatch_target:
        return _X86_LEVELS[1:]
    return _X86_LEVELS[2:]
