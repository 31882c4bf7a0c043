"""A real FFT of 256, 512, … points, through Stockham's radix-4 complex FFT of half the size.

Each stage reads the four quarters of its input and writes them interleaved, with a stride of
1, 4, 16, … elements, so no bit-reversal pass is needed.
"""

from typing import Annotated

import numpy as np

from ..runtime.kernels import Floats, f32, inline, kernel
from ..runtime.simd import (
    VECTOR_WIDTH,
    broadcast,
    deinterleave,
    interleave,
    load,
    load_halves,
    reverse_halves,
    store,
    store_halves,
)

MAX_SIZE = 4096
MAX_HALF_SIZE = MAX_SIZE // 2
MAX_BINS = MAX_HALF_SIZE + 1
BIN_PADDING = VECTOR_WIDTH**2  # loops may read this far past the last bin
TWIDDLE_ROWS = 6  # the real and imaginary parts of w, w² and w³

type Complex = tuple[Floats, Floats]  # a vector of real parts, and one of imaginary parts
type Radix4Output = tuple[Complex, Complex, Complex, Complex]


class Spectrum:
    re: Annotated[Floats, MAX_BINS + BIN_PADDING]
    im: Annotated[Floats, MAX_BINS + BIN_PADDING]


class Plan:
    half_size: int
    twiddles: Annotated[Floats, 2, TWIDDLE_ROWS * MAX_HALF_SIZE // 4]  # for strides 1 and 4
    split: Spectrum


class Workspace:
    a: Spectrum
    b: Spectrum


def fill_plan(plan: Plan, size: int) -> None:
    plan.half_size = half = size // 2
    first_indices = np.arange(half // 4)
    # In the order that `_store_first_stage` writes.
    second_indices = first_indices[::4].reshape(-1, 2, 4).transpose(0, 2, 1).repeat(4)
    for table, k in zip(plan.twiddles, (first_indices, second_indices), strict=True):
        w = np.exp(-2j * np.pi / half * k.reshape(-1, 1, VECTOR_WIDTH) * np.arange(1, 4)[:, None])
        table[: TWIDDLE_ROWS * k.size] = np.stack([w.real, w.imag], axis=2).ravel()
    split = -0.5j * np.exp(-2j * np.pi / size * np.arange(half))
    plan.split.re[:half], plan.split.im[:half] = split.real, split.imag


@inline
def _load_complex(z: Spectrum, k: int) -> Complex:
    return load(z.re, k), load(z.im, k)


@inline
def _store_complex(z: Spectrum, k: int, value: Complex) -> None:
    store(z.re, k, value[0])
    store(z.im, k, value[1])


@inline
def _load_reversed(z: Spectrum, k: int) -> Complex:
    return reverse_halves(load_halves(z.re, k - 3, k - 7), load_halves(z.im, k - 3, k - 7))


@inline
def _store_reversed(z: Spectrum, k: int, value: Complex) -> None:
    re, im = reverse_halves(value[0], value[1])
    store_halves(z.re, k - 3, k - 7, re)
    store_halves(z.im, k - 3, k - 7, im)


@inline
def _multiply_complex(a: Complex, b: Complex) -> Complex:
    return a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]


@inline
def _add_and_subtract(a: Complex, b: Complex) -> tuple[Complex, Complex]:
    return (a[0] + b[0], a[1] + b[1]), (a[0] - b[0], a[1] - b[1])


@inline
def _compute_butterfly(x: Spectrum, k: int, quarter: int) -> Radix4Output:
    """Return the 4-point DFT of element `k` of each quarter."""
    even, a = _add_and_subtract(_load_complex(x, k), _load_complex(x, k + 2 * quarter))
    odd, b = _add_and_subtract(_load_complex(x, k + quarter), _load_complex(x, k + 3 * quarter))
    first, third = _add_and_subtract(even, odd)
    return first, (a[0] + b[1], a[1] - b[0]), third, (a[0] - b[1], a[1] + b[0])


@inline
def _apply_twiddles(z: Radix4Output, table: Floats, k: int) -> Radix4Output:
    offset = TWIDDLE_ROWS * k
    return (
        z[0],
        _multiply_complex(z[1], (load(table, offset), load(table, offset + VECTOR_WIDTH))),
        _multiply_complex(
            z[2], (load(table, offset + 2 * VECTOR_WIDTH), load(table, offset + 3 * VECTOR_WIDTH))
        ),
        _multiply_complex(
            z[3], (load(table, offset + 4 * VECTOR_WIDTH), load(table, offset + 5 * VECTOR_WIDTH))
        ),
    )


@inline
def _store_first_stage(y: Floats, k: int, a: Floats, b: Floats, c: Floats, d: Floats) -> None:
    """Store eight butterflies in the order 0 4 1 5 2 6 3 7, which needs fewer shuffles."""
    (a, c), (b, d) = interleave(a, c), interleave(b, d)
    (a, b), (c, d) = interleave(a, b), interleave(c, d)
    store(y, 4 * k, a)
    store(y, 4 * k + VECTOR_WIDTH, b)
    store(y, 4 * k + 2 * VECTOR_WIDTH, c)
    store(y, 4 * k + 3 * VECTOR_WIDTH, d)


@inline
def _store_second_stage(y: Floats, k: int, a: Floats, b: Floats, c: Floats, d: Floats) -> None:
    """Store eight butterflies, and undo the permutation of `_store_first_stage`."""
    offset = 4 * k - 2 * (k & (4 * VECTOR_WIDTH - 1))
    store_halves(y, offset, offset + 64, a)
    store_halves(y, offset + 4, offset + 68, b)
    store_halves(y, offset + 8, offset + 72, c)
    store_halves(y, offset + 12, offset + 76, d)


@kernel
def _run_first_stages(plan: Plan, work: Workspace) -> None:
    """Run the two stages whose stride is under the vector width, from `work.a` to `work.a`."""
    quarter = plan.half_size >> 2
    for k in range(0, quarter, VECTOR_WIDTH):
        a, b, c, d = _apply_twiddles(_compute_butterfly(work.a, k, quarter), plan.twiddles[0], k)
        _store_first_stage(work.b.re, k, a[0], b[0], c[0], d[0])
        _store_first_stage(work.b.im, k, a[1], b[1], c[1], d[1])
    for k in range(0, quarter, VECTOR_WIDTH):
        a, b, c, d = _apply_twiddles(_compute_butterfly(work.b, k, quarter), plan.twiddles[1], k)
        _store_second_stage(work.a.re, k, a[0], b[0], c[0], d[0])
        _store_second_stage(work.a.im, k, a[1], b[1], c[1], d[1])


@kernel
def _run_stage(plan: Plan, x: Spectrum, y: Spectrum, stride: int) -> None:
    quarter = plan.half_size >> 2
    for k in range(0, quarter, VECTOR_WIDTH):
        first = k & -stride
        a, b, c, d = _compute_butterfly(x, k, quarter)
        if first:  # a group shares the twiddles of its first index; those of index 0 are 1
            w = plan.twiddles[0][np.uint32(TWIDDLE_ROWS * first) :]
            b = _multiply_complex(b, (broadcast(w[0]), broadcast(w[VECTOR_WIDTH])))
            c = _multiply_complex(
                c, (broadcast(w[2 * VECTOR_WIDTH]), broadcast(w[3 * VECTOR_WIDTH]))
            )
            d = _multiply_complex(
                d, (broadcast(w[4 * VECTOR_WIDTH]), broadcast(w[5 * VECTOR_WIDTH]))
            )
        offset = k + 3 * first
        _store_complex(y, offset, a)
        _store_complex(y, offset + stride, b)
        _store_complex(y, offset + 2 * stride, c)
        _store_complex(y, offset + 3 * stride, d)


@kernel
def _transform_complex(plan: Plan, work: Workspace) -> Spectrum:
    """Return the complex FFT of `work.a`, which is one of the workspace's two buffers."""
    _run_first_stages(plan, work)
    z, spare = work.a, work.b
    stride = 16
    while 4 * stride <= plan.half_size:
        _run_stage(plan, z, spare, stride)
        z, spare = spare, z
        stride *= 4
    if stride < plan.half_size:  # an odd power of two ends with a stage of radix 2
        for k in range(0, stride, VECTOR_WIDTH):
            low, high = _add_and_subtract(_load_complex(z, k), _load_complex(z, k + stride))
            _store_complex(z, k, low)
            _store_complex(z, k + stride, high)
    return z


@inline
def _split_real(plan: Plan, z: Complex, mirror: Complex, k: int) -> tuple[Complex, Complex]:
    """Convert between the half-size complex FFT and the real FFT, at `k` and `half - k`."""
    re, im = mirror
    even_re, even_im = broadcast(f32(0.5)) * (z[0] + re), broadcast(f32(0.5)) * (z[1] - im)
    odd_re, odd_im = _multiply_complex((z[0] - re, z[1] + im), _load_complex(plan.split, k))
    return (even_re + odd_re, even_im + odd_im), (even_re - odd_re, odd_im - even_im)


@kernel
def forward(plan: Plan, work: Workspace, x: Floats, window: Floats, out: Spectrum) -> None:
    """Write the real FFT of `x` times `window` to `out`."""
    half = plan.half_size
    for k in range(0, half, VECTOR_WIDTH):
        n = 2 * k
        a = load_halves(x, n, n + 8) * load_halves(window, n, n + 8)
        b = load_halves(x, n + 4, n + 12) * load_halves(window, n + 4, n + 12)
        _store_complex(work.a, k, deinterleave(a, b))
    z = _transform_complex(plan, work)
    z.re[half], z.im[half] = z.re[0], z.im[0]
    for k in range(0, half // 2, VECTOR_WIDTH):
        low, high = _split_real(plan, _load_complex(z, k), _load_reversed(z, half - k), k)
        _store_complex(out, k, low)
        _store_reversed(out, half - k, high)
    out.re[half // 2], out.im[half // 2] = z.re[half // 2], -z.im[half // 2]


@kernel
def inverse_tail(plan: Plan, work: Workspace, z: Spectrum, tail: Floats) -> None:
    """Write the last `len(tail)` samples, an even count, of the inverse FFT of `z`."""
    half = plan.half_size
    zero = broadcast(f32(0))
    # The inverse is the forward transform between two conjugations.
    for k in range(0, half // 2, VECTOR_WIDTH):
        a, b = _load_complex(z, k), _load_reversed(z, half - k)
        low, high = _split_real(plan, (a[0], zero - a[1]), (b[0], zero - b[1]), k)
        _store_complex(work.a, k, low)
        _store_reversed(work.a, half - k, high)
    work.a.re[half // 2], work.a.im[half // 2] = z.re[half // 2], z.im[half // 2]
    signal = _transform_complex(plan, work)
    pair_count = len(tail) // 2
    re, im = signal.re[half - pair_count :], signal.im[half - pair_count :]
    scale = f32(1) / f32(half)
    for k in range(pair_count):
        tail[2 * k], tail[2 * k + 1] = re[k] * scale, -im[k] * scale
