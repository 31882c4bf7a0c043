"""A duplex audio stream through the enhancer, with a watchdog."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from ..engine.limits import INITIAL_VOLUME_DB
from ..errors import InputError, NearvoiceError, SoundSystemError
from ..hearing.audiogram import Audiogram
from ..processing.enhancer import Enhancer
from ..processing.options import Destination, Options
from ..samples import Floats
from ..settings import Settings
from ..validation import check_range
from . import devices, route_monitor

STALL_TIMEOUT_S = 1.0  # without a callback for this long, the device counts as lost
STARTUP_TIMEOUT_S = 3.0  # a suspended device may take this long to start
XRUN_THRESHOLD_S = 0.05  # a callback this much later than the buffer length leaves a backlog
WARMUP_S = 0.5  # xruns are expected while a new stream's buffers fill
MIN_RESTART_INTERVAL_S = 2.0  # for a stream that is still running
MAX_START_RETRIES = 10  # under load, PortAudio may abort a stream as it starts
WATCHDOG_INTERVAL_S = 0.1
DEFAULT_BUFFER_MS = 20
BUFFER_RANGE_MS = (1, 500)
_DEVICE_LOST = "the device stopped or was unplugged. Check it"
_ROUTE_CHANGED = "the sound's route changed. Check the devices"
_FEEDBACK_DETECTED = "feedback: the microphone hears the output. Use headphones"
_logger = logging.getLogger(__name__)


@contextmanager
def listen(
    microphone: str | int | None = None,
    headphones: str | int | None = None,
    *,
    settings: Settings | None = None,
    audiogram: Audiogram | None = None,
    auto_level: bool = True,
    volume_db: float | None = None,
    buffer_ms: float = DEFAULT_BUFFER_MS,
    destination: Destination = "headphones",
    **options: Any,
) -> Iterator[LiveSession]:
    """Play a microphone through an `Enhancer` for the duration of the `with` block.

    It does not ask whether headphones are on. A loudspeaker howls until the feedback guard mutes.

    Parameters
    ----------
    microphone, headphones : str or int, optional
        The input and the output device, by index or part of the name. The defaults are the
        system's.
    settings, audiogram, auto_level, **options
        As for `Enhancer`, but `auto_level` is on by default.
    volume_db : float, optional
        From −60 to 20. The default is −16 for headphones and 0 for a call.
    buffer_ms : float
        The latency requested from each device, from 1 to 500. Raise it if there are dropouts.
    destination : {"headphones", "call"}
        "call" has no feedback guard and no reduced ceiling, so `headphones` must then name the
        virtual device from which the calling program records.

    Yields
    ------
    LiveSession

    Raises
    ------
    NearvoiceError
        If an argument is invalid, a device cannot be opened, or the sound server fails.
    """
    engine_options = Options(
        settings or Settings(), audiogram, auto_level=auto_level, destination=destination, **options
    )
    input_name, output_name = (None if d is None else str(d) for d in (microphone, headphones))
    session = LiveSession(input_name, output_name, engine_options, buffer_ms)
    if volume_db is not None:
        session.enhancer.volume_db = volume_db
    with session.run():
        yield session


class LiveSession:
    """A running stream, as `listen` yields it. It mutes itself on feedback or a change of device.

    Attributes
    ----------
    enhancer : Enhancer
        Any thread may use its properties.
    microphone, headphones : dict
        The input and the output device, as `sounddevice.query_devices` describes them.
    dropouts : int
        The number of buffer underruns and overruns so far.
    has_failed : bool
        Whether the sound server or driver has stopped responding. The output is then muted, and
        both `resume` and the end of the `with` block raise a `NearvoiceError`.
    """

    def __init__(
        self, input_name: str | None, output_name: str | None, options: Options, buffer_ms: float
    ) -> None:
        if options.effective_destination == "file":
            raise InputError("destination must be 'headphones' or 'call', not None")
        if options.destination == "call" and not output_name:
            raise InputError(
                "destination 'call' needs a named output device: the virtual one from which the "
                "calling program records. The default output would play into your own ears"
            )
        self._buffer_s = check_range("buffer_ms", buffer_ms, BUFFER_RANGE_MS) / 1000
        self.microphone, self.headphones = devices.find_device_pair(input_name, output_name)
        self._output_channel_count = min(self.headphones["max_output_channels"], 2)
        if options.requires_stereo_output and self._output_channel_count < 2:
            raise InputError(
                f"{self.headphones['name']} has one channel; amplifying each ear needs two"
            )
        self.enhancer = Enhancer.of(int(self.headphones["default_samplerate"]), 1, options)
        if options.plays_to_headphones:
            self.enhancer.volume_db = INITIAL_VOLUME_DB
        # Load the binary and the weights now: the audio callback can neither wait nor raise.
        self.enhancer.process(np.empty(0, np.float32))
        self.dropouts = 0
        self.has_failed = False
        self._mute_reason: str | None = None
        self._stream: Any = None
        self._stream_lock = threading.Lock()
        self._start_retry_count = 0
        self._device_latency_s = 0.0
        self._opened_at = 0.0
        # These are shared with the audio callback.
        self._last_callback_at = 0.0
        self._processed_frame_count = 0
        self._has_backlog = False
        self._needs_reset = False

    def __reduce__(self) -> Any:
        raise TypeError("a LiveSession owns an audio stream and cannot be copied or pickled")

    @property
    def delay_ms(self) -> tuple[float, float]:
        """The enhancer's latency, and the latency that the devices report."""
        return (
            1000 * self.enhancer.latency_samples / self.enhancer.sample_rate,
            1000 * self._device_latency_s,
        )

    @property
    def muted_because(self) -> str | None:
        """The reason for an automatic mute, until `resume` succeeds; otherwise None."""
        return self._mute_reason or (_FEEDBACK_DETECTED if self.enhancer.howled else None)

    @contextmanager
    def run(self) -> Iterator[None]:
        """Run the stream, its watchdog and the route monitor for the duration of the block."""
        stop_event = threading.Event()

        def run_watchdog() -> None:
            while not stop_event.wait(WATCHDOG_INTERVAL_S):
                with self._stream_lock:
                    self._check_stream()

        watchdog = threading.Thread(target=run_watchdog, daemon=True)
        self._open_stream()
        watchdog.start()
        try:
            with route_monitor.monitor_route(lambda: self._mute(_ROUTE_CHANGED), self._mark_failed):
                yield
        finally:
            stop_event.set()
            watchdog.join()
            self._close_stream()

    def resume(self) -> None:
        """Restart from silence after a mute.

        After a lost device, both devices are found again by name. That reinitialises PortAudio,
        which closes any stream that the program opened through sounddevice itself.

        Raises
        ------
        NearvoiceError
            If a device is absent or cannot be opened. The session stays muted, `muted_because`
            gives the cause, and `resume` may be called again.
        """
        with self._stream_lock:
            # While the stream runs, its devices are still those that the indices referred to.
            is_stream_alive = self._stream is not None and self._stream.active
            self._needs_reset = True
            self._start_retry_count = 0
            try:
                self._close_stream()
                if not is_stream_alive:
                    self.microphone, self.headphones = devices.rediscover_device_pair(
                        self.microphone, self.headphones
                    )
                self._open_stream()
            except NearvoiceError as error:
                self._mute(str(error))
                raise
            self._mute_reason = None
            self.enhancer.muted = False

    @property
    def _is_warmed_up(self) -> bool:
        return self._processed_frame_count > WARMUP_S * self.enhancer.sample_rate

    def _check_stream(self) -> None:
        if self._mute_reason:
            return
        now = time.monotonic()
        has_stopped = not self._stream.active
        if self._is_warmed_up:
            self._start_retry_count = 0
        deadline = max(
            self._last_callback_at + STALL_TIMEOUT_S + self._device_latency_s,
            self._opened_at + STARTUP_TIMEOUT_S,
        )
        if has_stopped and (self._has_backlog or not self._is_warmed_up):
            # PortAudio aborted the stream, and the device may still work. Retry without delay.
            self._start_retry_count += 1
            if self._start_retry_count <= MAX_START_RETRIES:
                self._restart_stream()
            else:
                self._abort_stream()
        elif self._has_backlog and now - self._opened_at > MIN_RESTART_INTERVAL_S:
            self._restart_stream()
        elif has_stopped or now > deadline:
            time.sleep(XRUN_THRESHOLD_S)  # if the whole process was suspended, a callback is due
            if self._last_callback_at < now and not self._has_backlog:
                self._abort_stream()

    def _restart_stream(self) -> None:
        """Replace the stream. A new one has empty buffers, so an xrun adds no lasting latency."""
        _logger.info("restarting the stream after %d dropouts", self.dropouts)
        try:
            self._close_stream()
            self._open_stream()
        except NearvoiceError as error:
            _logger.info("the restart failed: %s", error)
            self._abort_stream()

    def _abort_stream(self) -> None:
        self._mute(_DEVICE_LOST)
        with suppress(SoundSystemError):  # raised again in the caller's thread
            self._close_stream()

    def _mute(self, reason: str) -> None:
        self.enhancer.muted = True
        self._mute_reason = reason
        _logger.info("muted: %s", reason)

    def _mark_failed(self) -> None:
        self._mute(_DEVICE_LOST)
        self.has_failed = True

    def _close_stream(self) -> None:
        stream, self._stream = self._stream, None
        if stream is not None:
            try:
                devices.close_stream(stream)
            except SoundSystemError:
                self._mark_failed()
        if self.has_failed:
            raise SoundSystemError

    def _open_stream(self) -> None:
        self._stream = devices.open_stream(
            [self.microphone, self.headphones],
            [1, self._output_channel_count],
            samplerate=self.enhancer.sample_rate,
            latency=self._buffer_s,
            callback=self._process_block,
        )
        self._device_latency_s = sum(self._stream.latency)
        self._has_backlog = False
        self._processed_frame_count = 0
        self._last_callback_at = self._opened_at = time.monotonic()
        try:
            with devices.translate_portaudio_errors():
                self._stream.start()
        except NearvoiceError:
            self._close_stream()
            raise

    def _process_block(
        self, input_block: Floats, output_block: Floats, frame_count: int, times: Any, status: Any
    ) -> None:
        now = time.monotonic()
        is_late = now - self._last_callback_at > XRUN_THRESHOLD_S + self._device_latency_s
        if (is_late or status) and self._is_warmed_up:
            self.dropouts += 1
            self._has_backlog = True
        self._last_callback_at = now
        self._processed_frame_count += frame_count
        if self._needs_reset:
            self._needs_reset = False
            self.enhancer.reset()
        output_block[:] = self.enhancer.process(input_block[:, 0]).reshape(frame_count, -1)
