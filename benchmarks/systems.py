"""nearvoice, its peers and external systems behind one interface.

A system is a function from an `Item` to its output, aligned with `Item.noisy` and at its rate.
"""

from fnmatch import fnmatch
from functools import partial

import numpy as np
import soxr

import nearvoice as nv
from testbed.levels import measure_level_db

from .config import get_config
from .peers import ENHANCEMENT_PEERS, PEER_PYTHON, run_peer
from .testsets import SPEECH_DBFS
lazy from . import external

UNPROCESSED = "Unprocessed"


def get_model_options():
    """Return the keyword arguments of `nearvoice.Enhancer` that `--model` sets."""
    return {"model": get_config().model}


def enhance(*arguments, **options):
    """Call `nearvoice.enhance` with the model that `--model` selects."""
    return nv.enhance(*arguments, **get_model_options() | options)


def create_enhancer(*arguments, **options):
    """Create a `nearvoice.Enhancer` with the model that `--model` selects."""
    return nv.Enhancer(*arguments, **get_model_options() | options)


def create_nearvoice_system(settings=None, **options):
    """Return nearvoice as a system, with the given arguments of `nearvoice.enhance`."""
    return lambda item: enhance(item.noisy, item.sample_rate, settings, **options)


def create_peer_system(name):
    """Return the peer `name` as a system."""
    return partial(_run_at_nominal_level, lambda item: run_peer(name, item.noisy, item.sample_rate))


def create_resampled_system(system, sample_rate):
    """Return a system that runs `system` on input resampled to `sample_rate`."""

    def run_resampled(item):
        noisy = soxr.resample(item.noisy, item.sample_rate, sample_rate)
        output = system(item._replace(noisy=noisy, sample_rate=sample_rate))
        restored = soxr.resample(np.pad(output, (0, 4)), sample_rate, item.sample_rate)
        return restored[: len(item.noisy)]

    return run_resampled


def select_systems(section_systems, peer_names=ENHANCEMENT_PEERS):
    """Return the systems of a comparison that `--systems` selects, by name and in table order.

    Parameters
    ----------
    section_systems : dict of str to system
        The section's own rows, which follow the unprocessed input, peers and external systems.
    peer_names : sequence of str
        The peers to include if they are installed.

    Raises
    ------
    InputError
        If `--systems` selects no system.
    """
    config = get_config()
    systems = {UNPROCESSED: lambda item: item.noisy}
    if PEER_PYTHON.exists():
        systems |= {name: create_peer_system(name) for name in peer_names}
    systems |= section_systems
    selected = {name: system for name, system in systems.items() if is_system_selected(name)}
    for name, command in config.commands.items():
        selected[name] = partial(_run_at_nominal_level, partial(external.run_command, command))
    for name, directory in config.output_directories.items():
        selected[name] = partial(external.read_output, directory)
    if not selected:
        raise nv.InputError(f"--systems selects none of this section's systems: {list(systems)}")
    return selected


def is_system_selected(name):
    """Return whether `--systems` selects the system `name`."""
    return any(fnmatch(name, pattern) for pattern in get_config().system_patterns)


def _run_at_nominal_level(system, item):
    """Raise phone-level input to −26 dBFS, at which other systems are trained, and scale back."""
    if not item.is_phone_level:
        return system(item)
    gain = np.float32(10 ** ((SPEECH_DBFS - measure_level_db(item.noisy)) / 20))
    return system(item._replace(noisy=item.noisy * gain)) / gain
