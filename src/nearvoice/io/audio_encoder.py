"""Chooses the codec for an output, and encodes blocks with FFmpeg."""

import io
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

lazy import av

from ..samples import Floats
from .audio_formats import get_output_format
from .audio_reader import AudioReader

_PCM_CODECS = {
    "PCM_U8": "pcm_u8",
    "PCM_16": "pcm_s16le",
    "PCM_24": "pcm_s24le",
    "PCM_32": "pcm_s32le",
    "FLOAT": "pcm_f32le",
    "DOUBLE": "pcm_f64le",
    "ULAW": "pcm_mulaw",
    "ALAW": "pcm_alaw",
}
_HIGH_RESOLUTION_SUBTYPES = ("PCM_24", "PCM_32", "FLOAT", "DOUBLE")
_ONLY_CODECS = {"flac": "flac", "mp3": "libmp3lame", "webm": "libopus"}
_CODEC_OPTIONS = {
    # LAME's variable bit rate at quality 4, as in libsndfile. FFmpeg counts 118 for each step.
    "libmp3lame": {"flags": "+qscale", "global_quality": str(4 * 118)},
    # At this bit rate the default coder is three times slower and no more accurate, and noise
    # substitution and intensity stereo only add error.
    "aac": {"aac_coder": "fast", "aac_pns": "0", "aac_is": "0"},
}
_BIT_RATE_PER_CHANNEL = 96_000
_FALLBACK_VIDEO_RATE_HZ = 48_000  # for a video whose sample rate the codec lacks
# The layouts that Opus defines. AAC and ALAC players know most of them too.
_STANDARD_LAYOUTS = ("mono", "stereo", "3.0", "quad", "5.0", "5.1", "6.1", "7.1")


class Encoding(NamedTuple):
    """The parameters of an encoder. `sample_format` is None for the codec's default."""

    codec: str
    sample_rate: int
    layout: str
    sample_format: str | None = None

    @property
    def is_float(self) -> bool:
        """Whether samples beyond full scale are stored."""
        return self.codec.startswith("pcm_f")

    @property
    def is_lossless(self) -> bool:
        """Whether decoding gives the input back, apart from its quantisation."""
        return self.codec != "libvorbis" and bool(av.Codec(self.codec, "w").lossless)


def choose_encoding(
    path: Path, sample_rate: int, channel_count: int, subtype: str, source: AudioReader | None
) -> Encoding:
    """Return the encoding for `path` that keeps most of `subtype` and of the source's format.

    The codec "libvorbis" stands for libsndfile's encoder, which PyAV's FFmpeg lacks.
    """
    output_format = get_output_format(path)
    candidates = []
    for codec in _list_codecs(path, subtype, source):
        coded_rate = sample_rate
        if output_format.is_video and sample_rate not in (
            av.Codec(codec, "w").audio_rates or [sample_rate]
        ):
            coded_rate = _FALLBACK_VIDEO_RATE_HZ
        candidates += [
            Encoding(codec, coded_rate, layout, _get_sample_format(codec, subtype))
            for layout in _list_layouts(codec, channel_count, source)
        ]
    *preferred, last = dict.fromkeys(candidates)
    return next((each for each in preferred if _is_supported(each, path)), last)


def get_muxer_options(path: Path, sample_rate: int) -> dict[str, str]:
    """Return the options of the muxer for `path`."""
    output_format = get_output_format(path)
    match output_format.muxer:
        case "mp4" | "mov":
            # An edit list that counts samples, not milliseconds, keeps the length exact.
            options = {"movie_timescale": str(sample_rate)}
            if not output_format.is_video:
                options["brand"] = f"{path.suffix[1:].upper()} "
            return options
        case "aiff":
            return {"write_id3v2": "1", "fflags": "+bitexact"}
        case "wav":
            return {"rf64": "auto", "fflags": "+bitexact"}  # bitexact omits the encoder's tag
        case "mpegts":
            return {"mpegts_m2ts_mode": "1"}
    return {}


def add_encoder_stream(output: Any, encoding: Encoding) -> Any:
    """Add an audio stream with `encoding` to the container `output`, and return it."""
    options = dict(_CODEC_OPTIONS.get(encoding.codec, {}))
    stream = output.add_stream(
        encoding.codec, encoding.sample_rate, options, layout=encoding.layout
    )
    if encoding.sample_format:
        stream.cctx.format = encoding.sample_format
    if not encoding.codec.startswith("pcm_"):
        bit_rate = min(_BIT_RATE_PER_CHANNEL, 4 * encoding.sample_rate)
        stream.cctx.bit_rate = bit_rate * stream.cctx.channels
    return stream


def encode_blocks(stream: Any, blocks: Iterable[Floats], sample_rate: int) -> Iterator[Any]:
    """Yield the packets of `stream` for float32 `blocks` at `sample_rate`."""
    frame_count = 0
    for block in filter(len, blocks):
        frame = av.AudioFrame.from_ndarray(block.reshape(1, -1), "flt", stream.cctx.layout)
        frame.rate = sample_rate
        frame.time_base = Fraction(1, sample_rate)
        frame.pts = frame_count
        frame_count += len(block)
        yield from stream.encode(frame)
    yield from stream.encode(None)


def _list_codecs(path: Path, subtype: str, source: AudioReader | None) -> list[str]:
    """Return the codecs for `path` in order of preference."""
    output_format = get_output_format(path)
    muxer = output_format.muxer
    pcm_codec = _PCM_CODECS[subtype]
    if muxer in _ONLY_CODECS:
        return [_ONLY_CODECS[muxer]]
    source_codec = source.codec if source else None
    if muxer == "ogg":
        if path.suffix.lower() == ".opus" or source_codec == "opus":
            return ["libopus"]
        is_ogg_flac = source and source_codec == "flac" and source.path.suffix.lower() != ".flac"
        return ["flac" if is_ogg_flac else "libvorbis"]
    if muxer == "caf" and source_codec == "alac":
        return ["alac"]
    if muxer in ("aiff", "caf"):
        return [pcm_codec.replace("le", "be").replace("u8", "s8")]
    if muxer in ("wav", "avi"):  # AVI cannot signal the delay of a lossy codec
        return [pcm_codec]
    lossy_codec = "ac3" if muxer == "mpegts" else "aac"
    if not source or not source.is_lossless:
        return [lossy_codec]
    same_codec = [source.codec] if _has_encoder(source.codec) else []
    has_same_suffix = source.path.suffix.lower() == path.suffix.lower()
    if muxer == "mpegts":
        return [*same_codec, lossy_codec] if source.codec == "pcm_bluray" else [lossy_codec]
    if muxer != "mp4":
        return [*same_codec, pcm_codec]
    if has_same_suffix or source.has_video or source.codec == "alac":
        return [*(same_codec if has_same_suffix else []), "alac", "flac"]
    return [lossy_codec]  # converting a WAV or FLAC file to M4A asks for compression


def _has_encoder(codec: str) -> bool:
    try:
        return not av.Codec(codec, "w").experimental
    except ValueError:
        return False


def _get_sample_format(codec: str, subtype: str) -> str | None:
    if codec not in ("flac", "alac", "wavpack", "tta", "pcm_bluray"):
        return None
    sample_format = "s32" if subtype in _HIGH_RESOLUTION_SUBTYPES else "s16"
    return f"{sample_format}p" if codec in ("alac", "wavpack") else sample_format


def _list_layouts(codec: str, channel_count: int, source: AudioReader | None) -> list[str]:
    """Return the channel layouts to try, in order of preference."""
    standard_layout = _STANDARD_LAYOUTS[channel_count - 1]
    if channel_count <= 2 or not source or codec == "libvorbis":
        return [standard_layout]
    if codec.startswith("pcm_") or codec == "flac":
        return [source.layout, standard_layout]
    if source.layout.endswith("channels"):  # unspecified
        return [standard_layout]
    return [source.layout.removesuffix("(side)"), standard_layout]


def _is_supported(encoding: Encoding, path: Path) -> bool:
    options = get_muxer_options(path, encoding.sample_rate)
    muxer = get_output_format(path).muxer
    try:
        with av.open(io.BytesIO(), "w", muxer, container_options=options) as trial:
            add_encoder_stream(trial, encoding)
            trial.start_encoding()
    except av.FFmpegError, ValueError:
        return False
    return True
