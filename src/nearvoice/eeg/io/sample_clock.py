"""Places samples on a uniform grid by their timestamps and counter, so that a gap shifts nothing.

A sample's residual is its timestamp less the time that its index implies. Timestamps often record
when a packet arrived, so the residual jitters and recovers. After a gap it stays raised.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, optimize

from ...errors import InputError
from ..arrays import Doubles, Indices, Mask

COMMON_SAMPLE_RATES = (100, 125, 128, 200, 220, 250, 256, 300, 500, 512, 1000, 1024, 2000, 2048)
RATE_TOLERANCE = 0.02  # relative, for a measured rate to count as a common one
MAX_LATENCY_S = 2.0  # delayed packets catch up within this time
MAX_DRIFT_S = 0.02  # between the grid and the timestamps
MISFIT_WARNING_S = 0.05
MISFIT_ERROR_S = 1.0
MAX_FILLED_VALUES = 200_000_000
_ITERATION_COUNT = 4


class SampleClock(NamedTuple):
    """The position of each received sample on a uniform grid."""

    sample_rate: float
    start_s: float  # of the first sample, on the timestamps' clock
    sample_indices: Indices
    warnings: tuple[str, ...] = ()

    def to_uniform_grid(self, samples: NDArray[np.floating]) -> Doubles:
        """Scatter `samples` (channels, samples) to `sample_indices`. Dropped samples become NaN."""
        grid_length = int(self.sample_indices[-1]) + 1
        dropped_count = grid_length - len(self.sample_indices)
        if dropped_count * len(samples) > MAX_FILLED_VALUES:
            raise InputError(
                f"{dropped_count} dropped samples in {len(samples)} channels exceed the limit of "
                f"{MAX_FILLED_VALUES:,} filled values; split it into one file per session"
            )
        grid = np.full((len(samples), grid_length), np.nan)
        grid[:, self.sample_indices] = samples
        return grid


class _ClockFit(NamedTuple):
    clock: SampleClock
    misfit_s: float  # the largest deviation of the timestamps from the grid
    misfit_time_s: float


def fit_sample_clock(
    timestamps_s: Doubles | None, nominal_rate: float = 0, counter: Doubles | None = None
) -> SampleClock:
    """Estimate the sample rate and locate the gaps.

    Parameters
    ----------
    timestamps_s : ndarray, shape (samples,), or None
        If None, `nominal_rate` and `counter` are required.
    nominal_rate : float
        The rate that the file states, in Hz, or 0.
    counter : ndarray, shape (samples,), optional
        The device's sample counter, which may wrap around.

    Raises
    ------
    InputError
        If the timestamps do not advance, or step back by over `MISFIT_ERROR_S`.
    """
    unwrapped = None if counter is None else _unwrap_counter(counter)
    if timestamps_s is None:
        assert counter is not None
        return SampleClock(nominal_rate, 0, unwrapped[0] if unwrapped else np.arange(len(counter)))
    fit = _fit_grid(timestamps_s, nominal_rate, *unwrapped) if unwrapped else None
    if fit is None or fit.misfit_s > MISFIT_WARNING_S:  # a counter reset imitates a gap
        fit = _fit_grid(timestamps_s, nominal_rate, np.arange(len(timestamps_s)), 1)
    warnings = list(fit.clock.warnings)
    if fit.misfit_s > MISFIT_WARNING_S:
        message = f"its timestamps step back by {fit.misfit_s:.2f} s near {fit.misfit_time_s:.1f} s"
        if fit.misfit_s > MISFIT_ERROR_S:
            raise InputError(f"{message}; split it into one file per session")
        warnings.append(message)
    if nominal_rate and abs(fit.clock.sample_rate / nominal_rate - 1) > 0.01:
        warnings.append(
            f"it states {nominal_rate:g} Hz, but its timestamps give "
            f"{fit.clock.sample_rate:.5g} Hz, which is used"
        )
    return fit.clock._replace(warnings=tuple(warnings))


def _unwrap_counter(counter: Doubles) -> tuple[Indices, int] | None:
    """Return each sample's number and the counter's modulus, or None if it does not count."""
    steps = np.diff(counter)
    if not np.isfinite(counter).all() or not len(steps) or (step := np.median(steps)) <= 0:
        return None
    modulus = round(np.ptp(counter) / step) + 1
    increments = np.maximum(np.rint(steps / step).astype(np.int64) % modulus, 1)
    return np.concatenate([[0], np.cumsum(increments)]), modulus


def _fit_grid(
    timestamps_s: Doubles, nominal_rate: float, sample_numbers: Indices, counter_modulus: int
) -> _ClockFit:
    packet_ends, period_s = _find_packet_ends(timestamps_s, sample_numbers)
    times_s = timestamps_s[packet_ends] - timestamps_s[0]
    numbers = sample_numbers[packet_ends].astype(float)
    if nominal_rate:
        period_s = 1 / nominal_rate
    for _ in range(_ITERATION_COUNT):  # gaps bias the rate, and a wrong rate hides gaps
        segment_ids, is_on_time, jitter_s = _find_segments(times_s, numbers, period_s)
        slope_s = _fit_shared_slope(
            numbers[is_on_time], times_s[is_on_time], segment_ids[is_on_time]
        )
        period_s = slope_s or period_s
        if nominal_rate * period_s > 1 + RATE_TOLERANCE and jitter_s > period_s:
            period_s = 1 / nominal_rate  # continual short gaps imitate a slow clock

    segment_sizes = np.bincount(segment_ids)
    longest_segment_s = segment_sizes.max() / len(packet_ends) * len(sample_numbers) * period_s
    common_rate = min([nominal_rate, *COMMON_SAMPLE_RATES], key=lambda hz: abs(hz * period_s - 1))
    rate_error = abs(common_rate * period_s - 1)
    candidate_rates = [1 / period_s]
    if rate_error < RATE_TOLERANCE and rate_error * longest_segment_s < MAX_DRIFT_S:
        candidate_rates.insert(0, common_rate)
    for sample_rate in candidate_rates:
        residuals = np.split(times_s * sample_rate - numbers, np.cumsum(segment_sizes)[:-1])
        medians = np.array([np.median(residual) for residual in residuals])  # in samples
        monotonic = optimize.isotonic_regression(medians, weights=segment_sizes).x
        misfit_s = np.ptp(medians - monotonic) / sample_rate - 2 * jitter_s
        if misfit_s < MAX_DRIFT_S:
            break

    # The counter already accounts for every gap, up to multiples of its modulus.
    dropped = monotonic - monotonic[0]
    wrapped = np.rint(dropped / counter_modulus) * counter_modulus
    is_wraparound = abs(dropped - wrapped) < (MAX_DRIFT_S + jitter_s) * sample_rate
    dropped = np.maximum.accumulate(np.where(is_wraparound, wrapped, np.rint(dropped)))
    dropped_before = np.repeat(dropped[segment_ids], np.diff(packet_ends, prepend=-1))
    sample_indices = sample_numbers + dropped_before.astype(np.int64)
    warnings: tuple[str, ...] = ()
    if rate_error >= RATE_TOLERANCE and jitter_s > period_s:
        warnings = (
            f"its timestamps give the unusual rate of {sample_rate:.5g} Hz, and have too much "
            "jitter to show whether samples were lost throughout",
        )
    start_s = float(timestamps_s[0] + monotonic[0] / sample_rate)
    worst_sample = packet_ends[np.searchsorted(segment_ids, (medians - monotonic).argmin())]
    clock = SampleClock(float(sample_rate), start_s, sample_indices, warnings)
    return _ClockFit(clock, misfit_s, sample_indices[worst_sample] / sample_rate)


def _find_packet_ends(timestamps_s: Doubles, sample_numbers: Indices) -> tuple[Indices, float]:
    """Return the last sample of each run with one timestamp, and a first estimate of the period."""
    steps_s = np.diff(timestamps_s)
    short_steps_s = steps_s[abs(steps_s) < MAX_LATENCY_S]
    if not short_steps_s.clip(0).sum() > 0:
        raise InputError("its timestamps do not advance, or are not in seconds")
    mean_step_s = short_steps_s.mean()
    if mean_step_s <= 0:
        mean_step_s = short_steps_s.clip(0).mean()
    packet_ends = np.flatnonzero(np.append(abs(steps_s) > 0.35 * mean_step_s, True))
    durations_s = np.diff(timestamps_s[packet_ends])
    sample_counts = np.diff(sample_numbers[packet_ends])
    periods_s = durations_s / sample_counts
    typical_s = np.quantile(periods_s, 0.4) if len(periods_s) else 0
    is_typical = abs(periods_s - typical_s) < typical_s / 2
    if not is_typical.any():
        return packet_ends, mean_step_s
    return packet_ends, durations_s[is_typical].sum() / sample_counts[is_typical].sum()


def _find_segments(
    times_s: Doubles, numbers: Doubles, period_s: float
) -> tuple[Indices, Mask, float]:
    """Return each packet's gap-free segment, whether it arrived on time, and the jitter."""
    residual_s = times_s - numbers * period_s
    packet_rate = len(numbers) / ((numbers[-1] + 1) * period_s)
    lookahead = max(round(MAX_LATENCY_S * packet_rate), 1)
    baseline_s = ndimage.minimum_filter1d(
        residual_s, lookahead, origin=-(lookahead // 2), mode="nearest"
    )
    jitter_s = float(np.quantile(residual_s - baseline_s, 0.9))
    min_gap_s = max(0.6 * period_s, 1.5 * jitter_s)
    jumps_s = np.diff(baseline_s, prepend=baseline_s[0])
    # The final packets have had no time to catch up, so a gap there needs a larger jump.
    is_final = times_s > times_s[-1] - 10 * jitter_s
    is_start = jumps_s > np.where(is_final, max(min_gap_s, 4 * jitter_s), min_gap_s)
    # Gaps that are each shorter than the jitter accumulate as drift.
    drift_s = baseline_s - np.cumsum(np.where(is_start, jumps_s, 0))
    reference_s = drift_s[0]
    for index in range(0, len(numbers) - is_final.sum(), max(round(packet_rate / 10), 1)):
        if abs(drift_s[index] - reference_s) > max(MAX_DRIFT_S, jitter_s):
            is_start[index] = True
            reference_s = drift_s[index]
    is_start[1:] |= np.diff(times_s) < -max(min_gap_s, MAX_DRIFT_S)
    return np.cumsum(is_start), residual_s - baseline_s <= min_gap_s, jitter_s


def _fit_shared_slope(numbers: Doubles, times_s: Doubles, segment_ids: Indices) -> float:
    """Return the least-squares period with one intercept per segment, or 0 if undetermined."""
    sizes = np.maximum(np.bincount(segment_ids), 1)
    x, y = (
        values - (np.bincount(segment_ids, values) / sizes)[segment_ids]
        for values in (numbers, times_s)
    )
    return max(float(x @ y / (x @ x)), 0) if x.any() else 0
