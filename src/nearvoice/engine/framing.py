"""Buffering between interleaved blocks of any length and the engine's overlapping frames."""

from .dsp import fft, filterbank
from .dsp.primitives import compute_mean_square
from .limits import MAX_SAMPLE
from .runtime.kernels import Floats, f32, inline, kernel
from .state import HISTORY_LENGTH, Engine, InputChannel

CLIP_LEVEL = f32(MAX_SAMPLE)
MAX_VALID_SAMPLE = f32(1e6)  # a larger sample, or NaN, is invalid and is replaced by 0
DENORMAL_THRESHOLD = f32(1e-10)  # the power of a smaller sample would be denormal


@inline
def _sanitise_sample(sample: f32) -> f32:
    if DENORMAL_THRESHOLD < abs(sample) < MAX_VALID_SAMPLE:
        return min(max(sample, -CLIP_LEVEL), CLIP_LEVEL)
    return f32(0)


@kernel
def write_input(engine: Engine, source: Floats, first_frame: int, frame_count: int) -> None:
    """Append `frame_count` interleaved frames of `source` to the next hop."""
    state = engine.state
    channel_count = engine.input_channels
    offset = state.frame_start + engine.tables.fft_size - engine.tables.hop + state.buffered_count
    frames = source[first_frame * channel_count :]
    if channel_count == 1:  # a separate loop with unit stride vectorises
        history = state.inputs[0].history[offset:]
        for n in range(frame_count):
            history[n] = _sanitise_sample(frames[n])
    else:
        for channel in range(channel_count):
            history = state.inputs[channel].history[offset:]
            for n in range(frame_count):
                history[n] = _sanitise_sample(frames[n * channel_count + channel])
    state.buffered_count += frame_count


@kernel
def read_output(
    engine: Engine, target: Floats, first_frame: int, frame_count: int, hop_offset: int
) -> None:
    """Interleave `frame_count` frames of the last output hop, from `hop_offset`, into `target`."""
    channel_count = engine.output_channels
    frames = target[first_frame * channel_count :]
    if channel_count == 1:
        samples = engine.state.outputs[0].samples[hop_offset:]
        for n in range(frame_count):
            frames[n] = samples[n]
    else:
        for channel in range(channel_count):
            samples = engine.state.outputs[channel].samples[hop_offset:]
            for n in range(frame_count):
                frames[n * channel_count + channel] = samples[n]


@kernel
def compute_input_power(engine: Engine, channel: InputChannel) -> f32:
    """Return the mean square of the channel's newest hop."""
    end = engine.state.frame_start + engine.tables.fft_size
    return compute_mean_square(channel.history[end - engine.tables.hop : end])


@kernel
def exceeds_full_scale(engine: Engine) -> bool:
    """Return whether any sample of the newest input hop is outside ±1."""
    end = engine.state.frame_start + engine.tables.fft_size
    is_over = False
    for channel in range(engine.input_channels):
        samples = engine.state.inputs[channel].history[end - engine.tables.hop : end]
        for n in range(len(samples)):
            is_over |= abs(samples[n]) > f32(1)
    return is_over


@kernel
def analyse_frame(engine: Engine, channel: InputChannel) -> None:
    """Compute the channel's spectrum and band powers."""
    tables = engine.tables
    scratch = engine.state.scratch
    frame = channel.history[engine.state.frame_start :]
    fft.forward(tables.plan, scratch.work, frame, tables.analysis_window, channel.spectrum)
    filterbank.compute_band_powers(tables, scratch, channel.spectrum, channel.power)


@kernel
def advance_frame(engine: Engine) -> None:
    """Advance by one hop. The overlap is copied to the start only when the history is full."""
    state = engine.state
    fft_size = engine.tables.fft_size
    state.buffered_count = 0
    state.frame_start += engine.tables.hop
    if state.frame_start + fft_size > HISTORY_LENGTH:
        for channel in range(engine.input_channels):
            history = state.inputs[channel].history
            for n in range(fft_size - engine.tables.hop):
                history[n] = history[state.frame_start + n]
        state.frame_start = 0
