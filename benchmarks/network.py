"""The network's acceptance table, through the engine at 16 and 48 kHz.

`--sets` takes the names in `MEASUREMENTS`, each with the suffix `-16k` or `-48k`.
"""

import math
from functools import partial

import numpy as np
import soxr

import nearvoice as nv
from nearvoice.measures.intelligibility import compute_stoi
from testbed import faint_noise
from testbed.levels import measure_level_db
from testbed.pulsed_alarms import ALARM_TO_NOISE_DB, generate_pulsed_alarms
from testbed.scenarios import generate_alarms, measure_alarm_loss_db

from .catalogue import CORPUS_SUBDIRECTORY, is_set_selected, load_items
from .common import format_scores, format_table, score_output
from .config import get_config
from .conversations import is_answer_lost
from .systems import create_nearvoice_system, create_resampled_system, enhance, get_model_options
from .testsets import (
    FULL_BAND_RATE,
    SAMPLE_RATE,
    SPEECH_DBFS,
    compute_rms,
    read_samples,
    read_sentences,
)

FOCUSES = ("all", "near", "distant")
FAINT_NOISE_SENTENCE_STEP = 8  # 5 of the 40 sentences
CRY_CLIP_S = 5
CRY_TRAINING_FRACTION = 0.7
MAX_CRY_LOSS_DB = 6


def measure_faint_noise(data_directory, sample_rate):
    """Yield the mean and minimum attenuation of each faint noise, over sentences and SNRs."""
    step = FAINT_NOISE_SENTENCE_STEP * get_config().stride
    sentences = [
        soxr.resample(speech, SAMPLE_RATE, sample_rate)
        for _, speech in read_sentences(data_directory / CORPUS_SUBDIRECTORY)[::step]
    ]
    mixtures = [
        faint_noise.generate_faint_noise_mixtures(sentence, sample_rate, snr_db)
        for sentence in sentences
        for snr_db in faint_noise.SNRS_DB
    ]

    def format_attenuation(noise_type, settings):
        attenuations_db = []
        for mixture_by_type in mixtures:
            mixture = mixture_by_type[noise_type]
            output = enhance(mixture, sample_rate, settings)
            attenuation_db = faint_noise.measure_pause_attenuation_db(mixture, output, sample_rate)
            attenuations_db.append(attenuation_db)
        return f"{np.mean(attenuations_db):.1f} ({min(attenuations_db):.1f})"

    for noise_type in faint_noise.NOISE_TYPES:
        cells = _evaluate_focuses(partial(format_attenuation, noise_type))
        yield [f"Faint noise, {noise_type}: mean (least) attenuation, dB", *cells]


def measure_alarms(data_directory, sample_rate):
    """Yield the loss of each pulsed alarm at +12 dB SNR, and of each tonal alarm at 0 dB."""
    groups = (generate_pulsed_alarms, ALARM_TO_NOISE_DB), (generate_alarms, 0)
    for generate_signals, snr_db in groups:
        noise = _load_restaurant_noise(data_directory, sample_rate, snr_db)
        for name, alarm in generate_signals(sample_rate).items():
            measure_loss_db = partial(_measure_loss_db, alarm, noise, sample_rate)
            cells = [f"{loss_db:.1f}" for loss_db in _evaluate_focuses(measure_loss_db)]
            yield [f"Loss of {name}, at {snr_db:+d} dB SNR, dB", *cells]


def measure_cries(data_directory, sample_rate):
    """Yield how many held-out cries lose over 6 dB at +12 dB SNR, and the largest loss."""
    recording = read_samples(data_directory / "audio/train/noise/esc_crying_baby.opus")
    clip_length = CRY_CLIP_S * SAMPLE_RATE
    clips = recording[: len(recording) // clip_length * clip_length].reshape(-1, clip_length)
    cries = [
        soxr.resample(clip / compute_rms(clip), SAMPLE_RATE, sample_rate)
        for clip in clips[math.ceil(CRY_TRAINING_FRACTION * len(clips)) :]
    ]
    noise = _load_restaurant_noise(data_directory, sample_rate, ALARM_TO_NOISE_DB)

    def format_losses(settings):
        losses_db = np.array([_measure_loss_db(cry, noise, sample_rate, settings) for cry in cries])
        return f"{np.sum(losses_db > MAX_CRY_LOSS_DB)} ({losses_db.max():.1f} dB)"

    label = f"Cries that lose over {MAX_CRY_LOSS_DB} dB, of {len(cries)} (largest loss)"
    yield [label, *_evaluate_focuses(format_losses)]


def measure_answers(data_directory, sample_rate):
    """Yield how many answers after the wearer's voice are lost."""

    def count_lost_answers(items, settings):
        system = _create_system(settings, sample_rate)
        return sum(is_answer_lost(item, system(item)) for item in items)

    for distance in ("near", "far"):
        items = load_items(data_directory, f"{distance}-answers")
        cells = _evaluate_focuses(partial(count_lost_answers, items))
        yield [f"Answers lost, of {len(items)} {distance}", *cells]


def measure_clean_speech(data_directory, sample_rate):
    """Yield the largest level change of clean speech, and its mean STOI."""
    items = load_items(data_directory, "clean")
    system = _create_system(nv.Settings(), sample_rate)
    pairs = [(item.clean, system(item)) for item in items]
    changes_db = [measure_level_db(output) - measure_level_db(clean) for clean, output in pairs]
    mean_stoi = np.mean([compute_stoi(clean, output).stoi for clean, output in pairs])
    yield ["Clean speech: largest level change, dB", f"{max(changes_db, key=abs):+.2f}", "", ""]
    yield ["Clean speech: STOI", f"{mean_stoi:.4f}", "", ""]


def measure_set_scores(set_name, focus, data_directory, sample_rate):
    """Yield the mean PESQ and STOI of one set, in the column of the `focus` that it tests."""
    system = _create_system(nv.Settings(focus=focus), sample_rate)
    scores = [score_output(item, system(item)) for item in load_items(data_directory, set_name)]
    cells = dict.fromkeys(FOCUSES, "") | {focus: format_scores(np.mean(scores, axis=0))}
    yield [f"`{set_name}`: PESQ / STOI", *cells.values()]


MEASUREMENTS = {
    "faint": measure_faint_noise,
    "alarms": measure_alarms,
    "cries": measure_cries,
    "answers": measure_answers,
    "clean": measure_clean_speech,
    "distant": partial(measure_set_scores, "distant", "distant"),
    "table": partial(measure_set_scores, "table", "near"),
    "paper": partial(measure_set_scores, "paper", "all"),
    "everyday": partial(measure_set_scores, "everyday", "all"),
    "vbd": partial(measure_set_scores, "vbd", "all"),
}


def run(data_directory, output_directory):
    """Yield a table for each sample rate, with a column for each focus."""
    selections = {
        sample_rate: [
            measure
            for name, measure in MEASUREMENTS.items()
            if is_set_selected(name) or is_set_selected(f"{name}-{sample_rate // 1000}k")
        ]
        for sample_rate in (SAMPLE_RATE, FULL_BAND_RATE)
    }
    if not any(selections.values()):
        raise nv.InputError(f"--sets selects none of this section's sets: {list(MEASUREMENTS)}")
    for sample_rate, measurements in selections.items():
        if rows := [
            row for measure in measurements for row in measure(data_directory, sample_rate)
        ]:
            columns = [f"At {sample_rate // 1000} kHz", *(f"Focus `{name}`" for name in FOCUSES)]
            yield format_table(columns, rows)


def _evaluate_focuses(evaluate):
    return [evaluate(nv.Settings(focus=focus)) for focus in FOCUSES]


def _create_system(settings, sample_rate):
    system = create_nearvoice_system(settings)
    return system if sample_rate == SAMPLE_RATE else create_resampled_system(system, sample_rate)


def _load_restaurant_noise(data_directory, sample_rate, snr_db):
    noise = read_samples(data_directory / CORPUS_SUBDIRECTORY / "noise/cafeteria.flac")
    noise = soxr.resample(noise[: 8 * SAMPLE_RATE], SAMPLE_RATE, sample_rate)
    return noise * (10 ** ((SPEECH_DBFS - snr_db) / 20) / compute_rms(noise))


def _measure_loss_db(unit_power_signal, noise, sample_rate, settings):
    signal = unit_power_signal * 10 ** (SPEECH_DBFS / 20)
    return measure_alarm_loss_db(
        signal, noise, sample_rate, settings=settings, **get_model_options()
    )
