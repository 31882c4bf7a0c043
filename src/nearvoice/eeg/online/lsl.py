"""Configuration, clock, inlets and outlets of Lab Streaming Layer. Imports only pylsl."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

lazy import pylsl

from ...errors import NearvoiceError
from ...extras import require_extra

PROBABILITY_STREAM_NAME = "nearvoice-speech"
PLAYBACK_STREAM_NAME = "nearvoice-playback"
RESOLVE_TIMEOUT_S = 1.0
CONNECT_TIMEOUT_S = 5.0
# liblsl multicasts and broadcasts by default. Without KnownPeers it resolves only one stream.
_LOCAL_CONFIG = """
[ports]
IPv6 = disable
[multicast]
ResolveScope = machine
ListenAddress = 127.0.0.1
MachineAddresses = {127.0.0.1}
Interfaces = {127.0.0.1}
[lab]
KnownPeers = {127.0.0.1}
[log]
level = -3
"""


class StreamLostError(NearvoiceError):
    """The outlet of a stream closed or stopped responding."""


def configure_discovery(use_network: bool) -> None:
    """Confine stream discovery to this computer, unless `use_network` is true.

    Call this before any other function here: liblsl reads its configuration once per process.

    Raises
    ------
    MissingExtraError
        If pylsl is not installed.
    """
    require_extra("eeg", "pylsl")
    if not use_network:
        pylsl.set_config_content(_LOCAL_CONFIG)


def get_time_s() -> float:
    """Return the local LSL clock, on which inlets report timestamps."""
    return float(pylsl.local_clock())


def resolve_streams() -> list[Any]:
    """Return the `pylsl.StreamInfo` of each stream that responds within `RESOLVE_TIMEOUT_S`."""
    return list(pylsl.resolve_streams(RESOLVE_TIMEOUT_S))


def create_outlet(
    name: str, stream_type: str, channel_names: list[str], unit: str, sample_rate: float
) -> Any:
    """Return a `pylsl.StreamOutlet` of float32 channels that all have the same `unit`."""
    info = pylsl.StreamInfo(
        name, stream_type, len(channel_names), sample_rate, "float32", source_id=name
    )
    info.set_channel_labels(channel_names)
    info.set_channel_units(unit)
    return pylsl.StreamOutlet(info)


def open_inlet(info: Any) -> Any:
    """Return a connected `pylsl.StreamInlet` whose timestamps are on the local clock.

    Raises
    ------
    StreamLostError
        If the outlet does not respond within `CONNECT_TIMEOUT_S`.
    """
    inlet = pylsl.StreamInlet(
        info, recover=False, processing_flags=pylsl.proc_clocksync, as_numpy=True
    )
    with translate_stream_errors(info.name()):
        inlet.time_correction(CONNECT_TIMEOUT_S)  # the first estimate blocks
        inlet.open_stream(CONNECT_TIMEOUT_S)
    return inlet


@contextmanager
def translate_stream_errors(stream_name: str) -> Iterator[None]:
    """Convert pylsl's connection errors to `StreamLostError`."""
    try:
        yield
    except pylsl.util.LostError, pylsl.util.TimeoutError:
        raise StreamLostError(f"the connection to the stream {stream_name!r} was lost") from None
