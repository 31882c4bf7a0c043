"""Side-by-side CPU timing."""

import numpy as np

REPEAT_COUNT = 5


def measure_real_time_factors(timers, samples, sample_rate):
    """Return each system's speed as seconds of audio per CPU-second, the best of five runs.

    Parameters
    ----------
    timers : dict of str to callable
        Each takes `samples` and `sample_rate`, and returns the CPU time that it measured. They are
        interleaved, so that a change in the machine's load affects all alike.
    samples : ndarray, shape (samples,)
    sample_rate : int
    """
    times_s = [
        [timer(samples, sample_rate) for timer in timers.values()] for _ in range(REPEAT_COUNT)
    ]
    return dict(zip(timers, len(samples) / sample_rate / np.min(times_s, axis=0), strict=True))
