"""The networks of paper 3, and a linear baseline."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ...samples import Floats
from .gru import run_gru

type HiddenState = list[Tensor | None]  # one per GRU layer

DROPOUT_PROBABILITY = 0.2
DENSE_SIZE = 4
# The GRU layers' sizes, and the activation of the dense layer, if there is one.
ARCHITECTURES: dict[str, tuple[tuple[int, ...], type[nn.Module] | None]] = {
    "gru1": ((128, 32, 8), nn.Sigmoid),  # for the paper's first dataset
    "gru2": ((128, 64, 32), nn.ReLU),  # for its second
    "linear": ((), None),
    "continuation": ((64, 32), None),
}
DETECTOR_ARCHITECTURES = ("gru1", "gru2", "linear")
_INFERENCE_BATCH_FRAMES = 4096  # bounds the memory of the gate activations


class Classifier(nn.Module):
    """Classifies each frame of a sequence. The attribute names are keys in detector files."""

    def __init__(self, architecture: str, feature_count: int, class_count: int = 2) -> None:
        super().__init__()
        hidden_sizes, activation = ARCHITECTURES[architecture]
        sizes = (feature_count, *hidden_sizes)
        self.layers = nn.ModuleList(nn.GRU(*size_pair) for size_pair in pairwise(sizes))
        if activation:
            self.head = nn.Sequential(
                nn.Linear(sizes[-1], DENSE_SIZE), activation(), nn.Linear(DENSE_SIZE, class_count)
            )
        else:
            self.head = nn.Sequential(nn.Linear(sizes[-1], class_count))

    def forward(self, frames: Tensor, dropout_generator: torch.Generator | None = None) -> Tensor:
        """Return logits (frames, batch, classes) for `frames` (frames, batch, features).

        Dropout applies if `dropout_generator` is given. `nn.Dropout` would share one generator
        between threads, which makes parallel training irreproducible.
        """
        has_dense_layer = len(self.head) > 1
        for index, layer in enumerate(self.layers):
            assert isinstance(layer, nn.GRU)
            frames = run_gru(layer, frames)
            precedes_dense_layer = has_dense_layer and index == len(self.layers) - 1
            if dropout_generator is not None and not precedes_dense_layer:
                mask = torch.rand(frames.shape, generator=dropout_generator).ge_(
                    DROPOUT_PROBABILITY
                )
                frames = frames * mask.div_(1 - DROPOUT_PROBABILITY)
        logits: Tensor = self.head(frames)
        return logits

    def predict_proba(self, sequences: Sequence[Floats]) -> list[Floats]:
        """Return probabilities (frames, classes) for each of `sequences` (frames, features)."""
        batch = pad_sequence([torch.from_numpy(sequence) for sequence in sequences]).numpy()
        probabilities, _ = self.predict_block(batch)
        return [probabilities[: len(sequence), index] for index, sequence in enumerate(sequences)]

    @torch.inference_mode()
    def predict_block(
        self, frames: Floats, state: HiddenState | None = None
    ) -> tuple[Floats, HiddenState]:
        """Return probabilities (frames, batch, classes), and the state for the next block."""
        state = list(state or [None] * len(self.layers))
        step = max(_INFERENCE_BATCH_FRAMES // frames.shape[1], 1)
        outputs = []
        for activations in torch.from_numpy(frames).split(step):
            for index, layer in enumerate(self.layers):
                activations, state[index] = layer(activations, state[index])
            outputs.append(self.head(activations).softmax(-1))
        return torch.cat(outputs).numpy(), state
