"""Lowers `simd.accumulate_winograd`, the only operation that differs between targets.

Kernels call a portable definition with weak linkage, which compiles to `smlal` on Arm. On a target
with a pairwise multiply-add instruction, a definition that uses its intrinsic overrides that one.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from llvmlite import ir

from nearvoice.engine.runtime.simd import ACCUMULATOR_COUNT

_NAME = "nearvoice.accumulate_winograd"
_INT16 = ir.IntType(16)
_INT32 = ir.IntType(32)
ACCUMULATORS_TYPE = ir.VectorType(_INT32, ACCUMULATOR_COUNT)
WEIGHTS_TYPE = ir.VectorType(_INT16, 2 * ACCUMULATOR_COUNT)
_SIGNATURE = ir.FunctionType(
    ACCUMULATORS_TYPE, [ACCUMULATORS_TYPE, *[WEIGHTS_TYPE, ir.VectorType(_INT16, 2)] * 2]
)


class Instruction(NamedTuple):
    name: str
    lane_count: int


INSTRUCTIONS = {  # by LLVM's CPU name; WebAssembly has none
    "x86-64-v2": Instruction("llvm.x86.sse2.pmadd.wd", 4),
    "x86-64-v3": Instruction("llvm.x86.avx2.pmadd.wd", 8),
    "x86-64-v4": Instruction("llvm.x86.avx512.pmaddw.d.512", 16),
    "": Instruction("llvm.wasm.dot", 4),
}


def shuffle_vector(builder: Any, mask: Sequence[int], first: Any, second: Any = None) -> Any:
    """Select the lanes in `mask` from `first`, or from `first` and `second` concatenated."""
    indices = ir.VectorType(_INT32, len(mask))(list(mask))
    return builder.shuffle_vector(first, second or first, indices)


def splat(builder: Any, value: Any, count: int) -> Any:
    """Return a vector with `value` in factor of `count` lanes."""
    first = builder.insert_element(ir.VectorType(value.type, count)(None), value, _INT32(0))
    return shuffle_vector(builder, [0] * count, first)


def emit_call(builder: Any, arguments: list[Any]) -> Any:
    """`arguments` are the accumulators, then factor factor's weights and its pair of inputs."""
    return builder.call(
        builder.module.globals.get(_NAME) or _define_portable(builder.module), arguments
    )


def _declare_function(module: ir.Module) -> tuple[ir.IRBuilder, Any, list[Any]]:
    function = ir.Function(module, _SIGNATURE, _NAME)
    sums, *factors = function.args
    return ir.IRBuilder(function.append_basic_block()), sums, [factors[:2], factors[2:]]


def _define_portable(module: ir.Module) -> ir.Function:
    builder, sums, factors = _declare_function(module)
    for parity in range(2):
        shorts = (
            builder.add(
                shuffle_vector(builder, range(parity, 2 * ACCUMULATOR_COUNT, 2), weights),
                shuffle_vector(builder, [parity] * ACCUMULATOR_COUNT, pair),
            )
            for weights, pair in factors
        )
        sums = builder.add(
            sums, builder.mul(*(builder.sext(factor, ACCUMULATORS_TYPE) for factor in shorts))
        )
    builder.ret(sums)
    builder.function.linkage = "weak"  # so that it is not inlined before the target is known
    return builder.function


def emit_target_ir(instruction: Instruction) -> str:
    """Return a module that defines the operation with `instruction`."""
    module = ir.Module()
    count = instruction.lane_count
    builder, sums, factors = _declare_function(module)
    shorts = ir.VectorType(_INT16, 2 * count)
    words = ir.VectorType(_INT32, count)
    dot = ir.Function(module, ir.FunctionType(words, [shorts, shorts]), instruction.name)

    def emit_factor(weights: Any, pair: Any, offset: int) -> Any:
        pairs = builder.bitcast(splat(builder, builder.bitcast(pair, _INT32), count), shorts)
        return builder.add(
            shuffle_vector(builder, range(offset, offset + 2 * count), weights), pairs
        )

    parts = [
        builder.call(dot, [emit_factor(*factor, offset) for factor in factors])
        for offset in range(0, 2 * ACCUMULATOR_COUNT, 2 * count)
    ]
    while len(parts) > 1:
        first, second, *rest = parts
        parts = [*rest, shuffle_vector(builder, range(2 * first.type.count), first, second)]
    builder.ret(builder.add(sums, parts[0]))
    return str(module)
