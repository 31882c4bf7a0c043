"""The experiments: which stimuli are rendered, and which trials are presented."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations, islice, product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..processing.offline import enhance
from ..samples import Floats
from ..settings import Settings
from . import processing, stimulus_files
from .directory import Manifest, Stimulus, Study, Task, Trial, normalise_groups
from .processing import LEAD_IN_S, Processor
from .scenes import format_scene
from .speech_level import estimate_speech_rms
from .stimulus_files import RenderedStimulus, SourceAudio

DISTORTION_SNRS_DB = (40, 24, 16, 12, 8, 4, 0, -4)
PEAK_CLIP_PERCENTILES = (99, 95, 90, 80, 60, 30, 10, 0.1)
CENTRE_CLIP_PERCENTILES = (10, 30, 50, 60, 70, 80, 90, 95)
REDUCTIONS_DB = (4, 8, 12, 16)
REDUCTION_SNRS_DB = (5,)
OPINION_SNRS_DB = (-5, 0, 5)
SENTENCES_PER_SCENE = 2
SYNTHETIC_NOISE_S = 40
_PAPER_SETTINGS = Settings(estimator="vad")
OPINION_SYSTEMS = {
    "noisy": Settings(max_reduction_db=0),
    "JMAP": _PAPER_SETTINGS.replace(rule="jmap"),
    "SGJMAP": _PAPER_SETTINGS,
    "SGJMAP, β 0.5": _PAPER_SETTINGS.replace(beta=0.5),
    "nearvoice": Settings(),
}
_SUBTRACTION_CONDITIONS = {f"subtraction {db} dB": db for db in REDUCTIONS_DB}
_NEARVOICE_CONDITIONS = {f"nearvoice {db} dB": db for db in REDUCTIONS_DB}


class Experiment(NamedTuple):
    """One of the papers' experiments.

    Attributes
    ----------
    task
        What listeners do.
    sentence_count, noise_count
        The most source recordings of each type that it uses.
    render_stimuli, list_trials
        Its two steps. They draw from one random generator, in this order.
    """

    task: Task
    sentence_count: int
    noise_count: int
    render_stimuli: Callable[[SourceAudio, np.random.Generator], Iterator[RenderedStimulus]]
    list_trials: Callable[[list[Stimulus], np.random.Generator], list[Trial]]


def design_experiment(
    study_directory: Path, name: str, audio: SourceAudio, seed: int, groups: Sequence[str] = ()
) -> Study:
    """Render and write one of `EXPERIMENTS`.

    Parameters
    ----------
    study_directory
        A directory that holds no study yet.
    name
        A key of `EXPERIMENTS`.
    audio
        The first sentences and noises are used. Synthetic noises make up for missing ones.
    seed
        Determines the noise excerpts, the trials and each listener's trial order.
    groups
        The groups from which listeners choose.

    Returns
    -------
    Study

    Raises
    ------
    InputError
        If `study_directory` is in use, or a group's name is invalid.
    """
    experiment = EXPERIMENTS[name]
    manifest = Manifest(
        design=name, task=experiment.task, seed=seed, groups=normalise_groups(groups)
    )
    rng = np.random.default_rng(seed)
    audio = audio._replace(
        sentences=dict(islice(audio.sentences.items(), experiment.sentence_count))
    )
    noises = _select_noises(audio, experiment.noise_count, rng)
    rendered = experiment.render_stimuli(audio._replace(noises=noises), rng)
    stimuli = stimulus_files.write_stimuli(study_directory, rendered, audio.sample_rate)
    study = Study(study_directory, manifest, stimuli, experiment.list_trials(stimuli, rng))
    study.write()
    return study


def design_custom_study(
    study_directory: Path,
    conditions_directory: Path,
    clean_path: Path | None = None,
    task: Task = "pairs",
    seed: int = 0,
    groups: Sequence[str] = (),
) -> Study:
    """Write a study of the user's own conditions, with equal speech level in all of them.

    Parameters
    ----------
    study_directory, seed, groups
        As for `design_experiment`.
    conditions_directory
        Has one subdirectory per condition, all with the same file names.
    clean_path
        The clean speech, with those file names too. Features need it.
    task
        "pairs" presents every pair of conditions in both orders; "ratings" each stimulus once.

    Returns
    -------
    Study

    Raises
    ------
    InputError
        If there are fewer than two conditions, their files differ, or a file is unusable.
    """
    manifest = Manifest(design="own", task=task, seed=seed, groups=normalise_groups(groups))
    directories = [
        path
        for path in sorted(conditions_directory.iterdir())
        if path.is_dir()
        and not path.name.startswith(".")
        and not (clean_path and path.samefile(clean_path))
    ]
    if len(directories) < 2:
        raise InputError(
            f"{conditions_directory} needs a subdirectory for each of at least two conditions"
        )
    stimulus_files.check_names_are_distinct({path: path.name for path in directories})
    sources = [*directories, clean_path] if clean_path else directories
    paths = {source: stimulus_files.find_named_recordings(source) for source in sources}
    items = paths[directories[0]].keys()
    for source in sources:
        if unmatched := items ^ paths[source].keys():
            raise InputError(f"{min(unmatched)!r} is in only one of {directories[0]} and {source}")
    sample_rate = stimulus_files.find_highest_sample_rate(
        path for source in sources for path in paths[source].values()
    )

    def render_stimuli() -> Iterator[RenderedStimulus]:
        for item in items:
            signals = [stimulus_files.read_normalised(paths[s][item], sample_rate) for s in sources]
            clean = signals.pop() if clean_path else None
            levels = estimate_speech_rms(signals, clean, sample_rate)
            for directory, samples, speech_rms in zip(directories, signals, levels, strict=True):
                yield RenderedStimulus(item, directory.name, "", samples, speech_rms, clean)

    stimuli = stimulus_files.write_stimuli(study_directory, render_stimuli(), sample_rate)
    if task == "ratings":
        trials = _list_rating_trials(stimuli)
    else:
        pairs = combinations([directory.name for directory in directories], 2)
        trials = [
            trial for item, (a, b) in product(items, pairs) for trial in _list_retested(item, a, b)
        ]
    study = Study(study_directory, manifest, stimuli, trials)
    study.write()
    return study


def _render_distortions(audio: SourceAudio, rng: np.random.Generator) -> Iterator[RenderedStimulus]:
    """Paper 2, experiment 1: three distortions at eight levels."""
    for item, clean in audio.sentences.items():
        noise = processing.generate_speech_shaped_noise(clean, len(clean), rng)
        for snr_db in DISTORTION_SNRS_DB:
            scaled_noise = _scale_noise(noise, clean, snr_db)
            yield _mix_components(item, f"noise at {snr_db} dB", "", clean, clean, scaled_noise)
        for name, clip, percentiles in (
            ("peak", processing.clip_peaks, PEAK_CLIP_PERCENTILES),
            ("centre", processing.clip_centre, CENTRE_CLIP_PERCENTILES),
        ):
            for percentile in percentiles:
                condition = f"{name} clip {percentile}%"
                clipped = clip(clean, percentile)
                yield RenderedStimulus(item, condition, "", clipped, float(clipped.std()), clean)


def _list_distortion_trials(stimuli: list[Stimulus]) -> list[Trial]:
    """Return all ordered pairs. A pair and its reverse share an item, so each retests the other."""
    items = list(dict.fromkeys(stimulus.item for stimulus in stimuli))
    conditions = dict.fromkeys(stimulus.condition for stimulus in stimuli)
    return [
        Trial(items[(i + j) % len(items)], a, b, 1)
        for (i, a), (j, b) in product(enumerate(conditions), repeat=2)
    ]


def _render_reductions(audio: SourceAudio, rng: np.random.Generator) -> Iterator[RenderedStimulus]:
    """Paper 2, experiment 2: no noise reduction, and two methods at four depths."""
    systems: dict[str, Processor] = {"off": np.asarray}
    for condition, db in _SUBTRACTION_CONDITIONS.items():
        systems[condition] = partial(
            processing.apply_spectral_subtraction,
            sample_rate=audio.sample_rate,
            max_reduction_db=db,
        )
    for condition, db in _NEARVOICE_CONDITIONS.items():
        settings = Settings(max_reduction_db=db)
        systems[condition] = partial(enhance, sample_rate=audio.sample_rate, settings=settings)
    return _render_in_noise(audio, REDUCTION_SNRS_DB, systems, rng)


def _list_reduction_trials(stimuli: list[Stimulus], rng: np.random.Generator) -> list[Trial]:
    """Return 28 pairs per scene, each with a retest."""
    between_methods = list(zip(_SUBTRACTION_CONDITIONS, _NEARVOICE_CONDITIONS, strict=True))
    pairs = [
        *combinations(["off", *_SUBTRACTION_CONDITIONS], 2),
        *combinations(["off", *_NEARVOICE_CONDITIONS], 2),
        *between_methods,
        *between_methods,
    ]
    trials = []
    for scene in dict.fromkeys(stimulus.scene for stimulus in stimuli):
        items = list(dict.fromkeys(s.item for s in stimuli if s.scene == scene))
        for pair in pairs:
            item = items[rng.integers(len(items))]
            trials += _list_retested(item, *pair[:: rng.choice([1, -1])])
    return trials


def _render_opinion_test(
    audio: SourceAudio, rng: np.random.Generator
) -> Iterator[RenderedStimulus]:
    """Paper 1's opinion test: every system in each noise at three SNRs."""
    systems: dict[str, Processor] = {
        name: partial(enhance, sample_rate=audio.sample_rate, settings=settings)
        for name, settings in OPINION_SYSTEMS.items()
    }
    return _render_in_noise(audio, OPINION_SNRS_DB, systems, rng)


def _list_rating_trials(stimuli: list[Stimulus]) -> list[Trial]:
    return [Trial(stimulus.item, stimulus.condition, "", 1) for stimulus in stimuli]


def _list_retested(item: str, a: str, b: str) -> list[Trial]:
    """Return a trial, and its retest with the sides swapped."""
    return [Trial(item, a, b, 1), Trial(item, b, a, 2)]


def _select_noises(audio: SourceAudio, count: int, rng: np.random.Generator) -> dict[str, Floats]:
    """Return the first `count` noises, followed by synthetic ones if there are fewer."""
    speech = np.concatenate(list(audio.sentences.values()))
    generators: dict[str, Callable[[int, np.random.Generator], Floats]] = {
        "speech-shaped": partial(processing.generate_speech_shaped_noise, speech),
        "synthetic babble": partial(processing.generate_babble, speech),
        "synthetic rumble": processing.generate_rumble,
    }
    noises = dict(islice(audio.noises.items(), count))
    for name, generate in generators.items():
        if len(noises) < count and name not in noises:
            noises[name] = generate(SYNTHETIC_NOISE_S * audio.sample_rate, rng)
    return noises


def _render_in_noise(
    audio: SourceAudio,
    snrs_db: Sequence[int],
    systems: dict[str, Processor],
    rng: np.random.Generator,
) -> Iterator[RenderedStimulus]:
    """Process `SENTENCES_PER_SCENE` sentences in each noise at each SNR with every system."""
    sentence_names = list(audio.sentences)
    lead_in = int(LEAD_IN_S * audio.sample_rate)
    for scene_index, (noise_name, snr_db) in enumerate(product(audio.noises, snrs_db)):
        scene = format_scene(noise_name, snr_db)
        noise = audio.noises[noise_name]
        for offset in range(min(SENTENCES_PER_SCENE, len(sentence_names))):
            name = sentence_names[
                (SENTENCES_PER_SCENE * scene_index + offset) % len(sentence_names)
            ]
            clean = audio.sentences[name]
            indices = rng.integers(len(noise)) + np.arange(lead_in + len(clean))
            excerpt = _scale_noise(noise.take(indices, mode="wrap"), clean, snr_db)
            for condition, process in systems.items():
                speech, residual = processing.separate_by_phase_inversion(
                    process, np.pad(clean, (lead_in, 0)), excerpt
                )
                item = f"{name} in {scene}"
                yield _mix_components(
                    item, condition, scene, clean, speech[lead_in:], residual[lead_in:]
                )


def _scale_noise(noise: Floats, speech: Floats, snr_db: float) -> Floats:
    return noise * float(speech.std() / (noise.std() + 1e-12) * 10 ** (-snr_db / 20))


def _mix_components(
    item: str, condition: str, scene: str, clean: Floats, speech: Floats, noise: Floats
) -> RenderedStimulus:
    return RenderedStimulus(
        item, condition, scene, speech + noise, float(speech.std()), clean, (speech, noise)
    )


EXPERIMENTS = {
    "distortions": Experiment(
        task="pairs",
        sentence_count=2,
        noise_count=0,
        render_stimuli=_render_distortions,
        list_trials=lambda stimuli, rng: _list_distortion_trials(stimuli),
    ),
    "reduction": Experiment(
        task="pairs",
        sentence_count=4 * len(REDUCTION_SNRS_DB) * SENTENCES_PER_SCENE,
        noise_count=4,
        render_stimuli=_render_reductions,
        list_trials=_list_reduction_trials,
    ),
    "opinion": Experiment(
        task="ratings",
        sentence_count=3 * len(OPINION_SNRS_DB) * SENTENCES_PER_SCENE,
        noise_count=3,
        render_stimuli=_render_opinion_test,
        list_trials=lambda stimuli, rng: _list_rating_trials(stimuli),
    ),
}
