"""Muon for hidden matrices and AdamW for the rest.

PyTorch's own Muon works in bfloat16, which most CPUs emulate slowly.
"""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor, nn

MOMENTUM = 0.95
WEIGHT_DECAY = 0.03
MAX_GRADIENT_NORM = 2.0
NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.7750, 2.0315)


class Optimiser:
    """Updates `model` at the rate in the tensor `learning_rate`, which starts at zero."""

    def __init__(self, model: nn.Module) -> None:
        self.parameters = list(model.parameters())
        self.learning_rate = torch.zeros(())
        matrices_by_shape = defaultdict(list)
        others = []
        for name, parameter in model.named_parameters():
            if "weight" in name and "head" not in name:
                matrices_by_shape[parameter.shape].append(parameter)
            else:
                others.append(parameter)
        self.matrix_groups = list(matrices_by_shape.values())
        self.momenta = [torch.zeros_like(torch.stack(group)) for group in self.matrix_groups]
        self.adam = torch.optim.AdamW(
            others,
            self.learning_rate,
            (0.9, 0.98),
            weight_decay=0,
        )

    def step(self, loss: Tensor) -> None:
        """Descend the clipped gradient of `loss`. A non-finite gradient counts as zero."""
        gradients = torch.autograd.grad(loss, self.parameters, materialize_grads=True)
        with torch.no_grad():
            flat = torch.cat([gradient.flatten() for gradient in gradients])
            flat = (flat * (MAX_GRADIENT_NORM / flat.norm()).clamp(max=1)).nan_to_num(0, 0, 0)
            clipped = flat.split([parameter.numel() for parameter in self.parameters])
            for parameter, gradient in zip(self.parameters, clipped, strict=True):
                parameter.grad = gradient.view_as(parameter).clone()
            for group, momentum in zip(self.matrix_groups, self.momenta, strict=True):
                self._step_muon(group, momentum)
            self.adam.step()

    def state_dict(self) -> dict[str, Any]:
        return {"momenta": self.momenta, "adam": self.adam.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.momenta = state["momenta"]
        self.adam.load_state_dict(state["adam"])
        self.adam.param_groups[0]["lr"] = self.learning_rate

    def _step_muon(self, matrices: list[Tensor], momentum: Tensor) -> None:
        gradient = torch.stack([matrix.grad for matrix in matrices])
        momentum.lerp_(gradient, 1 - MOMENTUM)
        direction = _orthogonalise(gradient.lerp(momentum, MOMENTUM))
        update = 0.2 * max(matrices[0].shape) ** 0.5 * direction
        update += WEIGHT_DECAY * torch.stack(matrices)
        torch._foreach_sub_(matrices, list((self.learning_rate * update).unbind()))


def _orthogonalise(matrices: Tensor) -> Tensor:
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalise(matrices.mT).mT
    a, b, c = NEWTON_SCHULZ_COEFFICIENTS
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(5):
        gram = matrices @ matrices.mT
        matrices = matrices.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), matrices, beta=a)
    return matrices
