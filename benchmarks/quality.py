"""One talker in noise, at 16 kHz: PESQ and STOI of every system."""

import nearvoice as nv
from testbed.levels import measure_level_db

from .catalogue import load_sets
from .common import format_table
from .comparison import compare_systems
from .systems import create_nearvoice_system, is_system_selected, select_systems

SET_NAMES = ("paper", "everyday", "vbd", "reverberant", "clean")


def run(data_directory, output_directory):
    """Yield the comparison, then the level change of clean speech at the limits of β."""
    items_by_set = load_sets(data_directory, SET_NAMES)
    own_systems = {
        f"Estimator `{estimator}`": create_nearvoice_system(nv.Settings(estimator=estimator))
        for estimator in ("vad", "tracker")
    }
    systems = select_systems(own_systems | {"nearvoice": create_nearvoice_system()})
    yield from compare_systems(systems, items_by_set)
    if "clean" in items_by_set and is_system_selected("nearvoice"):
        yield tabulate_level_changes(items_by_set["clean"])


def tabulate_level_changes(clean_items):
    """Return a table of the range of level changes that `clean_items` undergo."""

    def format_range(settings):
        system = create_nearvoice_system(settings)
        changes_db = [
            measure_level_db(system(item)) - measure_level_db(item.clean) for item in clean_items
        ]
        return f"{min(changes_db):+.2f} to {max(changes_db):+.2f} dB"

    betas = (0.1, 5)
    rows = [
        [estimator, *(format_range(nv.Settings(beta=beta, estimator=estimator)) for beta in betas)]
        for estimator in ("neural", "tracker")
    ]
    return format_table(["Level change of clean speech", *(f"β = {beta}" for beta in betas)], rows)
