"""Generate the recordings of the digits-in-noise test, with a synthetic voice.

pip install piper-tts huggingface_hub scipy soundfile; python tools/make_digits.py

It does not import nearvoice, so it can run on any Python that Piper supports.
"""

from pathlib import Path

import numpy as np
import soundfile
from huggingface_hub import hf_hub_download
from piper_tts import PiperVoice, SynthesisConfig
from scipy.signal import resample_poly

DATA_DIRECTORY = Path(__file__).parents[1] / "src/nearvoice/data"
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
SAMPLE_RATE = 16_000
SLOT_S = 0.75
NOISE_S = 8
RMS = 10 ** (-30 / 20)
WORDS = ("Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine")
TALKER_COUNT = 24
SENTENCES = (
    "We took the early train, because the road along the coast was closed for the whole week.",
    "She asked whether the soup had any fish in it, and the waiter went back to the kitchen.",
    "My brother has been painting the garden shed since April, and it is still half green.",
    "They say that the new library will open in the spring, just across from the market.",
    "I should have brought a warmer coat, but the morning looked so bright from the window.",
    "The children found a box of old photographs under the stairs and laughed all evening.",
)


def synthesise(voice: PiperVoice, text: str) -> np.ndarray:
    """Synthesise `text` deterministically, and trim leading and trailing silence."""
    config = SynthesisConfig(noise_scale=0, noise_w_scale=0)
    signal = np.concatenate([chunk.audio_float_array for chunk in voice.synthesize(text, config)])
    signal = resample_poly(signal, SAMPLE_RATE, voice.config.sample_rate)
    active_indices = np.flatnonzero(abs(signal) > 0.01 * abs(signal).max())
    return signal[active_indices[0] : active_indices[-1]]


def generate_digits(voice: PiperVoice) -> np.ndarray:
    slots = np.zeros((len(WORDS), int(SLOT_S * SAMPLE_RATE)))
    for slot, word in zip(slots, WORDS, strict=True):
        signal = synthesise(voice, f"{word}.")
        ramp = np.minimum(np.arange(len(signal)) / 80, 1)
        slot[: len(signal)] = signal * ramp * ramp[::-1] * RMS / signal.std()
    return slots.ravel()


def generate_babble(voice: PiperVoice) -> np.ndarray:
    """Each talker is the same voice resampled by another factor, and shifted circularly."""
    rng = np.random.default_rng(0)
    babble = np.zeros(NOISE_S * SAMPLE_RATE)
    sentences = [synthesise(voice, text) for text in SENTENCES]
    for percent in np.linspace(88, 150, TALKER_COUNT).astype(int):
        speech = np.concatenate([sentences[i] for i in rng.permutation(len(sentences))[:3]])
        speech = resample_poly(speech, percent, 100)[: len(babble)]
        babble += np.roll(speech / speech.std(), rng.integers(len(babble)))
    return babble * RMS / babble.std()


def main() -> None:
    hf_hub_download("rhasspy/piper-voices", f"{VOICE}.json")
    voice = PiperVoice.load(hf_hub_download("rhasspy/piper-voices", VOICE))
    for name, signal in (("digits", generate_digits(voice)), ("babble", generate_babble(voice))):
        soundfile.write(DATA_DIRECTORY / f"{name}.flac", signal, SAMPLE_RATE, "PCM_16")


if __name__ == "__main__":
    main()
