"""Tags, chapters and cover art: what to copy to an output, and what an output turns out to lack."""

import base64
import re
import struct
from typing import Any

from .demuxer import find_audio_stream, is_cover_art

# These describe the old audio or its container, and would be wrong in the output.
_STALE_TAG = re.compile(
    r"encoder|major_brand|minor_version|compatible_brands|vendor_id|software|itunsmpb|itunnorm"
    r"|(replaygain|r128|_statistics|number_of)_.*|(duration|bps)(-.*)?|waveformatextensible_.*"
    r"|wmfsdk.*|isvbr|deviceconformancetemplate|id3v2_priv\.(peakvalue|averagelevel)",
    re.IGNORECASE,
)
_GENERIC_HANDLER_NAME = re.compile(r".*handle.*|core media.*|iso media.*|", re.IGNORECASE)
_TRACK_NAME_TAGS = ("title", "name", "handler_name")
_FRONT_COVER = 3


def select_tags(tags: dict[str, str]) -> dict[str, str]:
    """Return those of `tags` that remain valid for new audio."""
    selected = {}
    for key, value in tags.items():
        if key.lower() == "handler_name" and _GENERIC_HANDLER_NAME.fullmatch(value):
            continue
        if value and not _STALE_TAG.fullmatch(key):
            # FFmpeg joins repeated tags with semicolons, which its muxers cannot parse as a time.
            selected[key] = value.split(";")[0] if key == "creation_time" else value
    return selected


def get_file_tags(container: Any) -> dict[str, str]:
    """Return the valid tags of a whole file."""
    tags = dict(container.metadata)
    if container.format.name == "ogg" and (stream := find_audio_stream(container)):
        tags |= stream.metadata  # Ogg has no tags outside its streams
    return select_tags(tags)


def get_track_tags(stream: Any) -> dict[str, str]:
    """Return the valid tags of a stream. FFmpeg reads QuickTime's "name" but writes "title"."""
    tags = select_tags(stream.metadata)
    if "name" in tags:
        tags.setdefault("title", tags.pop("name"))
    return tags


def format_chapter_comments(chapters: list[Any]) -> dict[str, str]:
    """Return `chapters` as Vorbis comments."""
    comments = {}
    for number, chapter in enumerate(chapters):
        minutes, milliseconds = divmod(
            round(1000 * chapter["start"] * chapter["time_base"]), 60_000
        )
        key = f"CHAPTER{number:03}"
        comments[key] = f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
        comments[f"{key}NAME"] = chapter["metadata"].get("title", "")
    return comments


def format_picture_comment(picture: bytes, mime_type: str) -> str:
    """Return a FLAC picture block in base64, as Ogg stores it, with no description or size."""
    header = struct.pack(">II", _FRONT_COVER, len(mime_type)) + mime_type.encode()
    return base64.b64encode(header + struct.pack(">20xI", len(picture)) + picture).decode()


def list_lost_metadata(source: Any, source_streams: list[Any], output: Any) -> list[str]:
    """Name the tags, track names, chapters and cover art that `output` lacks.

    Parameters
    ----------
    source, output : av.container.InputContainer
    source_streams : list of av.stream.Stream
        The streams of `source` that have a counterpart in `output`.
    """
    output_tags = [
        item for part in (output, *output.streams) for item in select_tags(part.metadata).items()
    ]
    output_keys = {key.lower() for key, _ in output_tags}
    output_values = {value for _, value in output_tags}  # formats name some tags differently
    losses = []
    lost_keys = [
        key
        for key, value in get_file_tags(source).items()
        if key.lower() not in output_keys and value not in output_values and value != "und"
    ]
    if lost_keys:
        losses.append(f"the tag(s) {', '.join(lost_keys)}")
    track_names = {
        value: None
        for stream in source_streams
        for key, value in select_tags(stream.metadata).items()
        if key.lower() in _TRACK_NAME_TAGS and source.format.name != "ogg"
    }
    losses += [f"the track name {name!r}" for name in track_names if name not in output_values]
    if len(output.chapters()) < len(source.chapters()):
        losses.append("the chapters or cue marks")
    if sum(map(is_cover_art, output.streams)) < sum(map(is_cover_art, source.streams)):
        losses.append("the cover art")
    return losses
