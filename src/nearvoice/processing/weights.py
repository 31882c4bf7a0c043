"""Loads and validates weights files. Streams share the resulting structs, and never write to them.

A weights file is an .npz archive. Its array `metadata` holds JSON, and the other arrays are named
after the fields of the model's struct. `training/export.py` writes it.
"""

import zipfile
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, get_args

import msgspec
import numpy as np
from numpy.typing import NDArray

from .. import bundled
from ..engine.nn import architecture, detector, layers, network
from ..engine.runtime.kernels import Bytes
from ..engine.runtime.structs import allocate_struct, is_struct
from ..errors import InputError
from ..io import input_registry

MAX_UNPACKED_MB = 32


class _Metadata(msgspec.Struct):
    format: str
    version: int
    model: str
    architecture: dict[str, int]
    training_command: str
    data_manifest_sha256: str | None


_STRUCTS: dict[str, type] = {"network": network.Weights, "detector": detector.Weights}


def load_network_weights(path: str | Path | None = None) -> Bytes:
    """Return the memory of the enhancement network's `Weights` struct.

    Parameters
    ----------
    path : str or Path, optional
        A weights file. The default is the bundled one.

    Raises
    ------
    InputError
        If the file is not a complete weights file for the engine's architecture.
    OSError
        If the file cannot be opened.
    """
    if path is None:
        return _load_struct("network", bundled.get_weights_path("network"))
    status = Path(path).stat()
    input_registry.register_input(Path(path))
    return _load_struct("network", Path(path).resolve(), (status.st_mtime_ns, status.st_size))


def load_detector_weights() -> Bytes:
    """Return the memory of the speech detector's `Weights` struct."""
    return _load_struct("detector", bundled.get_weights_path("detector"))


@lru_cache(8)
def _load_struct(model: str, path: Path, file_version: object = None) -> Bytes:
    """`file_version` is part of the cache key, so that a rewritten file is read again."""
    fields: Any
    memory, fields = allocate_struct(_STRUCTS[model])
    try:
        arrays = _read_arrays(path)
        _check_metadata(arrays.pop("metadata"), model)
        for name, hint, field in _iter_parameters(_STRUCTS[model], fields):
            _fill_parameter(arrays, name, hint, field)
        if arrays:
            raise ValueError(f"it has arrays that the {model} does not use: {', '.join(arrays)}")
    except (ValueError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path}: cannot be used as weights: {error}") from None
    return memory


def _read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_MB * 10**6:
            raise ValueError(f"unpacked, it exceeds the limit of {MAX_UNPACKED_MB} MB")
    with np.load(path) as arrays:
        if "metadata" not in arrays:
            raise ValueError("it has no metadata; write it with `python -m training.train`")
        return dict(arrays)


def _check_metadata(encoded: NDArray[Any], model: str) -> None:
    metadata = msgspec.json.decode(encoded.tobytes(), type=_Metadata)
    expected = {
        "format": architecture.WEIGHTS_FORMAT,
        "version": architecture.WEIGHTS_VERSION,
        "model": model,
    } | architecture.ARCHITECTURE._asdict()
    actual = msgspec.structs.asdict(metadata) | metadata.architecture
    for name, value in expected.items():
        if actual.get(name) != value:
            raise ValueError(f"its {name} is {actual.get(name)!r}, and the engine needs {value!r}")


def _iter_parameters(struct: type, fields: Any, prefix: str = "") -> Iterator[tuple[str, Any, Any]]:
    """Yield the dotted name, the annotation and a view of each layer and each plain array."""
    for name, hint in struct.__annotations__.items():
        field = fields[name]
        if is_struct(hint) and not issubclass(hint, layers.LinearLayer):
            yield from _iter_parameters(hint, field, f"{prefix}{name}.")
        elif not is_struct(hint) and field.dtype.names:  # Annotated[list[Struct], count]
            (element,) = get_args(get_args(hint)[0])
            for index, item in enumerate(field):
                yield from _iter_parameters(element, item, f"{prefix}{name}.{index}.")
        else:
            yield prefix + name, hint, field


def _fill_parameter(arrays: dict[str, NDArray[Any]], name: str, hint: Any, field: Any) -> None:
    if is_struct(hint):
        layers.fill_layer(
            field,
            _pop_array(arrays, f"{name}.weights", hint.SHAPE, np.int8),
            _pop_array(arrays, f"{name}.scale", hint.SHAPE[1:], np.float32),
            _pop_array(arrays, f"{name}.bias", hint.SHAPE[1:], np.float32),
        )
    else:
        field[:] = _pop_array(arrays, name, field.shape, np.float32)


def _pop_array(
    arrays: dict[str, NDArray[Any]], name: str, shape: tuple[int, ...], dtype: type
) -> NDArray[Any]:
    if name not in arrays:
        raise ValueError(f"the array {name} is missing")
    array = arrays.pop(name)
    if array.shape != shape or array.dtype != dtype:
        raise ValueError(
            f"{name} must be {np.dtype(dtype)} of shape {shape}, not {array.dtype} of shape "
            f"{array.shape}"
        )
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds NaN or infinity")
    return array
