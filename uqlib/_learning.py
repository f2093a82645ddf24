"""Fitting a scikit-learn estimator to every data set of a stack, and scoring it."""

from contextlib import suppress
from copy import copy
from dataclasses import replace
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from . import _checks, linear
from ._checks import Floats
from ._stack import Stack


class Learner:
    """Makes fresh, seeded copies of the caller's estimator, which is itself never fitted."""

    def __init__(self, estimator: Any, name: str = "estimator", probabilities: bool = True) -> None:
        if isinstance(estimator, type) or not all(
            hasattr(estimator, method) for method in ("fit", "predict", "get_params")
        ):
            raise TypeError(
                f"{name} is {estimator!r}; pass a scikit-learn instance, such as Ridge() or "
                "LogisticRegression()."
            )
        self.classifier = hasattr(estimator, "__sklearn_tags__") and bool(is_classifier(estimator))
        if self.classifier and probabilities and not hasattr(estimator, "predict_proba"):
            raise TypeError(f"{name} has no predict_proba; wrap it in CalibratedClassifierCV.")
        self.estimator = clone(estimator)
        params = estimator.get_params()
        self.unseeded = [k for k, v in params.items() if k.endswith("random_state") and v is None]
        # A built-in estimator with only scalar settings cannot refer to a column by name, and
        # scikit-learn checks an array several times faster than a frame.
        self.plain = type(estimator).__module__.startswith("sklearn.") and all(
            isinstance(value, Number | str | None) for value in params.values()
        )

    def fit(self, X: Any, y: Any, seed: int, weights: Floats | None = None) -> Any:
        seeds = dict.fromkeys(self.unseeded, seed)
        if self.plain:  # Its settings are immutable, and cloning costs a tenth of a small fit.
            model = copy(self.estimator)
            vars(model).update(seeds)
        else:
            model = clone(self.estimator).set_params(**seeds) if seeds else clone(self.estimator)
        last, prefix = model, ""
        while isinstance(last, Pipeline):
            prefix, last = f"{prefix}{last.steps[-1][0]}__", last.steps[-1][1]
        if weights is not None and not has_fit_parameter(last, "sample_weight"):
            raise TypeError(f"{type(last).__name__} takes no sample_weight; set weighted=False.")
        options = {} if weights is None else {f"{prefix}sample_weight": weights}
        try:
            # Copies, here and in predicting: an estimator with copy=False writes into its input.
            return model.fit(X.copy(), y.copy(), **options)
        except ValueError as error:
            # Only a fit shows whether a pipeline takes gaps and text, and it names no column.
            try:
                _checks.numeric(pd.DataFrame(X), "X")
            except ValueError as fault:
                error.add_note(f"Unless the estimator imputes and encodes, see {fault}")
            raise

    def predict(self, train: Stack, at: pd.DataFrame, seeds: list[int], shared: bool) -> Floats:
        """Predictions by data set and row, and by class for a classifier.

        With `shared`, every fit predicts all of `at`; otherwise `at` has a block for each.
        """
        if self.classifier != (train.classes is not None):
            raise TypeError(
                "estimator and population do not match; use a classifier for a population with "
                "classes, and a regressor for one without."
            )
        if not train.X.shape[1]:
            raise ValueError("X has no columns left for the estimator; omit fewer, or add one.")
        X, new = self.inputs(train.X, _checks.new_rows(at, list(train.X), "the deployment X"))
        y, each = train.y.to_numpy(), len(at) if shared else len(at) // train.size
        if type(self.estimator) is LinearRegression:
            with suppress(linear.UndeterminedError):
                return self._linear(train, X, new if shared else new.reshape(train.size, each, -1))
        result = []
        for index, seed in enumerate(seeds):
            rows = train.rows(index)
            block = slice(None) if shared else slice(index * each, (index + 1) * each)
            weights = None if train.weights is None else train.weights[rows]
            if self.classifier and len(pd.unique(y[rows])) == 1:
                # Many classifiers refuse one class, and all that they could say is "that class".
                result.append(np.tile(pd.Index(train.classes) == y[rows][0], (each, 1)))
                continue
            model = self.fit(getattr(X, "iloc", X)[rows], y[rows], seed, weights)
            result.append(self._outputs(model, getattr(new, "iloc", new)[block].copy(), train))
        return _checks.array(result, "the estimator's prediction")

    def inputs(self, *tables: pd.DataFrame) -> list[Any]:
        """The tables as the estimator gets them: checked arrays, if it cannot need a frame."""
        if not self.plain:
            return list(tables)
        tags = get_tags(self.estimator)
        takes_text = tags.no_validation or getattr(self.estimator, "categorical_features", None)
        if takes_text and any(kind.kind not in "biuf" for table in tables for kind in table.dtypes):
            return list(tables)
        gaps = tags.input_tags.allow_nan or tags.no_validation
        name = f"X, which {type(self.estimator).__name__} gets with no imputer or encoder before it"
        return [_checks.numeric(table, name, gaps) for table in tables]

    def _linear(self, train: Stack, X: Floats, new: Floats) -> Floats:
        """The batched kernel, wherever it gives what scikit-learn would."""
        if self.estimator.positive or not self.estimator.fit_intercept:
            raise linear.UndeterminedError
        shape = train.size, train.n
        fit = linear.fit(
            X.reshape(*shape, -1), train.y.to_numpy().reshape(shape), train.fit_weights
        )
        # scikit-learn drops directions of the centred X that are below `tol` times the largest.
        if (
            np.linalg.cond(fit.root[:, 1:, 1:], "fro").max() * getattr(self.estimator, "tol", 1e-9)
            > 1
        ):
            raise linear.UndeterminedError
        return fit.predict(new)

    def _outputs(self, model: Any, new: Any, train: Stack) -> Floats:
        if train.classes is None:
            return np.asarray(model.predict(new), dtype=float).reshape(len(new))
        # A class that this training set lacks keeps its column, with no mass.
        result = np.zeros((len(new), len(train.classes)))
        result[:, pd.Index(train.classes).get_indexer(model.classes_)] = model.predict_proba(new)
        return result


def losses(predictions: Floats, test: Stack) -> Floats:
    """Squared error or Brier score, by data set and row."""
    if test.classes is None:
        return np.asarray((predictions - test.y.to_numpy().reshape(test.size, -1)) ** 2)
    truth = np.eye(len(test.classes))[test.codes()].reshape(predictions.shape)
    return squared_distance(predictions, truth)


def squared_distance(first: Floats, second: Floats) -> Floats:
    """Between class probabilities. With two classes only one counts, as in scikit-learn."""
    return np.asarray(((first - second) ** 2).sum(axis=-1) / (2 if first.shape[-1] == 2 else 1))


def mean_loss(learner: Learner, train: Stack, test: Stack, seeds: list[int]) -> Floats:
    """The deployment loss of the fit to each data set."""
    if set(test.classes or ()) != set(train.classes or ()):
        raise ValueError("The shifted population has other classes; list the same in both.")
    test = replace(test, classes=train.classes)
    each = losses(learner.predict(train, test.X, seeds, shared=False), test)
    weights = None if test.weights is None else test.weights.reshape(each.shape)
    return np.asarray(np.average(each, axis=1, weights=weights))
