"""Audio devices and streams, through PortAudio."""

import logging
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Literal
from weakref import WeakSet

lazy import sounddevice

from ..errors import InputError, NearvoiceError, SoundSystemError

type Direction = Literal["input", "output"]
type Device = dict[str, Any]  # as `sounddevice.query_devices` returns it
WASAPI = "Windows WASAPI"
CLOSE_TIMEOUT_S = 3.0  # a working sound system takes a few buffers
_DEVICE_DESCRIPTIONS = {"input": "a microphone", "output": "headphones"}
# The number in a name that a replug can change: ALSA's card, or the instance on Windows.
_INSTANCE_NUMBER = re.compile(r"(?<=\(hw:)\d+|(?<=\()\d+- ")
_open_streams: WeakSet[Any] = WeakSet()
_logger = logging.getLogger(__name__)


def load_sounddevice() -> Any:
    """Return the sounddevice module, or raise `NearvoiceError` if PortAudio is missing."""
    try:
        return sounddevice  # resolves the lazy import
    except OSError:
        raise NearvoiceError(
            "PortAudio is not installed. On Debian or Ubuntu: sudo apt install libportaudio2. "
            "Or use `nearvoice app`, which needs only a browser"
        ) from None


def list_devices(direction: Direction) -> list[Device]:
    """Return the devices that have at least one channel in `direction`."""
    all_devices = load_sounddevice().query_devices()
    return [device for device in all_devices if device[f"max_{direction}_channels"]]


def find_device(
    direction: Direction, name: str | None, host_api_index: int | None = None
) -> Device:
    """Find a device.

    Parameters
    ----------
    direction : {"input", "output"}
    name : str or None
        The device's index or part of its name. None selects the system's default.
    host_api_index : int, optional
        On Windows, the host API that is searched first. The default is WASAPI.

    Raises
    ------
    NearvoiceError
        If there is no device in `direction`, or `name` does not match exactly one.
    """
    available_devices = list_devices(direction)
    if not available_devices:
        raise NearvoiceError(
            f"there is no sound {direction}: plug in {_DEVICE_DESCRIPTIONS[direction]}, or try "
            "`nearvoice app`"
        )
    backend = load_sounddevice()
    if name is not None and name.isdecimal():
        query: int | str | None = int(name)
    else:
        query = name
        if host_api := _get_preferred_host_api(host_api_index):
            default_index = host_api[f"default_{direction}_device"]
            preferred_query = f"{name} {host_api['name']}" if name else default_index
            with suppress(ValueError, backend.PortAudioError):
                return dict(backend.query_devices(preferred_query, direction))
    try:
        return dict(backend.query_devices(query, direction))
    except (ValueError, backend.PortAudioError) as error:
        choices = ", ".join(f"{device['index']} {device['name']!r}" for device in available_devices)
        raise InputError(
            f"{str(error).splitlines()[0].rstrip(':')}. The {direction}s are: {choices}"
        ) from None


def find_device_pair(input_name: str | None, output_name: str | None) -> tuple[Device, Device]:
    """Find an input and an output on one host API, which a named device selects."""
    if input_name:
        host_api_index = find_device("input", input_name)["hostapi"]
    else:
        host_api_index = find_device("output", output_name)["hostapi"]
    return (
        find_device("input", input_name, host_api_index),
        find_device("output", output_name, host_api_index),
    )


def rediscover_device_pair(input_device: Device, output_device: Device) -> tuple[Device, Device]:
    """Enumerate the devices again, and find these two by name, since a replug changes indices.

    PortAudio enumerates only when it is initialised, and reinitialising it closes every stream.

    Raises
    ------
    NearvoiceError
        If a device is absent or ambiguous, or another stream is open. There is no fallback to the
        default output, which may be a loudspeaker.
    """
    if _open_streams:
        raise NearvoiceError(
            "devices cannot be enumerated again while another stream is open. Stop that stream"
        )
    host_api_name = get_host_api_name(output_device)
    with translate_portaudio_errors() as backend:
        backend._terminate()
        backend._initialize()
    return (
        _find_same_device("input", input_device["name"], host_api_name),
        _find_same_device("output", output_device["name"], host_api_name),
    )


def get_host_api_name(device: Device) -> str:
    return load_sounddevice().query_hostapis(device["hostapi"])["name"]


def open_stream(
    devices: Sequence[Device], channel_counts: Sequence[int], **stream_options: Any
) -> Any:
    """Open a float32 stream, without starting it. Close it with `close_stream`.

    Parameters
    ----------
    devices : sequence of dict
        An output device, or an input and an output device.
    channel_counts : sequence of int
        One for each device.
    **stream_options
        Passed to sounddevice's stream class.
    """
    with translate_portaudio_errors() as backend:
        stream_class = backend.Stream if len(devices) == 2 else backend.OutputStream
        # sounddevice takes an (input, output) pair, and ignores the side that it does not use.
        stream = stream_class(
            device=(devices[0]["index"], devices[-1]["index"]),
            channels=(channel_counts[0], channel_counts[-1]),
            extra_settings=(_get_extra_settings(devices[0]), _get_extra_settings(devices[-1])),
            dtype="float32",
            # With a fixed block size, PortAudio's ALSA code first plays uninitialised memory, at
            # full scale and after the limiter.
            blocksize=0,
            **stream_options,
        )
    _open_streams.add(stream)
    _logger.debug("opened %s with latency %s s", [d["name"] for d in devices], stream.latency)
    return stream


def close_stream(stream: Any) -> None:
    """Close `stream` on a daemon thread: `close` blocks indefinitely if the sound server exited.

    Raises
    ------
    SoundSystemError
        If closing takes longer than `CLOSE_TIMEOUT_S`.
    """
    close_thread = threading.Thread(target=stream.close, daemon=True)
    close_thread.start()
    close_thread.join(CLOSE_TIMEOUT_S)
    if close_thread.is_alive():
        raise SoundSystemError
    _open_streams.discard(stream)


@contextmanager
def translate_portaudio_errors() -> Iterator[Any]:
    """Yield the sounddevice module, and convert its errors to `NearvoiceError` with a remedy."""
    backend = load_sounddevice()
    try:
        yield backend
    except backend.PortAudioError as error:
        raise NearvoiceError(
            f"{error.args[0]}. Close other programs that use the device, or choose another "
            "from `nearvoice listen --list`"
        ) from None


def _find_same_device(direction: Direction, name: str, host_api_name: str) -> Device:
    candidates = [
        device
        for device in list_devices(direction)
        if get_host_api_name(device) == host_api_name
        and _INSTANCE_NUMBER.sub("", device["name"]) == _INSTANCE_NUMBER.sub("", name)
    ]
    matches = [device for device in candidates if device["name"] == name] or candidates
    if not matches:
        raise NearvoiceError(f"{name} is not connected. Plug it in")
    if len(matches) > 1:
        raise NearvoiceError(f"{len(matches)} devices are named {name}. Unplug the others")
    return matches[0]


def _get_extra_settings(device: Device) -> Any:
    """Without `auto_convert`, WASAPI accepts only its mixer's sample rate and channel count."""
    if get_host_api_name(device) == WASAPI:
        return load_sounddevice().WasapiSettings(auto_convert=True)
    return None


def _get_preferred_host_api(index: int | None) -> dict[str, Any] | None:
    """Windows lists each device under several host APIs. The default, MME, has a high latency."""
    host_apis = load_sounddevice().query_hostapis()
    wasapi = next((host_api for host_api in host_apis if host_api["name"] == WASAPI), None)
    return host_apis[index] if wasapi and index is not None else wasapi
