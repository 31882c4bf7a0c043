"""Adaptive paired-comparison procedures."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar, NamedTuple, Protocol, override

from ..engine.runtime.kernels import export
from ..engine.runtime.structs import allocate_struct
from ..errors import InputError
from ..hearing.profile_schema import Answer, Choice
from ..hearing.standard_audiograms import STANDARD_AUDIOGRAM_NAMES, StandardAudiogramName
from ..settings import Settings
from ..validation import check_choice
from . import exports, noise_reduction_prior, prescription_prior
from .preference_model import CHOICES, PreferenceModel
from .rng import MAX_SEED, resolve_seed


class _HasChoice(Protocol):
    @property
    def choice(self) -> Choice: ...


class _PairedComparisons[Candidate, Response: _HasChoice](ABC):
    """The native model is a function of the seed and the answers, so a copy replays those."""

    _SAMPLE_PRIOR: ClassVar[export]
    _OBSERVE: ClassVar[export]
    _RECOMMENDED_ANSWER_COUNT: ClassVar[int]

    def __init__(self, start: Candidate, seed: int | None, answers: Iterable[Response]) -> None:
        self.start = start
        self.seed = resolve_seed(seed)
        self._pair: tuple[Candidate, Candidate] | None = None
        self._rebuild_model(list(answers))

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in ("_memory", "_model")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._rebuild_model(state["_answers"])

    @property
    def answers(self) -> list[Response]:
        """The answers so far, each with the pair that it refers to."""
        return list(self._answers)

    @property
    def done(self) -> bool:
        """Whether the recommended number of pairs has been answered. More can always be asked."""
        return len(self._answers) >= self._RECOMMENDED_ANSWER_COUNT

    @property
    def has_preference(self) -> bool:
        """False while random responding explains the answers about as well as any preference."""
        return bool(self._model.has_preference)

    @property
    def confidence(self) -> float:
        """The probability that the listener has a preference and that `best` is close to it."""
        return float(self._model.confidence)

    def next_pair(self) -> tuple[Candidate, Candidate]:
        """Return the most informative pair (a, b). It stays the same until it is answered."""
        if self._pair is None:
            exports.choose_pair(self._memory)
            self._pair = (
                self._get_candidate(self._model.next_a_index),
                self._get_candidate(self._model.next_b_index),
            )
        return self._pair

    def answer(self, choice: Choice) -> None:
        """Record the response to the current pair.

        Parameters
        ----------
        choice : {"a", "b", "same"}

        Raises
        ------
        InputError
            If `choice` is invalid, or `next_pair` has not been called since the last answer.
        """
        check_choice("the answer", choice, CHOICES)
        if self._pair is None:
            raise InputError("there is no pair to answer: call next_pair() first")
        self._observe(self._create_response(*self._pair, choice))
        self._pair = None
        exports.summarise_preferences(self._memory)

    def undo(self) -> None:
        """Withdraw the last answer, if there is one."""
        self._pair = None
        self._rebuild_model(self._answers[:-1])

    def best(self) -> Candidate:
        """Return the candidate of maximum expected utility, or `start` for random answers."""
        index = self._model.best_index
        return self._get_candidate(index) if index >= 0 else self.start

    @abstractmethod
    def _get_candidate(self, index: int) -> Candidate: ...

    @abstractmethod
    def _create_response(self, a: Candidate, b: Candidate, choice: Choice) -> Response: ...

    @abstractmethod
    def _set_stimuli(self, response: Response) -> None: ...

    def _rebuild_model(self, answers: list[Response]) -> None:
        self._memory, self._model = allocate_struct(PreferenceModel)
        self._model.seed = self.seed & MAX_SEED
        self._SAMPLE_PRIOR(self._memory)
        self._answers: list[Response] = []
        for response in answers:
            self._observe(response)
        exports.summarise_preferences(self._memory)

    def _observe(self, response: Response) -> None:
        self._set_stimuli(response)
        self._model.choice = CHOICES.index(response.choice)
        self._OBSERVE(self._memory)
        self._answers.append(response)


class Fitting(_PairedComparisons[Settings, Answer]):
    """Finds one listener's β and maximum reduction from twelve paired comparisons.

    Play the pairs through `Enhancer(live=True, match_loudness=True)`. A result with
    `max_reduction_db` 0 means no noise reduction. Copies and pickles are independent.

    Parameters
    ----------
    start : Settings, optional
        Supplies the fields that are not fitted.
    seed : int or None
        None draws a seed.
    answers : iterable of Answer
        With the same seed, these resume a fitting.

    Examples
    --------
    ::

        enhancer = nv.Enhancer(48_000, live=True, match_loudness=True)
        fitting = Fitting(seed=0)
        while not fitting.done:
            a, b = fitting.next_pair()
            enhancer.settings = a  # and b, as often as the listener likes
            fitting.answer("a")  # or "b", or "same"
        settings = fitting.best()
    """

    _SAMPLE_PRIOR = exports.sample_noise_reduction_prior
    _OBSERVE = exports.observe_noise_reduction_choice
    _RECOMMENDED_ANSWER_COUNT = noise_reduction_prior.RECOMMENDED_ANSWER_COUNT

    def __init__(
        self, start: Settings | None = None, seed: int | None = 0, answers: Iterable[Answer] = ()
    ) -> None:
        if not isinstance(start, Settings | None):
            raise InputError(f"start must be a nearvoice.Settings, not {start!r}")
        super().__init__(start or Settings(), seed, answers)

    @override
    def _get_candidate(self, index: int) -> Settings:
        beta, reduction_db = noise_reduction_prior.CANDIDATES[index].tolist()
        # Under the other rules, β also changes the level.
        return self.start.replace(
            beta=round(beta, 2), max_reduction_db=reduction_db, rule="levelled"
        )

    @override
    def _create_response(self, a: Settings, b: Settings, choice: Choice) -> Answer:
        return Answer(a, b, choice)

    @override
    def _set_stimuli(self, response: Answer) -> None:
        for side, settings in (("a", response.a), ("b", response.b)):
            setattr(self._model, f"{side}_beta", settings.beta)
            setattr(self._model, f"{side}_reduction_db", settings.max_reduction_db)


class SoundAnswer(NamedTuple):
    """The listener's response to one pair of standard prescriptions."""

    a: StandardAudiogramName
    b: StandardAudiogramName
    choice: Choice


class SoundSearch(_PairedComparisons[StandardAudiogramName, SoundAnswer]):
    """Finds the standard prescription that a listener prefers, from ten paired comparisons.

    It is used as `Fitting` is. The pairs and the result are values of `preferred_sound`, for an
    `Enhancer(live=True, preferred_sound="plain")`. The result is not an audiogram.

    Parameters
    ----------
    seed : int or None
        None draws a seed.
    answers : iterable of SoundAnswer
        With the same seed, these resume a search.
    """

    _SAMPLE_PRIOR = exports.sample_prescription_prior
    _OBSERVE = exports.observe_prescription_choice
    _RECOMMENDED_ANSWER_COUNT = prescription_prior.RECOMMENDED_ANSWER_COUNT

    def __init__(self, seed: int | None = 0, answers: Iterable[SoundAnswer] = ()) -> None:
        super().__init__(STANDARD_AUDIOGRAM_NAMES[0], seed, answers)

    @override
    def _get_candidate(self, index: int) -> StandardAudiogramName:
        return STANDARD_AUDIOGRAM_NAMES[index]

    @override
    def _create_response(
        self, a: StandardAudiogramName, b: StandardAudiogramName, choice: Choice
    ) -> SoundAnswer:
        return SoundAnswer(a, b, choice)

    @override
    def _set_stimuli(self, response: SoundAnswer) -> None:
        self._model.a_index = STANDARD_AUDIOGRAM_NAMES.index(response.a)
        self._model.b_index = STANDARD_AUDIOGRAM_NAMES.index(response.b)
