"""Reads a directory of clean and noisy pairs, such as the VoiceBank+DEMAND test set."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import soxr

from nearvoice import InputError
from nearvoice.io.audio_reader import find_recordings, read_audio
from nearvoice.samples import to_mono

from .catalogue import CORPUS_SUBDIRECTORY
from .config import get_config
from .testsets import Item

LAYOUTS = (("clean_testset_wav", "noisy_testset_wav"), ("clean", "noisy"))
VOICEBANK_URL = "https://datashare.ed.ac.uk/handle/10283/2791"
VOICEBANK_PAIR_COUNT = 824
VOICEBANK_TALKERS = {"p232", "p257"}
MAX_DURATION_S = 600
MAX_DURATION_DIFFERENCE_S = 0.05


class PairSet(Sequence):
    """Every `--stride`-th pair of a directory, as `Item`s that are read on access.

    Raises
    ------
    InputError
        If the directory has an unknown layout, or a noisy file has no clean file.
    """

    def __init__(self, directory):
        clean_directory, noisy_directory = find_pair_directories(directory)
        self._clean_paths = index_recordings(clean_directory)
        self._noisy_paths = index_recordings(noisy_directory)
        if unpaired := [name for name in self._noisy_paths if name not in self._clean_paths]:
            raise InputError(
                f"{len(unpaired)} of {len(self._noisy_paths)} noisy files have no clean file of "
                f"the same name in {clean_directory}; the first is {self._noisy_paths[unpaired[0]]}"
            )
        self.names = list(self._noisy_paths)[:: get_config().stride]

    def __len__(self):
        return len(self.names)

    def __getitem__(self, index):
        name = self.names[index]
        noisy, sample_rate = read_mono(self._noisy_paths[name])
        clean = soxr.resample(*read_mono(self._clean_paths[name]), sample_rate)
        if abs(len(noisy) - len(clean)) > MAX_DURATION_DIFFERENCE_S * sample_rate:
            raise InputError(
                f"{self._noisy_paths[name]} lasts {len(noisy) / sample_rate:.2f} s and "
                f"{self._clean_paths[name]} {len(clean) / sample_rate:.2f} s; the files of a pair "
                "must be aligned and of one duration"
            )
        length = min(len(noisy), len(clean))
        return Item(name, "pair", noisy[:length], clean[:length], 0, sample_rate)

    @property
    def is_voicebank_test_set(self):
        """Whether the names are those of the complete VoiceBank+DEMAND test set."""
        talkers = Counter(name.partition("_")[0] for name in self.names)
        return talkers.total() == VOICEBANK_PAIR_COUNT and talkers.keys() == VOICEBANK_TALKERS


def find_pair_directories(directory):
    """Return the clean and the noisy subdirectory of `directory`, or raise `InputError`."""
    for names in LAYOUTS:
        subdirectories = [directory / name for name in names]
        if all(path.is_dir() for path in subdirectories):
            return subdirectories
    raise InputError(
        f"{directory} must contain clean/ and noisy/, or clean_testset_wav/ and noisy_testset_wav/ "
        f"(unzipped from VoiceBank+DEMAND, {VOICEBANK_URL}), or the evaluation corpus "
        f"({CORPUS_SUBDIRECTORY}/)"
    )


@cache
def index_recordings(directory):
    """Return a dict from each recording's relative path, without its suffix, to its path.

    Raises
    ------
    InputError
        If there is no recording, or two differ only in their suffix.
    """
    paths = {}
    for path in find_recordings(directory):
        name = path.relative_to(directory).with_suffix("").as_posix()
        if name in paths:
            raise InputError(f"{paths[name]} and {path} have the same name; remove one")
        paths[name] = path
    if not paths:
        raise InputError(f"{directory} contains no audio files")
    return paths


def read_mono(path):
    """Return a recording's float32 samples, mixed down to one channel, and its sample rate."""
    samples, sample_rate = read_audio(path, MAX_DURATION_S)
    return to_mono(samples), sample_rate
