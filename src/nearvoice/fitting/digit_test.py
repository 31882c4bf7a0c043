"""The Python interface of the digits-in-noise test."""

import datetime
import re
from collections.abc import Iterable
from functools import cache
from operator import eq
from typing import Any

import soundfile

from .. import bundled
from ..engine.runtime.structs import allocate_struct
from ..errors import InputError
from ..hearing.digit_results import Benefit, DigitResult, DigitTrial
from ..samples import Floats
from ..settings import Settings
from . import exports
from .digit_trials import TRIAL_COUNT, Stimuli, Trials
from .rng import MAX_SEED, resolve_seed

_NATIVE_ATTRIBUTES = ("_state_memory", "_state", "_stimuli_memory", "_stimuli")


class DigitTest:
    """Measures whether noise reduction helps one listener to recognise digits in babble.

    Half of the 30 trials have noise reduction. Copies and pickles are independent.

    Parameters
    ----------
    settings : Settings, optional
        The settings under test. The defaults replace settings that reduce no noise.
    seed : int, optional
        None draws a seed.
    trials : iterable of DigitTrial
        With the same seed, these resume a test.
    situation : str, optional
        The situation that `settings` come from, which the result then names.

    Examples
    --------
    ::

        test = DigitTest(settings)
        while not test.done:
            enhancer = nv.Enhancer(test.sample_rate, settings=test.settings_now, live=True)
            play(enhancer.process(test.sound()))
            test.answer("472")
        result = test.result()
    """

    def __init__(
        self,
        settings: Settings | None = None,
        seed: int | None = None,
        trials: Iterable[DigitTrial] = (),
        situation: str | None = None,
    ) -> None:
        self.settings = settings if settings and settings.max_reduction_db else Settings()
        self.seed = resolve_seed(seed)
        self.situation = situation
        self._rebuild_state(trials)

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key not in _NATIVE_ATTRIBUTES}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._rebuild_state(state["trials"])

    @property
    def done(self) -> bool:
        """Whether all trials have been answered."""
        return len(self.trials) >= TRIAL_COUNT

    @property
    def settings_now(self) -> Settings:
        """The settings for the next trial. Do not reveal them to the listener."""
        if self._state.reduces_noise:
            return self.settings
        return self.settings.replace(max_reduction_db=0)

    @property
    def snr_db(self) -> float:
        """The next trial's signal-to-noise ratio."""
        return float(self._state.snr_db)

    @property
    def spoken(self) -> str:
        """The next trial's three digits."""
        return "".join(str(int(digit)) for digit in self._state.digits)

    def sound(self) -> Floats:
        """Return the next trial's unprocessed samples: float32, (frames,), at `sample_rate`."""
        exports.render_digit_trial(self._state_memory, self._stimuli_memory)
        return self._stimuli.trial[: self._stimuli.frame_count].copy()

    def answer(self, typed: str) -> None:
        """Record the response. Raises `InputError` unless `typed` is three digits."""
        if not isinstance(typed, str) or not re.fullmatch("[0-9]{3}", typed):
            raise InputError(f"an answer is three digits, such as '472', not {typed!r}")
        self._observe(DigitTrial(bool(self._state.reduces_noise), self.snr_db, self.spoken, typed))

    def result(self) -> DigitResult:
        """Return the trials so far, with the benefit in dB and its 95% interval if measurable."""
        exports.summarise_digit_trials(self._state_memory)
        state = self._state
        values_db = (round(float(db), 1) for db in (state.benefit_db, state.low_db, state.high_db))
        benefit = Benefit(*values_db) if state.is_measured else None
        today = datetime.date.today().isoformat()
        return DigitResult(today, self.settings, list(self.trials), benefit, self.situation)

    def _rebuild_state(self, trials: Iterable[DigitTrial]) -> None:
        speech, noise, self.sample_rate = _load_recordings()
        self._stimuli_memory, self._stimuli = allocate_struct(Stimuli)
        self._stimuli.sample_rate = self.sample_rate
        self._stimuli.speech[: len(speech)] = speech
        self._stimuli.noise[: len(noise)] = noise
        self._state_memory, self._state = allocate_struct(Trials)
        self._state.seed = self.seed & MAX_SEED
        exports.reset_digit_trials(self._state_memory)
        self.trials: list[DigitTrial] = []
        for trial in trials:
            self._observe(trial)

    def _observe(self, trial: DigitTrial) -> None:
        for name in ("reduces_noise", "snr_db"):
            setattr(self._state, name, getattr(trial, name))
        self._state.correct_count = sum(map(eq, trial.spoken, trial.typed, strict=True))
        exports.observe_digit_response(self._state_memory)
        self.trials.append(trial)


@cache
def _load_recordings() -> tuple[Floats, Floats, int]:
    speech, sample_rate = soundfile.read(bundled.DIGITS, dtype="float32")
    return speech, soundfile.read(bundled.BABBLE, dtype="float32")[0], sample_rate
