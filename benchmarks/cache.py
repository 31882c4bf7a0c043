"""Disk cache for peers' outputs, scores and transcripts."""

from functools import cache

from joblib import Memory

from .config import get_config


def call_cached(function, *arguments):
    """Return `function(*arguments)`, cached by the function's name and the arguments' contents.

    The key omits the function's source, so delete the cache directory after changing a cached
    function or a peer's version. Never cache a function whose result depends on nearvoice.
    """
    return _open_cache(get_config().cache_directory)(function.__name__, arguments, function)


@cache
def _open_cache(directory):
    return Memory(directory, verbose=0).cache(_call_function, ignore=["function"])


def _call_function(name, arguments, function):
    return function(*arguments)
