"""The parameters of a simulation. The command's help imports this, so it has no heavy imports."""

from typing import NamedTuple

DEFAULT_DURATION_S = 30


class SimulationConfig(NamedTuple):
    """What `simulate_dataset` generates.

    Attributes
    ----------
    subject_count, recordings_per_subject : int
    duration_s : float, optional
        Of each recording. The default is 30 s, or less if a real background is too short.
    brain_strength, muscle_strength : float
        Of the effects of speaking. 1 is twice the background, in the strongest channel.
    snr_db : float
        The level of the wearer's voice against all other audio.
    continuation : bool
        Generate trials for the continuation task in place of conversation.
    seed : int
    """

    subject_count: int = 3
    recordings_per_subject: int = 2
    duration_s: float | None = None
    brain_strength: float = 1.0
    muscle_strength: float = 1.0
    snr_db: float = 0
    continuation: bool = False
    seed: int = 0
