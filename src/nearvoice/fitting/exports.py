"""The entry points of the fitting kernels, for Python and JavaScript."""

from ..engine.runtime.kernels import export
from . import digit_trials, noise_reduction_prior, preference_model, prescription_prior
from .digit_trials import Stimuli, Trials
from .preference_model import PreferenceModel


@export
def sample_noise_reduction_prior(model: PreferenceModel) -> None:
    noise_reduction_prior.sample_prior(model)


@export
def observe_noise_reduction_choice(model: PreferenceModel) -> None:
    noise_reduction_prior.observe(model)


@export
def sample_prescription_prior(model: PreferenceModel) -> None:
    prescription_prior.sample_prior(model)


@export
def observe_prescription_choice(model: PreferenceModel) -> None:
    prescription_prior.observe(model)


@export
def summarise_preferences(model: PreferenceModel) -> None:
    preference_model.summarise_posterior(model)


@export
def choose_pair(model: PreferenceModel) -> None:
    preference_model.choose_pair(model)


@export
def reset_digit_trials(trials: Trials) -> None:
    digit_trials.reset_trials(trials)


@export
def observe_digit_response(trials: Trials) -> None:
    digit_trials.observe(trials)


@export
def summarise_digit_trials(trials: Trials) -> None:
    digit_trials.summarise_posterior(trials)


@export
def render_digit_trial(trials: Trials, stimuli: Stimuli) -> None:
    digit_trials.render_trial(trials, stimuli)
