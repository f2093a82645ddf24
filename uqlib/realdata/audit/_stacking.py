"""A regression of the outcome on held-out predictions: to correct one model, or to join several."""

import numpy as np
import pandas as pd
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression

from ..._engine.blame import side_result
from ..._engine.checks import Classes, Floats, Rows
from ..._engine.learner import outputs
from ..._engine.stored import Stored
from .._estimates import Values
from .._folds import Folds
from .._predictions import Predictions
from ..sampling import unequal

LEAST_TO_LEARN = 20  # Checked rows in a training fold. An early one of a time series has fewer.


class Stacking:
    """Linear for numbers, and logistic in the log-odds for classes. `guesses` are by model."""

    def __init__(self, guesses: list[Floats], y: Floats, weights: Floats, classes: Classes) -> None:
        self.classes = classes
        if classes is None:
            self.line = LinearRegression()
        else:
            self.line = LogisticRegression(max_iter=1000) if len(set(y)) > 1 else DummyClassifier()
        self.line.fit(self._clues(guesses), y, weights / weights.mean())

    def __call__(self, guesses: list[Floats]) -> Floats:
        clues = self._clues(guesses)
        return outputs(self.line, clues, self.classes).reshape(len(clues), -1)

    def _clues(self, guesses: list[Floats]) -> Floats:
        if self.classes is None:
            return np.hstack(guesses)
        logs = [np.log(each.clip(1e-3)) for each in guesses]  # A forest may give a class 0.
        return np.hstack([each - each.mean(axis=1, keepdims=True) for each in logs])


def stacked_losses(
    data: Folds, guesses: list[Floats], taught: pd.Series, truth: pd.Series, weights: Floats
) -> list[Values | None]:
    """For each fold, the losses of a `Stacking` that learned `taught` from its training rows."""
    usable = (weights > 0) & ~np.isnan(np.hstack(guesses)).any(axis=1)
    losses: list[Values | None] = [None] * len(data.folds)
    for k, fold in enumerate(data.folds):
        train, test = fold.train[usable[fold.train]], fold.test[usable[fold.test]]
        if len(train) < LEAST_TO_LEARN or not len(test):
            continue
        y = taught.to_numpy()[train]
        line = Stacking([each[train] for each in guesses], y, weights[train], data.classes)
        losses[k] = losses_of(data, line([each[test] for each in guesses]), truth, test, weights)
    return losses


def losses_of(
    data: Folds, guesses: Floats, truth: pd.Series, rows: Rows, weights: Floats
) -> Values | None:
    """Score predictions for some rows. None if the reader's own score needs the real model."""
    predicted = Predictions(guesses.ravel() if data.classes is None else guesses, data.classes)
    with side_result():
        model, numbers = Stored(predicted.answers(), data.classes), np.arange(len(rows))
        return data.scored(model, numbers, truth.iloc[rows], rows, unequal(weights, rows))
    return None
