"""Opening media containers with FFmpeg, selecting their streams, and reading their packets."""

import os
from collections.abc import Iterator
from functools import cache
from io import BufferedReader
from typing import Any

lazy import av

# These demuxers open other files or hosts, or render plain text as video.
_FORBIDDEN_DEMUXERS = frozenset(
    {"concat", "dash", "hls", "image2", "imf", "lavfi", "mlv", "rtp", "rtsp", "sap", "sdp"}
    | {"tty", "vobsub", "webm_dash_manifest"}
)
PIPE_BUFFER_BYTES = 1 << 12  # a read waits until the buffer is full
_FILE_BUFFER_BYTES = 1 << 15
_WAV_PACKET_RANGE_BYTES = (1 << 12, 1 << 18)
# In a transport stream, a step outside this range is a reset of the clock.
_CONTINUOUS_STEP_RANGE_S = (-0.5, 10.0)


def open_container(file: BufferedReader, **options: str) -> Any:
    """Open `file` for demuxing. FFmpeg can read nothing but `file`, so playlists are refused.

    Parameters
    ----------
    file : BufferedReader
        Positioned at its start. It may be a pipe.
    **options : str
        Further demuxer options.
    """
    options |= {
        "format_whitelist": _get_allowed_demuxers(),
        "protocol_whitelist": "none",
        "fflags": "+genpts",  # AVI and MPEG-PS omit presentation times
    }
    if file.seekable() and file.peek(12)[8:12] == b"WAVE":
        # Large packets decode faster, but FFmpeg searches the first 32 for a disguised codec.
        min_size, max_size = _WAV_PACKET_RANGE_BYTES
        packet_size = min(max(os.fstat(file.fileno()).st_size // 1024, min_size), max_size)
        options |= {"max_probe_packets": "1", "max_size": str(packet_size)}
    buffer_size = _FILE_BUFFER_BYTES if file.seekable() else PIPE_BUFFER_BYTES
    return av.open(file, "r", container_options=options, buffer_size=buffer_size)


def is_cover_art(stream: Any) -> bool:
    """Return whether `stream` is an attached picture."""
    return bool(stream.disposition & av.stream.Disposition.attached_pic)


def has_video(container: Any) -> bool:
    """Return whether `container` has a video stream that is not cover art."""
    return not all(map(is_cover_art, container.streams.video))


def find_audio_stream(container: Any) -> Any | None:
    """Return the default audio stream among those that can be decoded, or else the first."""
    streams = [
        stream
        for stream in container.streams.audio
        if stream.cctx and stream.cctx.rate and stream.cctx.channels
    ]
    default_streams = [
        stream for stream in streams if stream.disposition & av.stream.Disposition.default
    ]
    return next(iter(default_streams or streams), None)


def has_clock_resets(container: Any) -> bool:
    """Return whether `container` is an MPEG stream, whose clock has an arbitrary origin."""
    return container.format.name in ("mpegts", "mpeg")


def demux_packets(container: Any) -> Iterator[Any]:
    """Yield the non-empty packets of all streams, in file order.

    If the container `has_clock_resets`, timestamps are shifted to run continuously from zero.
    """
    packets = (packet for packet in container.demux() if packet.size)
    if has_clock_resets(container):
        return _remove_clock_resets(packets, (container.start_time or 0) / av.time_base)
    return packets


def _remove_clock_resets(packets: Iterator[Any], start_s: float) -> Iterator[Any]:
    """The first stream to meet a reset chooses the new shift, and the others then adopt it."""
    latest_shift_s = -start_s
    shifts_s: dict[int, float] = {}
    end_times_s: dict[int, float] = {}
    min_step_s, max_step_s = _CONTINUOUS_STEP_RANGE_S
    for packet in packets:
        if packet.dts is not None and packet.pts is not None:
            index = packet.stream_index
            tick_s = float(packet.time_base)
            if index not in end_times_s or packet.stream.type not in ("audio", "video"):
                shifts_s[index] = latest_shift_s
            else:
                seamless_shift_s = end_times_s[index] - packet.dts * tick_s
                if not min_step_s < shifts_s[index] - seamless_shift_s < max_step_s:
                    is_first = shifts_s[index] == latest_shift_s
                    if is_first or abs(latest_shift_s - seamless_shift_s) > max_step_s:
                        latest_shift_s = seamless_shift_s
                    shifts_s[index] = latest_shift_s
            packet.dts += round(shifts_s[index] / tick_s)
            packet.pts += round(shifts_s[index] / tick_s)
            end_times_s[index] = (packet.dts + (packet.duration or 0)) * tick_s
        yield packet


@cache
def _get_allowed_demuxers() -> str:
    return ",".join(sorted(av.formats_available - _FORBIDDEN_DEMUXERS))
