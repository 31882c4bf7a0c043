"""Averages weights files that descend from one training run."""

import argparse
import shlex
import sys
from pathlib import Path

import torch
from torch import nn

from . import export


@torch.no_grad()
def average_weights(paths: list[Path], coefficients: list[float]) -> nn.Module:
    """Return the mean of the models in `paths`, weighted by `coefficients`."""
    models = [export.load_weights(path) for path in paths]
    for parameters in zip(*(model.parameters() for model in models), strict=True):
        terms = (c * parameter for c, parameter in zip(coefficients, parameters, strict=True))
        parameters[0].copy_(sum(terms) / sum(coefficients))
    return models[0]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.blend", description=__doc__)
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--coefficients", type=float, nargs="+", help="by default, equal")
    parser.add_argument("--output", type=Path, required=True)
    options = parser.parse_args()
    model = average_weights(options.paths, options.coefficients or [1] * len(options.paths))
    metadata = export.read_metadata(options.paths[0])
    command = f"{metadata['training_command']}; {parser.prog} {shlex.join(sys.argv[1:])}"
    export.save_weights(model, options.output, command, metadata["data_manifest_sha256"])


if __name__ == "__main__":
    main()
