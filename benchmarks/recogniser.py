"""Whisper through CTranslate2, with 8-bit weights and greedy decoding."""

import tempfile
from functools import cache

import numpy as np
lazy import ctranslate2
lazy from transformers import WhisperProcessor

from nearvoice import InputError

from .cache import call_cached
from .testsets import SAMPLE_RATE, SPEECH_DBFS, compute_rms

MODEL_NAME = "openai/whisper-tiny.en"
PROMPT_TOKENS = ["<|startoftranscript|>", "<|notimestamps|>"]
MAX_DURATION_S = 30
MAX_TOKENS_PER_SECOND = 6  # bounds a transcript that repeats itself


def transcribe_speech(samples):
    """Return the normalised transcript of 16 kHz `samples`, from the disk cache if it is there.

    Raises
    ------
    InputError
        If `samples` lasts over 30 s, which is the recogniser's window.
    """
    if len(samples) > MAX_DURATION_S * SAMPLE_RATE:
        raise InputError(
            f"a recording lasts {len(samples) / SAMPLE_RATE:.0f} s, and the recogniser takes at "
            f"most {MAX_DURATION_S} s"
        )
    return call_cached(_run_whisper, MODEL_NAME, samples)


def _run_whisper(model_name, samples):
    processor, model = _load_whisper(model_name)
    # Whisper's features depend on the level, so every system's output gets the same one.
    normalised = samples * (10 ** (SPEECH_DBFS / 20) / (compute_rms(samples) + 1e-12))
    features = processor(normalised, sampling_rate=SAMPLE_RATE, return_tensors="np").input_features
    max_token_count = 4 + MAX_TOKENS_PER_SECOND * len(samples) // SAMPLE_RATE
    (result,) = model.generate(
        ctranslate2.StorageView.from_array(np.ascontiguousarray(features)),
        [PROMPT_TOKENS],
        beam_size=1,
        max_length=2 * max_token_count,  # CTranslate2 reserves half of it for the prompt
    )
    text = processor.tokenizer.decode(result.sequences_ids[0], clean_up_tokenization_spaces=False)
    return processor.tokenizer.normalize(text).strip()


@cache
def _load_whisper(model_name):
    with tempfile.TemporaryDirectory() as directory:
        converter = ctranslate2.converters.TransformersConverter(model_name)
        converter.convert(directory, quantization="int8", force=True)
        model = ctranslate2.models.Whisper(directory, compute_type="int8", intra_threads=1)
    return WhisperProcessor.from_pretrained(model_name), model
