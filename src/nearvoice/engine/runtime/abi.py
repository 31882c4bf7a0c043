"""ABI hashes, which tie a binary to the struct layouts and signatures that it was built for.

Python and JavaScript compute struct offsets from the current source. A binary that was built for
other offsets would corrupt memory. So each binary exports one symbol per struct and per function,
named after its hash, and a caller looks that symbol up before the first call.
"""

import hashlib
import inspect
from collections.abc import Callable
from typing import Any

from .structs import build_struct_dtype, is_struct


def get_struct_symbol(struct: type) -> str:
    """Return the symbol for the names, types, shapes and offsets of the fields of `struct`."""
    return _format_symbol(build_struct_dtype(struct).descr)


def get_signature_symbol(function: Callable[..., Any]) -> str:
    """Return the symbol for the name of an exported function and its parameters and result."""
    signature = [
        (name, get_struct_symbol(hint) if is_struct(hint) else getattr(hint, "__name__", None))
        for name, hint in inspect.get_annotations(function).items()
    ]
    return _format_symbol((function.__name__, signature))


def _format_symbol(description: object) -> str:
    return f"abi_{hashlib.sha256(repr(description).encode()).hexdigest()[:16]}"
