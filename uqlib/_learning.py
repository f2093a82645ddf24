"""Fitting a scikit-learn estimator to every data set of a stack, and scoring it."""

from contextlib import suppress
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


def classifies(estimator: Any) -> bool:
    """Check an estimator, and say whether it is a classifier."""
    if isinstance(estimator, type) or not all(
        hasattr(estimator, method) for method in ("fit", "predict", "get_params")
    ):
        raise TypeError(f"estimator is {estimator!r}; pass an instance such as LinearRegression().")
    classifier = hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)
    if classifier and not hasattr(estimator, "predict_proba"):
        raise TypeError(
            "estimator has no predict_proba, which the Brier score needs; wrap it in "
            "CalibratedClassifierCV."
        )
    return bool(classifier)


class Learner:
    """Makes fresh, seeded copies of the caller's estimator, which is itself never fitted."""

    def __init__(self, estimator: Any) -> None:
        self.classifier = classifies(estimator)
        self.estimator = estimator
        params = estimator.get_params()
        self.unseeded = [k for k, v in params.items() if k.endswith("random_state") and v is None]
        # A built-in estimator with only scalar settings cannot refer to a column by name, and
        # scikit-learn checks an array several times faster than a frame.
        self.plain = type(estimator).__module__.startswith("sklearn.") and all(
            isinstance(value, Number | str | None) for value in params.values()
        )

    def fit(self, X: Any, y: Any, seed: int, weights: Floats | None = None) -> Any:
        model = clone(self.estimator)
        if self.unseeded:
            model.set_params(**dict.fromkeys(self.unseeded, seed))
        if weights is None:
            return model.fit(X, y)
        last, prefix = model, ""
        while isinstance(last, Pipeline):
            prefix, last = f"{prefix}{last.steps[-1][0]}__", last.steps[-1][1]
        if not has_fit_parameter(last, "sample_weight"):
            raise TypeError(f"{type(last).__name__} takes no sample_weight; set weighted=False.")
        return model.fit(X, y, **{f"{prefix}sample_weight": weights})

    def predict(self, train: Stack, at: pd.DataFrame, seeds: list[int], shared: bool) -> Floats:
        """Predictions by data set and row, and by class for a classifier.

        With `shared`, every fit predicts all of `at`; otherwise `at` has a block for each.
        """
        if self.classifier != (train.classes is not None):
            raise TypeError(
                "estimator and population do not match: use a classifier for a population with "
                "classes, and a regressor for one without."
            )
        X: Any = train.X
        new: Any = _checks.new_rows(at, list(X.columns), "the deployment X") if X.shape[1] else at
        if not X.shape[1]:
            raise ValueError("X has no columns left for the estimator; omit fewer, or add one.")
        if self.plain:
            X, new = self._as_arrays(X, new)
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
            result.append(self._outputs(model, getattr(new, "iloc", new)[block], train))
        return _checks.array(result, "the estimator's prediction")

    def _as_arrays(self, *tables: pd.DataFrame) -> list[Any]:
        tags = get_tags(self.estimator)
        if tags.input_tags.allow_nan or tags.no_validation:
            if all(kind.kind in "biuf" for table in tables for kind in table.dtypes):
                return [table.to_numpy(dtype=float, na_value=np.nan) for table in tables]
            if tags.no_validation or getattr(self.estimator, "categorical_features", None):
                return list(tables)
        name = f"X, which {type(self.estimator).__name__} gets with no imputer or encoder before it"
        return [_checks.numeric(table, name) for table in tables]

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
    if test.classes is not None and set(test.classes) != set(train.classes or ()):
        raise ValueError("The shifted population has other classes; list the same in both.")
    if test.classes is not None:
        test = replace(test, classes=train.classes)
    each = losses(learner.predict(train, test.X, seeds, shared=False), test)
    weights = None if test.weights is None else test.weights.reshape(each.shape)
    return np.asarray(np.average(each, axis=1, weights=weights))
