"""Mix the bundled recordings: python tools/make_sample.py DATA/audio"""

import sys
from pathlib import Path

import numpy as np
import soundfile
from scipy.signal import fftconvolve

from nearvoice import bundled

SAMPLE_RATE = 16_000
SPEECH_DBFS = -26
PAUSE = np.zeros(int(0.6 * SAMPLE_RATE))
# The conversation's voices, room and noise are all held out from training.
NEAR_TALKERS = {"libri2007_a": "50cm_0", "libri3242_b": "50cm_1"}
FAR_TALKERS = {"libri2289_a": "200cm_2", "libri83_b": "200cm_3"}
ROOM = "eval/rooms/reverb_mediumroom2"
# For simulations, which need speech without a room: (start, end) in s.
PHRASES = {"libri2518": (1.5, 4.8), "libri8468": (2.7, 6.75)}


def scale_to_level(signal: np.ndarray, level_dbfs: float) -> np.ndarray:
    return signal * 10 ** (level_dbfs / 20) / signal.std()


def apply_fades(signal: np.ndarray) -> np.ndarray:
    ramp = np.minimum(np.arange(len(signal)) / 320, 1)
    return signal * ramp * ramp[::-1]


def join_with_pauses(phrases: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([*(part for item in phrases for part in (PAUSE, item)), PAUSE])


def write_conversation(audio_directory: Path) -> None:
    def convolve_with_room(talker: str, position: str) -> np.ndarray:
        speech = apply_fades(soundfile.read(audio_directory / f"eval/speech/{talker}.flac")[0])
        return fftconvolve(speech, soundfile.read(audio_directory / f"{ROOM}/{position}.flac")[0])[
            : -SAMPLE_RATE // 2
        ]

    near = join_with_pauses(
        [scale_to_level(convolve_with_room(*item), SPEECH_DBFS) for item in NEAR_TALKERS.items()]
    )
    far = sum(
        np.resize(scale_to_level(convolve_with_room(*item), 0), len(near))
        for item in FAR_TALKERS.items()
    )
    dishes = soundfile.read(audio_directory / "eval/noise/kitchen.flac")[0][: len(near)]
    mixture = near + scale_to_level(far, SPEECH_DBFS - 6) + scale_to_level(dishes, SPEECH_DBFS - 6)
    soundfile.write(bundled.SAMPLE, apply_fades(mixture).clip(-1, 1), SAMPLE_RATE)


def write_sentences(audio_directory: Path) -> None:
    phrases = []
    for talker, (start_s, end_s) in PHRASES.items():
        speech = soundfile.read(audio_directory / f"train/speech/{talker}.opus")[0]
        phrase = speech[int(start_s * SAMPLE_RATE) : int(end_s * SAMPLE_RATE)]
        phrases.append(scale_to_level(apply_fades(phrase), SPEECH_DBFS))
    speech = join_with_pauses(phrases)
    noise = soundfile.read(audio_directory / "train/noise/ambient_restaurant.opus")[0][
        SAMPLE_RATE:
    ][: len(speech)]
    soundfile.write(bundled.SENTENCES, speech, SAMPLE_RATE)
    soundfile.write(
        bundled.NOISY_SENTENCES, speech + scale_to_level(noise, SPEECH_DBFS - 3), SAMPLE_RATE
    )


if __name__ == "__main__":
    write_conversation(Path(sys.argv[1]))
    write_sentences(Path(sys.argv[1]))
