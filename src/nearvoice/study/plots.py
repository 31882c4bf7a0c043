"""The figures of a study's report."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..reporting.reports import Report

MAX_PANELS = 12
MAX_LISTENERS = 60
_MARKERS = "osD^vPX*"


def plot_scores_by_snr(
    report: Report, scores: pd.DataFrame, scale: tuple[float, float], title: str
) -> None:
    """Add paper 1's figure: a panel per noise, with a bar per system at each SNR.

    Parameters
    ----------
    report, title
        Where the figure goes, and its title.
    scores
        With the columns `noise`, `snr_db`, `condition`, `mean score`, `low` and `high`. Panels
        and bars follow the order of its rows.
    scale
        The ends of the rating scale.
    """
    noises = scores.noise.unique()
    conditions = scores.condition.unique()
    snrs_db = sorted(scores.snr_db.unique())
    bar_width = 0.8 / len(conditions)
    row_count, column_count = _choose_grid(len(noises), max_columns=3)
    with report.add_figure(_format_title(title, len(noises)), 10, 1 + 3 * row_count) as figure:
        panels = _create_panels(figure, len(noises), row_count, column_count)
        for axes, noise in zip(panels, noises, strict=False):
            for index, condition in enumerate(conditions):
                bars = scores[(scores.noise == noise) & (scores.condition == condition)]
                offset = (index - (len(conditions) - 1) / 2) * bar_width
                axes.bar(
                    bars.snr_db.map(snrs_db.index) + offset,
                    bars["mean score"],
                    bar_width,
                    yerr=_get_error_bars(bars, "mean score"),
                    error_kw={"elinewidth": 1},
                    color=f"C{index}",
                    label=f" {condition[:40]}",  # a legend skips labels that start with "_"
                )
            axes.set(title=noise[:40], xlabel="SNR (dB)", ylim=scale, axisbelow=True)
            axes.set_xticks(range(len(snrs_db)), [f"{snr_db:g}" for snr_db in snrs_db])
            axes.grid(axis="y", alpha=0.3)
        figure.supylabel("Mean opinion score", fontsize="medium")
        _add_legend(figure)


def plot_by_condition(
    report: Report,
    summary: pd.DataFrame,
    value_column: str,
    limits: tuple[float, float],
    title: str,
) -> None:
    """Add a figure of means and intervals: a panel per scene, and a marker per group.

    Parameters
    ----------
    report, title
        Where the figure goes, and its title.
    summary
        With the columns `scene`, `group`, `condition`, `low`, `high` and `value_column`. Panels
        follow the order of its rows. `condition` is an ordered categorical.
    value_column
        The column of the means.
    limits
        The range of the horizontal axis.
    """
    scenes = summary.scene.unique()
    groups = sorted(summary.group.unique())
    conditions = summary.condition.cat.categories
    row_count, column_count = _choose_grid(len(scenes), max_columns=3 if len(scenes) > 4 else 2)
    height = 0.6 + row_count * (1 + 0.24 * len(conditions))
    margin = 0.02 * (limits[1] - limits[0])
    with report.add_figure(_format_title(title, len(scenes)), 10, height) as figure:
        panels = _create_panels(figure, len(scenes), row_count, column_count)
        for axes, scene in zip(panels, scenes, strict=False):
            for index, group in enumerate(groups):
                points = summary[(summary.scene == scene) & (summary.group == group)]
                offset = 0.5 * (index - (len(groups) - 1) / 2) / len(groups)
                axes.errorbar(
                    points[value_column],
                    points.condition.cat.codes + offset,
                    xerr=_get_error_bars(points, value_column),
                    fmt=_MARKERS[index % len(_MARKERS)],
                    color=f"C{index}",
                    label=f" {group[:40]}",
                )
            axes.set(title=scene[:40], xlabel=value_column, ylim=(len(conditions) - 0.5, -0.5))
            axes.set_xlim(limits[0] - margin, limits[1] + margin)
            axes.set_yticks(range(len(conditions)), [name[:40] for name in conditions])
            axes.grid(alpha=0.3)
        if len(groups) > 1:
            _add_legend(figure)


def plot_errors_by_listener(report: Report, errors: pd.DataFrame, title: str) -> None:
    """Add a figure of `errors`, which has a row per listener and a column per model."""
    shown = errors[:MAX_LISTENERS]
    title = _format_title(title, len(errors), MAX_LISTENERS)
    with report.add_figure(title, 10, 4.2) as figure:
        axes = figure.subplots()
        for marker, model in zip(_MARKERS, shown, strict=False):
            axes.plot(shown[model].to_numpy(), marker, label=model, alpha=0.85)
        axes.axhline(0.5, color="grey", linestyle=":", label="chance")
        axes.set_xticks(range(len(shown)), [name[:20] for name in shown.index], rotation=90)
        axes.set(ylabel="Prediction error", ylim=(0, None))
        axes.grid(alpha=0.3)
        _add_legend(figure)


def plot_heat_map(report: Report, values: pd.DataFrame, title: str, centre: float) -> None:
    """Add a heat map of `values`, with a row per listener and colours symmetric about `centre`."""
    shown = values[:MAX_LISTENERS]
    radius = np.nanmax(abs(shown.to_numpy() - centre)) + 1e-9
    title = _format_title(title, len(values), MAX_LISTENERS)
    width = min(4 + 0.5 * shown.shape[1], 10)
    with report.add_figure(title, width, 3 + 0.19 * len(shown)) as figure:
        axes = figure.subplots()
        image = axes.imshow(
            shown, "RdBu", aspect="auto", vmin=centre - radius, vmax=centre + radius
        )
        figure.colorbar(image)
        axes.set_yticks(range(len(shown)), [name[:20] for name in shown.index])
        axes.set_xticks(
            range(shown.shape[1]), [name[:40] for name in shown], rotation=45, ha="right"
        )


def _choose_grid(panel_count: int, max_columns: int) -> tuple[int, int]:
    """Return the number of rows and of columns."""
    shown_count = min(panel_count, MAX_PANELS)
    column_count = min(shown_count, max_columns)
    return math.ceil(shown_count / column_count), column_count


def _create_panels(
    figure: Figure, panel_count: int, row_count: int, column_count: int
) -> list[Axes]:
    grid = figure.subplots(row_count, column_count, sharey=True, squeeze=False)
    for unused in grid.flat[panel_count:]:
        unused.remove()
    return list(grid.flat[:panel_count])


def _format_title(title: str, count: int, limit: int = MAX_PANELS) -> str:
    return f"{title} (the first {limit} of {count})" if count > limit else title


def _get_error_bars(summary: pd.DataFrame, value_column: str) -> np.ndarray:
    return np.abs([summary[value_column] - summary.low, summary.high - summary[value_column]])


def _add_legend(figure: Figure) -> None:
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=5)
