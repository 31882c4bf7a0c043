"""Copies and pickles of objects with native memory behave as the original, independently of it."""

import copy
import pickle

import numpy as np
import pytest

from nearvoice.fitting import DigitTest, Fitting, SoundSearch

pytestmark = pytest.mark.parametrize(
    "duplicate",
    [copy.copy, copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))],
    ids=["copy", "deepcopy", "pickle"],
)


def continue_comparisons(procedure):
    """Answer the pending pair and five more, and return all that is observable."""
    for choice in "abbaab":
        procedure.answer(choice)
        procedure.next_pair()
    return procedure.answers, procedure.best(), procedure.confidence


@pytest.mark.parametrize("procedure_class", [Fitting, SoundSearch])
def test_paired_comparisons(duplicate, procedure_class):
    original = procedure_class(seed=None)
    original.next_pair()
    continue_comparisons(original)
    copied = duplicate(original)
    result = continue_comparisons(copied)
    assert len(original.answers) == 6
    assert continue_comparisons(original) == result


def test_digit_test(duplicate):
    original = DigitTest(situation="pub")
    for _ in range(5):
        original.answer(original.spoken)
    copied = duplicate(original)
    assert np.array_equal(copied.sound(), original.sound())
    for test in (copied, original):
        assert len(test.trials) == 5
        while not test.done:
            test.answer(test.spoken if test.snr_db > -5 else "000")
    assert copied.result() == original.result()
    assert copied.result().situation == "pub"
