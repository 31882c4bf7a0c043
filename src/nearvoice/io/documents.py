"""Versioned JSON documents. Each names its format and version, and is validated when read."""

from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import msgspec

from ..errors import InputError
from . import input_registry, storage


def _parse_number(text: str) -> float:
    """Parse 2.0 as the integer 2, since JavaScript does not distinguish them."""
    number = float(text)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


_DECODER = msgspec.json.Decoder(float_hook=_parse_number)


class _Header(msgspec.Struct):
    format: str
    version: Annotated[int, msgspec.Meta(ge=1)]


class Document(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """The base of stored documents. Subclasses give `format` and `version` their defaults."""

    LIMIT_MB: ClassVar[int] = 8

    format: str
    version: int

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read `path`, of at most `LIMIT_MB`, and `decode` it."""
        return cls.decode(storage.read_text(path, cls.LIMIT_MB), path)

    @classmethod
    def decode(cls, text: str, path: Path) -> Self:
        """Parse, migrate and validate `text`. `path` is only for error messages.

        Raises
        ------
        InputError
            If `text` is invalid, has another format, or has a newer version.
        """
        defaults = {field.name: field.default for field in msgspec.structs.fields(cls)}
        try:
            data = _DECODER.decode(text)
            header = msgspec.convert(data, _Header)
            if header.format != defaults["format"]:
                raise InputError(
                    f"{path}: this is a {header.format!r}, not a {defaults['format']!r}"
                )
            if header.version > defaults["version"]:
                raise InputError(
                    f"{path}: saved by a newer nearvoice (version {header.version} of the format; "
                    f"this one reads up to {defaults['version']}). Upgrade nearvoice to open it"
                )
            data = cls.migrate(data, header.version) | {"version": defaults["version"]}
            document = msgspec.convert(data, cls, str_keys=True)
            _reject_unknown_fields(data, msgspec.to_builtins(document, str_keys=True), "$")
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"{path}: damaged, or not a {defaults['format']}: {error}") from None
        return document

    @classmethod
    def migrate(cls, data: dict[str, Any], version: int) -> dict[str, Any]:
        """Convert the raw JSON of any `version` to the current one. A new field needs no code."""
        return data

    def write(self, path: Path) -> None:
        """Write atomically. Raise `InputError` if the old or the new content would not `read`."""
        if path.exists():
            self.read(path)
        content = msgspec.json.format(msgspec.json.encode(self), indent=1)
        if len(content) > self.LIMIT_MB * 10**6:
            raise InputError(f"{path}: would be larger than the limit of {self.LIMIT_MB} MB")
        try:
            msgspec.json.decode(content, type=type(self))
        except msgspec.DecodeError as error:
            raise InputError(f"{path}: not saved: {error}") from None
        input_registry.allow_update(path)
        storage.write_bytes(path, content + b"\n")


def _reject_unknown_fields(raw: object, decoded: Any, json_path: str) -> None:
    """Raise if `raw` has a key that `decoded` lacks, which the next write would lose.

    msgspec ignores the unknown fields of a dataclass.
    """
    if isinstance(raw, dict):
        for key, value in raw.items():
            if key not in decoded:
                raise msgspec.ValidationError(f"unknown field `{key}` - at `{json_path}`")
            _reject_unknown_fields(value, decoded[key], f"{json_path}.{key}")
    elif isinstance(raw, list):
        for index, value in enumerate(raw):
            _reject_unknown_fields(value, decoded[index], f"{json_path}[{index}]")
