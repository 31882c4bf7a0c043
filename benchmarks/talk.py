"""The AGC and own-voice ducking, in simulated conversations in measured rooms."""

from functools import partial

import numpy as np
from scipy.signal import fftconvolve

from testbed.conversation import (
    FRIEND_DBFS,
    GAP_LENGTH,
    ONSET_LENGTH,
    make_loud_turn,
    measure_agc_gains_db,
    measure_loss_after_turn_db,
    measure_swell_db,
    process_with_own_voice,
    trim_silence,
)
from testbed.levels import measure_gain_db, measure_level_db, scale_to_level
from testbed.scenarios import generate_alarms

from . import conversations, systems
from .common import format_table
from .testsets import OFFSET_STEP, SAMPLE_RATE

SCENE_COUNT = 24
WEARER_EXCESS_DB = 25
SNR_DB = 5
PAUSE_LENGTH = 20 * SAMPLE_RATE
TURN_LENGTH = 4 * SAMPLE_RATE
ONSET = slice(0, ONSET_LENGTH)


def convolve(samples, impulse_response):
    return fftconvolve(samples, impulse_response)[: len(samples)]


def measure_scene(material, index):
    """Return each measure by name, for one friend, wearer, room and excerpt of café noise."""
    room = material.rooms[index % len(material.rooms)]
    friend_sentence, wearer_sentence = (
        trim_silence(material.sentences[(index + offset) % len(material.sentences)])
        for offset in (0, 7)
    )
    friend = convolve(np.resize(friend_sentence, TURN_LENGTH), room.near_rirs[-1])
    friend = scale_to_level(friend, FRIEND_DBFS)
    reply = friend[:SAMPLE_RATE]
    reverberate = partial(convolve, impulse_response=room.near_rirs[0])
    wearer = make_loud_turn(wearer_sentence[:TURN_LENGTH], reverberate, WEARER_EXCESS_DB)
    noise = np.resize(np.roll(material.noise, -index * OFFSET_STEP), TURN_LENGTH + PAUSE_LENGTH)
    noise = scale_to_level(noise, FRIEND_DBFS - SNR_DB)
    alarm = generate_alarms(SAMPLE_RATE, 2)["smoke alarm, 3,150 Hz"] * 10 ** (FRIEND_DBFS / 20)

    def add_noise(*turns):
        samples = np.concatenate(turns)
        return samples + noise[: len(samples)]

    def measure_loss_db(loud_turn, next_sound, span):
        return measure_loss_after_turn_db(
            friend, loud_turn, next_sound, noise, [span], systems.enhance
        )[0]

    enhance = partial(systems.enhance, sample_rate=SAMPLE_RATE, auto_level=True)
    talker_levels_db = [
        measure_level_db(
            enhance(add_noise(friend) * 10 ** ((level_dbfs - FRIEND_DBFS) / 20))[2 * SAMPLE_RATE :]
        )
        for level_dbfs in (-57, -45, -22)
    ]
    conversation = add_noise(friend, wearer, reply)
    levelled = enhance(conversation)
    wearer_span = slice(TURN_LENGTH, TURN_LENGTH + len(wearer) - GAP_LENGTH)
    windows = np.lib.stride_tricks.sliding_window_view(levelled[wearer_span], SAMPLE_RATE // 8)
    friend_level_db = measure_level_db(levelled[SAMPLE_RATE:TURN_LENGTH])
    first_reply_spans = [
        slice(len(wearer) + start, len(wearer) + stop)
        for start, stop in ((SAMPLE_RATE // 2, SAMPLE_RATE), (SAMPLE_RATE, TURN_LENGTH))
    ]
    early_db, late_db = measure_agc_gains_db(
        add_noise(wearer, friend), first_reply_spans, systems.enhance
    )
    ducked, unducked = (
        process_with_own_voice(
            systems.create_enhancer(SAMPLE_RATE, live=True, auto_level=True), conversation, span
        )
        for span in (wearer_span, slice(0, 0))
    )
    reply_onset = slice(-len(reply), ONSET_LENGTH - len(reply))
    short_gap_turn = wearer[: SAMPLE_RATE // 10 - GAP_LENGTH]
    return {
        "Spread of talkers from −57 to −22 dBFS, after 2 s": np.ptp(talker_levels_db),
        "Loudest 125 ms of the wearer, over the friend's level": (
            max(map(measure_level_db, windows[::400])) - friend_level_db
        ),
        "Loss of the reply's first 250 ms": measure_loss_db(wearer, reply, ONSET),
        "The same, after a gap of only 100 ms": measure_loss_db(short_gap_turn, reply, ONSET),
        "Loss of gain 0.5 to 0.75 s after the wearer stops": measure_loss_db(
            wearer, reply, slice(ONSET_LENGTH, 2 * ONSET_LENGTH)
        ),
        "Loss of a smoke alarm as loud as the friend": measure_loss_db(
            wearer, alarm, slice(0, len(alarm))
        ),
        "Loss from 0.5 to 1 s of the friend's first turn, if the wearer spoke first": (
            late_db - early_db
        ),
        "Swell of the noise in a pause of 20 s": measure_swell_db(friend, noise, systems.enhance),
        "Own-voice ducking: change of the wearer's level": measure_gain_db(
            unducked[wearer_span], ducked[wearer_span]
        ),
        "Own-voice ducking: loss of the reply's first 250 ms": -measure_gain_db(
            unducked[reply_onset], ducked[reply_onset]
        ),
    }


def run(data_directory, output_directory):
    material = conversations.load_material(data_directory / "audio/eval")
    scenes = [measure_scene(material, index) for index in range(SCENE_COUNT)]
    rows = []
    for name in scenes[0]:
        values_db = [scene[name] for scene in scenes]
        rows.append([name, f"{np.median(values_db):.1f} dB", f"{max(values_db):.1f} dB"])
    yield format_table([f"{SCENE_COUNT} conversations", "Median", "Worst"], rows)
