"""The keys and the status line of the `listen` command."""

import queue
import sys
import time
from contextlib import suppress

from ..errors import NearvoiceError
from ..settings import CHOICES, STRENGTHS, Settings
from .terminal import print_status, read_keys_in_background
from .volume import VolumeController
lazy from ..hearing.profile_schema import apply_fitting_result
lazy from ..realtime.live_session import LiveSession

KEY_HELP = (
    "Keys: - + volume   [ ] strength   b back to the first sound   f focus   space on/off\n"
    "      r resume after a mute   q quit"
)
REFRESH_INTERVAL_S = 0.1
LOG_INTERVAL_S = 2.0  # when standard error is not a terminal
STATUS_WIDTH = 79
MIN_DISPLAYED_DBFS = -99


class ListenConsole:
    """Applies key presses to a live session, and prints its status."""

    def __init__(
        self, session: LiveSession, volume: VolumeController, fitted_settings: Settings | None
    ) -> None:
        self._session = session
        self._volume = volume
        self._fitted_settings = fitted_settings
        self._initial_settings = session.enhancer.settings
        self._settings = session.enhancer.settings
        self._is_reduction_enabled = True

    def run(self, duration_s: float | None) -> None:
        """Run until "q" is pressed, `duration_s` has passed, or the sound system fails."""
        started_at = logged_at = time.monotonic()
        with read_keys_in_background(quit_key="q") as keys:
            while not self._session.has_failed:
                if duration_s is not None and time.monotonic() - started_at >= duration_s:
                    return
                with suppress(queue.Empty):
                    key = keys.get(timeout=REFRESH_INTERVAL_S)
                    if key == "q":
                        return
                    self.handle_key(key)
                self._volume.update(self._session.enhancer)
                if sys.stderr.isatty():
                    line = self.format_status().ljust(STATUS_WIDTH)[:STATUS_WIDTH]
                    print(f"\r{line}", end="", file=sys.stderr, flush=True)
                elif time.monotonic() - logged_at > LOG_INTERVAL_S:
                    logged_at = time.monotonic()
                    print_status(self.format_status())

    def handle_key(self, key: str) -> None:
        self._volume.handle_key(key)
        match key:
            case "[":
                self._change_strength(-1)
            case "]":
                self._change_strength(1)
            case "b":
                self._settings = self._initial_settings
            case "f":
                focuses = CHOICES["focus"]
                next_index = (focuses.index(self._settings.focus) + 1) % len(focuses)
                self._settings = self._settings.replace(focus=focuses[next_index])
            case " " | "o":
                self._is_reduction_enabled = not self._is_reduction_enabled
            case "r" if self._session.muted_because:
                with suppress(NearvoiceError):  # the status line shows the cause
                    self._session.resume()
        if self._is_reduction_enabled:
            self._session.enhancer.settings = self._settings
        else:
            self._session.enhancer.settings = self._settings.replace(max_reduction_db=0)

    def format_status(self) -> str:
        session = self._session
        enhancer = session.enhancer
        if session.muted_because:
            return f"MUTED, {session.muted_because}, then press r"
        input_dbfs, output_dbfs = (max(level, MIN_DISPLAYED_DBFS) for level in enhancer.levels_dbfs)
        fields = [
            f"{input_dbfs:3.0f}→{output_dbfs:3.0f}",
            "SPEECH" if enhancer.speech_probability > 0.5 else "  --  ",
            self._format_settings(),
            f"volume {enhancer.volume_db:+.0f}",
            "{:.0f}+{:.0f} ms".format(*session.delay_ms),
            f"dropouts {session.dropouts}",
        ]
        return " | ".join(fields)

    def _change_strength(self, step: int) -> None:
        strength = min(max(self._settings.strength + step, 0), len(STRENGTHS) - 1)
        self._settings = self._settings.with_strength(strength)

    def _format_settings(self) -> str:
        settings = self._settings
        fitted_settings = self._fitted_settings
        if not self._is_reduction_enabled:
            return "OFF"
        if fitted_settings and settings == apply_fitting_result(settings, fitted_settings):
            strength = "fitted"
        elif settings == settings.with_strength(settings.strength):
            strength = f"strength {settings.strength}"
        else:
            strength = "custom"
        return f"{strength} {settings.focus if settings.content == 'speech' else settings.content}"
