"""Allocates an engine's struct, and fills the tables for its sample rate."""

from functools import cache, lru_cache
from typing import Any

from ..engine.dsp import filterbank
from ..engine.dsp.stft_config import StftConfig
from ..engine.runtime.abi import get_struct_symbol
from ..engine.runtime.kernels import Bytes
from ..engine.runtime.structs import allocate_struct, build_struct_dtype
from ..engine.state import Engine
from ..errors import InputError

type StateSnapshot = tuple[
    str, bytes
]  # an identifier of the struct's layout, and its `state` field


@lru_cache(16)
def get_tables_image(sample_rate: int) -> Bytes:
    """Return the bytes of the `Tables` struct for `sample_rate`."""
    memory, tables = allocate_struct(filterbank.Tables)
    filterbank.fill_tables(tables, StftConfig.from_sample_rate(sample_rate))
    return memory


def get_field_bytes(memory: Bytes, name: str) -> Bytes:
    """Return a view of the bytes of the `Engine` field `name`."""
    fields: Any = build_struct_dtype(Engine).fields
    dtype, offset = fields[name]
    return memory[offset : offset + dtype.itemsize]


def create_engine(
    sample_rate: int, input_channels: int, output_channels: int
) -> tuple[Bytes, Engine]:
    """Return a new engine twice: as bytes for the kernels, and as a record with named fields."""
    memory, engine = allocate_struct(Engine)
    get_field_bytes(memory, "tables")[:] = get_tables_image(sample_rate)
    engine.input_channels = input_channels
    engine.output_channels = output_channels
    return memory, engine


def save_state(memory: Bytes) -> StateSnapshot:
    """Return a picklable copy of an engine's signal state."""
    return _get_layout_id(), get_field_bytes(memory, "state").tobytes()


def restore_state(memory: Bytes, snapshot: StateSnapshot) -> None:
    """Load `snapshot` into an engine. Raise `InputError` if its struct layout differs."""
    layout_id, state = snapshot
    if layout_id != _get_layout_id():
        raise InputError(
            "this stream was pickled by another version of nearvoice; create a new one"
        )
    get_field_bytes(memory, "state")[:] = memoryview(state)


@cache
def _get_layout_id() -> str:
    return get_struct_symbol(Engine)
