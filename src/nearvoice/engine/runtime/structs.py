"""Structs: classes of annotated fields, laid out as aligned NumPy structured types."""

from functools import cache
from typing import Any, cast, get_args

import numpy as np

from .kernels import Bytes, Floats, Indices, Shorts, f32

# A field's type is one of these, a struct, or `Annotated[one of these or list[Struct], *shape]`.
_ELEMENT_DTYPES = {int: "i4", f32: "f4", Floats: "f4", Bytes: "u1", Shorts: "i2", Indices: "u2"}
ALIGNMENT = 64  # bytes: a cache line, and the widest SIMD vector


def is_struct(hint: object) -> bool:
    """Return whether the type annotation `hint` is a struct class."""
    return isinstance(hint, type) and hint not in _ELEMENT_DTYPES


@cache
def build_struct_dtype(struct: type) -> np.dtype[np.void]:
    """Return the structured dtype of a class of annotated fields.

    Each field is aligned to its size rounded up to a power of two, at most `ALIGNMENT` bytes.
    """
    names = []
    formats = []
    offsets = []
    end = 0
    for name, hint in struct.__annotations__.items():
        dtype = _build_field_dtype(hint)
        offset = _round_up(end, min(ALIGNMENT, 1 << (dtype.itemsize - 1).bit_length()))
        names.append(name)
        formats.append(dtype)
        offsets.append(offset)
        end = offset + dtype.itemsize
    size = _round_up(end, ALIGNMENT)
    return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": size})


def allocate_struct[S](struct: type[S]) -> tuple[Bytes, S]:
    """Allocate zeroed, aligned memory for `struct`.

    Returns
    -------
    memory : ndarray of uint8
        The bytes, to pass to an exported kernel.
    fields : S
        A view of the same memory with the fields as attributes.
    """
    dtype = build_struct_dtype(cast(type, struct))
    buffer = np.zeros(dtype.itemsize + ALIGNMENT, np.uint8)
    offset = -buffer.ctypes.data % ALIGNMENT
    memory = buffer[offset : offset + dtype.itemsize]
    return memory, memory.view(dtype).view(np.recarray)[0]


def _build_field_dtype(hint: Any) -> np.dtype[Any]:
    if hint in _ELEMENT_DTYPES:
        return np.dtype(_ELEMENT_DTYPES[hint])
    if is_struct(hint):
        return build_struct_dtype(hint)
    element, *shape = get_args(hint)
    return np.dtype((_build_field_dtype(element), tuple(shape)))


def _round_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple
