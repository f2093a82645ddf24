"""What further damage to a real table would cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from .._engine import checks
from .._engine.checks import Seed
from .._engine.loop import Chunk, generator
from .._engine.result import Result, about
from .._engine.scoring import Score
from ..simulation import damage, named, require_names
from ..sources import Source
from ._estimates import Values
from ._folds import Fold, Folds


@dataclass(frozen=True, repr=False, eq=False)
class WhatIf(Result):
    """The held-out loss under assumed, further damage.

    Attributes
    ----------
    baseline : float
        The held-out loss of the data as they are.
    table : DataFrame
        By name, the ``excess`` loss, ``excess_se``, and the ``lower`` and ``upper`` 95% limit. The
        error is the larger of that from the test rows and that from the spread between folds. For
        a noisy feature in training alone, it is about twice too large.
    about : dict
        The estimator, the score, the rows and the sources.
    notes : tuple of str
        What was odd about the splits or the weights, and why errors are rough, if they are.
    """

    baseline: float
    table: pd.DataFrame
    about: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def to_frame(self) -> pd.DataFrame:
        return self.table.assign(status="rests on an assumption")


def what_if(
    estimator: Any,
    X: Any,
    y: Any,
    sources: Mapping[Any, Source | Sequence[Source]],
    *,
    groups: Any = None,
    folds: int = 5,
    cv: Any = None,
    scoring: Any = None,
    rng: Seed = None,
    n_jobs: int | None = None,
) -> WhatIf:
    """Damage real data further, one scenario at a time, and cross-validate what that costs.

    The data stand in for the truth. The result is the cost of more damage, and not the gain from
    repairing the damage that they already carry; for that, see `audit`.

    Parameters
    ----------
    estimator : scikit-learn regressor, classifier or pipeline
        It is cloned, and anything random in it is seeded.
    X : DataFrame or array
        At least 60 rows. Text and missing cells reach the estimator as they are.
    y : Series or array
        The outcome.
    sources : dict
        By name, a source or a list of sources. A rule sees the training rows and the test rows of
        each fold apart, with their index. Names such as ``("label noise", 0.1)`` give a table with
        two index levels. Sources of one kind share their random draws, so that curves are smooth.
    groups : Series or array, optional
        Rows of one group, such as a patient, stay on one side of every split. At least 16 groups.
    folds : int
        The number of random folds, if there is no `cv`.
    cv : scikit-learn splitter, optional
        Such as ``TimeSeriesSplit()``. The baseline is then minus the mean of ``cross_val_score``.
    scoring : scikit-learn scorer or its name, optional
        The loss is minus the score. By default it is squared error, or the Brier score.
    rng : int or Generator, optional
        The seed.
    n_jobs : int, optional
        Processes to use, as in joblib. No result depends on it.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> from uqlib import Omit, TwoGroups
    >>> X, y = TwoGroups(effect=2).sample(5000, rng=0)
    >>> result = what_if(LinearRegression(), X, y, {"no z": Omit("z")}, rng=0)
    >>> result.table["excess"].round(1).tolist()
    [1.0]
    """
    require_names(sources)
    scenarios = {
        name: named([each] if isinstance(each, Source) else each) for name, each in sources.items()
    }
    score, rng = Score(estimator, scoring), generator(rng)
    data = Folds(score, X, y, groups=groups, folds=folds, cv=cv, rng=rng)

    def losses(scenario: dict[str, Source], fold: Fold, chunk: Chunk) -> Values:
        train = damage(data.stack(fold.train), scenario, chunk, "training")
        test = damage(data.stack(fold.test), scenario, chunk, "deployment")
        (model,) = score.learner.models(train, chunk.seeds("estimator"))
        new = score.learner.inputs(
            checks.new_rows(test.X, list(train.X), "the deployment X").copy()
        )
        return data.scored(model, new, test.y, fold.test, test.weights)

    def task(fold: Fold, chunk: Chunk) -> tuple[list[Values], set[str]]:
        return [losses(each, fold, chunk) for each in [{}, *scenarios.values()]], chunk.notes

    by_fold, notes = zip(*data.run(task, rng, n_jobs), strict=True)
    by_scenario = zip(*by_fold, strict=True)
    baseline, *damaged = map(data.estimate, by_scenario)
    excess = [each - baseline for each in damaged]
    rows = [(each.value, each.se, *each.limits()) for each in excess]
    listed = {name: list(scenario.values()) for name, scenario in scenarios.items()}
    return WhatIf(
        baseline=baseline.value,
        table=pd.DataFrame(
            rows, pd.Index(list(sources)), ["excess", "excess_se", "lower", "upper"]
        ),
        about=about(estimator=estimator, score=score.name, rows=data.describe(), sources=listed),
        notes=(*sorted(set().union(*notes)), *data.cautions()),
    )
