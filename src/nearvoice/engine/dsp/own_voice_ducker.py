"""Attenuates the output while the wearer speaks, given a probability for each hop."""

from ..controls import Controls
from ..runtime.kernels import f32, kernel

ATTENUATION_DB = f32(18)
ATTACK_DB = f32(6)  # per hop
RELEASE_DB = f32(3)  # per hop: 30 ms in all, so that a reply keeps its onset
ON_THRESHOLD = f32(0.6)
OFF_THRESHOLD = f32(0.5)
TIMEOUT_HOPS = 60  # of an external probability


class OwnVoiceDucker:
    is_active: int
    attenuation_db: f32


class ExternalProbability:
    """The age of `Controls.own_voice_probability`."""

    revision: int
    hops_left: int


@kernel
def read_external_probability(state: ExternalProbability, controls: Controls) -> f32:
    """Return the probability that the caller last wrote, or 0 once it has expired."""
    revision = controls.own_voice_revision
    if revision != state.revision:
        state.revision = revision
        state.hops_left = TIMEOUT_HOPS
    if state.hops_left == 0:
        return f32(0)
    state.hops_left -= 1
    return controls.own_voice_probability


@kernel
def update(ducker: OwnVoiceDucker, probability: f32) -> None:
    threshold = OFF_THRESHOLD if ducker.is_active else ON_THRESHOLD
    ducker.is_active = int(probability >= threshold)
    if ducker.is_active:
        ducker.attenuation_db = min(ducker.attenuation_db + ATTACK_DB, ATTENUATION_DB)
    else:
        ducker.attenuation_db = max(ducker.attenuation_db - RELEASE_DB, f32(0))
