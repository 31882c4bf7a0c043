import numba
import numpy as np
import pytest

from compiler.frontend import OPTIONS, make_record_cast, register_kernels
from nearvoice.engine.nn import layers
from nearvoice.engine.runtime.structs import allocate_struct


@pytest.mark.slow
@pytest.mark.parametrize(
    ("define_layer", "apply_layer", "input_size", "row_shape"),
    [
        (layers.define_batched_linear, layers.apply_batched_linear, 36, (8,)),
        (layers.define_linear, layers.apply_linear, 600, ()),
    ],
    ids=["batched", "single"],
)
def test_layer_is_a_matrix_product_without_overflow(
    define_layer, apply_layer, input_size, row_shape
):
    """Compiled here, the products take the portable form that the Arm binaries have."""
    rng = np.random.default_rng(0)
    output_size = 64
    struct = define_layer(input_size, output_size)
    weights = rng.integers(-128, 128, (input_size, output_size), np.int8)
    weights[:, 0] = 127
    weights[:, 1] = -128
    scale, bias = rng.random((2, output_size), np.float32) / input_size / 128
    memory, layer = allocate_struct(struct)
    layers.fill_layer(layer, weights, scale, bias)
    register_kernels()
    cast_layer = make_record_cast(struct)

    @numba.njit(**OPTIONS)
    def run_layer(memory, x, quantised, out):
        apply_layer(cast_layer(memory), x, quantised, out)

    out = np.empty((*row_shape, output_size), np.float32)
    shape = (*row_shape, input_size)
    for magnitude in (0, 1e-3, 1, 1e6):
        for pattern in (1, -1, np.sign(weights[:, 2]), rng.uniform(-1, 1, shape)):
            x = np.full(shape, magnitude * np.asarray(pattern, float), np.float32)
            run_layer(memory, x, np.empty(x.size, np.int16), out)
            expected = x.astype(float) @ weights * scale + bias
            np.testing.assert_allclose(out, expected, atol=3e-6 * magnitude + 1e-9, rtol=0)


def test_size_that_would_overrun_a_buffer_is_refused():
    with pytest.raises(ValueError, match="input_size must be a multiple of 4, not 6"):
        layers.define_linear(6, 8)
