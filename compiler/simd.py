"""Lowers `nearvoice.engine.runtime.simd` to target-independent LLVM vector instructions."""

import inspect
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from nearvoice.engine.runtime import simd
from nearvoice.engine.runtime.simd import ACCUMULATOR_COUNT, VECTOR_WIDTH

from . import dot_product
from .dot_product import shuffle_vector, splat

_FLAGS = ("contract", "reassoc", "nsz")


class _VectorType(types.Type):
    def __init__(self, vector: ir.VectorType) -> None:
        super().__init__(f"Vector{vector.count}{vector.element}")
        self.vector = vector


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, numba_type.vector)


_VECTOR = _VectorType(ir.VectorType(ir.FloatType(), VECTOR_WIDTH))
_ACCUMULATORS = _VectorType(dot_product.ACCUMULATORS_TYPE)
_VECTOR_PAIR = types.UniTuple(_VECTOR, 2)
_ARRAY_AND_OFFSET = (types.Array, types.Integer)


def _register_lowering(function: Any, result: Any, *arguments: Any) -> Callable[[Any], Any]:
    """Register the decorated IR generator as Numba's implementation of `function`."""

    def typer(*argument_types: Any) -> Any:
        return result

    typer.__signature__ = inspect.signature(function)
    type_callable(function)(lambda context: typer)
    return lower_builtin(function, *arguments)


def _emit_pointer(
    context: Any,
    builder: Any,
    signature: Any,
    arguments: Any,
    count: int,
    array: int = 0,
    index: int = 1,
) -> Any:
    """Return a pointer to `count` elements at `arguments[array][arguments[index]]`."""
    array_type, index_type = signature.args[array], signature.args[index]
    data = context.make_array(array_type)(context, builder, arguments[array]).data
    vector = ir.VectorType(context.get_data_type(array_type.dtype), count)
    start = context.cast(builder, arguments[index], index_type, types.intp)
    return builder.bitcast(builder.gep(data, [start]), vector.as_pointer())


@_register_lowering(simd.load, _VECTOR, *_ARRAY_AND_OFFSET)
def _lower_load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(
        _emit_pointer(context, builder, signature, arguments, VECTOR_WIDTH), align=1
    )


@_register_lowering(simd.store, types.none, *_ARRAY_AND_OFFSET, _VECTOR)
def _lower_store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    builder.store(
        arguments[2], _emit_pointer(context, builder, signature, arguments, VECTOR_WIDTH), align=1
    )
    return context.get_dummy_value()


@_register_lowering(simd.load_halves, _VECTOR, *_ARRAY_AND_OFFSET, types.Integer)
def _lower_load_halves(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    addresses = (
        _emit_pointer(context, builder, signature, arguments, 4, 0, index) for index in (1, 2)
    )
    return shuffle_vector(
        builder, range(VECTOR_WIDTH), *(builder.load(address, align=1) for address in addresses)
    )


@_register_lowering(simd.store_halves, types.none, *_ARRAY_AND_OFFSET, types.Integer, _VECTOR)
def _lower_store_halves(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    for index, lanes in ((1, range(4)), (2, range(4, VECTOR_WIDTH))):
        address = _emit_pointer(context, builder, signature, arguments, 4, 0, index)
        builder.store(shuffle_vector(builder, lanes, arguments[3]), address, align=1)
    return context.get_dummy_value()


def _lower_operator(operation: Any, instruction: str) -> None:
    type_callable(operation)(lambda context: lambda a, b: _VECTOR if a == b == _VECTOR else None)
    lower_builtin(operation, _VECTOR, _VECTOR)(
        lambda context, builder, signature, pair: getattr(builder, instruction)(*pair, flags=_FLAGS)
    )


_lower_operator(operator.add, "fadd")
_lower_operator(operator.sub, "fsub")
_lower_operator(operator.mul, "fmul")


def _lower_shuffle(function: Any) -> None:
    masks = function(np.arange(VECTOR_WIDTH), np.arange(VECTOR_WIDTH, 2 * VECTOR_WIDTH))

    @_register_lowering(function, _VECTOR_PAIR, _VECTOR, _VECTOR)
    def generate(context: Any, builder: Any, signature: Any, pair: Any) -> Any:
        results = [shuffle_vector(builder, mask.tolist(), *pair) for mask in masks]
        return context.make_tuple(builder, _VECTOR_PAIR, results)


for _function in simd.SHUFFLES:
    _lower_shuffle(_function)


@_register_lowering(simd.broadcast, _VECTOR, types.float32)
def _lower_broadcast(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return splat(builder, arguments[0], VECTOR_WIDTH)


@_register_lowering(simd.init_accumulators, _ACCUMULATORS, *_ARRAY_AND_OFFSET, types.Integer)
def _lower_init_accumulators(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    stored = builder.load(
        _emit_pointer(context, builder, signature, arguments, ACCUMULATOR_COUNT), align=1
    )
    bias = context.cast(builder, arguments[2], signature.args[2], types.int32)
    return builder.add(stored, splat(builder, bias, ACCUMULATOR_COUNT))


@_register_lowering(
    simd.accumulate_winograd,
    _ACCUMULATORS,
    _ACCUMULATORS,
    *_ARRAY_AND_OFFSET,
    *_ARRAY_AND_OFFSET,
    types.Integer,
)
def _lower_accumulate_winograd(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    weights, first, second = (
        builder.load(_emit_pointer(context, builder, signature, arguments, *location), align=1)
        for location in ((4 * ACCUMULATOR_COUNT, 1, 2), (2, 3, 4), (2, 3, 5))
    )
    if signature.args[1].dtype == types.uint8:
        packed = builder.bitcast(weights, dot_product.WEIGHTS_TYPE)
        u, v = builder.and_(packed, packed.type(0xFF)), builder.lshr(packed, packed.type(8))
    else:
        u, v = (
            shuffle_vector(builder, range(offset, offset + 2 * ACCUMULATOR_COUNT), weights)
            for offset in (0, 2 * ACCUMULATOR_COUNT)
        )
    return dot_product.emit_call(builder, [arguments[0], u, first, v, second])


@_register_lowering(simd.convert_accumulators, _VECTOR_PAIR, _ACCUMULATORS)
def _lower_convert_accumulators(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    halves = (
        shuffle_vector(builder, range(offset, offset + VECTOR_WIDTH), arguments[0])
        for offset in (0, VECTOR_WIDTH)
    )
    floats = [builder.sitofp(half, _VECTOR.vector) for half in halves]
    return context.make_tuple(builder, _VECTOR_PAIR, floats)
