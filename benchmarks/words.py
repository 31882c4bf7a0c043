"""Word error rate of a recogniser, against its own transcript of the dry, clean sentence."""

import jiwer
import numpy as np
import soxr

import nearvoice as nv

from .catalogue import CORPUS_SUBDIRECTORY, load_sets
from .common import extract_scored_span, format_table
from .comparison import REFERENCE_PEER, describe_handicaps
from .intervals import compute_paired_interval, format_interval
from .pair_directory import PairSet
from .recogniser import transcribe_speech
from .systems import UNPROCESSED, create_nearvoice_system, select_systems
from .testsets import SAMPLE_RATE

SET_NAMES = ("table", "paper-high-snr", "everyday")
GENTLE_STRENGTH = 2


def run(data_directory, output_directory):
    """Yield each system's word error rates, and their paired differences from no processing."""
    items_by_set = load_word_sets(data_directory)
    own_systems = {
        "nearvoice": create_nearvoice_system(),
        "nearvoice, focus `near`": create_nearvoice_system(nv.Settings(focus="near")),
        f"nearvoice, strength {GENTLE_STRENGTH}": create_nearvoice_system(
            nv.Settings().with_strength(GENTLE_STRENGTH)
        ),
    }
    systems = select_systems(own_systems, [REFERENCE_PEER])
    items = [item for set_items in items_by_set.values() for item in set_items]
    references = [transcribe_reference(item) for item in items]
    word_counts = np.array([len(reference.split()) for reference in references])
    sentence_names = np.array([item.name for item in items])
    set_names = np.repeat(list(items_by_set), list(map(len, items_by_set.values())))
    masks = {name: set_names == name for name in items_by_set}
    if len(masks) > 1:
        masks["all"] = np.full(len(items), True)

    error_counts = {
        name: count_word_errors(system, items, references) for name, system in systems.items()
    }
    rows = [["Words", *(word_counts[mask].sum() for mask in masks.values())]]
    for name, counts in error_counts.items():
        rates = [counts[mask].sum() / word_counts[mask].sum() for mask in masks.values()]
        rows.append([name, *(f"{rate:.1%}" for rate in rates)])
    yield format_table(["Word error rate", *masks], rows)
    yield from describe_handicaps(systems, {item.sample_rate for item in items})

    if UNPROCESSED in error_counts and len(error_counts) > 1:
        baseline_counts = error_counts.pop(UNPROCESSED)
        rows = []
        for name, counts in error_counts.items():
            differences = 100 * (counts - baseline_counts)
            intervals = [
                compute_paired_interval(differences[mask], sentence_names[mask], word_counts[mask])
                for mask in masks.values()
            ]
            rows.append([name, *(format_interval(interval, 1) for interval in intervals)])
        yield format_table(["Minus unprocessed, points (95% CI)", *masks], rows)


def load_word_sets(data_directory):
    """Return the items by set: a directory's pairs, or the corpus's `SET_NAMES`."""
    if not (data_directory / CORPUS_SUBDIRECTORY).is_dir():
        return {"pairs": list(PairSet(data_directory))}
    return load_sets(data_directory, SET_NAMES)


def transcribe_reference(item):
    """Return the transcript of `item`'s sentence without noise or reverberation."""
    sentence = item.clean if item.dry is None else item.dry
    return transcribe_speech(soxr.resample(sentence, item.sample_rate, SAMPLE_RATE))


def count_word_errors(system, items, references):
    """Return the number of substituted, deleted and inserted words for each of `items`."""
    counts = []
    for item, reference in zip(items, references, strict=True):
        _, output = extract_scored_span(item, system(item))
        alignment = jiwer.process_words(reference, transcribe_speech(output))
        counts.append(alignment.substitutions + alignment.deletions + alignment.insertions)
    return np.array(counts)
