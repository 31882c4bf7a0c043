"""Receives the probability stream of `nearvoice eeg listen`. Imports neither PyTorch nor MNE."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Never, Self

from . import lsl

# Detection takes under 0.1 s. An older probability may describe the previous turn.
MAX_AGE_S = 0.25
PULL_TIMEOUT_S = 0.1


class ProbabilityReceiver:
    """Forwards the current probability of the wearer's speech from an LSL stream to a callback.

    Use it as a context manager. A background thread waits for the stream, and reconnects when it
    is lost. While the stream is absent, silent or over `MAX_AGE_S` behind the EEG, the callback
    is not called.

    Parameters
    ----------
    on_probability : callable
        Called in the background thread with each current probability, from 0 to 1.
    on_status : callable, optional
        Called in the background thread with a sentence whenever the connection's state changes.
    use_network : bool
        Whether to look beyond this computer, as `lsl_api.cfg` specifies.

    Raises
    ------
    MissingExtraError
        If pylsl is not installed.
    """

    def __init__(
        self,
        on_probability: Callable[[float], object],
        on_status: Callable[[str], object] = lambda message: None,
        use_network: bool = False,
    ) -> None:
        lsl.configure_discovery(use_network)
        self._on_probability = on_probability
        self._on_status = on_status
        self._status = ""
        self._hostname: str | None = None
        self._stop_event = threading.Event()
        self._thread = threading.Thread(target=self._run, name="eeg-receiver", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception_info: object) -> None:
        self._stop_event.set()
        self._thread.join()

    def __reduce__(self) -> Never:
        raise TypeError("a ProbabilityReceiver owns a connection and cannot be copied or pickled")

    def _run(self) -> None:
        while not self._stop_event.is_set():
            if info := self._resolve_stream():
                with suppress(lsl.StreamLostError), lsl.translate_stream_errors(info.name()):
                    self._forward_samples(lsl.open_inlet(info))

    def _resolve_stream(self) -> Any:
        name = lsl.PROBABILITY_STREAM_NAME
        candidates = [
            info
            for info in lsl.resolve_streams()
            if info.name() == name and self._hostname in (None, info.hostname())
        ]
        if len(candidates) == 1:
            # Never reconnect to another computer's stream, which is another person's EEG.
            self._hostname = candidates[0].hostname()
            return candidates[0]
        if candidates:
            self._set_status(f"{len(candidates)} streams are named {name!r}, so none is used.")
        else:
            self._set_status(f"Waiting for the stream {name!r} from `nearvoice eeg listen`.")
        return None

    def _forward_samples(self, inlet: Any) -> None:
        last_arrival_s = lsl.get_time_s()
        while not self._stop_event.is_set():
            samples, timestamps_s = inlet.pull_chunk(PULL_TIMEOUT_S, min_samples=1)
            now_s = lsl.get_time_s()
            if not len(timestamps_s):
                if now_s - last_arrival_s > MAX_AGE_S:
                    self._set_status("No EEG speech probability is arriving.")
                continue
            last_arrival_s = now_s
            probability = float(samples[-1, 0])
            if abs(now_s - timestamps_s[-1]) > MAX_AGE_S:
                self._set_status(
                    f"The EEG speech probability is over {MAX_AGE_S:g} s off the current time, "
                    "so it is ignored."
                )
            elif 0 <= probability <= 1:
                self._set_status("Receiving the EEG speech probability.")
                self._on_probability(probability)

    def _set_status(self, status: str) -> None:
        if status != self._status:
            self._status = status
            self._on_status(status)
