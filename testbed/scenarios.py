"""Simulated alarms, and a loudspeaker that feeds back into a microphone."""

import numpy as np
from scipy import ndimage, signal

import nearvoice as nv

from .levels import measure_gain_db, measure_level_db, separate_by_phase_inversion

HOWL_DBFS = -20  # for speech that is played at −26 dBFS
SEVERE_LOSS = nv.Audiogram(*[{250: 75, 500: 80, 1000: 85, 2000: 90, 4000: 100}] * 2)


def generate_alarms(sample_rate, duration_s=6):
    """Return two smoke alarms and two sirens by name, at unit power while they sound."""
    time_s = np.arange(duration_s * sample_rate) / sample_rate
    three_pulses = (time_s % 1 < 0.5) & (time_s % 4 < 3)

    def generate_tone(fundamental_hz, harmonics):
        phase = 2 * np.pi * np.cumsum(np.broadcast_to(fundamental_hz, len(time_s))) / sample_rate
        max_harmonic = sample_rate / 2 / np.max(fundamental_hz)
        tone = sum(np.sin(k * phase) / k for k in harmonics if k < max_harmonic)
        return tone / tone.std()

    return {
        "smoke alarm, 3,150 Hz": generate_tone(3150, [1]) * three_pulses,
        "smoke alarm, 520 Hz square": generate_tone(520, range(1, 30, 2)) * three_pulses,
        "wailing siren": generate_tone(1050 + 400 * np.sin(2 * np.pi * time_s / 4), [1, 2, 3]),
        "two-tone siren": generate_tone(np.where(time_s % 1.2 < 0.6, 440, 587), [1, 2, 3, 4]),
    }


def measure_alarm_loss_db(alarm, noise, sample_rate, **options):
    """Return the level that `alarm` loses when it starts one second into `noise`.

    `options` are passed to `nearvoice.Enhancer`.
    """
    alarm = np.pad(alarm, (sample_rate, 0))
    output, _ = separate_by_phase_inversion(
        lambda samples: nv.Enhancer(sample_rate, **options).process(samples),
        alarm,
        noise[: len(alarm)],
    )
    return -measure_gain_db(alarm, output)


def simulate_feedback(
    enhancer, source, impulse_response, delay_s, loop_gain_db, howl_dbfs=HOWL_DBFS
):
    """Feed the last output channel back to the last input channel, in blocks of 10 ms.

    Parameters
    ----------
    enhancer : nearvoice.Enhancer
    source : ndarray of shape (frames,) or (frames, channels)
        The input without feedback.
    impulse_response : ndarray
        Of the feedback path.
    delay_s : float
        Added to the path; at least 10 ms.
    loop_gain_db : float
        At the path's strongest frequency, excluding the enhancer's gain.
    howl_dbfs : float
        The lowest output level that counts as a howl.

    Returns
    -------
    float or None
        Seconds of howling before the guard muted, infinity if it never did, or None if there was
        no howl.
    """
    sample_rate = enhancer.sample_rate
    block_length = sample_rate // 100
    peak_gain = abs(np.fft.rfft(impulse_response, 8 * sample_rate)).max()
    path = impulse_response / peak_gain * 10 ** (loop_gain_db / 20)
    source = source[: len(source) // block_length * block_length].reshape(-1, enhancer.channels)
    open_loop = enhancer.process(source).reshape(len(source), -1)[:, -1]
    enhancer.reset()
    delay = round(delay_s * sample_rate)
    microphone = np.pad(source.astype(float), ((0, len(path) + delay), (0, 0)))
    levels_db = []
    for start in range(0, len(source), block_length):
        output = enhancer.process(microphone[start : start + block_length])
        output = output.reshape(block_length, -1)[:, -1]
        levels_db.append(measure_level_db(output))
        echo = signal.fftconvolve(output, path)
        microphone[start + delay : start + delay + len(echo), -1] += echo
        if enhancer.howled:
            break
    # The howl is the last span in which the output stays loud, and 6 dB above the open loop's.
    open_loop_db = [*map(measure_level_db, open_loop.reshape(-1, block_length))]
    thresholds_db = np.maximum(ndimage.maximum_filter1d(open_loop_db, 5) + 6, howl_dbfs)
    is_above = np.array(levels_db) > thresholds_db[: len(levels_db)]
    is_howling = np.convolve(is_above, np.ones(10))[: len(levels_db)] > 0
    duration_s = (len(is_howling) - 1 - np.flatnonzero(~is_howling).max(initial=-1)) / 100
    if enhancer.howled:
        return duration_s
    return np.inf if duration_s > 0.5 else None


def count_loud_probes(create_enhancer, samples):
    """Count the spans of 80 ms or more in which probe noise is within 15 dB of the output.

    `create_enhancer(live)` returns a new stream.
    """
    streams = [create_enhancer(live) for live in (True, False)]
    block_length = streams[0].sample_rate // 100
    block_count = len(samples) // block_length
    live, offline = (
        stream.process(samples[: block_count * block_length]).reshape(block_count, -1)[50:]
        for stream in streams
    )
    # The limiter scales a whole block, so only the residual after scaling is probe noise.
    coherence = np.sum(live * offline, 1) ** 2 / (
        np.sum(live**2, 1) * np.sum(offline**2, 1) + 1e-30
    )
    is_loud = (coherence < 1 - 10**-1.5) & (np.mean(live**2, 1) > 1e-6)
    is_loud = ndimage.binary_opening(ndimage.binary_closing(is_loud, np.ones(3)), np.ones(8))
    return ndimage.label(is_loud)[1]
