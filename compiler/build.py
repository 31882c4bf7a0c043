"""Builds a target's binary from the compilation units, with a cache of intermediate files."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from .fingerprint import hash_values
from .targets import Target
from .units import Unit, list_abi_symbols
lazy from . import backend, frontend

TOOLS = ("llvmlite", "numba", "ziglang")


def get_tool_versions() -> dict[str, str]:
    return {name: version(name) for name in TOOLS}


def hash_sources(target: Target, units: Sequence[Unit]) -> str:
    """Return a hash of the sources and options that determine the binary of `target`."""
    unit_hashes = [unit.source_hash for unit in units if _select_functions(target, unit)]
    return hash_values(_describe_target(target), unit_hashes)


def build_binary(target: Target, units: Sequence[Unit], cache_directory: Path) -> bytes:
    """Return the binary. Each unit's bitcode and object files are cached by content hash."""
    objects = []
    function_names = []
    abi_symbols = set()
    for unit in units:
        if functions := _select_functions(target, unit):
            names = [function.__name__ for function in functions]
            objects.append(_compile_unit(target, unit, names, cache_directory))
            function_names += names
            abi_symbols.update(*map(list_abi_symbols, functions))
    abi_bitcode = backend.define_empty_functions(sorted(abi_symbols))
    objects.append(backend.compile_bitcode(target, abi_bitcode, abi_symbols))
    return backend.link_objects(target, objects, [*function_names, *sorted(abi_symbols)])


def write_atomically(path: Path, content: bytes) -> None:
    """Replace `path` by renaming, so that a process that has loaded the old file is unaffected."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f"{path.name}.{os.getpid()}.tmp")
    temporary_path.write_bytes(content)
    temporary_path.replace(path)


def _select_functions(target: Target, unit: Unit) -> Sequence[Callable[..., Any]]:
    if target.is_web:
        return unit.web_functions
    return unit.functions if unit.is_native else ()


def _describe_target(target: Target) -> tuple[str, ...]:
    return (target.llvm_triple, target.zig_triple, target.cpu, target.features)


def _compile_unit(target: Target, unit: Unit, names: list[str], cache_directory: Path) -> bytes:
    bitcode_key = hash_values(unit.source_hash, get_tool_versions())
    object_key = hash_values(bitcode_key, _describe_target(target), names)

    def compile_object() -> bytes:
        emit_bitcode = partial(frontend.emit_bitcode, unit.functions)
        bitcode = _read_or_create(cache_directory / f"{bitcode_key}.bc", emit_bitcode)
        return backend.compile_bitcode(target, bitcode, names)

    return _read_or_create(cache_directory / f"{object_key}.o", compile_object)


def _read_or_create(path: Path, create: Callable[[], bytes]) -> bytes:
    if not path.exists():
        write_atomically(path, create())
    return path.read_bytes()
