"""Device selection and recovery, against a fake PortAudio."""

import copy
import math
import sys

import pytest

import nearvoice as nv
from nearvoice.realtime import live_session
from tests.helpers import wait_until

MICROPHONE = ("input", "Microphone")
LOUDSPEAKER = ("output", "Loudspeaker")


@pytest.mark.parametrize(
    ("input_name", "output_name", "expected_indices"),
    [
        (None, None, (2, 3)),
        ("micro", "head", (2, 3)),
        ("0", None, (0, 1)),
        (None, "head MME", (0, 1)),
    ],
)
def test_windows_prefers_wasapi(install_portaudio, input_name, output_name, expected_indices):
    backend = install_portaudio([MICROPHONE, ("output", "Headphones")], ["MME", "Windows WASAPI"])
    with nv.listen(input_name, output_name):
        options = backend.streams[0].options
    expected_settings = {"auto_convert": True} if expected_indices == (2, 3) else None
    assert options["device"] == expected_indices
    assert options["extra_settings"] == (expected_settings, expected_settings)


def test_stream_that_fails_to_start_is_retried_and_then_aborted(install_portaudio, monkeypatch):
    backend = install_portaudio([MICROPHONE, LOUDSPEAKER])
    backend.streams_start = False
    monkeypatch.setattr(live_session, "WATCHDOG_INTERVAL_S", 0.001)
    monkeypatch.setattr(live_session, "MIN_RESTART_INTERVAL_S", math.inf)  # retries must not wait
    with nv.listen() as session:
        wait_until(lambda: session.muted_because)
    assert len(backend.streams) == 1 + live_session.MAX_START_RETRIES


def unplug(backend, session, remaining_devices):
    backend.connected = remaining_devices
    backend.streams_start = False
    backend.streams[-1].active = False
    wait_until(lambda: session.muted_because)
    backend.streams_start = True


@pytest.mark.parametrize(
    ("name", "name_after_replug"),
    [
        ("Headphones", "Headphones"),
        ("USB Headphones: Audio (hw:1,0)", "USB Headphones: Audio (hw:2,0)"),
        ("Headphones (USB Audio)", "Headphones (2- USB Audio)"),
    ],
)
@pytest.mark.parametrize("query", [None, "1", "headphones"])
def test_resume_finds_replugged_device_by_name_and_never_the_loudspeaker(
    install_portaudio, monkeypatch, name, name_after_replug, query
):
    monkeypatch.setattr(live_session, "WATCHDOG_INTERVAL_S", 0.001)
    monkeypatch.setattr(live_session, "STARTUP_TIMEOUT_S", math.inf)
    backend = install_portaudio([MICROPHONE, ("output", name), LOUDSPEAKER])
    with nv.listen(headphones=query) as session:
        unplug(backend, session, [MICROPHONE, LOUDSPEAKER])  # which now has the old index
        stream_count = len(backend.streams)
        with pytest.raises(nv.NearvoiceError, match="is not connected"):
            session.resume()
        assert len(backend.streams) == stream_count
        assert session.enhancer.muted
        assert name in session.muted_because

        backend.connected = [MICROPHONE, LOUDSPEAKER, ("output", name_after_replug)]
        session.resume()
        assert backend.streams[-1].options["device"] == (0, 2)
        assert (session.muted_because, session.enhancer.muted) == (None, False)


def test_resume_leaves_another_sessions_stream_open(install_portaudio, monkeypatch):
    monkeypatch.setattr(live_session, "WATCHDOG_INTERVAL_S", 0.001)
    monkeypatch.setattr(live_session, "STARTUP_TIMEOUT_S", math.inf)
    backend = install_portaudio([MICROPHONE, LOUDSPEAKER])
    with nv.listen() as other_session, nv.listen() as session:
        unplug(backend, session, backend.connected)
        with pytest.raises(nv.NearvoiceError, match="another stream is open"):
            session.resume()
        assert other_session.muted_because is None


def test_session_refuses_to_be_copied(install_portaudio):
    install_portaudio([MICROPHONE, LOUDSPEAKER])
    with nv.listen() as session, pytest.raises(TypeError, match="cannot be copied"):
        copy.copy(session)


def test_missing_portaudio_names_the_package(run_cli, monkeypatch):
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    monkeypatch.setattr("ctypes.util.find_library", lambda name: None)
    assert "apt install libportaudio2" in run_cli("listen", expected_status=1).stderr
