"""Decodes the recordings, synthesises the artificial clips, and holds some of both out.

It does not import torch, so its worker processes start quickly.
"""

import argparse
import hashlib
import math
import re
import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import soundfile
import soxr
from joblib import Parallel, delayed
from numpy.typing import NDArray
from scipy import ndimage, signal

from . import alarms, synthetic, voices
from .synthetic import SAMPLE_RATE, Generator, Signal

type Corpus = dict[str, NDArray[Any]]  # for each pool: samples, lengths and weights
type Split = Literal["training", "validation"]

CLIP_LENGTH = 10 * SAMPLE_RATE
VALIDATION_STRIDE = 14  # one talker or noise in this many is held out
ALERT_TRAINING_FRACTION = 0.65  # alerts come in few, long files, so the end of each is held out
MAX_FLOOR_POWER = 10**-2.8  # of a recording's noise floor, relative to its speech
MIN_FLOOR_GAIN = 0.1
SUFFIXES = {".wav", ".flac", ".ogg", ".opus"}
ALARM_KEYWORDS = ("siren", "alarm", "horn")
CRY_KEYWORDS = ("crying", "laughing")
# Sampling weight by substring of the file name. speechocean762 is not quite clean.
NAME_WEIGHTS = {
    "ocean": 0.3, "cven": 0.5, "restaurant": 5, "crowd": 4, "city": 4, "street": 3, "mssnsd": 1.5,
    "crying": 2,
}  # fmt: skip


class Clip(NamedTuple):
    samples: NDArray[np.float16]  # at unit RMS
    weight: float = 1.0


class DataFiles(NamedTuple):
    """The recordings, which are held out by file name."""

    speech: list[Path]
    noise: list[Path]
    rooms: list[Path]

    @classmethod
    def from_directories(cls, speech: list[Path], noise: list[Path], rooms: list[Path]) -> Self:
        return cls(*map(_list_audio_files, (speech, noise, rooms)))

    def compute_manifest_hash(self) -> str:
        """Return the SHA-256 of a list of every file's name and SHA-256."""
        lines = sorted(
            f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {field}/{path.name}\n"
            for field, paths in self._asdict().items()
            for path in paths
        )
        return hashlib.sha256("".join(lines).encode()).hexdigest()


def add_data_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options that `DataFiles.from_directories` and `load_corpus` take."""
    add = parser.add_argument
    add("--speech", type=Path, nargs="+", required=True, help="directories with a file per talker")
    add("--noise", type=Path, nargs="+", required=True, help="directories of noises and alerts")
    add("--rooms", type=Path, nargs="+", required=True, help="directories of impulse responses")
    add("--cache-directory", type=Path, default=Path("build/corpus"))
    add("--synthetic-clips", type=int, default=300, help="of each synthetic type, for training")


def _list_audio_files(directories: Sequence[Path]) -> list[Path]:
    """Return the audio files in `directories`, sorted by name."""
    paths = (path for directory in directories for path in directory.iterdir())
    return sorted((path for path in paths if path.suffix in SUFFIXES), key=lambda path: path.name)


def load_corpus(files: DataFiles, split: Split, cache_directory: Path, clip_count: int) -> Corpus:
    """Return one split's pools, from the cache if they are there.

    Training has `clip_count` clips of each synthetic type, and validation a tenth as many.
    """
    if split == "validation":
        clip_count = math.ceil(clip_count / 10)
    cache_path = cache_directory / f"{split}-{clip_count}-{files.compute_manifest_hash()[:12]}.npz"
    if cache_path.exists():
        return dict(np.load(cache_path))
    corpus = _build_corpus(files, split, clip_count)
    cache_directory.mkdir(parents=True, exist_ok=True)
    np.savez(partial_path := cache_path.with_suffix(".part.npz"), **corpus)
    partial_path.replace(cache_path)
    return corpus


def _build_corpus(files: DataFiles, split: Split, clip_count: int) -> Corpus:
    parallel = Parallel(n_jobs=-1 if clip_count > 1 else 1)
    is_training = split == "training"

    def read_clips(read: Callable[[Path], Clip], paths: list[Path], option: str) -> list[Clip]:
        selected = [path for path in paths if _is_held_out(path) != is_training]
        if not selected:
            raise ValueError(
                f"none of the {len(paths)} files of {option} falls in the {split} split, which "
                f"holds out one name in {VALIDATION_STRIDE}; add more files"
            )
        return parallel(delayed(read)(path) for path in selected)

    def read_alerts(keywords: tuple[str, ...]) -> list[Clip]:
        clips = []
        for clip in map(_read_clip, _filter_by_keywords(files.noise, keywords)):
            head, tail = np.split(clip.samples, [int(ALERT_TRAINING_FRACTION * len(clip.samples))])
            clips.append(clip._replace(samples=head if is_training else tail))
        return clips

    def synthesise(*generators: Callable[[Generator, int], Signal]) -> list[Clip]:
        return parallel(
            delayed(_synthesise_clip)(generate, (index, is_training))
            for index, generate in enumerate(generators * clip_count)
        )

    if not files.rooms:
        raise ValueError("--rooms holds no impulse responses")
    alert_paths = _filter_by_keywords(files.noise, ALARM_KEYWORDS + CRY_KEYWORDS)
    speech = read_clips(_read_speech_clip, files.speech, "--speech")
    noise = read_clips(_read_clip, [p for p in files.noise if p not in alert_paths], "--noise")
    whispers = parallel(
        delayed(_whisper_clip)(clip.samples[:CLIP_LENGTH], seed)
        for seed, clip in enumerate(speech[::3])
    )
    pools = {
        "speech": _merge_clips((speech, 0.96), (whispers, 0.04)),
        "noise": _merge_clips((noise, 0.72), (synthesise(*synthetic.NOISE_GENERATORS), 0.28)),
        "steady_noise": _merge_clips(
            (synthesise(synthetic.generate_coloured_noise), 0.5),
            (synthesise(synthetic.generate_whine), 0.36),
            (synthesise(synthetic.generate_mains_hum), 0.14),
        ),
        "cry": _merge_clips(
            (read_alerts(CRY_KEYWORDS), 0.6), (synthesise(*[voices.generate_cry] * 2), 0.4)
        ),
        "alarm": _merge_clips(
            (read_alerts(ALARM_KEYWORDS), 0.1),
            (synthesise(*[alarms.generate_tonal_alarm] * 4), 0.3),
            (synthesise(alarms.generate_smoke_alarm), 0.25),
            (synthesise(alarms.generate_buzzer), 0.15),
            (synthesise(alarms.generate_reversing_alarm), 0.2),
        ),
    }
    corpus = {"reverb_tails": np.stack([_read_reverb_tail(path) for path in files.rooms])}
    for name, clips in pools.items():
        corpus[f"{name}.samples"] = np.concatenate([clip.samples for clip in clips])
        corpus[f"{name}.lengths"] = np.array([len(clip.samples) for clip in clips])
        corpus[f"{name}.weights"] = np.array([clip.weight for clip in clips])
    return corpus


def _hash_name(path: Path) -> int:
    """LibriSpeech and LibriTTS-R number their talkers alike."""
    return zlib.crc32(re.sub("^librittsr", "libri", path.stem).encode())


def _is_held_out(path: Path) -> bool:
    return _hash_name(path) % VALIDATION_STRIDE == 0


def _filter_by_keywords(paths: list[Path], keywords: tuple[str, ...]) -> list[Path]:
    return [path for path in paths if any(keyword in path.stem for keyword in keywords)]


def _read_clip(path: Path) -> Clip:
    samples, sample_rate = soundfile.read(path, dtype="float32", always_2d=True)
    samples = soxr.resample(samples[:, 0], sample_rate, SAMPLE_RATE)
    name_weight = next((weight for key, weight in NAME_WEIGHTS.items() if key in path.stem), 1)
    return Clip(_normalise_samples(samples), len(samples) ** 0.7 * name_weight)


def _read_speech_clip(path: Path) -> Clip:
    """Attenuate the recording's own noise floor: a target that has one teaches keeping hiss."""
    clip = _read_clip(path)
    spectra = signal.stft(clip.samples.astype(np.float32), nperseg=512, noverlap=256)[2]
    power = ndimage.uniform_filter(spectra.real**2 + spectra.imag**2, 3).clip(1e-20)
    minimum = ndimage.minimum_filter1d(ndimage.uniform_filter1d(power, 7), 250).clip(0)
    noise = 3 * ndimage.uniform_filter1d(minimum, 60)
    noise *= np.minimum(1, MAX_FLOOR_POWER * power.mean() / (noise.mean(0) + 1e-20))
    gains = (1 - 2 * noise / power).clip(MIN_FLOOR_GAIN, 1)
    samples = signal.istft(spectra * gains, nperseg=512, noverlap=256)[1]
    return Clip(_normalise_samples(samples), clip.weight)


def _read_reverb_tail(path: Path) -> Signal:
    """Return one second of an impulse response, without the direct path."""
    response = _read_clip(path).samples.astype(np.float32)
    tail = response[abs(response).argmax() :][: SAMPLE_RATE - 1]
    tail[:40] = 0
    return np.pad(tail, (0, SAMPLE_RATE - len(tail)))


def _synthesise_clip(generate: Callable[[Generator, int], Signal], seed: Sequence[int]) -> Clip:
    return Clip(_normalise_samples(generate(np.random.default_rng(seed), CLIP_LENGTH)))


def _whisper_clip(speech: Signal, seed: int) -> Clip:
    whisper = voices.whisper_speech(speech.astype(np.float32), np.random.default_rng(seed))
    return Clip(_normalise_samples(whisper))


def _normalise_samples(samples: Signal) -> NDArray[np.float16]:
    return (samples / (samples.std() + 1e-9)).astype(np.float16)


def _merge_clips(*groups: tuple[list[Clip], float]) -> list[Clip]:
    """Give each group its stated fraction of the total sampling weight."""
    merged = []
    for clips, fraction in groups:
        total_weight = sum(clip.weight for clip in clips)
        merged += [clip._replace(weight=fraction * clip.weight / total_weight) for clip in clips]
    return merged
