"""The sections of a study's report."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from ..reporting.intervals import MIN_SAMPLE_SIZE
from ..reporting.reports import Report
from . import plots, summaries
from .answers import DEFAULT_GROUP, Answers
from .directory import Stimulus
from .prediction import Prediction
from .preference_models import SELECTED_FEATURE_COUNT
from .scenes import parse_scene

SIMULATION_BANNER = (
    "These listeners are simulated. The figures show that the analysis works, and say nothing "
    "about people."
)
INTERVAL_EXPLANATION = (
    "Each 95% interval is for the mean of all listeners like these, on these sounds. It allows for "
    f"a kind of listener who did not happen to take part. Fewer than {MIN_SAMPLE_SIZE} listeners "
    "cannot show how much people differ, so they get no interval."
)


class Analysis(NamedTuple):
    """Everything that a report shows.

    Attributes
    ----------
    answers
        Those of the listeners who are included.
    stimuli
        They give each item's scene, and the order of scenes and conditions. May be empty.
    listeners
        The result of `screening.count_answers`, with a further column `included`.
    prediction
        None if no model could be fitted.
    warnings
        Whole sentences about the data.
    is_simulated
        Whether the listeners are simulated.
    """

    answers: Answers
    stimuli: Sequence[Stimulus]
    listeners: pd.DataFrame
    prediction: Prediction | None
    warnings: list[str]
    is_simulated: bool


def build_report(analysis: Analysis, source_id: str = "") -> Report:
    """Lay out the report. One on ratings leads with the mean opinion scores."""
    answers = analysis.answers
    banner = SIMULATION_BANNER if analysis.is_simulated else None
    title = "Listening study" if answers.ratings is None else "Opinion test"
    report = Report(title, banner, source_id)
    order = _DisplayOrder(analysis.stimuli, answers)
    choices = order.assign_scenes(answers.choices)
    disagreement = summaries.compute_retest_disagreement(choices)

    report.add_paragraphs(_describe_data(analysis, len(order.conditions)))
    if answers.ratings is not None:
        _add_opinion_scores(report, order.assign_scenes(answers.ratings), order)
    if (choices.a != choices.b).any():
        _add_win_rates(report, choices, order, is_derived=answers.ratings is not None)
    if len(disagreement):
        report.add_section(
            "Test and retest",
            "Asked the same pair again, listeners agreed with themselves "
            f"{1 - disagreement.mean():.0%} of the time.",
        )
        report.add_table("test_retest", (1 - disagreement).rename("agreement").reset_index())
    if analysis.prediction:
        _add_prediction_errors(report, analysis.prediction, disagreement)
        _add_weights(report, analysis.prediction, len(order.conditions))
    report.add_section("Listeners and warnings", *analysis.warnings, INTERVAL_EXPLANATION)
    report.add_table("listeners", analysis.listeners.reset_index())
    return report


def count_conditions(answers: Answers) -> pd.Series:
    """Return how often each condition was presented, in order of first occurrence."""
    if answers.ratings is None:
        return pd.concat([answers.choices.a, answers.choices.b]).value_counts(sort=False)
    return answers.ratings.condition.value_counts(sort=False)


class _DisplayOrder:
    """The order of the design, which unlike the order of the answers is not shuffled."""

    def __init__(self, stimuli: Sequence[Stimulus], answers: Answers) -> None:
        presented = count_conditions(answers).index
        designed = dict.fromkeys([*(stimulus.condition for stimulus in stimuli), *presented])
        self.conditions = [condition for condition in designed if condition in presented]
        self._scene_by_item = {stimulus.item: stimulus.scene for stimulus in stimuli}
        self._scenes = list(dict.fromkeys([*self._scene_by_item.values(), ""]))

    def assign_scenes(self, answers: pd.DataFrame) -> pd.DataFrame:
        return answers.assign(scene=[self._scene_by_item.get(i, "") for i in answers["item"]])

    def sort(self, summary: pd.DataFrame) -> pd.DataFrame:
        """Sort by whichever of scene, group and condition `summary` has."""
        summary = summary.assign(condition=pd.Categorical(summary.condition, self.conditions))
        if "scene" in summary:
            summary = summary.assign(scene=pd.Categorical(summary.scene, self._scenes))
        return summary.sort_values([key for key in summaries.DEFAULT_KEYS if key in summary])


def _describe_data(analysis: Analysis, condition_count: int) -> str:
    answers = analysis.answers
    included_count = analysis.listeners.included.sum()
    noun = "paired comparison" if answers.ratings is None else "rating"
    text = (
        f"{_format_count(included_count, 'listener')}, "
        f"{_format_count(condition_count, 'condition')}, "
        f"{_format_count(len(answers.responses), noun)}."
    )
    if excluded := list(analysis.listeners.index[~analysis.listeners.included]):
        names = ", ".join(f"listener {name!r}" for name in excluded)
        text += f" Left out as incomplete: {names}."
    if analysis.warnings:
        text += f" See {_format_count(len(analysis.warnings), 'warning')} at the end."
    return text


def _format_count(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def _add_opinion_scores(report: Report, ratings: pd.DataFrame, order: _DisplayOrder) -> None:
    scale = summaries.infer_scale(ratings)
    report.add_section(
        "Mean opinion scores",
        f"Means with 95% intervals, on a scale taken to run from {scale[0]:g} to {scale[1]:g}.",
    )
    scenes = {label: parse_scene(label) for label in ratings.scene.unique()}
    has_noise_and_snr = all(scenes.values())
    if has_noise_and_snr:
        scores = order.sort(summaries.compute_opinion_scores(ratings, ["scene", "condition"]))
        labels = scores.pop("scene").tolist()
        parsed = pd.DataFrame([scenes[s] for s in labels], scores.index, ["noise", "snr_db"])
        scores = parsed.join(scores)
        plots.plot_scores_by_snr(report, scores, scale, "By system, noise and SNR")
        report.add_table("scores_by_noise_and_snr", scores)

    overall = order.sort(summaries.compute_opinion_scores(ratings, ["condition"]))
    single_panel = overall.assign(scene="", group=DEFAULT_GROUP)
    plots.plot_by_condition(report, single_panel, "mean score", scale, "Overall, by system")
    report.add_table("overall_scores", overall)

    detailed = order.sort(summaries.compute_opinion_scores(ratings))
    if ratings.group.nunique() > 1 or (len(scenes) > 1 and not has_noise_and_snr):
        title = "By scene and group" if len(scenes) > 1 else "By group"
        plots.plot_by_condition(report, detailed, "mean score", scale, title)
    report.add_table("opinion_scores", detailed)


def _add_win_rates(
    report: Report, choices: pd.DataFrame, order: _DisplayOrder, is_derived: bool
) -> None:
    win_rates = order.sort(summaries.compute_win_rates(choices))
    if is_derived:
        report.add_section(
            "Which system was rated higher",
            "Nobody compared sounds directly. From here on, two systems that one listener rated "
            "on the same item count as a choice of the higher one. A tie is half a win.",
        )
    else:
        report.add_section(
            "Win counts",
            "The share of its comparisons that each condition won, with 95% intervals. A tie is "
            "half a win.",
        )
        plots.plot_by_condition(report, win_rates, "wins %", (0, 100), "Win counts")
    report.add_table("win_counts", win_rates)
    outcomes = summaries.list_outcomes(choices)
    by_listener = outcomes.pivot_table("won", "listener", "condition", sort=False)
    percentages = 100 * by_listener.reindex(columns=order.conditions)
    plots.plot_heat_map(report, percentages, "Each listener's wins, %", 50)


def _add_prediction_errors(report: Report, prediction: Prediction, disagreement: pd.Series) -> None:
    errors = prediction.errors.join(disagreement).dropna(axis=1, how="all")
    if prediction.selection is None:
        predictors = "one utility for each condition, since there are no features"
        models_by_figure = {
            "Pooled, individual and shrunk fits": ["pooled", "individual", "shrunk"]
        }
    else:
        predictors = "four selected features"
        models_by_figure = {
            "Q3 against an individual regression on the three CSIIs": ["Q3", "individual CSII"],
            "Four features against each listener's best single one": [
                "best single feature",
                "individual",
                "shrunk",
            ],
        }
    report.add_section(
        "Predicting choices",
        "The share of held-out choices predicted wrongly; 0.5 is chance. Ties are left out. "
        f"The pooled, individual and shrunk models use {predictors}. Shrunk fits are drawn towards "
        "the group's.",
    )
    report.add_table("mean_errors", summaries.compute_mean_errors(errors))
    for title, models in models_by_figure.items():
        plots.plot_errors_by_listener(report, errors.filter([*models, disagreement.name]), title)
    report.add_table("errors_by_listener", errors.reset_index())


def _add_weights(report: Report, prediction: Prediction, condition_count: int) -> None:
    report.add_section(
        "What listeners attend to",
        "Weights from all choices. Above zero, more of it is preferred. Features are in "
        "standard deviations.",
    )
    if prediction.selection is not None:
        report.add_table("selected_features", prediction.selection)
    main_effects = prediction.weights.iloc[:, : max(condition_count, SELECTED_FEATURE_COUNT)]
    plots.plot_heat_map(report, main_effects, "Each listener's weights", 0)
    report.add_table("weights", prediction.weights.reset_index(allow_duplicates=True))
