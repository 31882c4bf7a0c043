"""The loss of alarms, the feedback guard, and drift in an hour of streaming."""

from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

import nearvoice as nv
from nearvoice.settings import SITUATIONS
from testbed.levels import measure_level_db
from testbed.scenarios import (
    HOWL_DBFS,
    SEVERE_LOSS,
    count_loud_probes,
    generate_alarms,
    measure_alarm_loss_db,
    simulate_feedback,
)

from . import systems, testsets
from .common import compute_pesq_stoi, format_scores, format_table
from .testsets import SAMPLE_RATE, read_samples

SPEECH_RMS = 10 ** (-26 / 20)
DELAYS_S = (0.01, 0.02, 0.05, 0.1, 0.2)
MODERATE_LOSS = nv.Audiogram(*[{250: 20, 500: 25, 1000: 35, 2000: 50, 4000: 60}] * 2)


def scale_to_speech_level(samples):
    return samples * SPEECH_RMS / samples.std()


def run(data_directory, output_directory):
    corpus_directory = data_directory / "audio/eval"
    traffic = scale_to_speech_level(read_samples(corpus_directory / "noise/traffic.flac"))
    near = {"settings": nv.Settings(focus="near")}
    cases = ((0, {}), (0, {"live": True}), (-5, {}), (0, near))
    rows = []
    for name, alarm in generate_alarms(SAMPLE_RATE).items():
        losses_db = [
            measure_alarm_loss_db(
                alarm * SPEECH_RMS,
                traffic * 10 ** (-snr_db / 20),
                SAMPLE_RATE,
                **options | systems.get_model_options(),
            )
            for snr_db, options in cases
        ]
        rows.append([name, *(f"{loss_db:.1f} dB" for loss_db in losses_db)])
    yield format_table(
        ["Lost in traffic", "0 dB SNR", "0 dB, live", "−5 dB", "0 dB, focus near"], rows
    )
    speech = [
        scale_to_speech_level(read_samples(path))
        for path in sorted((corpus_directory / "speech").glob("*.flac"))
    ]
    rooms = [corpus_directory / "rir", data_directory / "audio/train/rir"]
    yield evaluate_feedback(
        speech,
        traffic,
        [
            read_samples(path)
            for directory in rooms
            for path in sorted(directory.glob("*.flac"))[::6]
        ],
    )
    yield evaluate_probe_rate(np.concatenate(speech), corpus_directory)
    yield evaluate_false_detections(
        np.concatenate(speech),
        scale_to_speech_level(read_samples(corpus_directory / "noise/music.flac")),
        traffic,
    )
    yield evaluate_drift(corpus_directory)


class FeedbackScenario(NamedTuple):
    """The loop gains to draw from, the other input, and the enhancer's options."""

    gains_db: tuple[float, ...]
    speech_dbfs: float
    noise_dbfs: float
    options: dict
    howl_dbfs: float = -40
    settings: nv.Settings | None = None  # by default, each strength and focus in turn


SCENARIOS = {
    "Loudspeaker": FeedbackScenario((1, 3, 6, 12, 20), -26, -46, {}, HOWL_DBFS),
    "Loud room": FeedbackScenario((1, 3, 6, 12, 20), -26, -28, {}, HOWL_DBFS),
    "Second of two inputs": FeedbackScenario(
        (1, 3, 6, 12, 20), -26, -46, {"channels": 2}, HOWL_DBFS
    ),
    "AGC, quiet talker": FeedbackScenario((-12, -6, 0, 6, 12), -50, -65, {"auto_level": True}),
    "Music situation": FeedbackScenario(
        (1, 3, 6, 12, 20), -26, -46, {}, HOWL_DBFS, SITUATIONS["music"]
    ),
    "Severe loss, quiet room": FeedbackScenario(
        (-20, -24, -28), -45, -70, {"audiogram": SEVERE_LOSS}
    ),
    "Severe loss and AGC": FeedbackScenario(
        (-20, -24, -28), -50, -70, {"audiogram": SEVERE_LOSS, "auto_level": True}
    ),
}


def evaluate_feedback(speech, noise, rooms):
    rows = []
    for name, scenario in SCENARIOS.items():
        durations_s = []
        for trial, (room, delay_s) in enumerate([*product([np.ones(1), *rooms], DELAYS_S)] * 2):
            source = np.roll(noise, trial * SAMPLE_RATE)[: 6 * SAMPLE_RATE] * 10 ** (
                (scenario.noise_dbfs + 26) / 20
            )
            talk = speech[trial % len(speech)][: 3 * SAMPLE_RATE]
            source[: len(talk)] += talk * 10 ** ((scenario.speech_dbfs + 26) / 20)
            strength = (0, 3, 5, 10)[trial % 4]
            focus = ("all", "all", "near")[trial % 3]
            settings = scenario.settings or nv.Settings(focus=focus).with_strength(strength)
            enhancer = systems.create_enhancer(
                SAMPLE_RATE, settings=settings, live=True, volume_db=0, **scenario.options
            )
            if enhancer.channels == 2:
                source = np.c_[np.resize(speech[trial % len(speech) - 1], len(source)), source]
            gain_db = np.random.default_rng(trial).choice(scenario.gains_db)
            durations_s.append(
                simulate_feedback(enhancer, source, room, delay_s, gain_db, scenario.howl_dbfs)
            )
        durations_s = np.array([duration_s for duration_s in durations_s if duration_s is not None])
        counts = [np.sum(durations_s <= limit_s) for limit_s in (0.5, 1, 60)]
        rows.append(
            [
                name,
                len(durations_s),
                *counts,
                f"{np.median(durations_s):.2f} s",
                f"{durations_s.max():.2f} s",
            ]
        )
    columns = ["Howls", "Muted within 0.5 s", "Within 1 s", "At all", "Median", "Slowest"]
    return format_table(["Loop", *columns], rows)


def evaluate_probe_rate(speech, corpus_directory):
    """Count high probes in loud rooms with no feedback, with noise reduction on and off."""
    rows = []
    for name in ("babble", "cafeteria", "traffic", "music"):
        noise = np.resize(
            scale_to_speech_level(read_samples(corpus_directory / f"noise/{name}.flac")),
            len(speech),
        )
        counts = [
            count_loud_probes(
                partial(
                    systems.create_enhancer,
                    SAMPLE_RATE,
                    1,
                    nv.Settings(max_reduction_db=db),
                    None,
                    auto_level=on,
                    volume_db=0,
                ),
                2 * (speech + noise),
            )
            for db, on in product((0, 30), (False, True))
        ]
        rows.append([name, f"{max(counts) * 60 * SAMPLE_RATE / len(speech):.1f}"])
    return format_table(["Speech at −20 dBFS, in as loud", "High probes a minute, at worst"], rows)


def evaluate_false_detections(speech, music, noise):
    signals = {"speech": speech, "music": music} | {
        n: np.tile(a, 2) * SPEECH_RMS + 0.1 * noise[: 2 * len(a)]
        for n, a in generate_alarms(SAMPLE_RATE).items()
    }
    cases = [(0, 30, None), (20, 30, None), (20, 0, None), (10, 30, MODERATE_LOSS)]
    detections = []
    for (name, samples), (volume_db, reduction_db, audiogram) in product(signals.items(), cases):
        enhancer = systems.create_enhancer(
            SAMPLE_RATE, 1, nv.Settings(max_reduction_db=reduction_db), audiogram, live=True
        )
        enhancer.volume_db = volume_db
        enhancer.process(samples)
        if enhancer.howled:
            detections.append(f"{name} at +{volume_db} dB")
    minutes = len(cases) * sum(map(len, signals.values())) / SAMPLE_RATE / 60
    return (
        f"False detections in {minutes:.0f} minutes of speech, music and alarms at up to +20 dB: "
        f"{', '.join(detections) or 'none'}"
    )


def evaluate_drift(corpus_directory):
    items = list(testsets.generate_everyday_items(corpus_directory))[::10]
    samples = np.concatenate([item.noisy for item in items])
    enhancer = systems.create_enhancer(SAMPLE_RATE)
    rows = []
    samples = samples[: len(samples) // 160 * 160]
    passes = [enhancer.process(samples) for _ in range(-(-3600 * SAMPLE_RATE // len(samples)) + 1)]
    for name, output in (("first", passes[0]), ("after an hour", passes[-1])):
        parts = np.split(
            output[enhancer.latency_samples :], np.cumsum([len(item.noisy) for item in items])
        )
        results = [
            compute_pesq_stoi(item.clean, part[item.lead_length :])
            for item, part in zip(items[:-1], parts, strict=False)
        ]
        rows.append(
            [name, format_scores(np.mean(results, axis=0)), f"{measure_level_db(output):.2f} dBFS"]
        )
    return format_table(["The same two minutes in one stream", "PESQ / STOI", "Level"], rows)
