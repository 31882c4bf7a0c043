"""The exception hierarchy. The command line prints each of these exceptions as one line."""


class NearvoiceError(Exception):
    """Base class of the exceptions that nearvoice raises."""


class InputError(NearvoiceError, ValueError):
    """An argument, an array or a file is invalid."""


class MissingExtraError(NearvoiceError, ImportError):
    """An optional dependency is not installed."""


class SoundSystemError(NearvoiceError):
    """The sound server or driver is unresponsive, so no audio device can be used."""

    def __init__(self) -> None:
        super().__init__(
            "the sound server or driver stopped answering. Restart it, and then nearvoice"
        )


def format_error(error: Exception) -> str:
    """Return a one-line message for `error`, without the errno of an `OSError`."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
