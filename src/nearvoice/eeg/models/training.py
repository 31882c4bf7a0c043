"""Training of one classifier on labelled sequences."""

import copy
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import batched
from typing import NamedTuple

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from torch.optim.adam import adam

from ...samples import Floats
from ..arrays import Indices
from ..recording import IGNORE_INDEX
from .classifier import Classifier

type Example = tuple[Floats, Indices]  # inputs (frames, features), and each frame's class
type ProgressCallback = Callable[[float], object]  # receives each further fraction of the work

CHUNK_FRAMES = 100
MAX_GRADIENT_NORM = 1.0
MIN_LOSS_IMPROVEMENT = 1e-3
VALIDATION_BATCH_SIZE = 256
_GLOBAL_RNG_LOCK = threading.Lock()  # layers initialise their weights from PyTorch's global RNG


class TrainingConfig(NamedTuple):
    """The hyperparameters of gradient descent."""

    max_epochs: int
    batch_size: int
    learning_rate: float
    early_stopping_epochs: int | None  # without a lower validation loss; None never stops early
    use_chunks: bool = False  # train on pieces of `CHUNK_FRAMES`, not on whole sequences
    # The logits of a head with four sigmoid units grow slowly at the GRU layers' learning rate.
    sigmoid_head_rate_factor: float = 1


DEFAULT_DETECTION_CONFIG = TrainingConfig(
    25, 16, 6e-3, 3, use_chunks=True, sigmoid_head_rate_factor=8
)
PAPER_DETECTION_CONFIG = TrainingConfig(200, 1, 1e-3, None)
DEFAULT_CONTINUATION_CONFIG = TrainingConfig(80, 16, 6e-3, 10)
PAPER_CONTINUATION_CONFIG = TrainingConfig(200, 100, 1e-3, 20)


def train_classifier(
    architecture: str,
    training: list[Example],
    validation: list[Example],
    config: TrainingConfig,
    seed: int,
    class_count: int = 2,
    on_progress: ProgressCallback = lambda fraction: None,
) -> Classifier:
    """Return a classifier fitted on `training`. `validation` only decides when to stop."""
    with _GLOBAL_RNG_LOCK, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        classifier = Classifier(architecture, training[0][0].shape[1], class_count)
        dropout_generator = torch.Generator().set_state(torch.get_rng_state())
    if architecture == "linear":
        _fit_logistic_regression(classifier, training)
    else:
        rng = np.random.default_rng(seed)
        with limit_torch_to_one_thread():
            _train_epochs(
                classifier, training, validation, config, rng, dropout_generator, on_progress
            )
    return classifier.eval()


@contextmanager
def limit_torch_to_one_thread() -> Iterator[None]:
    """Disable intra-op parallelism, which only spins on networks this small."""
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(thread_count)


class _Adam:
    """PyTorch's functional Adam. `torch.optim.Adam` imports TorchDynamo: 160 MB and a second."""

    def __init__(self, parameters: list[torch.Tensor], learning_rate: float) -> None:
        self._parameters = parameters
        self._learning_rate = learning_rate
        self._first_moments = [torch.zeros_like(parameter) for parameter in parameters]
        self._second_moments = [torch.zeros_like(parameter) for parameter in parameters]
        self._step_counts = [torch.zeros(()) for _ in parameters]

    @torch.no_grad()
    def step(self) -> None:
        adam(
            self._parameters,
            [parameter.grad for parameter in self._parameters if parameter.grad is not None],
            self._first_moments,
            self._second_moments,
            [],
            self._step_counts,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=self._learning_rate,
            weight_decay=0,
            eps=1e-8,
            maximize=False,
        )


def _fit_logistic_regression(classifier: Classifier, training: list[Example]) -> None:
    inputs, targets = (np.concatenate(arrays) for arrays in zip(*training, strict=True))
    is_valid = targets != IGNORE_INDEX
    regression = LogisticRegression(max_iter=300).fit(inputs[is_valid], targets[is_valid])
    # A zero logit for the first class makes the softmax equal to the sigmoid.
    weight, bias = (
        torch.tensor(np.concatenate([np.zeros_like(array), array]))
        for array in (regression.coef_, regression.intercept_)
    )
    classifier.head.load_state_dict({"0.weight": weight, "0.bias": bias})


def _train_epochs(
    classifier: Classifier,
    training: list[Example],
    validation: list[Example],
    config: TrainingConfig,
    rng: np.random.Generator,
    dropout_generator: torch.Generator,
    on_progress: ProgressCallback,
) -> None:
    head_rate = config.learning_rate
    if any(isinstance(module, torch.nn.Sigmoid) for module in classifier.head):
        head_rate *= config.sigmoid_head_rate_factor
    optimisers = [
        _Adam(list(classifier.layers.parameters()), config.learning_rate),
        _Adam(list(classifier.head.parameters()), head_rate),
    ]
    if config.use_chunks:
        validation = _split_into_chunks(validation, 0)
    best_loss = math.inf
    best_state = classifier.state_dict()  # follows the live weights until a copy replaces it
    epochs_without_improvement = 0
    for _ in range(config.max_epochs):
        examples = training
        if config.use_chunks:
            examples = _split_into_chunks(training, int(rng.integers(CHUNK_FRAMES)))
        batch_count = math.ceil(len(examples) / config.batch_size)
        for indices in np.array_split(rng.permutation(len(examples)), batch_count):
            classifier.zero_grad()
            batch = [examples[index] for index in indices]
            _compute_loss(classifier, batch, dropout_generator).backward()
            torch.nn.utils.clip_grad_norm_(classifier.parameters(), MAX_GRADIENT_NORM)
            for optimiser in optimisers:
                optimiser.step()
            on_progress(1 / config.max_epochs / batch_count)
        if config.early_stopping_epochs:
            loss = _compute_validation_loss(classifier, validation)
            epochs_without_improvement += 1
            if loss < best_loss - MIN_LOSS_IMPROVEMENT:
                best_loss = loss
                best_state = copy.deepcopy(classifier.state_dict())
                epochs_without_improvement = 0
            if epochs_without_improvement >= config.early_stopping_epochs:
                break
    classifier.load_state_dict(best_state)


def _split_into_chunks(examples: list[Example], offset: int) -> list[Example]:
    chunks = [
        (inputs[start : start + CHUNK_FRAMES], targets[start : start + CHUNK_FRAMES])
        for inputs, targets in examples
        for start in range(offset, len(inputs), CHUNK_FRAMES)
    ]
    return [(inputs, targets) for inputs, targets in chunks if (targets != IGNORE_INDEX).any()]


@torch.no_grad()
def _compute_validation_loss(classifier: Classifier, validation: list[Example]) -> float:
    batches = batched(validation, VALIDATION_BATCH_SIZE, strict=False)
    return float(np.mean([_compute_loss(classifier, list(batch)).item() for batch in batches]))


def _compute_loss(
    classifier: Classifier, batch: list[Example], dropout_generator: torch.Generator | None = None
) -> torch.Tensor:
    inputs = pad_sequence([torch.from_numpy(inputs) for inputs, _ in batch])
    targets = pad_sequence(
        [torch.from_numpy(targets) for _, targets in batch], padding_value=IGNORE_INDEX
    )
    logits = classifier(inputs, dropout_generator)
    return functional.cross_entropy(
        logits.flatten(0, 1), targets.flatten(), ignore_index=IGNORE_INDEX
    )
