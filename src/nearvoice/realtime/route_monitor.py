"""Detects when a sound server reroutes this process's streams, which PortAudio does not report."""

import json
import logging
import os
import shutil
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from ..errors import SoundSystemError

PACTL_TIMEOUT_S = 10.0
_STREAM_LISTS = {"sink": "sink_inputs", "source": "source_outputs"}  # by device type
_ROUTING_FACILITIES = {"sink", "source", "sink-input", "source-output", "card", "server"}
_PIPE_CAPACITY_BYTES = 1 << 16
_logger = logging.getLogger(__name__)


class Endpoint(NamedTuple):
    device_name: str
    port_name: str | None
    is_plugged_in: bool


type Route = dict[str, Endpoint]  # by device type: "sink" and "source"


@contextmanager
def monitor_route(on_change: Callable[[], None], on_failure: Callable[[], None]) -> Iterator[None]:
    """Monitor PulseAudio or PipeWire in a background thread. Enter it once the stream is open.

    Without `pactl` it does nothing: on other sound systems a lost device stops the stream.

    Parameters
    ----------
    on_change : callable
        Called when a stream moves to another device or port, or that port is plugged or unplugged.
    on_failure : callable
        Called if the server exits or stops responding. Monitoring then ends.
    """
    if not shutil.which("pactl"):
        yield
        return
    with _start_pactl("subscribe", stderr=subprocess.DEVNULL) as subscriber:
        # If the server attributes no stream to this process, assume that it uses the defaults.
        query_route = query_process_route if query_process_route() else query_default_route
        route = query_route()
        _logger.debug("monitoring the route %s", route)

        def handle_events() -> None:
            try:
                for events in _read_event_batches(subscriber):
                    is_relevant = any(event["on"] in _ROUTING_FACILITIES for event in events)
                    if is_relevant and update_route(route, query_route()):
                        _logger.info("the route changed to %s", route)
                        on_change()
                # An empty route means that no server ran. A negative status is a signal to pactl.
                if route and subscriber.wait() > 0:
                    on_failure()
            except SoundSystemError:
                on_failure()

        thread = threading.Thread(target=handle_events, daemon=True)
        thread.start()
        try:
            yield
        finally:
            subscriber.terminate()
            thread.join()


def update_route(route: Route, current: Route) -> bool:
    """Merge `current` into `route`, and return whether an endpoint changed.

    While a stream is being reopened, `current` may lack an endpoint. That is not a change.
    """
    has_changed = any(route.get(key, endpoint) != endpoint for key, endpoint in current.items())
    route.update(current)
    return has_changed


def query_process_route() -> Route:
    """Return the endpoints of this process's streams."""
    listing = _run_pactl("list")
    if not listing:
        return {}

    def is_from_this_process(entry: dict[str, Any]) -> bool:
        return entry["properties"].get("application.process.id") == str(os.getpid())

    client_ids = {
        str(entry["index"]) for entry in listing["clients"] if is_from_this_process(entry)
    }
    return {
        device_type: _get_endpoint(device)
        for device_type, stream_list in _STREAM_LISTS.items()
        for stream in listing[stream_list]
        if is_from_this_process(stream) or str(stream["client"]) in client_ids
        for device in listing[f"{device_type}s"]
        if device["index"] == stream[device_type]
    }


def query_default_route() -> Route:
    """Return the server's default endpoints."""
    listing = _run_pactl("list")
    server = _run_pactl("info")
    return {
        device_type: _get_endpoint(device)
        for device_type in _STREAM_LISTS
        for device in listing.get(f"{device_type}s", ())
        if device["name"] == server.get(f"default_{device_type}_name")
    }


def _get_endpoint(device: dict[str, Any]) -> Endpoint:
    is_unplugged = any(
        port["name"] == device["active_port"] and port["availability"] == "not available"
        for port in device["ports"]
    )
    return Endpoint(device["name"], device["active_port"], not is_unplugged)


def _read_event_batches(subscriber: subprocess.Popen[bytes]) -> Iterator[list[dict[str, Any]]]:
    """Yield all pending events together, so that a burst of them costs one query."""
    assert subscriber.stdout
    decoder = json.JSONDecoder()
    # pactl writes each event atomically, and version 16 puts no separator between them.
    while text := os.read(subscriber.stdout.fileno(), _PIPE_CAPACITY_BYTES).decode():
        events = []
        while text := text.lstrip():
            event, end = decoder.raw_decode(text)
            events.append(event)
            text = text[end:]
        yield events


def _run_pactl(command: str) -> dict[str, Any]:
    """Return the command's result, which is empty if there is no server."""
    with _start_pactl(command, stderr=subprocess.PIPE) as process:
        try:
            output, error_output = process.communicate(timeout=PACTL_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            process.kill()
            raise SoundSystemError from None
    try:
        return json.loads(output.decode(errors="replace"))
    except json.JSONDecodeError:
        if command == "info" and b"--format" in error_output:
            _logger.warning("pactl is older than version 16: a change of device will not mute")
        _logger.debug("pactl %s failed: %s", command, error_output)
        return {}


def _start_pactl(command: str, stderr: int) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        ["pactl", "--format=json", command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=stderr,
        env=os.environ | {"LC_ALL": "C"},  # other locales translate values and use decimal commas
    )
