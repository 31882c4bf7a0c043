"""Optional dependencies, which pyproject.toml groups into extras."""

import importlib.util

from .errors import MissingExtraError


def require_extra(extra: str, *module_names: str) -> None:
    """Raise `MissingExtraError`, with the install command, if a module is not installed."""
    missing = [name for name in module_names if importlib.util.find_spec(name) is None]
    if missing:
        raise MissingExtraError(
            f"missing optional dependencies: {', '.join(missing)}. "
            f"In the nearvoice directory, run: pip install '.[{extra}]'"
        )
