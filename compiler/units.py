"""Compilation units: the package's modules that define exported kernels."""

import importlib
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import nearvoice
from nearvoice.engine.runtime import abi, kernels, structs

from . import fingerprint


@dataclass(frozen=True)
class Unit:
    """One module's exported functions, which are compiled into one object file per target."""

    module_name: str
    functions: tuple[Callable[..., Any], ...]

    @cached_property
    def source_hash(self) -> str:
        return fingerprint.hash_kernels(self.functions)

    @property
    def is_native(self) -> bool:
        """Whether Python calls it."""
        return not self.module_name.startswith("nearvoice.app.")

    @property
    def web_functions(self) -> tuple[Callable[..., Any], ...]:
        """Those that take only structs. A 64-bit integer would make JavaScript allocate."""
        return tuple(
            function
            for function in self.functions
            if int not in inspect.get_annotations(function).values()
        )


@cache
def find_units() -> list[Unit]:
    """Import each module that uses `@export`, and return its unit."""
    package_directory = Path(nearvoice.__file__).parent
    units = []
    for path in sorted(package_directory.rglob("*.py")):
        if re.search(r"^@(kernels\.)?export\b", path.read_text("utf-8"), re.MULTILINE):
            name = ".".join(path.relative_to(package_directory.parent).with_suffix("").parts)
            functions = tuple(
                value.function
                for value in vars(importlib.import_module(name)).values()
                if isinstance(value, kernels.export) and value.function.__module__ == name
            )
            units.append(Unit(name, functions))
    return units


def list_abi_symbols(function: Callable[..., Any]) -> list[str]:
    """Return the ABI symbols of an exported function and of its struct parameters."""
    hints = inspect.get_annotations(function).values()
    struct_symbols = [abi.get_struct_symbol(hint) for hint in hints if structs.is_struct(hint)]
    return [abi.get_signature_symbol(function), *struct_symbols]
