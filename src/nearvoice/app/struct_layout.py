"""Struct layouts as JSON, from which JavaScript builds typed-array views."""

from typing import Any

import numpy as np

from ..engine.runtime.abi import get_struct_symbol
from ..engine.runtime.structs import build_struct_dtype

# JavaScript sees these nested structs as bytes, which keeps config.json small.
_OPAQUE_FIELDS = {"inputs", "outputs", "scratch", "activations", "response", "tables", "detector"}


def describe_structs(**structs: type) -> dict[str, Any]:
    """Return the layout of each struct, by name, with the ABI symbol that the binary must have."""
    return {
        name: _describe_dtype(build_struct_dtype(struct)) | {"abi": get_struct_symbol(struct)}
        for name, struct in structs.items()
    }


def describe_opaque_structs(**structs: type) -> dict[str, Any]:
    """Like `describe_structs`, for structs that JavaScript sees as bytes."""
    return {
        name: _describe_array(build_struct_dtype(struct)) | {"abi": get_struct_symbol(struct)}
        for name, struct in structs.items()
    }


def _describe_dtype(dtype: np.dtype[Any]) -> dict[str, Any]:
    if not dtype.fields:
        return _describe_array(dtype)
    fields = {}
    for name, (field_dtype, offset, *_) in dtype.fields.items():
        describe = _describe_array if name in _OPAQUE_FIELDS else _describe_dtype
        fields[name] = {"offset": offset, **describe(field_dtype)}
    return {"size": dtype.itemsize, "fields": fields}


def _describe_array(dtype: np.dtype[Any]) -> dict[str, Any]:
    return {"size": dtype.itemsize, "kind": dtype.base.kind}
