"""From SNR estimates to band gains: the gain rule, its floor and its cap."""

from typing import Annotated

from ..controls import DISTANT, FILE, JMAP, LEVELLED, NEURAL, PUBLISHED, Controls
from ..runtime.kernels import Floats, f32, inline, kernel
from . import gain_rules
from .primitives import slew_limit
from .stft_config import BAND_COUNT

FADE_HOPS = 20  # in which any parameter can cross its whole range
FRACTION_STEP = f32(1 / FADE_HOPS)
MAX_PUBLISHED_GAIN = f32(1e4)
# All of a distant talker's speech has a low SNR, so a high β would remove it along with the noise.
DISTANT_BETA_SLOPE = f32(1 / 8)  # applies above β = 1


class RuleParameters:
    """The settings, slew-limited. Smoothing the gains instead would smear speech onsets."""

    beta: f32
    mu: f32
    nu: f32
    max_reduction_db: f32
    max_gain: f32
    levelled_fraction: f32
    jmap_fraction: f32


class NoiseReduction:
    gains: Annotated[Floats, BAND_COUNT]
    # After a change of estimator, `gains` fade from the old estimator's last ones.
    held_gains: Annotated[Floats, BAND_COUNT]
    fade_hops_left: int


@inline
def _slew_limit_ratio(current: f32, target: f32, max_ratio: f32) -> f32:
    if target == current:  # the usual case, which needs no division
        return target
    return min(max(target, current / max_ratio), current * max_ratio)


@kernel
def update_parameters(parameters: RuleParameters, controls: Controls, is_first_hop: bool) -> None:
    """Move `parameters` one hop towards `controls`."""
    beta = controls.beta
    if controls.focus == DISTANT and controls.estimator == NEURAL and beta > 1:
        beta = f32(1) + DISTANT_BETA_SLOPE * (beta - f32(1))
    max_reduction_db = f32(0) if controls.test_signal else controls.max_reduction_db
    # Only the published rule may amplify, and only in a file.
    may_amplify = controls.rule == PUBLISHED and controls.destination == FILE
    max_gain = MAX_PUBLISHED_GAIN if may_amplify and max_reduction_db > 0 else f32(1)
    levelled_fraction = f32(1) if controls.rule == LEVELLED else f32(0)
    jmap_fraction = f32(1) if controls.rule == JMAP else f32(0)
    mu = controls.mu
    nu = controls.nu
    if not is_first_hop:
        beta = _slew_limit_ratio(parameters.beta, beta, f32(1.22))
        mu = _slew_limit_ratio(parameters.mu, mu, f32(1.1))
        nu = _slew_limit_ratio(parameters.nu, nu, f32(1.26))
        max_gain = _slew_limit_ratio(parameters.max_gain, max_gain, f32(1.6))
        max_reduction_db = slew_limit(parameters.max_reduction_db, max_reduction_db, f32(3))
        levelled_fraction = slew_limit(
            parameters.levelled_fraction, levelled_fraction, FRACTION_STEP
        )
        jmap_fraction = slew_limit(parameters.jmap_fraction, jmap_fraction, FRACTION_STEP)
    parameters.beta = beta
    parameters.mu = mu
    parameters.nu = nu
    parameters.max_gain = max_gain
    parameters.max_reduction_db = max_reduction_db
    parameters.levelled_fraction = levelled_fraction
    parameters.jmap_fraction = jmap_fraction


@kernel
def compute_rule_gains(
    parameters: RuleParameters, floor: f32, xi: Floats, gamma: Floats, out: Floats
) -> None:
    """Write the rule's gains to `out`, clamped between `floor` and the maximum gain."""
    beta, mu, nu = parameters.beta, parameters.mu, parameters.nu
    max_gain = parameters.max_gain
    scale = beta * parameters.levelled_fraction + (f32(1) - parameters.levelled_fraction)
    for i in range(len(out)):
        gain = scale * gain_rules.sgjmap(xi[i], gamma[i], beta, mu, nu)
        out[i] = min(max(gain, floor), max_gain)
    fraction = parameters.jmap_fraction
    if fraction > 0:  # in a single loop, the vector code would always evaluate both rules
        for i in range(len(out)):
            gain = min(max(gain_rules.jmap(xi[i], gamma[i]), floor), f32(1))
            out[i] = fraction * gain + (f32(1) - fraction) * out[i]


@kernel
def scale_gains(gains: Floats, factor: f32) -> None:
    for band in range(BAND_COUNT):
        gains[band] *= factor


@kernel
def start_fade(reduction: NoiseReduction) -> None:
    reduction.fade_hops_left = FADE_HOPS
    for band in range(BAND_COUNT):
        reduction.held_gains[band] = reduction.gains[band]


@kernel
def apply_fade(reduction: NoiseReduction) -> None:
    if reduction.fade_hops_left > 0:
        reduction.fade_hops_left -= 1
        fraction = FRACTION_STEP * f32(reduction.fade_hops_left)
        for band in range(BAND_COUNT):
            difference = reduction.held_gains[band] - reduction.gains[band]
            reduction.gains[band] += fraction * difference


@kernel
def link_stereo(left: Floats, right: Floats) -> None:
    """Give both channels the higher gain, which keeps the stereo image and each one's talker."""
    for i in range(len(left)):
        left[i] = right[i] = max(left[i], right[i])


@kernel
def compute_output_power(gains: Floats, power: Floats, power_scale: Floats) -> f32:
    """Return the mean square of the frame after `gains` are applied."""
    total = f32(0)
    for band in range(BAND_COUNT):
        total += power[band] * power_scale[band] * gains[band] * gains[band]
    return total
