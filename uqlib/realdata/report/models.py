"""Which model a report fits, and how a model that must predict the future is tested."""

from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pandas as pd
from sklearn import ensemble
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline

from ..._engine import checks, contract
from ..._engine.advice import RefusalError
from ..._engine.checks import Rows
from ..._engine.scoring import Loss
from ..columns import prepare_by_means
from . import guesses

NAMES = {"linear": "a linear model", "forest": "a forest", "boosting": "boosted trees"}
_TREES = {"n_estimators": 50, "min_samples_leaf": 3}
# Stopping early would set rows aside, which fails on a class of one row.
_BOOSTING = {"max_leaf_nodes": 15, "max_bins": 63, "l2_regularization": 1, "early_stopping": False}


def named(name: str, classifying: bool) -> Pipeline:
    if classifying:
        models = {
            "linear": LogisticRegression(max_iter=1000),
            "forest": ensemble.ExtraTreesClassifier(**_TREES),
            "boosting": ensemble.HistGradientBoostingClassifier(**_BOOSTING),
        }
    else:
        models = {
            "linear": Ridge(),
            "forest": ensemble.ExtraTreesRegressor(max_features=0.5, **_TREES),
            "boosting": ensemble.HistGradientBoostingRegressor(**_BOOSTING),
        }
    return prepare_by_means(models[name])


def worth_trying(rows: int, classes: int) -> list[str]:
    """Boosting grows a tree for each class, and overfits a small table."""
    return ["linear", "forest" if classes > 3 or rows < 1000 else "boosting"]


def asks_for_classes(options: SimpleNamespace) -> bool | None:
    """What the estimator, the kind or the score says of the target. None if none of them does."""
    asked = None if options.kind is None else options.kind == "class"
    if options.estimator is not None and not isinstance(options.estimator, str):
        contract.check(options.estimator, "estimator")
        if asked not in (None, classifies := contract.classifies(options.estimator)):
            raise RefusalError({"kind": options.kind}, " does not suit the estimator.")
        return classifies
    wants = None if options.scoring is None else Loss(options.scoring, False).wants
    return asked if asked is not None or wants is None else wants == "classes"


def refuse_unfit(y: pd.Series, classes: bool) -> None:
    if not classes and y.dtype.kind not in "biuf":
        raise RefusalError(
            f"The target {y.name!r} is no number, so it needs a model and a score for classes."
        )
    if classes and guesses.has_fractions(y):
        raise RefusalError(
            f"The target {y.name!r} holds fractions, which cannot be classes. Write its classes "
            "as words or whole numbers, or use a model and a score for numbers."
        )
    if classes and y.nunique() > checks.MAX_CLASSES:
        raise RefusalError(
            f"The target {y.name!r} has {y.nunique():,} values, such as {str(y.iloc[0])!r}, and "
            f"the limit is {checks.MAX_CLASSES} classes. Merge some, or make it a number."
        )


def forecasts(times: pd.Series) -> list[tuple[Rows, Rows]]:
    """Up to four splits of rows that are in the order of their times, each at a change of time."""
    rows = np.arange(len(times))
    changes = rows[(times != times.shift()) & (rows >= len(rows) / 10) & (rows <= len(rows) - 10)]
    if not len(changes):
        said = " has the same value in nearly all rows, which leaves no past to learn from."
        raise RefusalError({"time": times.name}, said)
    fifths = len(rows) - len(rows) // 5 * np.arange(1, 5)
    edges = np.unique([changes[abs(changes - fifth).argmin()] for fifth in fifths])
    return [(rows[:start], rows[start:end]) for start, end in pairwise([*edges, len(rows)])]
