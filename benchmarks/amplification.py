"""The prescription against pyclarity's, the level of each ear, transients, HASPI and HASQI."""

from functools import partial

import numpy as np
from clarity.enhancer.compressor import Compressor
from clarity.enhancer.gha.gha_utils import get_gaintable
from clarity.enhancer.nalr import NALR
from clarity.evaluator.haspi import haspi_v2
from clarity.evaluator.hasqi import hasqi_v2
from clarity.utils.audiogram import Audiogram
from scipy.signal import welch

import nearvoice as nv
from nearvoice.engine.dsp.prescription import (
    CHANNEL_HZ,
    EDGES_HZ,
    REFERENCE_SPL,
    SPEECH_LEVELS_DB,
    SPEECH_SPECTRUM_DB,
)
from nearvoice.engine.limits import MAX_GAIN_DB
from nearvoice.hearing.gain_table import compute_channel_gains_db
from nearvoice.hearing.standard_audiograms import STANDARD_AUDIOGRAM_NAMES, get_thresholds
from testbed.levels import measure_band_gain_db, measure_gain_db, scale_to_level

from . import systems, testsets
from .common import format_table
from .own_hearing import load_real_audiograms
from .testsets import SAMPLE_RATE, read_samples

NO_REDUCTION = nv.Settings(max_reduction_db=0)
ASYMMETRIC_LOSS = nv.Audiogram(get_thresholds("N1"), get_thresholds("N3"))
MODES = {"file": {}, "live": {"live": True, "auto_level": True}}
FULL_SCALE_SPL = 100  # as in the Clarity challenges
SCORED_LENGTH = int(2.5 * SAMPLE_RATE)  # of each sentence, since the ear model is slow
TABLE_DBFS = -45  # the input level of speech at 65 dB SPL


def measure_gains_db(before, after, frequencies_hz):
    """Return the gain in a third of an octave around each frequency, for each ear."""
    return np.array(
        [
            measure_band_gain_db(before, after, SAMPLE_RATE, hz / 1.12, hz * 1.12)
            for hz in frequencies_hz
        ]
    )


def to_clarity_audiogram(ear):
    return Audiogram(np.array([*ear.values()]), np.array([*ear]))


def compute_pyclarity_gains_db(ear, spectrum_db=SPEECH_SPECTRUM_DB):
    results = get_gaintable(
        to_clarity_audiogram(ear), to_clarity_audiogram(ear), np.zeros(9), 0, 0, 100
    )
    levels_spl = REFERENCE_SPL + np.add.outer([*SPEECH_LEVELS_DB.values()], spectrum_db)
    columns = zip(levels_spl.T, results["sGt_uncorr"][:, :, 0].T, strict=False)
    gains = [np.interp(levels, results["levels"], column) for levels, column in columns]
    return np.minimum(np.transpose(gains), MAX_GAIN_DB)


def compare_with_pyclarity(directory, speech):
    clarity, nhanes = load_real_audiograms(directory)
    ears = [get_thresholds(name) for name in STANDARD_AUDIOGRAM_NAMES[1:]]
    ears += [
        ear for audiogram in (*clarity, *nhanes[::100]) for ear in (audiogram.left, audiogram.right)
    ]
    reference_gains_db = np.array([*map(compute_pyclarity_gains_db, ears)])
    errors_db = abs(np.array([*map(compute_channel_gains_db, ears)]) - reference_gains_db)
    rows = [
        [f"Prescribed for {level} speech", len(ears), *format_mean_and_maximum(errors_db[:, row])]
        for row, level in enumerate(SPEECH_LEVELS_DB)
    ]
    samples = scale_to_level(speech, -60)  # quiet enough to leave headroom
    hz, power = welch(samples, SAMPLE_RATE, nperseg=512)
    power_fractions = np.add.reduceat(power, [0, *np.searchsorted(hz, EDGES_HZ)]) / power.sum()
    errors_db = [
        measure_gains_db(
            samples, systems.enhance(samples, SAMPLE_RATE, audiogram=nv.Audiogram(ear)), CHANNEL_HZ
        )[:, 0]
        - compute_pyclarity_gains_db(ear, 10 * np.log10(power_fractions))[1]
        for ear in ears[: len(STANDARD_AUDIOGRAM_NAMES[1:]) + 2 * len(clarity)]
    ]
    rows.append(
        ["Measured on real speech", len(errors_db), *format_mean_and_maximum(np.abs(errors_db))]
    )
    return format_table(["Difference from pyclarity's CAMFIT", "Ears", "Mean", "Largest"], rows)


def format_mean_and_maximum(errors_db):
    return f"{errors_db.mean():.1f} dB", f"{errors_db.max():.1f} dB"


def evaluate_shape(speech):
    rows = []
    for mode, options in MODES.items():
        for dbfs in (-50, -35, -22):
            samples = scale_to_level(speech, dbfs)
            output = systems.create_enhancer(
                SAMPLE_RATE, audiogram=ASYMMETRIC_LOSS, **options
            ).process(samples)
            low, middle, high = measure_gains_db(samples, output, (500, 2000, 4000))
            differences_db = high[1] - low[1], middle[1] - middle[0]
            rows.append([f"{mode}, {dbfs} dBFS", *(f"{db:.1f} dB" for db in differences_db)])
    return format_table(
        ["N1 left, N3 right", "Right: 4 kHz over 500 Hz", "2 kHz: right over left"], rows
    )


def evaluate_ear_levels(speech):
    """Compare each ear's level with that of the same live stream without an audiogram."""
    audiograms = {
        "10 and 120 dB HL": nv.Audiogram({1000: 10}, {1000: 120}),
        "10 and 70 dB HL": nv.Audiogram({1000: 10}, {1000: 70}),
        "N1 and N3": ASYMMETRIC_LOSS,
        "S1 and N6": nv.Audiogram(get_thresholds("S1"), get_thresholds("N6")),
        "No thresholds and N5": nv.Audiogram(right=get_thresholds("N5")),
    }
    conditions = {
        "AGC": (-45, True),
        "No AGC, −45 dBFS": (-45, False),
        "No AGC, −22 dBFS": (-22, False),
    }
    rows = []
    for name, audiogram in audiograms.items():
        cells = []
        for level_dbfs, auto_level in conditions.values():
            options = {"live": True, "auto_level": auto_level, "volume_db": -16}
            plain, amplified = (
                systems.create_enhancer(SAMPLE_RATE, audiogram=thresholds, **options).process(
                    scale_to_level(speech, level_dbfs)
                )
                for thresholds in (None, audiogram)
            )
            cells.append(" / ".join(f"{measure_gain_db(plain, ear):+.1f}" for ear in amplified.T))
        rows.append([name, *cells])
    return format_table(["Gain of the better / worse ear, dB", *conditions], rows)


def evaluate_transients(directory, speech):
    """Play the loudest second of each recording near full scale, over speech at a table."""
    streams = {
        "File, N1 and N3": {"audiogram": ASYMMETRIC_LOSS},
        "Live, N1 and N3, AGC": {"audiogram": ASYMMETRIC_LOSS, "live": True, "auto_level": True},
        "Live, AGC": {"live": True, "auto_level": True},
        "Live": {"live": True},
    }
    rows = []
    for name in ("glass_breaking", "door_knock", "clapping", "fireworks"):
        recording = read_samples(directory / f"esc_{name}.opus")
        transient = recording[max(abs(recording).argmax() - SAMPLE_RATE // 20, 0) :][:SAMPLE_RATE]
        excess_db = {title: [] for title in streams}
        for start in range(0, len(speech) - 6 * SAMPLE_RATE, 3 * SAMPLE_RATE):
            samples = scale_to_level(speech[start : start + 6 * SAMPLE_RATE], TABLE_DBFS)
            samples[4 * SAMPLE_RATE :][: len(transient)] += 0.9 * transient / abs(transient).max()
            for title, options in streams.items():
                output = abs(systems.create_enhancer(SAMPLE_RATE, **options).process(samples))
                ratios = output[4 * SAMPLE_RATE :].max(axis=0) / output[
                    SAMPLE_RATE : 4 * SAMPLE_RATE
                ].max(axis=0)
                excess_db[title].append(20 * np.log10(ratios.max()))
        rows.append([name.replace("_", " "), *(f"{max(db):.1f} dB" for db in excess_db.values())])
    return format_table(["Highest peak over those of the speech", *streams], rows)


def apply_nal_r(samples, ear):
    aid = NALR(220, SAMPLE_RATE)
    return aid.apply(aid.build(to_clarity_audiogram(ear))[0], samples)[110 : 110 + len(samples)]


def apply_clarity_baseline(samples, ear):
    """NAL-R and pyclarity's compressor, set as in the second Clarity Enhancement Challenge."""
    compressor = Compressor(
        SAMPLE_RATE, 50, 1000, threshold=0.35, attenuation=0.1, rms_buffer_size=0.064
    )
    return np.tanh(compressor.process(apply_nal_r(samples, ear))[0])


def apply_nearvoice(settings, samples, ear):
    scale = 10 ** ((TABLE_DBFS - REFERENCE_SPL + FULL_SCALE_SPL) / 20)
    return systems.enhance(samples * scale, SAMPLE_RATE, settings, nv.Audiogram(ear))[:, 0] / scale


AIDS = {
    "Unaided": lambda samples, ear: samples,
    "NAL-R": apply_nal_r,
    "NAL-R and pyclarity's compressor": apply_clarity_baseline,
    "nearvoice, no noise reduction": partial(apply_nearvoice, NO_REDUCTION),
    "nearvoice": partial(apply_nearvoice, nv.Settings()),
}


def evaluate_haspi_hasqi(items, names=("N2", "N4", "S2")):
    np.random.seed(0)  # noqa: NPY002, as pyclarity's ear model draws from it
    scale = 10 ** ((REFERENCE_SPL - FULL_SCALE_SPL - testsets.SPEECH_DBFS) / 20)

    def score_item(aid, ear, item):
        aided = aid(item.noisy * scale, ear)[item.lead_length :][:SCORED_LENGTH]
        arguments = (
            item.clean[:SCORED_LENGTH] * scale,
            SAMPLE_RATE,
            aided,
            SAMPLE_RATE,
            to_clarity_audiogram(ear),
        )
        return (index(*arguments, level1=FULL_SCALE_SPL)[0] for index in (haspi_v2, hasqi_v2))

    def format_cell(aid, name):
        results = [[*score_item(aid, get_thresholds(name), item)] for item in items]
        return "{:.3f} / {:.3f}".format(*np.mean(results, axis=0))

    rows = [[title, *(format_cell(aid, name) for name in names)] for title, aid in AIDS.items()]
    return format_table([f"HASPI / HASQI, {len(items)} sentences in noise", *names], rows)


def run(data_directory, output_directory):
    corpus_directory = data_directory / "audio/eval"
    sentences = sorted((corpus_directory / "speech").glob("*_a.flac"))[:4]
    speech = np.concatenate([scale_to_level(read_samples(path), TABLE_DBFS) for path in sentences])
    yield compare_with_pyclarity(data_directory / "listeners/audiograms", speech)
    yield evaluate_shape(speech)
    yield evaluate_ear_levels(speech)
    yield evaluate_transients(data_directory / "audio/train/noise", speech)
    # Each of the three noises at 0 and +5 dB, each time with another talker.
    items = [
        item
        for item in testsets.generate_paper_items(corpus_directory)
        if not item.condition.endswith("-5")
    ]
    yield evaluate_haspi_hasqi([items[22 * index + 1] for index in range(6)])
