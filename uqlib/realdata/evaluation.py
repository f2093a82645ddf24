"""How good are predictions that cannot be made again? Prediction-powered inference."""

import warnings
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import UndefinedMetricWarning

from .._engine import checks
from .._engine.checks import Classes, Floats, Rows
from .._engine.result import Result
from .._engine.scoring import Loss, UndefinedScoreError
from ._estimates import (
    UNBOUNDED,
    Estimate,
    Values,
    best_multiple,
    mean_of,
    prediction_powered,
    unseen_pulls,
)
from ._folds import group_numbers
from ._losses import by_row
from ._predictions import Predictions, read_predictions
from ._randomness import differs_in
from .sampling import chances_of, matched, unequal, weights_of

_LEAST_ROWS, _HANDFUL, _FEW_GROUPS = 10, 15, 16
_BLOCKS = 100  # For the jackknife of a score such as the AUC.
_NOT_RANDOM = (
    "The checked rows do not look like a random choice: they differ from the rest in {}. The "
    "estimates may hold only for such rows. If their chances were unequal, give those chances."
)


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation(Result):
    """Estimates for the population from which the rows came.

    Attributes
    ----------
    loss, loss_se : float
        The loss of the predictions against the true outcome.
    guess_loss : float
        That of predicting the estimated mean, or the commonest class, for every row.
    mean, mean_se : float or Series
        The mean of the true outcome, or for classes the share of each.
    predicted_mean : float or Series
        The same by the predictions alone.
    table : DataFrame
        For the loss and then each mean: ``estimate``, ``estimate_se``, and the ``lower`` and
        ``upper`` end of its interval. For skewed data the estimate is not the interval's middle.
        The ends are NaN if the checked rows are plainly not random, or show no spread.
    about : dict
        The score, the rows and the level.
    notes : tuple of str
        Why an interval may cover less often than it should.
    doubts : tuple of str
        Those of the notes that say that the checked rows do not look random.
    """

    loss: float
    loss_se: float
    guess_loss: float
    mean: Any
    mean_se: Any
    predicted_mean: Any
    table: pd.DataFrame
    about: dict[str, str]
    notes: tuple[str, ...]
    doubts: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        return self.table.copy()


def evaluate(
    predictions: Any,
    checked: pd.Series,
    *,
    scoring: Any = None,
    groups: Any = None,
    chance: pd.Series | None = None,
    level: float = 0.95,
) -> Evaluation:
    """Estimate the true loss of some predictions, and the true mean, from a few checked rows.

    The checked rows give the estimate, and the predictions for all rows correct it for the luck of
    which rows were checked. So poor predictions cannot bias it, and good ones narrow it.

    Parameters
    ----------
    predictions : Series, array or DataFrame
        For every row: a number (floats), a label (anything else, whole numbers too), or class
        probabilities in columns named by the classes. They must not have been fitted to `checked`.
    checked : Series
        The true outcome of some random rows, matched by index. A gap means not checked.
    scoring : scikit-learn scorer or its name, optional
        The loss is minus the score. By default it is squared error for numbers, the Brier score
        for probabilities, and the share of errors for labels. A function gets row numbers as X.
        One of scikit-learn's scores also settles whether the predictions are numbers or classes.
    groups : Series or array, optional
        For every row, the group with which it is dependent, such as its document.
    chance : Series, optional
        Each chosen row's chance of being chosen, from `choose_rows`, if the chances differ.
    level : float
        How often the intervals should hold the truth.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> true = pd.Series(rng.normal(5, 1, 5000))
    >>> too_high = true + rng.normal(1, 0.2, 5000)
    >>> result = evaluate(too_high, true.sample(100, random_state=0))
    >>> round(result.mean, 1), round(result.mean_se, 2)
    (5.0, 0.02)
    """
    level, table = checks.level(level), checks.frame(predictions, "predictions")
    true = matched(checked, "checked", table.index, "predictions")
    true = checks.column(true, "checked", table)
    known = true.notna().to_numpy()
    checks.count(int(known.sum()), "The number of checked rows", _LEAST_ROWS)
    wants = None if scoring is None else Loss(scoring, classifier=False).wants
    predicted, y = read_predictions(table, true[known], wants)
    weights = weights_of(known, chances_of(chance, table.index, "predictions"))
    unit = np.arange(len(table)) if groups is None else group_numbers(groups, predictions)
    sample = _Sample(np.flatnonzero(known), y, weights[known], unit)
    checks.count(sample.units, "The number of groups with a checked row", 3)

    guesses, classes = predicted.guesses, predicted.classes
    # Probabilities say how unsure they are, which is a guess at each row's loss.
    doubt = np.zeros(len(table)) if classes is None else 1 - (guesses**2).sum(axis=1)
    score, losses = sample.losses(predicted, scoring)
    found = {"loss": sample.corrected(losses, doubt)} | sample.means(predicted)
    result = pd.DataFrame(
        [(each.value, each.row_se, *each.limits(level)) for each in found.values()],
        list(found),
        ["estimate", "estimate_se", "lower", "upper"],
    )
    means = result.iloc[1:]
    if classes is not None:  # Each share had its own correction, so they need not add up.
        shares = (means.estimate / means.estimate.sum()).clip(means.lower, means.upper)
        result.update(shares)
        means = result.iloc[1:].set_axis(pd.Index(classes))

    doubts = []
    if differs_in({str(name): column for name, column in table.items()}, weights, unit):
        result[["lower", "upper"]] = np.nan
        doubts.append(_NOT_RANDOM.format("their predictions"))
        warnings.warn(doubts[0], stacklevel=2)
    elif differs_in({"place": pd.Series(range(len(table)))}, weights, unit):
        doubts.append(_NOT_RANDOM.format("their place in the table"))

    return Evaluation(
        loss=found["loss"].value,
        loss_se=found["loss"].row_se,
        guess_loss=sample.guess_loss(predicted, means.estimate.to_numpy(), scoring),
        mean=float(means.estimate.iloc[0]) if classes is None else means.estimate,
        mean_se=float(means.estimate_se.iloc[0]) if classes is None else means.estimate_se,
        predicted_mean=guesses.mean() if classes is None else pd.Series(guesses.mean(0), classes),
        table=result,
        about={
            "score": score,
            "rows": f"{len(table):,}, {len(y):,} checked",
            "level": f"{100 * level:g}%",
        },
        notes=(*doubts, *sample.cautions(classes, grouped=groups is not None)),
        doubts=tuple(doubts),
    )


def _no_defaults() -> AbstractContextManager[None]:
    """scikit-learn takes a precision of 0 in 0 rows for 0, which says nothing of unchecked rows."""
    return warnings.catch_warnings(action="error", category=UndefinedMetricWarning)


class _Sample:
    """The checked `rows`, their outcomes and weights, and the `unit` of every row of the table."""

    def __init__(self, rows: Rows, y: pd.Series, weights: Floats, unit: Rows) -> None:
        self.rows, self.y, self.weights, self.unit = rows, y, weights, unit
        self.unequal = unequal(weights, np.arange(len(rows)))
        seen = np.unique(unit[rows])
        self.units = len(seen)
        self.block = np.zeros(unit.max() + 1, np.intp)  # Of each unit.
        self.block[seen] = np.arange(len(seen)) % _BLOCKS

    def losses(self, predicted: Predictions, scoring: Any) -> tuple[str, Values]:
        """The name of the loss, and its value in each checked row."""
        stored = predicted.stored(self.rows)
        if predicted.are_labels and scoring is None:
            wrong = 1.0 * (stored.predict(slice(None)) != self.y.to_numpy())
            return "share of errors", Values(self.rows, wrong, self.weights, bounds=(0, 1))
        loss = Loss(scoring, predicted.classes is not None)
        with _no_defaults():
            values = by_row(loss, stored, self.y, self.block[self.unit[self.rows]], self.unequal)
        return loss.name, replace(values, rows=self.rows, weights=self.weights)

    def means(self, predicted: Predictions) -> dict[str, Estimate]:
        if predicted.classes is None:
            bounds = (0, 1) if self.y.isin([0, 1]).all() else UNBOUNDED
            values = Values(self.rows, self.y.to_numpy(), self.weights, bounds=bounds)
            return {"mean": self.corrected(values, predicted.guesses)}
        found = {}
        for label, chances in zip(predicted.classes, predicted.guesses.T, strict=True):
            has_it = 1.0 * (self.y == label).to_numpy()
            values = Values(self.rows, has_it, self.weights, bounds=(0, 1))
            found[f"share of {label}"] = self.corrected(values, chances)
        return found

    def corrected(self, part: Values, proxy: Floats) -> Estimate:
        """The mean of `part`, with the help of a `proxy` for it that every row has."""
        true = mean_of(part, self.unit, self.block)
        if not np.ptp(proxy):
            return true
        some = mean_of(Values(self.rows, proxy[self.rows], self.weights), self.unit)
        luck = some - mean_of(Values(np.arange(len(proxy)), proxy), self.unit)
        # More than this would need a correlation above 1, so it could only be luck.
        most = max(1, float(part.values.std() / proxy.std()))
        # One more row could pull only by as much as its proxy misses.
        explained = best_multiple(true, luck, most) * proxy
        missed = replace(
            part,
            values=part.values - explained[self.rows],
            bounds=(part.bounds[0] - explained.max(), part.bounds[1] - explained.min()),
        )
        return replace(prediction_powered(true, luck, most), unseen=unseen_pulls(missed))

    def guess_loss(self, predicted: Predictions, means: Floats, scoring: Any) -> float:
        guess = replace(predicted, guesses=np.broadcast_to(means, predicted.guesses.shape))
        if scoring is None:
            return float(np.average(self.losses(guess, None)[1].values, weights=self.weights))
        loss = Loss(scoring, guess.classes is not None)
        with suppress(UndefinedScoreError), _no_defaults():
            return loss.of(guess.stored(self.rows), self.y, self.unequal, np.arange(len(self.y)))
        return np.nan

    def cautions(self, classes: Classes, grouped: bool) -> list[str]:
        notes = []
        if classes is not None or self.y.isin([0, 1]).all():
            rarest = min(np.sum(self.y == each) for each in classes or (0, 1))
            if rarest < _HANDFUL:
                notes.append(
                    f"A class has only {rarest} of the checked rows, so little is known of it. "
                    "To learn more, check equally many rows of each predicted class."
                )
        if grouped and self.units < _FEW_GROUPS:
            notes.append(f"{self.units} groups are too few for reliable intervals.")
        return notes
