"""The model as it is: its held-out predictions and its learning curve."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ..._engine.blame import side_result
from ..._engine.checks import Classes, Floats, Rows
from ..._engine.learner import outputs, take
from ..._engine.loop import Chunk
from ..._engine.scoring import UndefinedScoreError
from ..._engine.stored import Stored
from .._estimates import Estimate, Values, prediction_powered
from .._folds import Fold
from ..sampling import unequal
from ._checked import Checked

PIECES = 8, 4, 2, 1  # A training fold is cut into so many pieces, for the learning curve.


@dataclass
class _InFold:
    """Results on one fold's test rows. The losses are by the number of pieces."""

    guesses: Floats
    has_chances: bool
    recorded: dict[int, Values] = field(default_factory=dict)  # All rows, the recorded outcome.
    proxy: dict[int, Values] = field(default_factory=dict)  # Checked rows, the recorded outcome.
    true: dict[int, Values] = field(default_factory=dict)  # Checked rows, the true outcome.


class Baseline:
    """Cross-validation on the whole table.

    Attributes
    ----------
    guesses : array
        Each row's held-out prediction, as from `guesses_of`. NaN for a row that is never tested.
    recorded, curve : list of Estimate
        The loss for each of `PIECES`: against the recorded outcome, and against the best we have.
    true : list of Values
        For each fold, the checked rows' losses against the true outcome.
    """

    def __init__(self, checked: Checked, rng: np.random.Generator, n_jobs: int | None) -> None:
        self.checked, data = checked, checked.data
        self.inputs = data.score.learner.inputs(data.X)
        found = data.run(self._in_fold, rng, n_jobs)

        tested = np.concatenate([fold.test for fold in data.folds])
        guesses = pd.DataFrame(np.concatenate([each.guesses for each in found]), tested)
        self.guesses = guesses.groupby(level=0).mean().reindex(range(len(data.X))).to_numpy()
        self.has_chances = all(each.has_chances for each in found)
        self.true = [each.true.get(1) for each in found]
        self.recorded = [data.estimate_if_whole([f.recorded.get(p) for f in found]) for p in PIECES]
        self.curve = self.recorded if checked.outcome is None else self._true_curve(found)

    def _in_fold(self, fold: Fold, chunk: Chunk) -> _InFold:
        data, (seed,) = self.checked.data, chunk.seeds("estimator")
        model = data.fit(self.inputs, fold.train, seed)
        result = _InFold(
            guesses_of(model, take(self.inputs, fold.test), data.classes),
            has_chances=data.classes is None or hasattr(model, "predict_proba"),
        )
        self._score([model], 1, fold.test, result)

        # Fit up to four pieces of each size, since their mean loss is far steadier than one's.
        eighth = data.eighths(fold, chunk)
        for pieces in PIECES[:-1]:
            with side_result():  # With few rows an estimator can fail in any way it likes.
                rows = [fold.train[eighth % pieces == k] for k in range(min(pieces, 4))]
                models = [data.fit(self.inputs, each, seed + k) for k, each in enumerate(rows)]
                self._score(models, pieces, fold.test, result)
        return result

    def _score(self, models: list[Any], pieces: int, test: Rows, result: _InFold) -> None:
        """One point of the learning curve: the mean loss of models of the same size."""
        checked, data = self.checked, self.checked.data

        def mean(rows: Rows, y: pd.Series, weights: Floats | None) -> Values:
            parts = [
                data.scored(model, take(self.inputs, rows), y.iloc[rows], rows, weights)
                for model in models
            ]
            return replace(parts[0], values=np.mean([each.values for each in parts], axis=0))

        result.recorded[pieces] = mean(test, data.y, None)
        if checked.outcome is not None and len(rows := test[checked.known([])[test]]):
            weights = unequal(checked.weights([]), rows)
            with suppress(UndefinedScoreError):  # So few rows may all be of one class.
                result.true[pieces] = mean(rows, checked.truth, weights)
                result.proxy[pieces] = mean(rows, data.y, weights)

    def _true_curve(self, found: list[_InFold]) -> list[Estimate]:
        """Only the checked rows have the true outcome. The recorded one shows their luck."""
        data = self.checked.data
        true, luck = [], []
        for pieces, everyone in zip(PIECES, self.recorded, strict=True):
            true.append(data.estimate([each.true.get(pieces) for each in found]))
            luck.append(data.estimate([each.proxy.get(pieces) for each in found]) - everyone)
        # The fall between two points is far steadier than their level, so it is corrected apart.
        level = prediction_powered(true[-1], luck[-1])
        pairs = zip(true[:-1], luck[:-1], strict=True)
        return [*(level + prediction_powered(t - true[-1], k - luck[-1]) for t, k in pairs), level]


def guesses_of(model: Any, X: Any, classes: Classes) -> Floats:
    """Predictions in one column, or in one for each class: its probability, or else 0 or 1."""
    if classes is None or hasattr(model, "predict_proba"):
        return outputs(model, take(X, slice(None)), classes).reshape(len(X), -1)
    return as_columns(Stored.of(model, X, classes).predict(np.arange(len(X))), classes)


def as_columns(y: Any, classes: Classes) -> Floats:
    """Outcomes in the shape of `guesses_of`."""
    if classes is None:
        return np.asarray(y, dtype=float)[:, None]
    return np.asarray(np.eye(len(classes))[pd.Index(classes).get_indexer(y)])
