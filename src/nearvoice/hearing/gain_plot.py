"""A plot of the prescribed gains."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..engine.dsp.prescription import SPEECH_LEVELS_DB
from ..engine.limits import MAX_GAIN_DB
from ..io import storage
from .audiogram import CHART_HZ, EARS, Audiogram
from .gain_table import compute_chart_gains_db


def write_gain_plot(audiogram: Audiogram, path: Path) -> None:
    """Write a PNG file with a panel for each ear and a curve for each speech level."""
    figure = Figure((9, 4), layout="constrained")
    panels: dict[str, Axes] = dict(zip(EARS, figure.subplots(1, 2, sharey=True), strict=True))
    styles = dict(zip(SPEECH_LEVELS_DB, (":", "-", "--"), strict=True))
    for (ear, level), row in compute_chart_gains_db(audiogram).items():
        colour = "tab:blue" if ear == "left" else "tab:red"
        panels[ear].semilogx(CHART_HZ, row, styles[level], color=colour, label=f"{level} speech")
    tick_labels = [f"{hz / 1000:g}k" if hz >= 1000 else str(hz) for hz in CHART_HZ]
    for ear, axes in panels.items():
        axes.set(
            title=f"{ear.capitalize()} ear", xlabel="Frequency, Hz", ylabel="Prescribed gain, dB"
        )
        axes.set_xticks(CHART_HZ, tick_labels)
        axes.set_ylim(-1, MAX_GAIN_DB + 2)
        axes.minorticks_off()
        axes.grid(alpha=0.3)
        axes.legend()
    with storage.write_atomically(path) as temporary_path:
        figure.savefig(temporary_path, format="png", dpi=100)
