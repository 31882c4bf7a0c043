"""The test sets by name, filtered by `--sets` and `--stride`."""

from fnmatch import fnmatch
from functools import partial

from nearvoice import InputError

from . import conversations, testsets
from .config import get_config

CORPUS_SUBDIRECTORY = "audio/eval"


def _generate_room_items(generate_items, corpus_directory, **options):
    return generate_items(conversations.load_material(corpus_directory), **options)


_generate_answers = partial(
    _generate_room_items,
    conversations.generate_answer_items,
    own_voice_db=conversations.OWN_VOICE_DB,
)
GENERATORS = {
    "paper": testsets.generate_paper_items,
    "paper-high-snr": partial(testsets.generate_paper_items, snrs_db=(0, 5)),
    "everyday": testsets.generate_everyday_items,
    "vbd": testsets.generate_vbd_items,
    "reverberant": testsets.generate_reverberant_items,
    "clean": testsets.generate_clean_items,
    "fullband-pairs": testsets.generate_fullband_pair_items,
    "fullband-mixtures": testsets.generate_fullband_mixture_items,
    "table": partial(_generate_room_items, conversations.generate_table_items),
    "distant": partial(_generate_room_items, conversations.generate_distant_items),
    "near-answers": _generate_answers,
    "far-answers": partial(_generate_answers, far=True),
    "far-alone": partial(_generate_answers, far=True, own_voice_db=None),
}


def is_set_selected(name):
    """Return whether `--sets` selects the set `name`."""
    return any(fnmatch(name, pattern) for pattern in get_config().set_patterns)


def load_items(data_directory, name):
    """Return every `--stride`-th item of the set `name`, as a list of `Item`."""
    items = GENERATORS[name](data_directory / CORPUS_SUBDIRECTORY)
    return list(items)[:: get_config().stride]


def load_sets(data_directory, names):
    """Return a dict from each of `names` that `--sets` selects to its items.

    Raises
    ------
    InputError
        If `--sets` selects none of `names`.
    """
    if not (selected_names := list(filter(is_set_selected, names))):
        raise InputError(f"--sets selects none of this section's sets: {', '.join(names)}")
    return {name: load_items(data_directory, name) for name in selected_names}
