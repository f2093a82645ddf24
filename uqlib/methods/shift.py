"""Has deployment moved? A classifier that tells its rows from training rows (section 5.4)."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import special, stats
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

from .._engine import checks
from .._engine.advice import RefusalError
from .._engine.checks import Floats, Rows, Seed
from .._engine.dealing import deal
from .._engine.learner import Learner, outputs, take
from .._engine.loop import generator
from .._engine.result import Result, about
from ._shift_classifier import Flags, cautious_log_odds, is_number, terms_of
from .weighting import EXTREME, effective_rows, extreme

_FOLDS = 5
# DeLong's error takes the classifier as fixed. But each row serves in training and in testing,
# which more than doubles the AUC's variance when a classifier has only noise to learn. The
# default seldom learns from noise, and needs less. `make errors` checks both factors.
_LUCK, _DEFAULT_LUCK = 1.5, 1.25


@dataclass(frozen=True, repr=False, eq=False)
class DetectedShift(Result):
    """How far the features have moved between training and deployment.

    Attributes
    ----------
    auc, auc_se : float
        How well held-out rows of the two can be told apart; 0.5 is not at all. The error is
        DeLong's, enlarged for the classifier's own luck, so for a clear shift it is a little large.
    effective_rows : float
        What the weighted training rows are worth.
    beyond : float
        The share of deployment rows that look less like training than any training row does,
        or that have a category which training lacks.
    weights : array
        For the training rows in their order, with mean 1, to make them resemble deployment.
    about : dict
        The classifier and the rows.
    overlap : bool
        False if `beyond` is too large for weights to stand in for the deployment rows.
    notes : tuple of str
        Why the weights should not be trusted, if they should not.
    """

    auc: float
    auc_se: float
    effective_rows: float
    beyond: float
    weights: Floats
    about: dict[str, str] = field(default_factory=dict)
    overlap: bool = True
    notes: tuple[str, ...] = ()

    def to_frame(self) -> pd.DataFrame:
        names = "auc", "auc_se", "effective_rows", "beyond"
        return pd.DataFrame([{name: getattr(self, name) for name in names}])


def detect_shift(
    X: Any, deployed: Any, *, groups: Any = None, classifier: Any = None, rng: Seed = None
) -> DetectedShift:
    """Train a classifier to tell training rows from deployment rows, by their features alone.

    It cannot see a change in f(y | x). Extreme weights, and over 5% of deployment rows beyond
    the training data, each give a warning.

    Parameters
    ----------
    X, deployed : DataFrame or array
        The training rows and the deployment rows, at least 20 each. Columns are matched by name.
    groups : column name or pair, optional
        Which rows belong together, such as a patient's: a column of both tables, which is then no
        feature, or the groups of `X` and those of `deployed`. Each table needs 10 groups or more.
        New groups from the same population are then no shift. Without it, rows are taken to be
        independent, except that a row which is in both tables is held out with its copies.
    classifier : scikit-learn classifier, optional
        By default a logistic regression on the columns, their gaps and categories, and any
        squares and products that differ between the tables. Where nothing differs it learns
        nothing, and the weights are 1. With over 25 numeric columns, it can miss a change in
        the correlation of just two.
    rng : int or Generator, optional
        The seed.

    Examples
    --------
    >>> rows = np.random.default_rng(0).normal(size=(2, 5000))
    >>> round(detect_shift(rows[0], rows[1] + 0.75, rng=0).auc, 1)
    0.7
    """
    both, later, group = _together(X, deployed, groups)
    rng = generator(rng)
    seed = int(rng.integers(2**31))
    # A unit is what counts as one independent draw from its table.
    unit = np.arange(len(both)) if group is None else pd.factorize(2 * group + later)[0]
    together = _copies(both) if group is None else group
    fold = deal(together, _FOLDS, rng, strata=pd.Series(later).groupby(together).transform("mean"))
    if pd.crosstab(fold, later).reindex(range(_FOLDS), fill_value=0).min(axis=None) == 0:
        raise RefusalError("X or deployed has too few distinct rows to split; add more.")

    strange, surprising = _new_categories(both, later, unit)
    if classifier is None:
        terms = terms_of(both, strange, seed)
    else:
        learner = Learner(classifier, "classifier")
        if not learner.classifier:
            raise TypeError("classifier is a regressor; pass one with predict_proba.")
        inputs = learner.inputs(both)
    held_out = np.empty(len(both))  # The log-odds of deployment, beyond those of a random row.
    for k in range(_FOLDS):
        train, test = np.flatnonzero(fold != k), np.flatnonzero(fold == k)
        if classifier is None:
            log_odds = cautious_log_odds(terms, later, unit, train, rng)[test]
        else:
            known = None if group is None else group[train]
            model = learner.fit(take(inputs, train), later[train], seed, groups=known)
            chance = outputs(model, take(inputs, test), (False, True))[:, 1]
            log_odds = special.logit(chance.clip(1e-12, 1 - 1e-12))
        held_out[test] = (log_odds - special.logit(later[train].mean())).round(10)

    auc, auc_se = _auc(held_out, later, fold, unit)
    weights = _weights(held_out, later)
    beyond = max(float(np.mean(held_out[later] > held_out[~later].max())), surprising)
    # By chance alone, a share of about 1 / units lies beyond the largest of the training rows.
    by_chance = 5 / len(np.unique(unit[~later]))
    apart = beyond > 0.05 + by_chance and (auc > 0.5 + auc_se or surprising > 0)
    notes = [f"The weights {EXTREME}"] if extreme(weights) else []
    if apart:
        notes.append(
            f"{beyond:.0%} of the deployment rows have no overlap with training. No weights can "
            "stand in for them; collect training rows there."
        )
    for note in notes:
        warnings.warn(note, stacklevel=2)
    grouped = "" if group is None else f", from {group.max() + 1:,} groups"
    return DetectedShift(
        auc=auc,
        auc_se=auc_se * (_DEFAULT_LUCK if classifier is None else _LUCK),
        effective_rows=effective_rows(weights),
        beyond=beyond,
        weights=weights,
        about=about(
            estimator="the default logistic regression" if classifier is None else classifier,
            rows=f"{len(weights):,} in training, {later.sum():,} in deployment{grouped}",
        ),
        overlap=not apart,
        notes=tuple(notes),
    )


def _together(X: Any, deployed: Any, groups: Any) -> tuple[pd.DataFrame, Flags, Rows | None]:
    """One table of all rows, which of them come from deployment, and their groups' numbers."""
    old = checks.features(X, "X")
    new = checks.features(checks.new_rows(deployed, list(old.columns), "deployed"), "deployed")
    checks.count(len(old), "The number of rows of X", 20)
    checks.count(len(new), "The number of rows of deployed", 20)
    if groups is not None and not pd.api.types.is_list_like(groups):
        checks.has_columns(old, [groups], "groups: X")
        name, groups = groups, (old[groups], new[groups])
        old, new = old.drop(columns=name), new.drop(columns=name)
    if not old.shape[1]:
        raise RefusalError("X has no feature to compare; add one.")
    for name in old:
        before, after = old[name].dropna(), new[name].dropna()
        if len(before) and len(after) and is_number(before) != is_number(after):
            categories = "category" in (before.dtype.name, after.dtype.name)
            if not (categories and after.isin(before).any()):
                raise RefusalError(
                    f"Column {name!r} holds {checks.shown(before.iloc[0])} in X and "
                    f"{checks.shown(after.iloc[0])} in "
                    "deployed; convert it to the same type in both."
                )
    both = pd.concat([old, new], ignore_index=True)
    # Joining two lists of categories that differ would lose the type.
    both = both.astype(dict.fromkeys(old.select_dtypes("category"), "category"))
    group = None if groups is None else _group_numbers(groups, old, new)
    return both, np.arange(len(both)) >= len(old), group


def _group_numbers(groups: Any, old: pd.DataFrame, new: pd.DataFrame) -> Rows:
    """A group that is in both tables gets one number, so that it is held out of both at once."""
    if len(groups) != 2:
        raise RefusalError(
            "groups must cover both tables; pass the name of a column that both have, or the "
            "pair (groups of X, groups of deployed)."
        )
    labels = []
    for values, table, name in zip(groups, (old, new), ("X", "deployed"), strict=True):
        column = checks.column(values, "groups", table)
        if gaps := column.isna().sum():
            raise RefusalError(f"groups has {gaps} missing values in {name}; fill them.")
        checks.count(column.nunique(), f"The number of groups in {name}", 2 * _FOLDS)
        labels.append(column.astype(object))
    return np.asarray(pd.factorize(pd.concat(labels))[0])


def _copies(both: pd.DataFrame) -> Rows:
    """Number the rows so that a few identical ones share a number, and so share a fold.

    A classifier that saw one copy in training would bet against the other. Many identical rows
    are just a common kind of row, which it needs to meet in training.
    """
    same = pd.factorize(pd.util.hash_pandas_object(both, index=False))[0]
    return np.where(np.bincount(same)[same] <= 10, same, len(both) + np.arange(len(both)))


def _new_categories(both: pd.DataFrame, later: Flags, unit: Rows) -> tuple[Floats, float]:
    """Which rows have a category that no other training unit has, where deployment has too many.

    The share of training rows that are alone in their category is the share of new ones to expect
    (Good and Turing). The second value is the largest share of deployment rows beyond that.
    """
    flags, surprising = [np.empty((len(both), 0))], 0.0
    for _, column in both.items():
        if not is_number(column):
            codes = pd.factorize(column, use_na_sentinel=False)[0]
            in_training = pd.Series(unit).mask(later).groupby(codes).transform("nunique")
            alone = 1.0 * (in_training.to_numpy() == ~later)
            excess = alone[later].mean() - alone[~later].mean()
            if excess > 5 * alone.std() * np.sqrt(_one_over_sizes(later, unit)):
                flags.append(alone[:, None])
                surprising = max(surprising, float(excess))
    return np.hstack(flags), surprising


def _one_over_sizes(later: Flags, unit: Rows) -> float:
    """1/m + 1/n, where m and n are what the two tables' units are worth."""
    return sum(1 / effective_rows(np.bincount(unit[rows])) for rows in (later, ~later))


def _auc(score: Floats, later: Flags, fold: Rows, unit: Rows) -> tuple[float, float]:
    """The AUC and DeLong's error. Rows are compared within a fold, which has one classifier."""
    # A row's placement is the share of the other table that it is rightly ranked against.
    placement = np.empty(len(score))
    for k in range(_FOLDS):
        old, new = (fold == k) & ~later, (fold == k) & later
        ranks = np.empty(len(score))
        ranks[fold == k] = stats.rankdata(score[fold == k])
        placement[new] = (ranks[new] - stats.rankdata(score[new])) / old.sum()
        placement[old] = 1 - (ranks[old] - stats.rankdata(score[old])) / new.sum()
    variance = 0.0
    for rows in later, ~later:
        # The rows of a unit err together, so their deviations are added up before they are squared.
        deviations = pd.Series(placement[rows] - placement[rows].mean()).groupby(unit[rows]).sum()
        variance += len(deviations) * deviations.var() / rows.sum() ** 2
    # Tied scores have no spread, yet a shift too small to learn could hide behind them.
    tied = np.mean([np.ptp(score[fold == k]) == 0 for k in range(_FOLDS)])
    variance += tied * _one_over_sizes(later, unit) / 12
    return float(placement[later].mean()), float(np.sqrt(variance))


def _weights(log_odds: Floats, later: Flags) -> Floats:
    """The odds of the training rows, after Platt's rescaling by how well the log-odds held up."""
    score = scale(log_odds[:, None])
    slope = max(LogisticRegression().fit(score, later).coef_[0, 0], 0)
    return np.asarray(special.softmax(slope * score[~later, 0]) * np.sum(~later))
