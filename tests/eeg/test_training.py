"""The GRU's gradients, and parallel training."""

import numpy as np
import pytest
import torch

from nearvoice.eeg.models import training
from nearvoice.eeg.models.classifier import Classifier
from nearvoice.eeg.models.gru import run_gru
from nearvoice.eeg.models.parallel import train_in_parallel

pytestmark = pytest.mark.model


@pytest.mark.parametrize(("frame_count", "batch_size"), [(1, 1), (7, 1), (40, 3)])
def test_gru_gradients_equal_autograd(frame_count, batch_size):
    torch.manual_seed(0)
    layer = torch.nn.GRU(5, 4).double()
    inputs = torch.randn(frame_count, batch_size, 5, dtype=torch.float64, requires_grad=True)
    output_gradient = torch.randn(frame_count, batch_size, 4, dtype=torch.float64)
    variables = [inputs, *layer.parameters()]
    torch.testing.assert_close(
        torch.autograd.grad(run_gru(layer, inputs), variables, output_gradient),
        torch.autograd.grad(layer(inputs)[0], variables, output_gradient),
    )


def test_batched_prediction_equals_the_training_forward_pass():
    torch.manual_seed(0)
    classifier = Classifier("continuation", 5, 3)
    sequences = [torch.randn(length, 5) for length in (2100, 30)]
    outputs = classifier.predict_proba([sequence.numpy() for sequence in sequences])
    for sequence, output in zip(sequences, outputs, strict=True):
        expected = classifier(sequence[:, None])[:, 0].softmax(-1).detach()
        np.testing.assert_allclose(output, expected.numpy(), atol=1e-5)


def test_parallel_training_equals_sequential_training():
    rng = np.random.default_rng(0)
    examples = [(rng.random((250, 5), np.float32), rng.integers(2, size=250))] * 2
    config = training.DEFAULT_DETECTION_CONFIG._replace(max_epochs=3)

    def train_weights(seed, check_cancelled=lambda fraction: None):
        classifier = training.train_classifier(
            "gru1", examples, examples, config, seed, on_progress=check_cancelled
        )
        return torch.nn.utils.parameters_to_vector(classifier.parameters()).detach().numpy()

    expected = [train_weights(seed) for seed in range(3)]
    np.testing.assert_array_equal(
        train_in_parallel(train_weights, range(3), lambda: None), expected
    )


def test_interrupt_cancels_the_remaining_training():
    examples = [(np.ones((20, 5), np.float32), np.arange(20) % 2)]
    finished_epoch_counts = []

    def train(epoch_count, check_cancelled):
        config = training.PAPER_DETECTION_CONFIG._replace(max_epochs=epoch_count)
        training.train_classifier("gru1", examples, examples, config, 0, 2, check_cancelled)
        finished_epoch_counts.append(epoch_count)

    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_in_parallel(train, [3, 3000, 3000], interrupt)
    assert finished_epoch_counts == [3]
