"""Enhances one recording on several cores: by channel where that is exact, or else by segment.

Each segment is processed speculatively, by an enhancer that starts with no history. The previous
segment's enhancer, whose state is right, then runs on into the segment until the two agree. So
the overlap is as long as the network's memory requires, whatever its weights. If they never
agree, the result is still that of a single stream, and only the speed-up is lost.
"""

import copy
import itertools
import math
import os
import queue
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import threads
from ..engine.dsp.stft_config import StftConfig
from ..io.blocks import BlockSpool, rechunk_blocks
from ..samples import check_rate, to_float32
from .delay_compensation import compensate_delay
from .enhancer import Enhancer
from .options import Options

type Block = NDArray[Any]

STEP_HOPS = 240  # the period of each of the engine's hop counters divides this
MIN_BLOCK_SAMPLES = 100_000  # each block costs a switch of threads
SEGMENT_RANGE_S = (60, 450)  # longer segments have less overlap, and need more temporary space
MAX_SEGMENT_WORKERS = 8  # decoding, overlaps and encoding are serial, and would starve more
MAX_ERROR_DB = -45  # relative to the output's level
AGREEMENT_STEPS = 5  # consecutive steps of speech in which two enhancers must agree
# In noise alone all gains lie at their floor, so agreement says little about the enhancers' state.
NON_SPEECH_WEIGHT = 0.1


def enhance_blocks(
    blocks: Iterable[Block],
    sample_rate: int,
    channel_count: int,
    options: Options,
    frame_count: int | None = None,
    worker_count: int | None = None,
    spool_to_disk: bool = False,
) -> Generator[Block]:
    """Yield the output of `Enhancer.aligned`, to within −40 dB. Close the generator to stop early.

    Parameters
    ----------
    blocks : iterable of ndarray
        Of shape (frames,) or (frames, channel_count).
    sample_rate, channel_count, options
        As for `Enhancer.of`.
    frame_count : int, optional
        The approximate length. Without it the input may be live, and is not read ahead.
    worker_count : int, optional
        The maximum number of threads; by default, one per core.
    spool_to_disk : bool
        Keep the segments in temporary files, so that memory use stays constant.
    """
    stft_config = StftConfig.from_sample_rate(check_rate(sample_rate))
    core_count = os.process_cpu_count() or 1
    worker_count = min(worker_count or core_count, core_count)
    if channel_count > 2 and not options.links_channels:
        process = partial(
            _process_channels,
            enhancer=Enhancer.of(sample_rate, 1, options),
            channel_count=channel_count,
            worker_count=worker_count,
        )
        yield from compensate_delay(process, stft_config.latency, blocks)
        return
    create_enhancer = partial(Enhancer.of, sample_rate, channel_count, options)
    worker_count = min(worker_count, MAX_SEGMENT_WORKERS)
    duration_s = (frame_count or 0) / sample_rate
    segment_count = min(
        worker_count * math.ceil(duration_s / SEGMENT_RANGE_S[1] / worker_count),
        int(duration_s / SEGMENT_RANGE_S[0]),
    )
    # The statistical estimators are cheap, and their state depends on the whole history.
    if min(worker_count, segment_count) < 2 or options.settings.estimator != "neural":
        yield from create_enhancer().aligned(blocks)
        return
    step_frames = STEP_HOPS * stft_config.hop
    block_frames = step_frames * math.ceil(MIN_BLOCK_SAMPLES / channel_count / step_frames)
    process = partial(
        _process_segments,
        create_enhancer=create_enhancer,
        block_frames=block_frames,
        segment_blocks=math.ceil((duration_s * sample_rate / block_frames + 1) / segment_count),
        worker_count=worker_count,
        create_store=BlockSpool if spool_to_disk else lambda: nullcontext([]),
    )
    yield from compensate_delay(process, stft_config.latency, blocks)


def estimate_spool_bytes(frame_count: int, sample_rate: int, channel_count: int) -> int:
    """Return an upper bound on the temporary space that `spool_to_disk` needs for float32."""
    segment_count = min(os.process_cpu_count() or 1, MAX_SEGMENT_WORKERS) + 1
    spooled_frames = min(frame_count, segment_count * SEGMENT_RANGE_S[1] * sample_rate)
    return 2 * spooled_frames * max(channel_count, 2) * np.float32().itemsize


def _process_channels(
    blocks: Iterator[Block], enhancer: Enhancer, channel_count: int, worker_count: int
) -> Generator[Block]:
    """Process each channel with a copy of the mono `enhancer`.

    Multitrack files often have silent or duplicated channels, so channels share one enhancer for
    as long as they are identical.
    """
    groups = {enhancer: list(range(channel_count))}
    with threads.create_thread_pool(worker_count) as pool:
        for block in blocks:
            channels = np.ascontiguousarray(block.T)
            groups = dict(_split_channel_groups(groups, channels))
            inputs = [channels[indices[0]] for indices in groups.values()]
            output = np.empty(block.shape, block.dtype)
            group_outputs = pool.map(Enhancer.process, groups, inputs)
            for indices, group_output in zip(groups.values(), group_outputs, strict=True):
                output[:, indices] = group_output[:, None]
            yield output


def _split_channel_groups(
    groups: dict[Enhancer, list[int]], channels: Block
) -> Iterator[tuple[Enhancer, list[int]]]:
    """Yield subgroups whose `channels` are identical, each with its own copy of the enhancer."""
    for enhancer, indices in groups.items():
        if len(indices) == 1:
            yield enhancer, indices
            continue
        subgroups = defaultdict(list)
        for index in indices:
            subgroups[channels[index].tobytes()].append(index)
        for number, subgroup in enumerate(subgroups.values()):
            yield copy.deepcopy(enhancer) if number else enhancer, subgroup


def _process_segments(
    blocks: Iterator[Block],
    create_enhancer: Callable[[], Enhancer],
    block_frames: int,
    segment_blocks: int,
    worker_count: int,
    create_store: Callable[[], AbstractContextManager[Any]],
) -> Generator[Block]:
    blocks = rechunk_blocks(blocks, block_frames)
    segments: deque[_Segment] = deque()
    previous_enhancer = None
    with threads.create_thread_pool(worker_count) as pool:
        try:
            while True:
                while len(segments) <= worker_count and (block := next(blocks, None)) is not None:
                    segments.append(_Segment(create_enhancer(), create_store))
                    remaining_blocks = itertools.islice(blocks, segment_blocks - 1)
                    segments[-1].start(itertools.chain([block], remaining_blocks), pool)
                if not segments:
                    return
                previous_enhancer = yield from segments[0].join_to(previous_enhancer)
                segments.popleft().close()
        finally:
            for segment in reversed(segments):
                segment.close()


class _Segment:
    """Consecutive blocks, and their output from an enhancer that has no history."""

    def __init__(
        self, enhancer: Enhancer, create_store: Callable[[], AbstractContextManager[Any]]
    ) -> None:
        self._enhancer = enhancer
        self._resources = ExitStack()
        self._inputs = self._resources.enter_context(create_store())
        self._outputs = self._resources.enter_context(create_store())
        self._finished_indices: queue.SimpleQueue[int | None] = queue.SimpleQueue()
        self._is_cancelled = threading.Event()

    def start(self, blocks: Iterable[Block], pool: Executor) -> None:
        """Store `blocks`, and process them in `pool`."""
        for block in blocks:
            self._inputs.append(block)
        self._future = pool.submit(self._process)
        self._resources.callback(self._cancel)

    def join_to(self, previous_enhancer: Enhancer | None) -> Generator[Block, None, Enhancer]:
        """Yield the segment's output, and return the enhancer that has the right final state."""
        agreement = _Agreement()
        step_frames = STEP_HOPS * StftConfig.from_sample_rate(self._enhancer.sample_rate).hop
        while (index := self._finished_indices.get()) is not None:
            if previous_enhancer is None:
                yield self._outputs[index]
                continue
            for samples, speculative_output in zip(
                rechunk_blocks([self._inputs[index]], step_frames),
                rechunk_blocks([self._outputs[index]], step_frames),
                strict=True,
            ):
                if previous_enhancer is None:
                    yield speculative_output
                    continue
                output = previous_enhancer.process(samples)
                is_speech = previous_enhancer.speech_probability > 0.5
                if agreement.update(output, speculative_output, is_speech):
                    previous_enhancer = None
                yield output
        self._future.result()
        return previous_enhancer or self._enhancer

    def close(self) -> None:
        """Stop the worker, and release the stores."""
        self._resources.close()

    def _process(self) -> None:
        try:
            for index in range(len(self._inputs)):
                if self._is_cancelled.is_set():
                    return
                self._outputs.append(self._enhancer.process(self._inputs[index]))
                self._finished_indices.put(index)
        finally:
            self._finished_indices.put(None)

    def _cancel(self) -> None:
        self._is_cancelled.set()
        if not self._future.cancel():
            self._future.exception()  # waits for the worker


class _Agreement:
    """Decides when a speculative enhancer has converged to the reference."""

    def __init__(self) -> None:
        self._agreeing_steps = 0.0
        self._total_power = 0.0
        self._step_count = 0

    def update(self, reference: Block, speculative: Block, is_speech: bool) -> bool:
        """Compare the next step of output, and return whether convergence is established."""
        reference = to_float32(reference)
        power = float(np.mean(np.square(reference)))
        if not power:  # digital silence is no evidence
            return False
        self._total_power += power
        self._step_count += 1
        error_power = float(np.mean(np.square(reference - to_float32(speculative))))
        reference_power = max(power, self._total_power / self._step_count)
        if error_power > reference_power * 10 ** (MAX_ERROR_DB / 10):
            self._agreeing_steps = 0.0
        else:
            self._agreeing_steps += 1.0 if is_speech else NON_SPEECH_WEIGHT
        return self._agreeing_steps >= AGREEMENT_STEPS
