"""Probe noise for the feedback guard, and its coherence with a microphone at each lag."""

from typing import Annotated

from ..runtime.fastmath import power_to_db
from ..runtime.kernels import Floats, f32, kernel
from . import fft
from .filterbank import Scratch, Tables
from .periodicity import LAG_COUNT
from .primitives import slew_limit

# Coherence is measured at this many frequencies in this range.
POINT_COUNT = 48
MIN_PROBE_HZ = 300
MAX_PROBE_HZ = 5000
CUTOFF_HZ = 4000  # of the noise's first-order low-pass filter
LEVEL_STEP = f32(0.04)  # per hop
FORGETTING_FACTOR = f32(0.99)  # per hop
LAG_DECAY = f32(0.75)  # the weight with which one lag's coherence is pooled into the next


class Probe:
    level: f32  # relative to the output's amplitude
    previous_level: f32
    rng_state: int
    filter_state: f32
    output_energy: f32  # accumulated with FORGETTING_FACTOR
    newest_row: int
    noise: Annotated[Floats, fft.MAX_SIZE]  # a frame at unit power; only its last two hops are used
    # Ring buffers: the noise's phasors, its level, and its amplitude in the output.
    re: Annotated[Floats, LAG_COUNT, POINT_COUNT]
    im: Annotated[Floats, LAG_COUNT, POINT_COUNT]
    weight: Annotated[Floats, LAG_COUNT]
    amplitude: Annotated[Floats, LAG_COUNT]


class FeedbackPathEstimate:
    """The path from the output to one microphone."""

    detection_statistic: f32  # pooled coherence at the best lag; under 2 for independent signals
    loop_gain_db: f32  # the loop gain that would produce it
    input_energy: f32  # accumulated with FORGETTING_FACTOR
    re: Annotated[Floats, POINT_COUNT]
    im: Annotated[Floats, POINT_COUNT]
    cross_re: Annotated[Floats, LAG_COUNT, POINT_COUNT]
    cross_im: Annotated[Floats, LAG_COUNT, POINT_COUNT]
    null_power: Annotated[Floats, LAG_COUNT]  # the expected |cross|² for independent signals
    coherence: Annotated[Floats, LAG_COUNT]  # |cross|² / null_power
    unity_magnitude: Annotated[Floats, LAG_COUNT]  # the expected |cross| for a path of 0 dB


@kernel
def _compute_phasors(
    tables: Tables, scratch: Scratch, frame: Floats, re: Floats, im: Floats
) -> f32:
    """Write unit phasors of the last two hops (the phase transform), so that no tone dominates.

    Return the harmonic mean of their magnitudes, which is also insensitive to tones.
    """
    spectrum = scratch.spectrum
    fft.forward(tables.plan, scratch.work, frame, tables.hann_window, spectrum)
    min_bin = MIN_PROBE_HZ * tables.fft_size // tables.sample_rate
    max_bin = min(MAX_PROBE_HZ * tables.fft_size // tables.sample_rate, tables.plan.half_size - 2)
    total = f32(0)
    for point in range(POINT_COUNT):
        k = min_bin + point * (max_bin - min_bin) // POINT_COUNT
        power = spectrum.re[k] * spectrum.re[k] + spectrum.im[k] * spectrum.im[k] + f32(1e-20)
        scale = f32(1) / power ** f32(0.5)
        re[point], im[point] = spectrum.re[k] * scale, spectrum.im[k] * scale
        total += scale
    return f32(POINT_COUNT) / total


@kernel
def generate_hop(
    probe: Probe, tables: Tables, scratch: Scratch, target_level: f32, output_power: f32
) -> None:
    """Generate the next hop of noise, and move its level towards `target_level`."""
    probe.previous_level = probe.level
    probe.level = slew_limit(probe.level, target_level, LEVEL_STEP)
    hop = tables.hop
    coefficient = min(f32(6.28 * CUTOFF_HZ) / f32(tables.sample_rate + 3.14 * CUTOFF_HZ), f32(1))
    # Uniform noise in ±1 has a power of 1/3, and the filter's power gain is c / (2 − c).
    scale = (f32(3) * (f32(2) - coefficient) / coefficient) ** f32(0.5)
    for n in range(tables.fft_size - hop, tables.fft_size):
        probe.rng_state = (probe.rng_state * 1103515245 + 12345) & 0x7FFFFFFF
        uniform = f32(probe.rng_state) / f32(1 << 30) - f32(1)
        probe.filter_state += coefficient * (uniform - probe.filter_state)
        probe.noise[n - hop] = probe.noise[n]
        probe.noise[n] = scale * probe.filter_state
    probe.newest_row = row = (probe.newest_row + 1) % LAG_COUNT
    probe.weight[row] = probe.level
    magnitude = _compute_phasors(tables, scratch, probe.noise, probe.re[row], probe.im[row])
    probe.amplitude[row] = magnitude * probe.level * output_power ** f32(0.5)
    probe.output_energy = FORGETTING_FACTOR * probe.output_energy + output_power


@kernel
def mix_into(probe: Probe, tables: Tables, samples: Floats, power: f32, ceiling: f32) -> None:
    """Mix the noise into `samples`, whose mean square is `power`, without raising their level."""
    noise = probe.noise[tables.fft_size - tables.hop :]
    amplitude = power ** f32(0.5)
    step = (probe.level - probe.previous_level) / f32(len(samples))
    for n in range(len(samples)):
        level = probe.previous_level + step * f32(n + 1)
        mixed = samples[n] * (f32(1) - level * level) + noise[n] * amplitude * level
        samples[n] = min(max(mixed, -ceiling), ceiling)


@kernel
def reset_estimate(path: FeedbackPathEstimate) -> None:
    for lag in range(LAG_COUNT):
        path.null_power[lag] = path.unity_magnitude[lag] = 0
        for point in range(POINT_COUNT):
            path.cross_re[lag, point] = path.cross_im[lag, point] = 0


@kernel
def _find_peak_lag(path: FeedbackPathEstimate, probe: Probe) -> None:
    """Pool adjacent lags, over which a room spreads the probe. A tone raises all lags equally."""
    mean_coherence = f32(0)
    for lag in range(LAG_COUNT):
        mean_coherence += path.coherence[lag] / f32(LAG_COUNT)
    path.detection_statistic = pooled = path_power_gain = f32(0)
    for lag in range(LAG_COUNT - 1, -1, -1):
        pooled = LAG_DECAY * pooled + path.coherence[lag] - max(mean_coherence, f32(1))
        if pooled > path.detection_statistic:
            path.detection_statistic = pooled
            unity_power = path.unity_magnitude[lag] * path.unity_magnitude[lag]
            path_power_gain = pooled * path.null_power[lag] / unity_power
    path.loop_gain_db = power_to_db(path_power_gain * probe.output_energy / path.input_energy)


@kernel
def update_estimate(
    path: FeedbackPathEstimate,
    probe: Probe,
    tables: Tables,
    scratch: Scratch,
    frame: Floats,
    input_power: f32,
) -> None:
    """Correlate a microphone's `frame` with the probe at every lag."""
    magnitude = _compute_phasors(tables, scratch, frame, path.re, path.im)
    decay = FORGETTING_FACTOR
    path.input_energy = decay * path.input_energy + input_power + f32(1e-20)
    for lag in range(LAG_COUNT):
        row = (probe.newest_row + LAG_COUNT - lag) % LAG_COUNT
        weight = probe.weight[row]
        noise_re, noise_im = probe.re[row], probe.im[row]
        cross_re, cross_im = path.cross_re[lag], path.cross_im[lag]
        total = f32(0)
        for k in range(POINT_COUNT):
            re, im = weight * path.re[k], weight * path.im[k]
            cross_re[k] = decay * cross_re[k] + re * noise_re[k] + im * noise_im[k] + f32(1e-9)
            cross_im[k] = decay * cross_im[k] + im * noise_re[k] - re * noise_im[k] + f32(1e-9)
            total += cross_re[k] * cross_re[k] + cross_im[k] * cross_im[k]
        path.null_power[lag] = decay * decay * path.null_power[lag] + weight * weight + f32(5e-5)
        expected = weight * probe.amplitude[row] / magnitude
        path.unity_magnitude[lag] = decay * path.unity_magnitude[lag] + expected + f32(1e-9)
        path.coherence[lag] = total / (f32(POINT_COUNT) * path.null_power[lag])
    _find_peak_lag(path, probe)
