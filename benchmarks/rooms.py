"""A phone on a table in measured rooms: competing talkers, a distant talker, and answers."""

import numpy as np

import nearvoice as nv
from nearvoice.measures.intelligibility import compute_stoi

from .catalogue import load_sets
from .common import format_table
from .comparison import compare_systems, describe_handicaps
from .conversations import is_answer_lost
from .ideal_gains import apply_ideal_gains
from .systems import create_nearvoice_system, select_systems
from .testsets import SAMPLE_RATE

SCORED_SET_NAMES = ("table", "distant")
ANSWER_SET_NAMES = ("near-answers", "far-answers", "far-alone")


def run(data_directory, output_directory):
    """Yield PESQ and STOI in the rooms, then the lost answers."""
    items_by_set = load_sets(data_directory, SCORED_SET_NAMES + ANSWER_SET_NAMES)
    own_systems = {
        f"nearvoice, focus `{focus}`": create_nearvoice_system(nv.Settings(focus=focus))
        for focus in ("all", "near", "distant")
    }
    systems = select_systems(own_systems | {"Ideal gains": apply_ideal_gains})
    scored_sets = {name: items for name, items in items_by_set.items() if name in SCORED_SET_NAMES}
    answer_sets = {name: items for name, items in items_by_set.items() if name in ANSWER_SET_NAMES}
    if scored_sets:
        yield from compare_systems(systems, scored_sets)
    if answer_sets:
        rows = [
            [name, *(format_answer_scores(system, items) for items in answer_sets.values())]
            for name, system in systems.items()
            if system is not apply_ideal_gains
        ]
        columns = [f"{name}, of {len(items)}" for name, items in answer_sets.items()]
        yield format_table(["Answers lost / STOI", *columns], rows)
        yield from describe_handicaps(systems, [SAMPLE_RATE])


def format_answer_scores(system, items):
    """Return the number of answers that `system` loses, and their mean STOI."""
    lost_count = 0
    scores = []
    for item in items:
        output = system(item)
        lost_count += is_answer_lost(item, output)
        scores.append(compute_stoi(item.clean, output[item.lead_length :]).stoi)
    return f"{lost_count} / {np.mean(scores):.3f}"
