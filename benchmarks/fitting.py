"""The regret of the fitting for simulated listeners, who judge the engine's real output."""

import time
from functools import partial
from itertools import islice

import numpy as np
from matplotlib.figure import Figure

import nearvoice as nv
from nearvoice.fitting import Fitting
from nearvoice.fitting.noise_reduction_prior import CANDIDATES, RECOMMENDED_ANSWER_COUNT
from nearvoice.hearing.profile_schema import Answer
from nearvoice.settings import STRENGTHS
from nearvoice.study.processing import separate_by_phase_inversion
from testbed.levels import measure_level_db
from testbed.simulated_listeners import complete_fitting

from . import systems
from .common import format_table
from .testsets import SAMPLE_RATE, generate_everyday_items

LISTENER_COUNT = 200
MAX_ANSWER_COUNT = 16
CANDIDATE_SETTINGS = [
    nv.Settings(beta=round(beta, 2), max_reduction_db=db) for beta, db in CANDIDATES.tolist()
]
STRENGTH_SETTINGS = [nv.Settings().with_strength(step) for step in range(len(STRENGTHS))]


def measure_attributes(items):
    """Return each setting's noise reduction and speech distortion, both scaled to 0 to 1."""
    all_settings = list(dict.fromkeys(CANDIDATE_SETTINGS + STRENGTH_SETTINGS))
    means = []
    for settings in all_settings:
        process = partial(systems.enhance, sample_rate=SAMPLE_RATE, settings=settings)
        rows = []
        for item in items:
            speech = np.pad(item.clean, (item.lead_length, 0))
            noise = item.noisy - speech
            output_speech, output_noise = separate_by_phase_inversion(process, speech, noise)
            gain = speech.std() / output_speech.std()  # the fitting matches loudness
            reduction_db = measure_level_db(noise) - measure_level_db(gain * output_noise)
            rows.append([reduction_db, np.std(gain * output_speech - speech) / speech.std()])
        means.append(np.mean(rows, axis=0))
    return dict(zip(all_settings, np.array(means) / np.max(means, axis=0), strict=True))


class SimulatedListener:
    """Unlike the fitting's model: measured attributes, an asymmetric cost, and Gaussian noise."""

    def __init__(self, attributes, rng):
        preferred = rng.uniform(0, 1)
        asymmetry = rng.uniform(0.6, 1.6)
        exponent = rng.uniform(1, 2)
        distortion_weight = rng.uniform(0, 0.6)
        self._utility = {}
        for settings, (reduction, distortion) in attributes.items():
            error = abs(reduction - preferred) * (asymmetry if reduction < preferred else 1)
            self._utility[settings] = -(error**exponent) - distortion_weight * distortion**2
        self._noise = rng.uniform(0.03, 0.12)
        self._lapse_rate = rng.uniform(0, 0.1)
        self._bias = rng.normal(0, 0.03)
        self._tie_threshold = rng.uniform(0, 0.04)
        self._rng = rng

    def choose(self, a, b):
        """Return "a", "b" or "same"."""
        if self._rng.random() < self._lapse_rate:
            return "ab"[self._rng.integers(2)]
        difference = self._utility[a] - self._utility[b] + self._rng.normal(self._bias, self._noise)
        return "same" if abs(difference) < self._tie_threshold else "a" if difference > 0 else "b"

    def compute_regret(self, settings):
        """Return the utility that is lost against this listener's optimum."""
        return max(self._utility.values()) - self._utility[settings]


def run_adaptive_pairs(listener, seed):
    """Yield the fitting's result after each answer."""
    fitting = Fitting(seed=seed)
    while True:
        fitting.answer(listener.choose(*fitting.next_pair()))
        yield fitting.best()


def run_random_pairs(listener, seed):
    """Yield the same model's result after each answer to a random pair."""
    rng = np.random.default_rng(seed)
    answers = []
    while True:
        a, b = (CANDIDATE_SETTINGS[i] for i in rng.choice(len(CANDIDATES), 2, replace=False))
        answers.append(Answer(a, b, listener.choose(a, b)))
        yield Fitting(seed=seed, answers=answers).best()


def run_staircase(listener, seed):
    """Yield the position of a staircase over the strengths, whose step shrinks at each reversal."""
    index = nv.Settings().strength
    step = -3
    while True:
        neighbour = min(max(index + step, 0), len(STRENGTHS) - 1)
        pair = STRENGTH_SETTINGS[index], STRENGTH_SETTINGS[neighbour]
        if neighbour != index and listener.choose(*pair) == "b":
            index = neighbour
        else:
            step = -np.sign(step) * max(abs(step) - 1, 1)
        yield STRENGTH_SETTINGS[index]


METHODS = {
    "most informative pairs": run_adaptive_pairs,
    "random pairs": run_random_pairs,
    "staircase": run_staircase,
}


def create_listeners(attributes):
    """Return the same population at every call."""
    generators = np.random.default_rng(1).spawn(LISTENER_COUNT)
    return [SimulatedListener(attributes, rng) for rng in generators]


def compute_regret_curves(attributes):
    """Return each method's mean regret by answer count, relative to the best single setting's."""
    listeners = create_listeners(attributes)
    baseline = min(
        np.mean([listener.compute_regret(settings) for listener in listeners])
        for settings in attributes
    )
    curves = {}
    for name, method in METHODS.items():
        regrets = [
            list(map(listener.compute_regret, islice(method(listener, seed), MAX_ANSWER_COUNT)))
            for seed, listener in enumerate(create_listeners(attributes))
        ]
        curves[name] = np.mean(regrets, axis=0) / baseline
    return curves


def plot_regret_curves(curves, path):
    """Write the curves to a PNG file."""
    figure = Figure((7, 4), layout="constrained")
    axes = figure.subplots()
    for name, curve in curves.items():
        axes.plot(np.arange(MAX_ANSWER_COUNT) + 1, curve, "o-", label=name)
    axes.axhline(1 / 3, color="grey", linestyle=":", label="target")
    axes.set(
        xlabel="Answers",
        ylabel="Regret ÷ best single setting's",
        ylim=(0, None),
        title="Simulated listeners",
    )
    axes.legend()
    figure.savefig(path, dpi=90)


def run(data_directory, output_directory):
    """Yield the section's Markdown, and write regret.png."""
    items = list(generate_everyday_items(data_directory / "audio/eval"))[::29]
    attributes = measure_attributes(items)
    curves = compute_regret_curves(attributes)
    yield format_table(
        [
            f"{LISTENER_COUNT} simulated listeners",
            f"Regret after {RECOMMENDED_ANSWER_COUNT} answers ÷ that of the best single setting",
        ],
        [[name, f"{curve[RECOMMENDED_ANSWER_COUNT - 1]:.2f}"] for name, curve in curves.items()],
    )
    plot_regret_curves(curves, output_directory / "regret.png")

    rng = np.random.default_rng(1)
    random_fittings = [
        complete_fitting(lambda a, b: "ab"[rng.integers(2)], seed) for seed in range(LISTENER_COUNT)
    ]
    listeners = create_listeners(attributes)
    start_s = time.process_time()
    fittings = [complete_fitting(listener.choose, seed) for seed, listener in enumerate(listeners)]
    pair_ms = 1000 * (time.process_time() - start_s) / LISTENER_COUNT / RECOMMENDED_ANSWER_COUNT
    random_fraction, other_fraction = (
        np.mean([not fitting.has_preference for fitting in group])
        for group in (random_fittings, fittings)
    )
    yield (
        f"No clear preference: {random_fraction:.0%} of guessers, {other_fraction:.0%} of the "
        f"others. An answer and the next pair: {pair_ms:.1f} ms."
    )
