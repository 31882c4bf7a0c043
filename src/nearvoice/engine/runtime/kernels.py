"""Types and decorators for kernels, which are plain Python until `compiler/` builds them."""

import ctypes
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, NewType, cast

import numpy as np
from numpy.typing import NDArray

from . import loader
lazy from .abi import get_signature_symbol

type Floats = NDArray[np.float32]
type Bytes = NDArray[np.uint8]
type Shorts = NDArray[np.int16]
type Indices = NDArray[np.uint16]
f32 = np.float32  # a bare 0.5 is a float64 and would widen the whole expression
Address = NewType("Address", int)  # a pointer to float32, which is how an export receives an array
IS_INLINE: dict[Callable[..., Any], bool] = {}  # has an entry for every kernel
_view_buffer = (ctypes.c_char * 0).from_buffer  # rejects a read-only or non-contiguous array


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Declare a kernel that only other kernels call."""
    IS_INLINE[function] = False
    return function


def inline[F: Callable[..., Any]](function: F) -> F:
    """Declare a kernel that is always inlined, so that its caller's loop can be vectorised."""
    IS_INLINE[function] = True
    return function


class export:
    """Declare a kernel that Python or JavaScript calls. Calling it runs the compiled code.

    Its parameters are annotated as structs, `Address` or `int`. Python passes the first two as
    arrays. The first call raises `OSError` if the library was built for another signature.
    """

    def __init__(self, function: Callable[..., int | None]) -> None:
        self.function = function

    @cached_property
    def _compiled(self) -> Callable[..., int]:
        compiled = loader.load_function(self.function.__name__, get_signature_symbol(self.function))
        if self.function.__annotations__["return"] is None:
            compiled.restype = None  # converting a result takes a tenth of the call
        return cast(Callable[..., int], compiled)

    def bind_arguments(self, *arguments: NDArray[Any] | int) -> Callable[[], int]:
        """Return a call with pre-converted arguments. Conversion costs more than the call."""
        return partial(self._compiled, *map(_convert_argument, arguments))

    def __call__(self, *arguments: NDArray[Any] | int) -> int:
        return self._compiled(*map(_convert_argument, arguments))


def _convert_argument(argument: NDArray[Any] | int) -> object:
    """Convert to a ctypes argument. Declaring `argtypes` instead would double a call's cost."""
    if isinstance(argument, np.ndarray):
        return ctypes.byref(_view_buffer(argument))
    return ctypes.c_int64.from_param(argument)


def view_float_array(address: Address, shape: int | tuple[int, ...]) -> Floats:
    """Return a C-contiguous float32 array of `shape` over the memory at `address`."""
    pointer = ctypes.cast(address, ctypes.POINTER(ctypes.c_float))
    return np.ctypeslib.as_array(pointer, np.atleast_1d(shape).tolist())
