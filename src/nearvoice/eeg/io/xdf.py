"""XDF files from Lab Streaming Layer, which may hold EEG, markers and audio on one clock."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyxdf

from ...errors import InputError
from ...io import input_registry
from ...samples import to_mono
from .. import channels
from ..arrays import Doubles
from .sample_clock import SampleClock, fit_sample_clock
from .source import SourceRecording, build_raw_on_grid

SUFFIX = ".xdf"
type _Stream = dict[str, Any]

# With dejittering off, pyxdf warns of every clock discontinuity. sample_clock reports them.
logging.getLogger("pyxdf").setLevel(logging.ERROR)


def is_xdf(path: Path) -> bool:
    """Return whether `path` has the suffix of an XDF file."""
    return path.suffix.lower() == SUFFIX


def read_eeg(path: Path, selectors: Sequence[str] = ()) -> SourceRecording:
    """Read the EEG stream, with the markers of every marker stream as annotations.

    `selectors` are stream names or numbers, which decide between several streams of one type.
    """
    streams = _load_streams(path)
    eeg_stream = _select_stream(streams, "eeg", selectors)
    samples = np.asarray(eeg_stream["time_series"], float).T
    clock = _fit_clock(eeg_stream)
    channel_list = _get_child(_get_child(eeg_stream["info"], "desc"), "channels")
    nodes = channel_list["channel"] if channel_list else [None] * len(samples)
    names = channels.fill_missing_labels([_get_child(node, "label") for node in nodes])
    stated_types = [_get_child(node, "type") for node in nodes]
    types = ["eeg" if (stated or "eeg").lower() == "eeg" else "misc" for stated in stated_types]
    scales = np.array([channels.get_unit_scale(_get_child(node, "unit")) for node in nodes])
    raw = build_raw_on_grid(samples * scales[:, None], clock, names, types)
    for stream in filter(_is_marker_stream, streams):
        markers = [str(sample[0]).removesuffix(".0") for sample in stream["time_series"]]
        raw.annotations.append(stream["time_stamps"] - clock.start_s, 0, markers)
    return SourceRecording(raw, any(stated_types), clock.warnings)


def read_audio(path: Path, selectors: Sequence[str] = ()) -> tuple[Doubles, float, float]:
    """Return mono audio with NaN in gaps, its sample rate, and its start on the EEG's clock."""
    streams = _load_streams(path)
    audio_stream = _select_stream(streams, "audio", selectors)
    clock = _fit_clock(audio_stream)
    [samples] = clock.to_uniform_grid(to_mono(np.asarray(audio_stream["time_series"]))[None])
    eeg_start_s = _fit_clock(_select_stream(streams, "eeg", selectors)).start_s
    return samples, clock.sample_rate, clock.start_s - eeg_start_s


def _load_streams(path: Path) -> list[_Stream]:
    input_registry.register_input(path)
    # pyxdf's dejittering would spread a short gap over the whole recording.
    streams, _ = pyxdf.load_xdf(str(path), dejitter_timestamps=False)
    return [stream for stream in streams if len(stream["time_stamps"])]


def _select_stream(streams: list[_Stream], stream_type: str, selectors: Sequence[str]) -> _Stream:
    """Return the only stream of `stream_type`, or the selected one."""
    signals = [stream for stream in streams if not _is_marker_stream(stream)]
    for selector in selectors:
        if not any(_is_selected(stream, [selector]) for stream in signals):
            raise InputError(
                f"it has no signal stream {selector!r}; its streams are {_format_streams(streams)}"
            )
    # A selected stream that is not audio is the EEG, whatever type it states.
    selected = [
        stream
        for stream in signals
        if _is_selected(stream, selectors)
        and (_get_type(stream) == "audio") == (stream_type == "audio")
    ]
    candidates = selected or [stream for stream in signals if _get_type(stream) == stream_type]
    if len(candidates) == 1:
        return candidates[0]
    type_name = "EEG" if stream_type == "eeg" else stream_type
    remedy = "Choose one with --xdf-stream NAME or NUMBER (in Python and in tables: xdf_stream)"
    if candidates:
        raise InputError(
            f"it has {len(candidates)} {type_name} streams: {_format_streams(candidates)}. {remedy}"
        )
    message = f"it has no stream of type {type_name}; its streams are {_format_streams(streams)}"
    raise InputError(f"{message}. {remedy}" if stream_type == "eeg" and signals else message)


def _is_selected(stream: _Stream, selectors: Sequence[str]) -> bool:
    keys = {_get_name(stream).casefold(), str(stream["info"]["stream_id"])}
    return any(selector.casefold() in keys for selector in selectors)


def _format_streams(streams: list[_Stream]) -> str:
    labels = (f"{_get_name(stream)!r} (number {stream['info']['stream_id']})" for stream in streams)
    return ", ".join(labels) or "all empty"


def _is_marker_stream(stream: _Stream) -> bool:
    if _get_child(stream["info"], "channel_format") == "string":
        return True
    return _get_type(stream) == "markers" and not _get_nominal_rate(stream)


def _fit_clock(stream: _Stream) -> SampleClock:
    return fit_sample_clock(stream["time_stamps"], _get_nominal_rate(stream))


def _get_name(stream: _Stream) -> str:
    return str(_get_child(stream["info"], "name") or "")


def _get_type(stream: _Stream) -> str:
    return str(_get_child(stream["info"], "type") or "").lower()


def _get_nominal_rate(stream: _Stream) -> float:
    return float(_get_child(stream["info"], "nominal_srate") or 0)


def _get_child(node: Any, tag: str) -> Any:
    """Return the first child with `tag`, or None. pyxdf gives each XML element as a list."""
    return ((node or {}).get(tag) or [None])[0]
