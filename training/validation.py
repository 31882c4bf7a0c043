"""Scores weights files through the engine, on scenes of held-out talkers and noises."""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from pesq import pesq
from pystoi import stoi

import nearvoice as nv
from nearvoice.engine.controls import FOCUSES

from .corpus import Corpus, DataFiles, add_data_arguments, load_corpus
from .scenes import SceneGenerator
from .synthetic import SAMPLE_RATE, Signal

SPEECH_RMS = 10 ** (-36 / 20)  # leaves headroom for the wearer's voice
MIN_SPEECH_FRACTION = 0.4


class Mixture(NamedTuple):
    target: Signal
    noisy: Signal


def generate_mixtures(corpus: Corpus, focus: str, count: int) -> list[Mixture]:
    """Return `count` scenes of 8 s that are largely speech. The same corpus gives the same ones."""
    generator = SceneGenerator(corpus, focus)
    mixtures = []
    with torch.random.fork_rng():
        torch.manual_seed(0)
        while len(mixtures) < count:
            scene = generator.draw_batch(1)
            if scene.is_speech.mean() > MIN_SPEECH_FRACTION:
                signals = (scene.target, scene.mixture)
                mixtures.append(Mixture(*(SPEECH_RMS * x[0].numpy(force=True) for x in signals)))
    return mixtures


def compute_mean_scores(path: Path, focus: str, mixtures: list[Mixture]) -> list[float]:
    """Return the mean PESQ and STOI of the weights in `path`."""
    scores = []
    for target, noisy in mixtures:
        output = nv.enhance(noisy, SAMPLE_RATE, nv.Settings(focus=focus), model=path)
        scores.append((pesq(SAMPLE_RATE, target, output, "wb"), stoi(target, output, SAMPLE_RATE)))
    return np.mean(scores, axis=0).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.validation", description=__doc__)
    parser.add_argument("paths", type=Path, nargs="+", help="weights files")
    parser.add_argument("--focus", choices=FOCUSES, nargs="+", default=FOCUSES)
    parser.add_argument("--scenes", type=int, default=60, help="for each focus")
    add_data_arguments(parser)
    options = parser.parse_args()
    files = DataFiles.from_directories(options.speech, options.noise, options.rooms)
    corpus = load_corpus(files, "validation", options.cache_directory, options.synthetic_clips)
    for focus in options.focus:
        mixtures = generate_mixtures(corpus, focus, options.scenes)
        for path in options.paths:
            scores = compute_mean_scores(path, focus, mixtures)
            print("{}, {}: PESQ {:.3f}, STOI {:.4f}".format(path, focus, *scores), flush=True)


if __name__ == "__main__":
    main()
