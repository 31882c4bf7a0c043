"""Reading of a study's source recordings, and writing of its stimuli at equal speech level."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, Self

from ..errors import InputError
from ..hearing.names import normalise_name
from ..io import audio_reader, audio_writer
from ..samples import Floats, resample, to_mono
from .directory import Stimulus

MAX_SENTENCE_S = 30
MAX_NOISE_S = 1800
SPEECH_RMS = 10 ** (-26 / 20)
MAX_RMS = 10 ** (-14 / 20)  # of speech and noise together
MAX_PEAK = 0.9


class SourceAudio(NamedTuple):
    """Mono signals by name, all at `sample_rate`."""

    sample_rate: int
    sentences: dict[str, Floats]
    noises: dict[str, Floats]

    @classmethod
    def read(cls, speech_path: Path, noise_path: Path | None) -> Self:
        """Read files or directories, at the highest sample rate of the speech."""
        sentence_paths = find_named_recordings(speech_path)
        noise_paths = find_named_recordings(noise_path) if noise_path else {}
        rate = find_highest_sample_rate(sentence_paths.values())
        return cls(
            rate,
            {name: read_normalised(path, rate) for name, path in sentence_paths.items()},
            {name: read_normalised(path, rate, MAX_NOISE_S) for name, path in noise_paths.items()},
        )


class RenderedStimulus(NamedTuple):
    """A stimulus before its level is set. All signals are mono.

    Attributes
    ----------
    item, condition, scene
        As in `Stimulus`.
    samples
        What the listener hears.
    speech_rms
        The RMS of the speech in `samples`.
    clean
        The reference, if there is one.
    components
        The speech and the noise that add up to `samples`, if they are known.
    """

    item: str
    condition: str
    scene: str
    samples: Floats
    speech_rms: float
    clean: Floats | None
    components: tuple[Floats, Floats] | None = None


def find_named_recordings(source: Path) -> dict[str, Path]:
    """Return the recordings in a directory, or one file, by relative path without extension.

    Raises
    ------
    InputError
        If there are none, or if two have the same name.
    """
    paths = audio_reader.find_recordings(source) if source.is_dir() else [source]
    if not paths:
        raise InputError(f"{source}: there are no recordings in this directory")
    root = source if source.is_dir() else source.parent
    names = {path: path.relative_to(root).with_suffix("").as_posix() for path in paths}
    check_names_are_distinct(names)
    return {name: path for path, name in names.items()}


def check_names_are_distinct(names: Mapping[Path, str]) -> None:
    """Raise `InputError` if two names differ only in case, spacing or Unicode form."""
    first_paths: dict[str, Path] = {}
    for path, name in names.items():
        first_path = first_paths.setdefault(normalise_name(name), path)
        if first_path != path:
            raise InputError(f"{first_path} and {path} would have the same name; rename one")


def find_highest_sample_rate(paths: Iterable[Path]) -> int:
    """Return the lowest sample rate that keeps the bandwidth of every recording."""
    sample_rates = []
    for path in paths:
        with audio_reader.open_recording(path) as recording:
            sample_rates.append(recording.sample_rate)
    return max(sample_rates)


def read_normalised(path: Path, sample_rate: int, limit_s: float = MAX_SENTENCE_S) -> Floats:
    """Read a recording as mono at `sample_rate`, with an RMS of `SPEECH_RMS`.

    Raises
    ------
    InputError
        If it is silent, not finite, shorter than 1 s or longer than `limit_s`.
    """
    samples, native_rate = audio_reader.read_audio(path, limit_s)
    mono = to_mono(samples)
    if not 1e-6 < mono.std() < 1e6 or len(mono) < native_rate:
        raise InputError(f"{path}: silent, damaged, or shorter than a second")
    return resample(mono, native_rate, sample_rate) * float(SPEECH_RMS / mono.std())


def write_stimuli(
    study_directory: Path, rendered: Iterable[RenderedStimulus], sample_rate: int
) -> list[Stimulus]:
    """Scale the speech of each stimulus to `SPEECH_RMS`, and write the files under sound/.

    If a stimulus would then exceed `MAX_PEAK` or `MAX_RMS`, all conditions of its item are
    attenuated by the same amount, so that level never decides a comparison.

    Parameters
    ----------
    study_directory
        Created if necessary.
    rendered
        The conditions of one item must be consecutive.
    sample_rate
        Of all signals, in Hz.

    Returns
    -------
    list of Stimulus
        In the order of `rendered`.

    Raises
    ------
    InputError
        If `study_directory` already holds a study or tables.
    """
    if any(study_directory.glob("*.json")) or any(study_directory.glob("*.csv")):
        raise InputError(
            f"{study_directory} holds a study or tables already; choose a new directory"
        )
    stimuli: list[Stimulus] = []
    for _, group in groupby(rendered, lambda stimulus: stimulus.item):
        versions = list(group)
        target_rms = min(map(_compute_max_speech_rms, versions))
        for version in versions:
            gain = target_rms / version.speech_rms
            signals = {"file": version.samples * gain}
            if version.clean is not None:
                signals["clean"] = version.clean
            if version.components:
                signals["speech"] = version.components[0] * gain
                signals["noise"] = version.components[1] * gain
            paths = {}
            for column, samples in signals.items():
                suffix = "" if column == "file" else f"_{column}"
                paths[column] = f"sound/{len(stimuli):04}{suffix}.flac"
                audio_writer.write_audio(
                    study_directory / paths[column], [samples], sample_rate, 1, "PCM_24"
                )
            stimuli.append(Stimulus(version.item, version.condition, version.scene, **paths))
    return stimuli


def _compute_max_speech_rms(stimulus: RenderedStimulus) -> float:
    max_gain = min(MAX_PEAK / abs(stimulus.samples).max(), MAX_RMS / stimulus.samples.std())
    return min(SPEECH_RMS, float(max_gain) * stimulus.speech_rms)
