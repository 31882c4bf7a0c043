"""Cross-validation of the preference models."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold

from . import preference_models as models
from .preference_models import Array

FOLD_COUNT = 5
ITEM_SPLIT_REPEATS = 4  # items are few, so the error of one split depends on how they are grouped
MIN_PAIRS_WITH_FEATURES = 10
MIN_PAIRS_WITHOUT_FEATURES = 3
MAX_ITEM_EFFECTS = 100
ITEM_EFFECT_SCALE = 0.2  # a stronger prior: an item shifts a condition's utility only a little
CSII_FEATURES = ["csii_low", "csii_mid", "csii_high"]


class Prediction(NamedTuple):
    """The result of `cross_validate`.

    Attributes
    ----------
    errors
        The held-out error rate, with a row per listener and a column per model.
    weights
        The hierarchical model's weights, fitted to all choices, with a row per listener.
    selection
        The selected features, their pooled weights and how many folds selected them. None if
        there were no features.
    """

    errors: pd.DataFrame
    weights: pd.DataFrame
    selection: pd.DataFrame | None


class _Choices(NamedTuple):
    """Parallel arrays with one element per choice."""

    pair: NDArray[np.intp]  # a row index of the feature differences
    listener: NDArray[np.intp]
    b_won: Array

    def take(self, selection: NDArray[np.bool_] | NDArray[np.intp]) -> _Choices:
        return _Choices(self.pair[selection], self.listener[selection], self.b_won[selection])

    def split_by_listener(self, x: Array, listener_count: int) -> list[tuple[Array, Array]]:
        """Return each listener's feature differences and outcomes."""
        subsets = (self.take(self.listener == index) for index in range(listener_count))
        return [(x[subset.pair], subset.b_won) for subset in subsets]


def cross_validate(
    choices: pd.DataFrame, features: pd.DataFrame | None, hold_out_items: bool
) -> Prediction | None:
    """Estimate how well each model predicts choices that it was not fitted to.

    A pair is held out for all listeners at once, with its retests, and feature selection is
    repeated in each fold.

    Parameters
    ----------
    choices
        With the columns `listener`, `item`, `a`, `b` and `b_won`. Ties are ignored.
    features
        Indexed by item and condition. If None, each condition has one utility, as in the
        Bradley-Terry model.
    hold_out_items
        Hold out whole items, if there are at least `FOLD_COUNT`. Pairs derived from the ratings
        of one item are not independent.

    Returns
    -------
    Prediction or None
        None if there are too few distinct pairs.
    """
    decided = select_decided_choices(choices)
    design = _build_bradley_terry_design(decided) if features is None else features
    stimulus_indices = np.column_stack(
        [design.index.get_indexer(pd.MultiIndex.from_frame(decided[["item", s]])) for s in "ab"]
    )
    has_both_stimuli = (stimulus_indices >= 0).all(axis=1)
    decided = decided[has_both_stimuli]
    pairs, pair_indices = np.unique(stimulus_indices[has_both_stimuli], axis=0, return_inverse=True)
    if len(pairs) < (MIN_PAIRS_WITHOUT_FEATURES if features is None else MIN_PAIRS_WITH_FEATURES):
        return None
    if features is not None:
        design = features / features.std().clip(lower=1e-6)
    x = design.to_numpy()[pairs[:, 1]] - design.to_numpy()[pairs[:, 0]]
    listener_indices, listeners = pd.factorize(decided.listener)
    all_choices = _Choices(pair_indices, listener_indices, decided.b_won.to_numpy())

    def select_columns(training: _Choices) -> list[int]:
        if features is None:
            return list(range(x.shape[1]))
        b_wins = np.bincount(training.pair, training.b_won, len(x)).astype(float)
        a_wins = np.bincount(training.pair, 1 - training.b_won, len(x)).astype(float)
        return models.select_features(x, b_wins, a_wins)

    item_indices, items = pd.factorize(decided["item"], sort=True)
    if hold_out_items and len(items) >= FOLD_COUNT:
        splits = _iter_group_splits(item_indices, ITEM_SPLIT_REPEATS)
    else:
        splits = _iter_group_splits(pair_indices, 1)
    fold_errors = []
    fold_selections = []
    for train_indices, test_indices in splits:
        train = all_choices.take(train_indices)
        test = all_choices.take(test_indices)
        fold_logits = {}
        if features is not None:
            fold_logits = _predict_baselines(x, design.columns, train, test, len(listeners))
        columns = select_columns(train)
        fold_selections.append(columns)
        for model, weights in _fit_models(x[:, columns], train, len(listeners)).items():
            fold_logits[model] = np.vecdot(x[:, columns][test.pair], weights[test.listener])
        # A logit of zero predicts 0.5, and so counts as half an error.
        predicted = (np.sign(pd.DataFrame(fold_logits, test.listener)) + 1) / 2
        fold_errors.append(predicted.sub(test.b_won, axis=0).abs())

    columns = select_columns(all_choices)
    final_weights = _fit_models(x[:, columns], all_choices, len(listeners))
    selection = None
    if features is not None:
        fold_counts = [sum(column in fold for fold in fold_selections) for column in columns]
        selection = pd.DataFrame(
            {
                "feature": design.columns[columns],
                "pooled weight": final_weights["pooled"][0],
                f"folds of {len(fold_selections)} that chose it": fold_counts,
            }
        )
    listeners = listeners.rename("listener")
    return Prediction(
        pd.concat(fold_errors).groupby(level=0).mean().set_axis(listeners),
        pd.DataFrame(final_weights["shrunk"], listeners, design.columns[columns]),
        selection,
    )


def select_decided_choices(choices: pd.DataFrame) -> pd.DataFrame:
    """Drop ties and identical pairs, and swap the sides where needed so that `a` < `b`."""
    decided = choices[(choices.b_won != 0.5) & (choices.a != choices.b)]
    is_reversed = decided.a > decided.b
    return decided.assign(
        a=decided.a.mask(is_reversed, decided.b),
        b=decided.b.mask(is_reversed, decided.a),
        b_won=decided.b_won.mask(is_reversed, 1 - decided.b_won),
    )


def _iter_group_splits(
    groups: NDArray[np.intp], repeat_count: int
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """Yield the training and test indices of repeated, shuffled group k-fold cross-validation."""
    fold_count = min(FOLD_COUNT, int(groups.max()) + 1)
    for seed in range(repeat_count):
        splitter = GroupKFold(fold_count, shuffle=True, random_state=seed)
        yield from splitter.split(groups, groups=groups)


def _build_bradley_terry_design(choices: pd.DataFrame) -> pd.DataFrame:
    """Return an indicator per condition and, if there are few stimuli, one per stimulus."""
    levels = [np.tile(choices["item"], 2), [*choices.a, *choices.b]]
    stimuli = pd.MultiIndex.from_arrays(levels).unique().sort_values()
    design = pd.get_dummies(stimuli.get_level_values(1), dtype=float).set_axis(stimuli)
    if design.shape[1] < len(stimuli) <= MAX_ITEM_EFFECTS:
        names = [f"{condition}, on {item}" for item, condition in stimuli]
        item_effects = pd.DataFrame(ITEM_EFFECT_SCALE * np.eye(len(stimuli)), stimuli, names)
        return pd.concat([design, item_effects], axis=1)
    return design


def _fit_models(x: Array, choices: _Choices, listener_count: int) -> dict[str, Array]:
    """Return each model's weights, of shape (listeners, features)."""
    by_listener = choices.split_by_listener(x, listener_count)
    pooled_weights, _ = models.fit_logistic(x[choices.pair], choices.b_won)
    return {
        "pooled": np.tile(pooled_weights, (listener_count, 1)),
        "individual": np.array([models.fit_logistic(*data)[0] for data in by_listener]),
        "shrunk": models.fit_hierarchical(by_listener, pooled_weights),
    }


def _predict_baselines(
    x: Array, feature_names: pd.Index, train: _Choices, test: _Choices, listener_count: int
) -> dict[str, Array]:
    """Return the logits of the test choices under the models that need no feature selection."""
    csii_columns = feature_names.get_indexer(CSII_FEATURES)
    by_listener = train.split_by_listener(x, listener_count)
    csii_weights = np.array(
        [models.fit_logistic(rows[:, csii_columns], b_won)[0] for rows, b_won in by_listener]
    )
    best_features = np.array([models.select_best_single_feature(*data) for data in by_listener])
    best_columns, directions = best_features[test.listener].T
    return {
        "Q3": x[test.pair, feature_names.get_loc("q3")],
        "individual CSII": np.vecdot(x[:, csii_columns][test.pair], csii_weights[test.listener]),
        "best single feature": x[test.pair, best_columns.astype(int)] * directions,
    }
