"""Models to and from the engine's weights files: 8-bit matrices, with a scale for each output."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from nearvoice.engine.nn.architecture import ARCHITECTURE, WEIGHTS_FORMAT, WEIGHTS_VERSION

from .models.detector import Detector
from .models.network import Network

MODEL_CLASSES = {"network": Network, "detector": Detector}


def create_model(model_type: str, sizes: dict[str, int]) -> nn.Module:
    """Return a new model, with `sizes` in place of those of the engine's architecture."""
    return MODEL_CLASSES[model_type](ARCHITECTURE._replace(**sizes))


def save_weights(model: nn.Module, path: Path, command: str, data_hash: str) -> None:
    """Write `model`, with the training `command` and the hash of its data's manifest."""
    metadata = {
        "format": WEIGHTS_FORMAT,
        "version": WEIGHTS_VERSION,
        "model": next(name for name, cls in MODEL_CLASSES.items() if type(model) is cls),
        "architecture": model.architecture._asdict(),
        "training_command": command,
        "data_manifest_sha256": data_hash,
    }
    arrays = {"metadata": np.frombuffer(json.dumps(metadata).encode(), np.uint8)}
    for name, module in model.named_modules():
        tensors = {
            key: value.numpy(force=True) for key, value in module.named_parameters(recurse=False)
        }
        if not isinstance(module, nn.Linear | nn.LSTM):
            arrays |= {f"{name}.{key}".lstrip("."): value for key, value in tensors.items()}
            continue
        matrix = np.hstack([value for key, value in tensors.items() if key.startswith("weight")])
        scale = abs(matrix).max(axis=1).clip(1e-12) / 127
        biases = [value for key, value in tensors.items() if key.startswith("bias")]
        arrays[f"{name}.weights"] = np.round(matrix.T / scale).astype(np.int8)
        arrays[f"{name}.scale"] = scale
        arrays[f"{name}.bias"] = sum(biases, np.zeros_like(scale))
    partial_path = path.with_suffix(".part.npz")
    np.savez(partial_path, allow_pickle=False, **arrays)
    partial_path.replace(path)


def read_metadata(path: Path) -> dict[str, Any]:
    """Return what `save_weights` recorded beside the arrays."""
    with np.load(path) as arrays:
        return json.loads(arrays["metadata"].tobytes())


@torch.no_grad()
def load_weights(path: Path) -> nn.Module:
    """Return the model of a weights file, on the CPU, with its 8-bit weights as float32."""
    metadata = read_metadata(path)
    model = create_model(metadata["model"], metadata["architecture"])
    with np.load(path) as stored:
        arrays = {name: torch.tensor(array) for name, array in stored.items()}
    for name, module in model.named_modules():
        parameters = dict(module.named_parameters(recurse=False))
        if isinstance(module, nn.Linear | nn.LSTM):
            matrix = (arrays[f"{name}.weights"] * arrays[f"{name}.scale"]).T
            bias = arrays[f"{name}.bias"]
            values = [matrix, bias]
            if isinstance(module, nn.LSTM):
                matrices = matrix.split([module.input_size, module.hidden_size], 1)
                values = [*matrices, bias, torch.zeros_like(bias)]
        else:
            values = [arrays[f"{name}.{key}".lstrip(".")] for key in parameters]
        for parameter, value in zip(parameters.values(), values, strict=False):
            parameter.copy_(value)
    return model
