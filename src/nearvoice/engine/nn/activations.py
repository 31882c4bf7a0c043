"""The float32 steps between linear layers: the LSTM cell and residual sums."""

from ..runtime.fastmath import tanh
from ..runtime.kernels import Floats, f32, inline, kernel


@inline
def _compute_gate(x: f32) -> f32:
    """Return the sigmoid, with only the absolute precision that a gate needs."""
    return f32(0.5) + f32(0.5) * tanh(f32(0.5) * x)


@inline
def step_lstm(gates: Floats, cell: Floats, hidden: Floats) -> None:
    """Update `cell` and `hidden`. Gates are in the order input, forget, candidate, output."""
    size = len(cell)
    for j in range(size):
        candidate = _compute_gate(gates[j]) * tanh(gates[2 * size + j])
        cell[j] = _compute_gate(gates[size + j]) * cell[j] + candidate
    for j in range(size):
        hidden[j] = _compute_gate(gates[3 * size + j]) * tanh(cell[j])


@kernel
def add_rows_with_relu(x: Floats, addend: Floats) -> None:
    """Replace the two-dimensional `x` by the positive part of `x + addend`."""
    for i in range(x.size):
        x.flat[i] = max(x.flat[i] + addend.flat[i], f32(0))
