"""A stand-in for the sounddevice module, for sound systems that a test machine lacks."""

from unittest.mock import Mock

import pytest

from nearvoice.realtime import devices, route_monitor

SAMPLE_RATE = 16_000


class FakePortAudio:
    """Like PortAudio, it enumerates `connected` only when it is initialised.

    `connected` lists (direction, name). Each host API has every device, and its defaults are the
    first ones. Streams never call their callback.
    """

    PortAudioError = OSError
    WasapiSettings = dict

    def __init__(self, connected, host_api_names=("ALSA",)):
        self.connected = connected
        self.host_api_names = host_api_names
        self.streams = []
        self.streams_start = True
        self._initialize()

    def _terminate(self):
        assert all(stream.close.called for stream in self.streams)

    def _initialize(self):
        self._devices = []
        for host_api_index in range(len(self.host_api_names)):
            for direction, name in self.connected:
                device = {"name": name, "index": len(self._devices), "hostapi": host_api_index}
                device |= {"max_input_channels": 0, "max_output_channels": 0}
                device |= {f"max_{direction}_channels": 2, "default_samplerate": SAMPLE_RATE}
                self._devices.append(device)

    def query_hostapis(self, index=None):
        if index is None:
            return [self.query_hostapis(i) for i in range(len(self.host_api_names))]
        host_api = {"name": self.host_api_names[index]}
        for direction in ("input", "output"):
            default = next(d for d in self._list_devices(direction) if d["hostapi"] == index)
            host_api[f"default_{direction}_device"] = default["index"]
        return host_api

    def query_devices(self, query=None, direction=None):
        if query is None:
            return self._list_devices(direction)[0] if direction else self._devices
        if isinstance(query, int):
            return self._devices[query]
        (device,) = [
            device
            for device in self._list_devices(direction)
            if all(
                word in f"{device['name']} {self.host_api_names[device['hostapi']]}".lower()
                for word in query.lower().split()
            )
        ]
        return device

    def Stream(self, **options):
        self.streams.append(Mock(active=self.streams_start, latency=(0, 0), options=options))
        return self.streams[-1]

    def _list_devices(self, direction):
        return [device for device in self._devices if device[f"max_{direction}_channels"]]


@pytest.fixture
def install_portaudio(monkeypatch):
    """Return a function that creates and installs a `FakePortAudio`, with no sound server."""

    def install(*arguments):
        backend = FakePortAudio(*arguments)
        monkeypatch.setattr(devices, "load_sounddevice", lambda: backend)
        monkeypatch.setattr(route_monitor, "shutil", Mock(which=lambda name: None))
        return backend

    return install
