"""Block-wise processing and CPU timing. The peers' Python 3.12 imports this module too."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import soxr
from scipy import signal

from .testsets import FRAME_LENGTH

WARMUP_BLOCK_COUNT = 100


class StreamingSystem(NamedTuple):
    """A block processor with the format that it requires.

    Attributes
    ----------
    create_processor : callable
        Returns a function from an input block to an output block, in its initial state.
    sample_rate : int
        In Hz. Input at another rate is resampled.
    block_length, delay_length : int
        In samples. The `speed` section measures the delay independently.
    encode, decode : callable
        Convert a float32 block to and from the processor's format.
    """

    create_processor: Callable
    sample_rate: int
    block_length: int
    delay_length: int
    encode: Callable = np.asarray
    decode: Callable = np.asarray

    def enhance(self, noisy, sample_rate):
        """Return the output for `noisy` with its length, alignment and `sample_rate`."""
        samples = soxr.resample(noisy, sample_rate, self.sample_rate)
        output = self._process_blocks(np.pad(samples, (0, self.delay_length + self.block_length)))
        aligned = soxr.resample(output[self.delay_length :], self.sample_rate, sample_rate)
        return aligned[: len(noisy)]

    def measure_cpu_seconds(self, noisy, sample_rate):
        """Return the CPU time to process `noisy`, without warm-up, resampling and encoding."""
        blocks = self._split_blocks(soxr.resample(noisy, sample_rate, self.sample_rate))
        process = self.create_processor()
        list(map(process, blocks[:WARMUP_BLOCK_COUNT]))
        return time_call(lambda: list(map(process, blocks)))

    def measure_delay_ms(self, noisy, sample_rate):
        """Return the lag of the peak of the cross-correlation between output and input."""
        samples = soxr.resample(noisy, sample_rate, self.sample_rate)
        correlation = signal.correlate(self._process_blocks(samples), samples)
        return 1000 * (correlation.argmax() - len(samples) + 1) / self.sample_rate

    def _split_blocks(self, samples):
        padded = np.pad(samples, (0, -len(samples) % self.block_length)).astype(np.float32)
        return [self.encode(block) for block in padded.reshape(-1, self.block_length)]

    def _process_blocks(self, samples):
        process = self.create_processor()
        blocks = self._split_blocks(samples)
        return np.concatenate([self.decode(process(block)) for block in blocks])


def time_call(function, *arguments):
    """Return the CPU time of `function(*arguments)` in seconds."""
    start_s = time.process_time()
    function(*arguments)
    return time.process_time() - start_s


def compute_frame_probabilities(samples, block_length, detect_block):
    """Run a speech detector on 16 kHz `samples`, in blocks of `block_length`.

    Each 10 ms frame gets the probability of the block that contains its centre.
    """
    blocks = np.pad(samples, (0, -len(samples) % block_length)).reshape(-1, block_length)
    probabilities = np.array([detect_block(block) for block in blocks])
    centres = np.arange(len(samples) // FRAME_LENGTH) * FRAME_LENGTH + FRAME_LENGTH // 2
    return probabilities[centres // block_length]
