"""`nearvoice eeg listen`."""

import sys
import time
from contextlib import suppress
from typing import Annotated

from typer import Option
lazy import numpy as np

from ..errors import NearvoiceError
from . import detections
from .eeg_options import DetectorFile, Mains, Network, Scale
from .terminal import print_status
lazy from ..eeg.models.detector import Detector
lazy from ..eeg.online import lsl
lazy from ..eeg.online.service import DetectorService
lazy from ..eeg.preprocessing.framing import WINDOW_DURATION_S

METER_WIDTH = 30  # characters
TERMINAL_INTERVAL_S = 0.1
LOG_INTERVAL_S = 0.5
_CLEAR_LINE = "\r\x1b[K"


def listen(
    detector_file: DetectorFile,
    stream: Annotated[
        str | None, Option(help="The stream's name. Default: the only one of type EEG.")
    ] = None,
    seconds: Annotated[
        float | None, Option(min=0, help="Stop after this time. Default: at Ctrl-C.")
    ] = None,
    threshold: detections.Threshold = 0.5,
    mains: Mains = None,
    scale: Scale = 1,
    network: Network = False,
) -> None:
    """Detect speech in a Lab Streaming Layer stream, and publish the probability as another."""
    detector = Detector.load(detector_file)
    if detector.description.simulated:
        print_status("Warning: this detector was trained on simulated EEG")
    lsl.configure_discovery(network)
    service = DetectorService(detector, stream, mains, scale, _replace_meter_with_status)
    print_status(f"Publishing the stream {lsl.PROBABILITY_STREAM_NAME!r}. Press Ctrl-C to stop.")
    with suppress(KeyboardInterrupt):
        _show_frames(service, threshold, seconds)
    if not service.latencies_s:
        raise NearvoiceError(
            "no EEG arrived. For a stream from another computer, add --network. To try one, run: "
            "nearvoice eeg simulate demo --stream"
        )
    median_ms, percentile_95_ms = 1000 * np.percentile(service.latencies_s, [50, 95])
    _replace_meter_with_status(
        f"The latency from a sample's timestamp to its probability was {median_ms:.0f} ms, and "
        f"{percentile_95_ms:.0f} ms at the 95th percentile. Each probability is computed from the "
        f"preceding {1000 * WINDOW_DURATION_S:.0f} ms."
    )


def _show_frames(service: DetectorService, threshold: float, duration_s: float | None) -> None:
    is_terminal = sys.stdout.isatty()
    start_s = time.monotonic()
    next_update_s = 0.0
    for frames in service.iter_frames():
        elapsed_s = time.monotonic() - start_s
        if len(frames.probability) and elapsed_s >= next_update_s:
            meter = _format_meter(elapsed_s, float(frames.probability[-1]), threshold)
            print(_CLEAR_LINE + meter if is_terminal else f"{meter}\n", end="", flush=True)
            next_update_s = elapsed_s + (TERMINAL_INTERVAL_S if is_terminal else LOG_INTERVAL_S)
        if duration_s is not None and elapsed_s > duration_s:
            break


def _format_meter(elapsed_s: float, probability: float, threshold: float) -> str:
    bar = "#" * round(METER_WIDTH * probability)
    meter = f"{elapsed_s:7.1f} s  {probability:.2f} |{bar:<{METER_WIDTH}}|"
    return f"{meter} speech" if probability >= threshold else meter


def _replace_meter_with_status(message: str) -> None:
    if sys.stdout.isatty():
        print(_CLEAR_LINE, end="", flush=True)
    print_status(message)
