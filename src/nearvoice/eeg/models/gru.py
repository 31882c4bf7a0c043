"""A GRU layer's backward pass in three operations per time step.

On a CPU, autograd records about twenty small operations per step, and their overhead dominates
the training of these networks. Here only the recurrence is sequential, which halves the time.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


def run_gru(layer: nn.GRU, inputs: Tensor) -> Tensor:
    """Return `layer(inputs)[0]`, with the same gradients, for `inputs` (frames, batch, features).

    `layer` must be a single unidirectional layer with biases. Its initial state is zero.
    """
    outputs: Tensor = _GruFunction.apply(layer, inputs, *layer.parameters())
    return outputs


class _GruFunction(torch.autograd.Function):
    """With r, z = σ(Wᵢx + Wₕh) and n = tanh(Wᵢx + r·Wₕh), the next state is (1 − z)·n + z·h."""

    @staticmethod
    def forward(context: Any, layer: nn.GRU, inputs: Tensor, *parameters: Tensor) -> Tensor:
        with torch.inference_mode():
            outputs = layer(inputs)[0]
        outputs = outputs.clone()  # autograd cannot save an inference tensor
        context.save_for_backward(inputs, outputs, *parameters)
        return outputs

    @staticmethod
    def backward(context: Any, output_gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, outputs, input_weight, state_weight, input_bias, state_bias = context.saved_tensors
        frame_count, batch_size, hidden_size = outputs.shape
        gate_shape = (frame_count, batch_size, 3, hidden_size)

        # Given the states, the gates of all steps are independent.
        previous = torch.cat([torch.zeros_like(outputs[:1]), outputs[:-1]])
        from_input = functional.linear(inputs, input_weight, input_bias).view(gate_shape)
        from_state = functional.linear(previous, state_weight, state_bias).view(gate_shape)
        reset, update = (from_input[:, :, :2] + from_state[:, :, :2]).sigmoid_().unbind(2)
        candidate = torch.addcmul(from_input[:, :, 2], reset, from_state[:, :, 2]).tanh_()
        # The derivative of the next state by the input of tanh, then by each part of from_state.
        candidate_slope = (1 - update) * (1 - candidate * candidate)
        reset_slope = candidate_slope * from_state[:, :, 2] * reset * (1 - reset)
        update_slope = (previous - candidate) * update * (1 - update)
        gate_gradient = torch.stack([reset_slope, update_slope, candidate_slope * reset], 2)

        # Backpropagation through time, in place, on views that are created in advance.
        state_gradient = output_gradient.clone(memory_format=torch.contiguous_format)
        states = state_gradient.unbind()
        states_by_gate = state_gradient.unsqueeze(2).unbind()
        gates = gate_gradient.unbind()
        flat_gates = gate_gradient.flatten(2).unbind()
        updates = update.unbind()
        for step in reversed(range(frame_count)):
            gates[step].mul_(states_by_gate[step])
            if step:
                states[step - 1].addmm_(flat_gates[step], state_weight)
                states[step - 1].addcmul_(states[step], updates[step])

        rows = gate_gradient.view(frame_count * batch_size, -1)
        state_weight_gradient = rows.T @ previous.flatten(0, 1)
        state_bias_gradient = rows.sum(0)
        gate_gradient[:, :, 2] = candidate_slope * state_gradient  # now for from_input
        input_gradient = None
        if context.needs_input_grad[1]:
            input_gradient = (rows @ input_weight).view(inputs.shape)
        return (
            None,
            input_gradient,
            rows.T @ inputs.flatten(0, 1),
            state_weight_gradient,
            rows.sum(0),
            state_bias_gradient,
        )
