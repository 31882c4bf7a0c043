"""Noise reduction settings, their ranges, and the ready-made situations."""

import copy
from dataclasses import dataclass
from typing import Any, Literal, get_args

from .validation import check_choice, check_range

Estimator = Literal["neural", "tracker", "vad"]
Rule = Literal["levelled", "published", "jmap"]
Focus = Literal["all", "near", "distant"]
Content = Literal["speech", "television", "music"]

RANGES = {"beta": (0.1, 5.0), "mu": (0.5, 3.0), "nu": (0.01, 1.0), "max_reduction_db": (0.0, 60.0)}
CHOICES = {
    "estimator": get_args(Estimator),
    "rule": get_args(Rule),
    "focus": get_args(Focus),
    "content": get_args(Content),
}
# Paper 1's speech model parameters, by type of noise.
PRESETS = {
    "babble": {"mu": 2.5, "nu": 1.0},
    "machinery": {"mu": 2.0, "nu": 0.9},
    "traffic": {"mu": 1.75, "nu": 0.75},
}
# (beta, max_reduction_db) for each step of the strength control, from off to strongest.
STRENGTHS = (
    (1.0, 0.0),
    (0.2, 6.0),
    (0.3, 10.0),
    (0.45, 15.0),
    (0.7, 22.0),
    (1.0, 30.0),
    (1.4, 34.0),
    (1.9, 38.0),
    (2.6, 42.0),
    (3.6, 46.0),
    (5.0, 50.0),
)


@dataclass(frozen=True, slots=True)
class Settings:
    """The trade-off between residual noise and speech distortion. Instances are immutable.

    Parameters
    ----------
    beta : float
        Paper 1's trade-off, from 0.1 to 5. Higher values remove more noise, and more speech.
    mu, nu : float
        Shape of the super-Gaussian speech prior, from 0.5 to 3 and from 0.01 to 1.
    max_reduction_db : float
        Maximum attenuation of any band, from 0 to 60 dB. 0 disables noise reduction.
    estimator : {"neural", "tracker", "vad"}
        The estimator of the signal-to-noise ratio.
    rule : {"levelled", "published", "jmap"}
        The gain rule. `published` is paper 1's equation 14, `levelled` is that equation
        normalised to unity gain at high SNR, and `jmap` is the paper's baseline.
    focus : {"all", "near", "distant"}
        `all` keeps every voice. `near` attenuates talkers beyond about two metres, and late
        reverberation. `distant` keeps every voice and attenuates late reverberation. Only the
        neural estimator uses it.
    content : {"speech", "television", "music"}
        The type of input. `television` holds music and effects at a constant, moderate
        attenuation. `music` disables automatic gain control and compression.

    Raises
    ------
    InputError
        If a value is outside its range or its choices.
    """

    beta: float = 1.0
    mu: float = 1.74
    nu: float = 0.126
    max_reduction_db: float = 30.0
    estimator: Estimator = "neural"
    rule: Rule = "levelled"
    focus: Focus = "all"
    content: Content = "speech"

    def __post_init__(self) -> None:
        for name, limits in RANGES.items():
            object.__setattr__(self, name, check_range(name, getattr(self, name), limits))
        for name, choices in CHOICES.items():
            check_choice(name, getattr(self, name), choices)

    @staticmethod
    def from_situation(name: str) -> Settings:
        """Return the settings of a ready-made situation.

        Parameters
        ----------
        name : {"everyday", "restaurant", "lecture", "television", "music"}

        Raises
        ------
        InputError
            If `name` is not one of these.
        """
        check_choice("situation", name, SITUATIONS)
        return SITUATIONS[name]

    def replace(self, **changes: Any) -> Settings:
        """Return a validated copy in which the fields named in `changes` are replaced."""
        return copy.replace(self, **changes)

    def with_preset(self, noise: str) -> Settings:
        """Return a copy with paper 1's `mu` and `nu` for a type of noise.

        Parameters
        ----------
        noise : {"babble", "machinery", "traffic"}

        Raises
        ------
        InputError
            If `noise` is not one of these.
        """
        check_choice("preset", noise, PRESETS)
        return self.replace(**PRESETS[noise])

    def with_strength(self, strength: int) -> Settings:
        """Return a copy with the `beta` and `max_reduction_db` of a step of the strength control.

        Parameters
        ----------
        strength : int
            From 0 (no noise reduction) to 10.

        Raises
        ------
        InputError
            If `strength` is outside that range.
        """
        index = int(check_range("strength", strength, (0, len(STRENGTHS) - 1)))
        beta, max_reduction_db = STRENGTHS[index]
        return self.replace(beta=beta, max_reduction_db=max_reduction_db)

    @property
    def strength(self) -> int:
        """The step, from 0 to 10, whose maximum reduction is nearest to `max_reduction_db`."""
        distances = [abs(step_db - self.max_reduction_db) for _, step_db in STRENGTHS]
        return distances.index(min(distances))


SITUATIONS = {
    "everyday": Settings(),
    "restaurant": Settings(focus="near"),
    "lecture": Settings(focus="distant"),
    "television": Settings(content="television").with_strength(7),
    "music": Settings(content="music").with_strength(0),
}
