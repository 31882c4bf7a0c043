"""The binaries to build: a shared library per system and instruction set, and WebAssembly."""

from pathlib import Path
from typing import NamedTuple

from nearvoice import bundled
from nearvoice.engine.runtime.loader import get_library_path


class Target(NamedTuple):
    path: Path
    llvm_triple: str
    zig_triple: str
    cpu: str = ""
    features: str = ""

    @property
    def is_web(self) -> bool:
        return self.llvm_triple.startswith("wasm")


def _define_native_target(
    system: str, instruction_set: str, llvm_triple: str, zig_triple: str, cpu: str = ""
) -> Target:
    path = get_library_path(system, instruction_set)
    return Target(path, llvm_triple, zig_triple, cpu or instruction_set)


_X86_LEVELS = ("x86-64-v2", "x86-64-v3", "x86-64-v4")
TARGETS = [
    Target(
        bundled.APP_DIRECTORY / "engine.wasm",
        "wasm32-unknown-unknown",
        "wasm32-wasi",
        features="+simd128",
    ),
    *(
        _define_native_target("linux", level, "x86_64-unknown-linux-gnu", "x86_64-linux")
        for level in _X86_LEVELS
    ),
    # Level 2 also serves Windows on ARM and Rosetta, whose emulators may lack AVX2.
    *(
        _define_native_target("win32", level, "x86_64-pc-windows-gnu", "x86_64-windows")
        for level in _X86_LEVELS[:2]
    ),
    *(
        _define_native_target("darwin", level, "x86_64-apple-macos11", "x86_64-macos.11.0")
        for level in _X86_LEVELS[:2]
    ),
    _define_native_target(
        "linux", "arm64", "aarch64-unknown-linux-gnu", "aarch64-linux", "generic"
    ),
    _define_native_target(
        "darwin", "arm64", "arm64-apple-macos11", "aarch64-macos.11.0", "apple-m1"
    ),
]
