"""Registers the kernels with Numba, and translates exported functions to LLVM bitcode."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import llvmlite.binding as llvm
import numba
from numba import extending
from numba.core import cgutils, codegen, cpu

from nearvoice.engine.runtime import kernels, structs

from . import simd  # noqa: F401  (registers the SIMD lowerings)

OPTIONS: dict[str, Any] = {
    "_nrt": False,  # without Numba's runtime, allocation is a compile error
    "error_model": "numpy",
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},  # not "nnan": NaN checks must survive
}
_SCALAR_TYPES = {
    int: numba.int64,
    kernels.Address: numba.types.CPointer(numba.float32),
    None: numba.void,
}
_registered_kernels: set[Callable[..., Any]] = set()


@extending.type_callable(kernels.view_float_array)
def _type_view_float_array(context: Any) -> Any:
    return lambda address, shape: numba.types.Array(numba.float32, getattr(shape, "count", 1), "C")


@extending.lower_builtin(kernels.view_float_array, numba.types.CPointer, numba.types.Any)
def _lower_view_float_array(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """`numba.carray` would need Numba's runtime."""
    address, shape = arguments
    array = context.make_array(signature.return_type)(context, builder)
    sizes = cgutils.unpack_tuple(builder, shape) if signature.return_type.ndim > 1 else [shape]
    item_bytes = context.get_constant(numba.intp, 4)
    strides = [item_bytes]
    for size in sizes[:0:-1]:
        strides.insert(0, builder.mul(strides[0], size))
    context.populate_array(
        array, data=address, shape=sizes, strides=strides, itemsize=item_bytes, meminfo=None
    )
    return array._getvalue()


def register_kernels() -> None:
    """Make the kernels of every imported module callable from Numba-compiled code."""
    for function, is_inline in kernels.IS_INLINE.items():
        if function not in _registered_kernels:
            extending.register_jitable(forceinline=is_inline, **OPTIONS)(function)
            _registered_kernels.add(function)


def make_record_cast(struct: type) -> Any:
    """Return an intrinsic that casts a byte array to `struct`, for calls to JIT-compiled code.

    Numba takes microseconds to infer the type of a record argument, but not of a byte array.
    """

    def cast_to_record(typing_context: Any, memory: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            address = context.make_array(memory)(context, builder, arguments[0]).data
            return builder.bitcast(address, context.get_value_type(signature.return_type))

        return _get_numba_type(struct)(memory), generate

    return extending.intrinsic(cast_to_record)


def emit_bitcode(exports: Sequence[Callable[..., Any]]) -> bytes:
    """Return one module that defines each of `exports` by name, with the C calling convention.

    Afterwards this process cannot run JIT-compiled kernels.
    """
    register_kernels()
    context = llvm.create_context()
    modules = []
    for function in exports:
        *parameters, result = map(_get_numba_type, inspect.get_annotations(function).values())
        with _disable_jit_code_generation():
            compiled = numba.cfunc(result(*parameters), **OPTIONS)(function)
        module = llvm.parse_assembly(compiled.inspect_llvm(), context)
        module.get_function(compiled.native_name).name = function.__name__
        modules.append(module)
    for module in modules[1:]:
        modules[0].link_in(module)
    return modules[0].as_bitcode()


def _get_numba_type(hint: Any) -> Any:
    """A struct becomes a record, which is passed as one pointer."""
    if structs.is_struct(hint):
        return numba.from_dtype(structs.build_struct_dtype(hint))
    return _SCALAR_TYPES[hint]


@contextmanager
def _disable_jit_code_generation() -> Iterator[None]:
    """Numba would generate host code for every kernel, which takes a third of its time."""
    library_class = codegen.JITCodeLibrary
    with (
        patch.object(library_class, "_finalize_specific", lambda _: None),
        patch.object(library_class, "get_pointer_to_function", lambda self, _: self.finalize()),
        # Numba needs a distinct built-in method as each entry point, and never calls it.
        patch.object(cpu.CPUContext, "get_executable", lambda *_: [].copy),
    ):
        yield
