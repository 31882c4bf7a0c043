"""Names of listeners and situations. app/static/hearing/names.js compares them the same way."""

import unicodedata
from collections.abc import Collection
from typing import Annotated

import msgspec

from ..errors import InputError

MAX_NAME_LENGTH = 100

Name = Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_NAME_LENGTH)]


def check_name(kind: str, name: str) -> None:
    """Raise `InputError` if `name` is blank or too long. `kind` is its owner, such as "profile"."""
    if not name.strip() or len(name) > MAX_NAME_LENGTH:
        raise InputError(
            f"a {kind}'s name must have 1 to {MAX_NAME_LENGTH} characters, not {len(name.strip())}"
        )


def normalise_name(name: str) -> str:
    """Return a key that ignores case, Unicode form, spacing and invisible format characters."""
    visible = "".join(char for char in name if unicodedata.category(char) != "Cf")
    # Upper case first, so that ß equals ss. JavaScript has no casefold().
    return " ".join(unicodedata.normalize("NFKC", visible).upper().lower().split())


def find_name(names: Collection[str], text: str) -> str | None:
    """Return the member of `names` that equals `text`, or else the first with the same key."""
    if text in names:
        return text
    key = normalise_name(text)
    return next((name for name in names if normalise_name(name) == key), None)
