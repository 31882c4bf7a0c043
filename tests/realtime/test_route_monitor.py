"""Routes of sound cards with several ports, which the test server's null sinks lack."""

import json
import os

import pytest

from nearvoice.realtime import route_monitor
from nearvoice.realtime.route_monitor import Endpoint

# The relevant part of the output of `pactl --format=json list`.
LISTING = json.dumps(
    {
        "sinks": [
            {
                "index": 4,
                "name": "analog-stereo",
                "volume": "100%",
                "ports": [
                    {"name": "speaker", "availability": "not available"},
                    {"name": "headphones", "availability": "available"},
                ],
                "active_port": "headphones",
            },
            {"index": 5, "name": "hdmi", "ports": [], "active_port": "hdmi-output-0"},
        ],
        "sources": [],
        "sink_inputs": [
            {"client": "7", "sink": 4, "properties": {}},
            {"client": "8", "sink": 5, "properties": {}},
        ],
        "source_outputs": [],
        "clients": [{"index": 7, "properties": {"application.process.id": str(os.getpid())}}],
    }
)


@pytest.mark.parametrize(
    ("old", "new", "is_change"),
    [
        ('"active_port": "headphones"', '"active_port": "speaker"', True),
        ('"available"', '"not available"', True),
        ('"sink": 4', '"sink": 5', True),
        ("hdmi-output-0", "hdmi-output-1", False),
        ("100%", "40%", False),
    ],
)
def test_route_is_the_device_and_port_in_use(monkeypatch, old, new, is_change):
    def query_route(listing):
        monkeypatch.setattr(route_monitor, "_run_pactl", lambda command: json.loads(listing))
        return route_monitor.query_process_route()

    route = query_route(LISTING)
    assert route == {"sink": Endpoint("analog-stereo", "headphones", is_plugged_in=True)}
    assert route_monitor.update_route(route, query_route(LISTING.replace(old, new))) == is_change


def test_change_during_a_restart_is_reported_once():
    microphone, ear, other = (Endpoint(name, None, True) for name in ("microphone", "ear", "other"))
    route = {"source": microphone, "sink": ear}
    snapshots = [{}, {"sink": other}, {"source": microphone, "sink": other}]
    changes = [route_monitor.update_route(route, snapshot) for snapshot in snapshots]
    assert changes == [False, True, False]
