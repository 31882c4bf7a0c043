"""Quantised linear layers.

Weights have 8 bits. Each layer scales its input to 16 bits by its largest magnitude, so that
nothing is clipped, and sums the products exactly. Winograd's identity halves the multiplications,
which many processors execute more slowly than additions:

    x₁w₁ + x₂w₂ = (x₁ + w₂)(x₂ + w₁) − x₁x₂ − w₁w₂

x₁ runs over the first half of a row and x₂ over the second. The sum of x₁x₂ serves all of that
row's outputs, and the sum of w₁w₂ is precomputed.
"""

from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ..runtime.kernels import Bytes, Floats, Shorts, f32, inline, kernel
from ..runtime.simd import (
    ACCUMULATOR_COUNT,
    VECTOR_WIDTH,
    Accumulators,
    accumulate_winograd,
    broadcast,
    convert_accumulators,
    init_accumulators,
    load,
    store,
)

WEIGHT_STRIDE = 4 * ACCUMULATOR_COUNT  # weights for two inputs from each half of a row
BATCHED_TILE = ACCUMULATOR_COUNT  # a layer writes whole tiles of outputs
LINEAR_TILE = 2 * ACCUMULATOR_COUNT
ROWS_PER_PASS = 4
WEIGHT_ZERO_POINT = 128  # unsigned bytes are quicker to widen
MAX_QUANTISED_INPUT = 2**15 - 2 * WEIGHT_ZERO_POINT  # leaves room in 16 bits to add a weight
ROUNDING_CONSTANT = f32(1.5 * 2**23)  # adding it leaves the nearest integer in the lowest bits


class LinearLayer:
    """The base of the struct types that `define_linear` and `define_batched_linear` return."""

    SHAPE: ClassVar[tuple[int, int]]  # inputs, outputs


def round_up(count: int, tile: int) -> int:
    """Return the smallest multiple of `tile` that is at least `count`."""
    return -(-count // tile) * tile


def check_multiple(name: str, size: int, tile: int) -> int:
    """Return `size`. Raises ValueError if the kernels would overrun a buffer of that size."""
    if size % tile:
        raise ValueError(f"{name} must be a multiple of {tile}, not {size}")
    return size


def define_batched_linear(input_size: int, output_size: int) -> Any:
    """Return a struct type for `apply_batched_linear`. Its weights are stored widened."""
    return _define_layer(input_size, output_size, Shorts, BATCHED_TILE)


def define_linear(input_size: int, output_size: int) -> Any:
    """Return a struct type for `apply_linear`. Its weights stay 8-bit, to fit the cache."""
    return _define_layer(input_size, output_size, Bytes, LINEAR_TILE)


def _define_layer(input_size: int, output_size: int, weight_type: Any, tile: int) -> Any:
    """Weights lie in tiles of outputs, in the order in which they are read."""
    check_multiple("input_size", input_size, 4)
    padded_size = round_up(output_size, tile)
    fields = {
        "weights": Annotated[weight_type, padded_size // tile, input_size * tile],
        "offset": Annotated[int, padded_size],
        "scale": Annotated[Floats, padded_size],
        "bias": Annotated[Floats, padded_size],
    }
    namespace = {"__annotations__": fields, "SHAPE": (input_size, output_size)}
    return type("Layer", (LinearLayer,), namespace)


def fill_layer(layer: Any, weights: NDArray[np.int8], scale: Floats, bias: Floats) -> None:
    """Store `weights` (in, out) in `layer`, which computes x @ weights × scale + bias."""
    input_size, output_size = weights.shape
    tile_count = len(layer["weights"])
    padded = np.pad(weights, ((0, 0), (0, len(layer["bias"]) - output_size)))
    first, second = np.split(padded.astype(np.int32) + WEIGHT_ZERO_POINT, 2)
    layer["offset"][:] = (WEIGHT_ZERO_POINT**2 - first * second).sum(axis=0)
    shape = (2, input_size // 4, 2, tile_count, -1, ACCUMULATOR_COUNT)
    order = (3, 1, 4, 5, 2, 0) if layer["weights"].dtype == np.uint8 else (3, 1, 4, 0, 5, 2)
    tiles = np.stack([second, first]).reshape(shape).transpose(order)
    layer["weights"][:] = tiles.reshape(tile_count, -1)
    layer["scale"][:output_size] = scale
    layer["bias"][:output_size] = bias


@kernel
def _quantise(x: Floats, input_size: int, out: Shorts) -> f32:
    """Scale `x` so that no sum of `input_size` products overflows. Returns the inverse scale."""
    largest = f32(1e-10).view(np.int32)
    for i in range(x.size):  # magnitudes are ordered as their bits are, and integers vectorise
        largest = max(largest, np.int32(f32(x.flat[i]).view(np.int32) & 0x7FFFFFFF))
    limit = min(MAX_QUANTISED_INPUT, (2**31 - 1) // (WEIGHT_ZERO_POINT * input_size))
    scale = f32(limit) / np.int32(largest).view(np.float32)
    for i in range(x.size):
        out[i] = f32(x.flat[i] * scale + ROUNDING_CONSTANT).view(np.int32)
    return f32(f32(1) / scale)


@inline
def _dequantise_tile(layer: Any, index: int, sums: Accumulators, scale: f32, out: Floats) -> None:
    low, high = convert_accumulators(sums)
    store(out, index, low * (load(layer.scale, index) * broadcast(scale)) + load(layer.bias, index))
    index += VECTOR_WIDTH
    store(
        out, index, high * (load(layer.scale, index) * broadcast(scale)) + load(layer.bias, index)
    )


@kernel
def _compute_row_offset(x: Shorts, half: int) -> int:
    """Return minus what `accumulate_winograd` would sum if every weight were zero."""
    total = np.int32(0)
    second = x[half:]
    for i in range(half):
        product = np.int16(x[i] + WEIGHT_ZERO_POINT) * np.int16(second[i] + WEIGHT_ZERO_POINT)
        total = np.int32(total - product)
    return int(total)


@kernel
def apply_batched_linear(layer: Any, x: Floats, quantised: Shorts, out: Floats) -> None:
    """Apply `layer` to evenly spaced rows of `x`, which may overlap: one for each row of `out`.

    The row count is a multiple of `ROWS_PER_PASS`: each weight is loaded once for four products.
    """
    input_size = layer.weights.shape[1] // BATCHED_TILE
    half = input_size // 2
    stride = (x.size - input_size) // (len(out) - 1)
    scale = _quantise(x, input_size, quantised)
    for row_pass in range(len(out) // ROWS_PER_PASS):
        row = ROWS_PER_PASS * row_pass
        xa, xb = quantised[row * stride :], quantised[(row + 1) * stride :]
        xc, xd = quantised[(row + 2) * stride :], quantised[(row + 3) * stride :]
        offset_a, offset_b = _compute_row_offset(xa, half), _compute_row_offset(xb, half)
        offset_c, offset_d = _compute_row_offset(xc, half), _compute_row_offset(xd, half)
        for tile in range(len(layer.weights)):
            weights = layer.weights[tile]
            index = tile * BATCHED_TILE
            a = init_accumulators(layer.offset, index, offset_a)
            b = init_accumulators(layer.offset, index, offset_b)
            c = init_accumulators(layer.offset, index, offset_c)
            d = init_accumulators(layer.offset, index, offset_d)
            for pair in range(half // 2):
                start = pair * WEIGHT_STRIDE
                i, j = 2 * pair, 2 * pair + half
                a = accumulate_winograd(a, weights, start, xa, i, j)
                b = accumulate_winograd(b, weights, start, xb, i, j)
                c = accumulate_winograd(c, weights, start, xc, i, j)
                d = accumulate_winograd(d, weights, start, xd, i, j)
            _dequantise_tile(layer, index, a, scale, out[row])
            _dequantise_tile(layer, index, b, scale, out[row + 1])
            _dequantise_tile(layer, index, c, scale, out[row + 2])
            _dequantise_tile(layer, index, d, scale, out[row + 3])


@kernel
def apply_linear(layer: Any, x: Floats, quantised: Shorts, out: Floats) -> None:
    """Apply `layer` to all of `x`. `out` holds the outputs, rounded up to `LINEAR_TILE`."""
    input_size = layer.weights.shape[1] // LINEAR_TILE
    half = input_size // 2
    scale = _quantise(x, input_size, quantised)
    offset = _compute_row_offset(quantised, half)
    for tile in range(len(layer.weights)):
        weights = layer.weights[tile]
        index = tile * LINEAR_TILE
        a = init_accumulators(layer.offset, index, offset)
        b = init_accumulators(layer.offset, index + ACCUMULATOR_COUNT, offset)
        for pair in range(half // 2):
            start = 2 * pair * WEIGHT_STRIDE
            i, j = 2 * pair, 2 * pair + half
            a = accumulate_winograd(a, weights, start, quantised, i, j)
            b = accumulate_winograd(b, weights, start + WEIGHT_STRIDE, quantised, i, j)
        _dequantise_tile(layer, index, a, scale, out)
        _dequantise_tile(layer, index + ACCUMULATOR_COUNT, b, scale, out)
