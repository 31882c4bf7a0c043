"""The training device: a CUDA GPU if there is one, or else the CPU."""

import torch
from numpy.typing import ArrayLike
from torch import Tensor

HAS_CUDA = torch.cuda.is_available()
DEVICE = torch.device("cuda" if HAS_CUDA else "cpu")


def to_tensor(values: ArrayLike) -> Tensor:
    """Copy `values` to the device as float32."""
    return torch.tensor(values, dtype=torch.float32, device=DEVICE)
