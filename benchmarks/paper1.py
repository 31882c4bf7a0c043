"""Paper 1's experiment: its estimator and published gain rule, with its μ and ν for each noise."""

from functools import partial
from itertools import groupby

import numpy as np
from matplotlib.figure import Figure

import nearvoice as nv

from .catalogue import CORPUS_SUBDIRECTORY
from .common import compute_mean_scores, format_scores, format_table
from .testsets import PAPER_SNRS_DB, SAMPLE_RATE, generate_paper_items, mix_item, read_samples

BETAS = (0.25, 0.5, 0.75, 1, 1.5, 2.5)
PAPER_SETTINGS = nv.Settings(estimator="vad", rule="published", max_reduction_db=60)
# Training recordings of the same noise types, on which β is tuned.
TUNING_NOISES = {
    "babble": "ambient_restaurant",
    "machinery": "esc_washing_machine",
    "traffic": "ambient_city",
}
OBJECTIVE_WEIGHTS = (1, 5)  # of PESQ and STOI; the paper maximises both


def bind_settings(settings):
    """Return a function that enhances 16 kHz samples with `settings`."""
    return partial(nv.enhance, sample_rate=SAMPLE_RATE, settings=settings)


def tune_beta(training_directory, noise_type):
    """Return the one of `BETAS` that scores best on training mixtures with `noise_type`."""
    noise = read_samples(training_directory / f"noise/{TUNING_NOISES[noise_type]}.opus")
    items = []
    for index, path in enumerate(sorted(training_directory.glob("speech/libri1*.opus"))[:9]):
        speech = read_samples(path)[: 5 * SAMPLE_RATE]
        snr_db = PAPER_SNRS_DB[index % len(PAPER_SNRS_DB)]
        items.append(mix_item(path.stem, speech, noise_type, noise, snr_db, index))
    preset = PAPER_SETTINGS.with_preset(noise_type)
    scores = [compute_mean_scores(bind_settings(preset.replace(beta=b)), items) for b in BETAS]
    return BETAS[np.argmax(np.array(scores) @ OBJECTIVE_WEIGHTS)]


def run(data_directory, output_directory):
    """Yield the mean scores for each noise, and plot them against SNR in `paper1.png`."""
    groups = groupby(
        generate_paper_items(data_directory / CORPUS_SUBDIRECTORY), lambda item: item.condition
    )
    items_by_condition = {condition: list(items) for condition, items in groups}
    figure = Figure((11, 6), layout="constrained")
    columns = figure.subplots(2, 3, sharex=True).T
    rows = []
    for noise_type, column in zip(TUNING_NOISES, columns, strict=True):
        beta = tune_beta(data_directory / "audio/train", noise_type)
        preset = PAPER_SETTINGS.with_preset(noise_type)
        enhancers = {
            "Unprocessed": np.asarray,
            "JMAP": bind_settings(PAPER_SETTINGS.replace(rule="jmap")),
            "β = 1": bind_settings(preset),
            "Tuned β": bind_settings(preset.replace(beta=beta)),
        }
        item_lists = [items_by_condition[f"{noise_type}{snr_db:+d}"] for snr_db in PAPER_SNRS_DB]
        row = [f"{noise_type} (tuned β = {beta})"]
        for name, enhance in enhancers.items():
            scores = np.array([compute_mean_scores(enhance, items) for items in item_lists])
            row.append(format_scores(scores.mean(axis=0)))
            for axes, values, measure in zip(column, scores.T, ("PESQ", "STOI"), strict=True):
                axes.plot(PAPER_SNRS_DB, values, "o-", label=name)
                axes.set(ylabel=measure, xticks=PAPER_SNRS_DB)
        rows.append(row)
        column[0].set_title(noise_type)
        column[1].set_xlabel("SNR (dB)")
    figure.legend(*column[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(output_directory / "paper1.png", dpi=90)
    yield format_table(["Mean of −5, 0 and +5 dB", *enhancers], rows)
