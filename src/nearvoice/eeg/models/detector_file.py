"""The detector file: safetensors arrays, with the `Description` as JSON in the metadata."""

from pathlib import Path

import msgspec
import numpy as np
import safetensors
import safetensors.numpy
import torch

from ...errors import InputError
from ...io import input_registry, storage
from ..preprocessing.acoustic_detector import matches_fingerprint
from ..preprocessing.preprocessor import Preprocessor
from .classifier import Classifier
from .description import Description

_CLASSIFIER_PREFIX = "model."


def write_detector_file(
    path: Path, description: Description, preprocessor: Preprocessor, classifier: Classifier
) -> None:
    """Write the file atomically."""
    weights = {
        _CLASSIFIER_PREFIX + key: tensor.numpy() for key, tensor in classifier.state_dict().items()
    }
    arrays = {
        key: np.ascontiguousarray(array) for key, array in (preprocessor.arrays | weights).items()
    }
    metadata = {"description": msgspec.json.encode(description).decode()}
    storage.write_bytes(path, safetensors.numpy.save(arrays, metadata))


def read_detector_file(path: Path) -> tuple[Description, Preprocessor, Classifier]:
    """Read a file of any version. Raises `InputError` if it is damaged or cannot be reproduced."""
    input_registry.register_input(path)
    try:
        with safetensors.safe_open(path, "np") as file:
            description = Description.decode(file.metadata()["description"], path)
        arrays = safetensors.numpy.load_file(path)
        weights = {
            key.removeprefix(_CLASSIFIER_PREFIX): torch.tensor(arrays.pop(key))
            for key in list(arrays)
            if key.startswith(_CLASSIFIER_PREFIX)
        }
        input_weight = weights.get("layers.0.weight_ih_l0", weights["head.0.weight"])
        classifier = Classifier(description.architecture, input_weight.shape[1])
        classifier.load_state_dict(weights)
    except (safetensors.SafetensorError, KeyError, TypeError, RuntimeError) as error:
        message = f"{path}: damaged, or not a nearvoice EEG detector: {error}"
        raise InputError(message.splitlines()[0]) from None
    fingerprint = description.acoustic_fingerprint
    if description.inputs == "fused" and not matches_fingerprint(fingerprint or []):
        raise InputError(
            f"{path}: it was trained with another acoustic detector than the installed one, so "
            f"its results would change. Use nearvoice {description.trained_with or '0.4.0'}, or "
            "train it again"
        )
    return description, Preprocessor(arrays, description.removed), classifier.eval()
