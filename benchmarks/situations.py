"""The ready-made situations, the sounds that each keeps, and noise above 8 kHz."""

from functools import partial

import numpy as np
from scipy import signal

import nearvoice as nv
from nearvoice.hearing.standard_audiograms import get_thresholds
from nearvoice.settings import SITUATIONS
from testbed.conversation import add_reverberation
from testbed.levels import (
    measure_band_gain_db,
    measure_gain_db,
    scale_to_level,
    separate_by_phase_inversion,
)
from testbed.pulsed_alarms import generate_pulsed_alarms
from testbed.scenarios import generate_alarms
from testbed.situations import (
    generate_effects,
    generate_piano,
    measure_music_gains_db,
    measure_talker_loss_db,
    measure_television,
)

from . import conversations, systems
from .common import format_table
from .testsets import FULL_BAND_RATE, OFFSET_STEP, SAMPLE_RATE, read_samples

DIALOGUE_COUNT = 8
CLIP_LENGTH = 5 * SAMPLE_RATE
CLIP_COUNT = 6
SOUND_TO_NOISE_DB = 12
RECORDED_SOUNDS = {
    "Sirens (recorded)": "siren",
    "Alarm clocks": "clock_alarm",
    "Car horns": "car_horn",
    "Crying": "crying_baby",
    "Laughter": "laughing",
    "Knocks": "door_knock",
    "Barking": "dog",
    "Breaking glass": "glass_breaking",
    "Clapping": "clapping",
}


def format_median_and_worst(values_db, select_worst=max):
    return f"{np.median(values_db):.1f} ({select_worst(values_db):.1f})"


def get_excerpt(samples, index, length):
    return np.resize(np.roll(samples, -index * OFFSET_STEP), length)


def evaluate_television(sentences, music, traffic):
    backgrounds = {
        "Recorded music": music,
        "Traffic": traffic,
        "Simulated piano": generate_piano(30),
        "Simulated explosions": generate_effects(30),
    }
    rows = []
    for name, background in backgrounds.items():
        results = [
            measure_television(
                scale_to_level(sentence[: 6 * SAMPLE_RATE], -30),
                scale_to_level(
                    get_excerpt(background, index, 10 * SAMPLE_RATE), -30 - 6 * (index % 2)
                ),
                systems.enhance,
            )
            for index, sentence in enumerate(sentences[:DIALOGUE_COUNT])
        ]
        columns = zip(np.transpose(results), (min, min, max, max, max), strict=True)
        rows.append([name, *(format_median_and_worst(*column) for column in columns)])
    titles = ["Dialogue raised", "While both sound", "Largest loss", "Range", "Step at dialogue"]
    return format_table(["Television, dB: median (worst)", *titles], rows)


def evaluate_lecture(material):
    sentences = [sentence[:CLIP_LENGTH] for sentence in material.sentences]
    talkers = {
        "Measured rooms, 2 or 3 m": [
            signal.fftconvolve(sentence, room.far_rirs[-1])[: len(sentence)]
            for sentence, room in zip(sentences, 2 * material.rooms, strict=False)
        ],
        "Simulated church": [
            add_reverberation(sentence, -10, 2.5, seed)
            for seed, sentence in enumerate(sentences[12:])
        ],
    }
    strengths = (2, 5, 10)
    rows = []
    for name, signals in talkers.items():
        cells = []
        for strength in strengths:
            losses_db = [
                measure_talker_loss_db(
                    scale_to_level(talker, -50),
                    scale_to_level(
                        get_excerpt(material.noise, index, len(talker)), -55 - 10 * (index % 2)
                    ),
                    SITUATIONS["lecture"].with_strength(strength),
                    systems.enhance,
                )
                for index, talker in enumerate(signals)
            ]
            cells.append(format_median_and_worst(losses_db))
        rows.append([name, *cells])
    titles = [f"Strength {strength}" for strength in strengths]
    return format_table(["Lecture, loss in dB: median (worst)", *titles], rows)


def evaluate_restaurant(material):
    benefits_db = {"everyday": [], "restaurant": []}
    for index, room in enumerate(2 * material.rooms):
        near, far = (
            scale_to_level(
                signal.fftconvolve(np.resize(sentence, CLIP_LENGTH), rir)[:CLIP_LENGTH], level_dbfs
            )
            for sentence, rir, level_dbfs in (
                (material.sentences[index], room.near_rirs[0], -45),
                (material.sentences[index + 7], room.far_rirs[-1], -49),
            )
        )
        for name, values_db in benefits_db.items():
            process = partial(systems.enhance, sample_rate=SAMPLE_RATE, settings=SITUATIONS[name])
            near_output, far_output = separate_by_phase_inversion(process, near, far)
            values_db.append(measure_gain_db(near, near_output) - measure_gain_db(far, far_output))
    rows = [[name, format_median_and_worst(values, min)] for name, values in benefits_db.items()]
    return format_table(
        ["Situation", "Near talker raised over a far one, dB: median (worst)"], rows
    )


def evaluate_music(music):
    audiogram = nv.Audiogram(*[get_thresholds("N3")] * 2)
    rows = []
    for name, samples in {"Recorded music": music, "Simulated piano": generate_piano(30)}.items():
        for level_dbfs in (-45, -22):
            scaled = scale_to_level(samples, level_dbfs)
            ranges_db = [
                np.ptp(measure_music_gains_db(scaled, systems.create_enhancer, **options))
                for options in ({}, {"audiogram": audiogram})
            ]
            stream = systems.create_enhancer(
                SAMPLE_RATE, settings=SITUATIONS["music"], live=True, auto_level=True
            )
            output = np.concatenate(list(stream.aligned([scaled]))) / 10 ** (stream.volume_db / 20)
            error_db = measure_gain_db(scaled[SAMPLE_RATE:], (output - scaled)[SAMPLE_RATE:])
            cells = [f"{value_db:.1f} dB" for value_db in ranges_db]
            rows.append([f"{name}, {level_dbfs} dBFS", *cells, f"{error_db:.0f} dB"])
    return format_table(["Music", "Range of gain", "With N3", "Output minus input"], rows)


def evaluate_sounds(recording_directory, noise):
    pulsed_alarms = generate_pulsed_alarms(SAMPLE_RATE, 5)
    sounds = {
        "Smoke alarms and sirens (simulated)": generate_alarms(SAMPLE_RATE, 5).values(),
        "Buzzers (simulated)": [x for name, x in pulsed_alarms.items() if "buzzer" in name],
        "Reversing alarms (simulated)": [x for name, x in pulsed_alarms.items() if "rever" in name],
    }
    for name, stem in RECORDED_SOUNDS.items():
        recording = read_samples(recording_directory / f"esc_{stem}.opus")
        starts = np.linspace(0, len(recording) - CLIP_LENGTH, CLIP_COUNT).astype(int)
        sounds[name] = [recording[start : start + CLIP_LENGTH] for start in starts]
    situations = ("everyday", "restaurant", "lecture", "television")
    rows = []
    for name, clips in sounds.items():
        clips = [np.pad(scale_to_level(clip, -38), (SAMPLE_RATE, 0)) for clip in clips]
        background = scale_to_level(noise[: len(clips[0])], -38 - SOUND_TO_NOISE_DB)
        cells = [
            format_median_and_worst(
                [
                    measure_talker_loss_db(clip, background, SITUATIONS[situation], systems.enhance)
                    for clip in clips
                ]
            )
            for situation in situations
        ]
        rows.append([name, *cells])
    return format_table(["Loss in dB: median (worst)", *situations], rows)


def evaluate_treble(directory):
    process = partial(systems.enhance, sample_rate=FULL_BAND_RATE)
    measure = partial(measure_band_gain_db, sample_rate=FULL_BAND_RATE, low_hz=8500, high_hz=24_000)
    high_pass = signal.butter(8, 9000, "high", fs=FULL_BAND_RATE, output="sos")
    losses_db = {}
    for path in sorted(directory.glob("speech_*.flac")):
        speech = scale_to_level(read_samples(path), -26)
        losses_db.setdefault("Treble of clean speech", []).append(-measure(speech, process(speech)))
        noises = {
            "12 kHz whine": np.sin(np.pi / 2 * np.arange(len(speech))),
            "Hiss above 9 kHz": signal.sosfilt(
                high_pass, np.random.default_rng(0).standard_normal(len(speech))
            ),
        }
        for name, unscaled in noises.items():
            for snr_db in (15, 30):
                noise = scale_to_level(unscaled, -26 - snr_db)
                output = separate_by_phase_inversion(process, speech, noise)[1]
                settled = slice(FULL_BAND_RATE // 2, None)
                loss_db = -measure(noise[settled], output[settled])
                losses_db.setdefault(f"{name}, {snr_db} dB under the speech", []).append(loss_db)
    rows = [
        [name, *(f"{statistic(values):.1f} dB" for statistic in (min, np.median, max))]
        for name, values in losses_db.items()
    ]
    return format_table(["Loss above 8.5 kHz", "Least", "Median", "Most"], rows)


def run(data_directory, output_directory):
    corpus_directory = data_directory / "audio/eval"
    material = conversations.load_material(corpus_directory)
    music = read_samples(corpus_directory / "noise/music.flac")
    yield evaluate_restaurant(material)
    yield evaluate_lecture(material)
    traffic = read_samples(corpus_directory / "noise/traffic.flac")
    yield evaluate_television(material.sentences, music, traffic)
    yield evaluate_music(music)
    yield evaluate_sounds(data_directory / "audio/train/noise", material.noise)
    yield evaluate_treble(corpus_directory / "fullband")
