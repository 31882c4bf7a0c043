"""Hashes of everything that determines the machine code, and of nothing else.

Numba compiles the kernels that an export calls, and freezes the globals that they read. The hash
follows the same references across imports. So it ignores comments, docstrings, formatting and any
Python code that merely shares a module with a kernel.
"""

import ast
import hashlib
import inspect
import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from nearvoice.engine.runtime import abi, kernels, simd

# Every binary also depends on the code that translates the kernels.
_COMPILER_SOURCES = (
    *(Path(__file__).with_name(f"{name}.py") for name in ("frontend", "simd", "dot_product")),
    Path(__file__).with_name("backend.py"),
    Path(simd.__file__),
)


def hash_values(*values: object) -> str:
    """Return the SHA-256 of the `repr` of `values`, in hexadecimal."""
    return hashlib.sha256(repr(values).encode()).hexdigest()


def hash_kernels(exports: Iterable[Callable[..., Any]]) -> str:
    """Return a hash of `exports`, their ABI, all that they refer to, and the compiler."""
    visited: dict[object, int] = {}
    descriptions = [
        (abi.get_signature_symbol(function), _describe_value(function, visited))
        for function in exports
    ]
    return hash_values(descriptions, _describe_compiler())


@cache
def _describe_compiler() -> list[str]:
    return [ast.unparse(_parse_code(path.read_text("utf-8"))) for path in _COMPILER_SOURCES]


def _describe_value(value: Any, visited: dict[object, int]) -> object:
    match value:
        case FunctionType() if _is_first_party(value.__module__):
            return _describe_function(value, visited)
        case ModuleType() | FunctionType():
            return value.__name__
        case type() if _is_first_party(value.__module__):
            return ast.unparse(_parse_code(inspect.getsource(value)))
        case np.ndarray() | float():
            array = np.asarray(value)
            # The last bits of a computed float64 depend on the CPU. Kernels compute in float32.
            data = array.astype(np.float32) if array.dtype == np.float64 else array
            return (array.dtype.str, array.shape, hashlib.sha256(data.tobytes()).hexdigest())
        case tuple():
            return (getattr(value, "_fields", ()), [_describe_value(v, visited) for v in value])
        case _:
            return repr(value)


def _describe_function(function: FunctionType, visited: dict[object, int]) -> object:
    if function in visited:
        return visited[function]
    visited[function] = len(visited)
    tree = _parse_code(inspect.getsource(function))
    referenced_values = [*_find_referenced_values(function, tree), function.__defaults__]
    return (
        ast.unparse(tree),
        kernels.IS_INLINE.get(function),
        [_describe_value(value, visited) for value in referenced_values],
    )


def _find_referenced_values(function: FunctionType, tree: ast.Module) -> Iterator[object]:
    """Yield the globals, closure variables and module attributes that the body of `tree` reads."""
    module = sys.modules[function.__module__]
    code = function.__code__
    closure = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))

    def resolve(node: ast.AST) -> Any:
        match node:
            case ast.Name(name) if name in closure:
                return closure[name].cell_contents
            case ast.Name(name) if name not in (*code.co_varnames, *code.co_cellvars):
                return getattr(module, name, None)
            case ast.Attribute(parent, name):
                owner = resolve(parent)
                if isinstance(owner, ModuleType) and _is_first_party(owner.__name__):
                    return getattr(owner, name)
        return None

    for statement in tree.body[0].body:
        for node in ast.walk(statement):
            if (value := resolve(node)) is not None:
                yield value


def _parse_code(source: str) -> ast.Module:
    """Parse `source` without its docstrings."""
    tree = ast.parse(textwrap.dedent(source))
    for node in ast.walk(tree):
        has_scope = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef)
        if has_scope and ast.get_docstring(node) is not None:
            del node.body[0]
    return tree


def _is_first_party(module_name: str) -> bool:
    top_level_name = module_name.partition(".")[0]
    return top_level_name != "numpy" and top_level_name not in sys.stdlib_module_names
