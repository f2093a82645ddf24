"""Hold the limits and standard errors that uqlib prints against many independent data sets."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special, stats
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeRegressor

import uqlib as uq
from studies import record

LINE = uq.LinearGaussian({"a": 1, "b": 2})
NOISES = {  # Each has a variance of 1.
    "normal": stats.norm(),
    "t(3)": stats.t(3, scale=3**-0.5),
    "lognormal": stats.lognorm(1, -((math.e - 1) ** -0.5), (math.e**2 - math.e) ** -0.5),
    "exponential": stats.expon(-1),
}


class Run(NamedTuple):
    """One estimate. Without a `truth`, the mean of all runs' estimates stands in for it."""

    estimate: float
    se: float
    lower: float
    upper: float
    truth: float = np.nan


Found = dict[str, Run]


def two_errors(estimate: float, se: float, truth: float = np.nan) -> Run:
    return Run(estimate, se, estimate - 2 * se, estimate + 2 * se, truth)


def assessed(found: Any, loss: float, guessing: float) -> Found:
    """`loss` and `guessing` are the true losses of models that were fitted to the whole table."""
    return {
        "loss": Run(found.loss, found.loss_se, *found.loss_limits)._replace(truth=loss),
        "gain": Run(found.gain, found.gain_se, *found.gain_limits)._replace(truth=guessing - loss),
        "coverage": Run(found.coverage, found.coverage_se, *found.coverage_limits),
    }


def line_table(n: int, noise: str, seed: int, size: int = 1) -> tuple[Any, Any]:
    """Rows in groups of `size`, which share 70% of their noise."""
    rng = np.random.default_rng(seed)
    X, error = rng.normal(size=(n, 2)), NOISES[noise].rvs(n, random_state=rng)
    if size > 1:
        error = 0.3**0.5 * error + 0.7**0.5 * np.repeat(rng.normal(size=n // size), size)
    return X, X @ [1, 2] + error


def true_losses(X: Any, y: Any) -> tuple[float, float]:
    """Of a line and of the mean. Both follow from the coefficients, whatever the noise."""
    fit = LinearRegression().fit(X, y)
    return 1 + fit.intercept_**2 + np.sum((fit.coef_ - [1, 2]) ** 2), 6 + y.mean() ** 2


def line(n: int, noise: str, seed: int, size: int = 1) -> Found:
    X, y = line_table(n, noise, seed, size)
    groups = np.arange(n) // size if size > 1 else None
    found = uq.assess(LinearRegression(), X, y, groups=groups, curve=False, rng=seed)
    return assessed(found, *true_losses(X, y))


def in_order(seed: int) -> Found:
    X, y = line_table(500, "normal", seed)
    X, y = X[np.argsort(y)], np.sort(y)
    found = uq.assess(LinearRegression(), X, y, cv=5, curve=False, rng=seed)
    return assessed(found, *true_losses(X, y))


def against(fresh: Any, model: Any, X: Any, y: Any, seed: int, **options: Any) -> Found:
    """The truth comes from `fresh` rows."""
    found = uq.assess(model, X, y, curve=False, rng=seed, **options)
    guesser = DummyClassifier() if is_classifier(model) else DummyRegressor()
    default = "neg_brier_score" if is_classifier(model) else "neg_mean_squared_error"
    scorer = get_scorer(options.get("scoring") or default)
    loss, guessing = (-scorer(clone(each).fit(X, y), *fresh) for each in (model, guesser))
    return assessed(found, loss, guessing)


def tree(copies: int, seed: int) -> Found:
    X, y = line_table(500, "normal", seed)
    X, y = np.tile(X, (copies, 1)), np.tile(y, copies)
    model, fresh = DecisionTreeRegressor(random_state=0), line_table(20_000, "normal", seed + 10**6)
    return against(fresh, model, X, y, seed, cv=KFold(5, shuffle=True) if copies > 1 else None)


def scored(scoring: str, seed: int) -> Found:
    fresh = line_table(20_000, "normal", seed + 10**6)
    X, y = line_table(500, "normal", seed)
    return against(fresh, LinearRegression(), X, y, seed, scoring=scoring)


def rents(seed: int) -> Found:
    table = uq.load_data("rent99")
    X, y = table[["area", "yearc"]].to_numpy(), table.rent.to_numpy()
    rows = np.random.default_rng(seed).integers(len(y), size=200)
    return against((X, y), LinearRegression(), X[rows], y[rows], seed)


def classes(intercept: float, scoring: Any, seed: int) -> Found:
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(20_600, 1))
    y = 1 * (rng.random(len(X)) < special.expit(1.5 * X[:, 0] + intercept))
    fresh = X[600:], y[600:]
    return against(fresh, LogisticRegression(), X[:600], y[:600], seed, scoring=scoring)


def f1_by_hand(model: Any, X: Any, y: Any) -> float:
    guess = model.predict(X)
    return float(2 * np.sum(guess * y) / (np.sum(guess) + np.sum(y)))


ASSESS: dict[str, Callable[[int], Found]] = {
    "500 rows": partial(line, 500, "normal"),
    "80 rows": partial(line, 80, "normal"),
    "500 rows, t(3) noise": partial(line, 500, "t(3)"),
    "100 rows, t(3) noise": partial(line, 100, "t(3)"),
    "500 rows, lognormal noise": partial(line, 500, "lognormal"),
    "100 rows, lognormal noise": partial(line, 100, "lognormal"),
    "200 rows, exponential noise": partial(line, 200, "exponential"),
    "60 groups of 30": partial(line, 1800, "normal", size=30),
    "16 groups of 30": partial(line, 480, "normal", size=30),
    "Sorted by the outcome, `cv=5`": in_order,
    "A deep tree": partial(tree, 1),
    "A deep tree, each row twice, own `cv`": partial(tree, 2),
    "200 real rents": rents,
    "R²": partial(scored, "r2"),
    "Even classes, accuracy": partial(classes, 0, "accuracy"),
    "13% positives, F1 by hand": partial(classes, -2.6, f1_by_hand),
    "3% positives, Brier score": partial(classes, -4.5, None),
    "3% positives, AUC": partial(classes, -4.5, "roc_auc"),
}


def subgroups(noise: str, seed: int) -> Found:
    X, y = line_table(500, noise, seed)
    by = np.digitize(np.arange(500), [8, 68])
    table = uq.assess(LinearRegression(), X, y, by=by, curve=False, rng=seed).by_group
    loss = ["loss", "loss_se", "loss_lower", "loss_upper"]
    coverage = ["coverage", "coverage_se", "coverage_lower", "coverage_upper"]
    return {
        "loss of 60 rows": Run(*table.loc[1, loss])._replace(truth=true_losses(X, y)[0]),
        "coverage of 8 rows": Run(*table.loc[0, coverage]),
    }


def what_if(n: int, group_size: int, seed: int) -> Found:
    data = uq.draw(LINE, [uq.Cluster(size=group_size, correlation=0.5)], n=n, rng=seed)
    sources = {
        "an omitted feature": uq.Omit("a"),
        "a noisy feature": uq.Mismeasure("a", sd=1),
        "a noisy outcome": uq.Mislabel(sd=2),
        "a tilt": uq.Shift(tilt=lambda X, y: np.exp(X.a / 2)),
    }
    groups = data.groups if group_size > 1 else None
    table = uq.what_if(LinearRegression(), data.X, data.y, sources, groups=groups, rng=seed).table
    return {str(name): Run(*row) for name, row in table.iterrows()}


def shift(move: float, seed: int) -> Found:
    old, new = np.random.default_rng(seed).normal(size=(2, 300, 10))
    new[:, 0] += move
    found = uq.detect_shift(old, new, rng=seed)
    return {"AUC": two_errors(found.auc, found.auc_se, np.nan if move else 0.5)}


def simulations(seed: int) -> Found:
    sizes: dict[str, Any] = {"n": 30, "rng": seed}
    split = uq.bias_variance(LinearRegression(), LINE, [0, 0], repeats=200, **sizes)
    cost = uq.budget(LinearRegression(), LINE, {"no a": uq.Omit("a")}, n_test=200, **sizes)
    covers = uq.coverage(LINE, repeats=500, **sizes)
    data = uq.draw(LINE, [uq.Mismeasure("a", sd=0.5)], n=200, rng=0)
    simex = uq.simex(data.X, data.y, {"a": 0.5}, repeats=50, rng=seed)
    return {
        "`bias_variance`, variance": two_errors(split.variance[0], split.variance_se[0]),
        "`bias_variance`, bias²": two_errors(split.squared_bias[0], split.squared_bias_se[0], 0),
        "`budget`, baseline": two_errors(cost.baseline, cost.baseline_se, 31 / 30 * 28 / 26),
        "`budget`, total": two_errors(cost.total, cost.total_se),
        "`budget`, more rows": two_errors(cost.more_rows, cost.more_rows_se),
        "`coverage`": two_errors(covers.coverage["all"], covers.coverage_se["all"], 0.9),
        "`simex`": two_errors(simex.corrected["a"], simex.corrected_se["a"]),
    }


OTHERS: dict[str, Callable[[int], Found]] = {
    "Subgroups": partial(subgroups, "normal"),
    "Subgroups, lognormal noise": partial(subgroups, "lognormal"),
    "`what_if`, 500 rows": partial(what_if, 500, 1),
    "`what_if`, 16 groups of 20": partial(what_if, 320, 20),
    "`detect_shift`, no shift": partial(shift, 0),
    "`detect_shift`, one column moves": partial(shift, 0.5),
    "Monte Carlo errors": simulations,
}


def judge(runs: list[Run]) -> dict[str, float]:
    """Limits that are missing count as a miss."""
    estimate, se, lower, upper, truth = np.transpose(runs)
    truth = np.where(np.isnan(truth), estimate.mean(), truth)
    needed = np.ptp(np.quantile(estimate - truth, [0.025, 0.975]))
    return {
        "Held": np.mean((lower <= truth) & (truth <= upper)),
        "Width": np.nanmedian(upper - lower) / needed,
        "Within 2 SE": np.mean(abs(estimate - truth) <= 2 * se),
    }


def targets_of(case: str, what: str, held: float, width: float, runs: int) -> list[record.Target]:
    least = 0.85 if "t(3)" in case or "lognormal" in case else 0.9
    return [
        record.share(f"{case}; limits that held for {what}", held, runs, least=least),
        record.Target(f"{case}; width for {what}", width, most=3),
    ]


def main() -> None:
    asked, cases = record.options("errors", __doc__, runs=150), ASSESS | OTHERS
    rows, targets = {}, []
    for name in record.chosen(cases, asked.words):
        runs = Parallel(asked.jobs)(delayed(cases[name])(seed) for seed in range(asked.runs))
        for quantity in runs[0]:
            rows[name, quantity] = found = judge([run[quantity] for run in runs])
            targets += targets_of(name, quantity, found["Held"], found["Width"], asked.runs)
    table = pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows, names=["Case", "Estimate"]))

    of_assess = table.index.isin(ASSESS, level="Case")
    held = table.Held[of_assess].unstack(sort=False)
    loss = table[table.index.isin(["loss"], level="Estimate")].droplevel("Estimate")
    first = loss.rename(columns={"Held": "Loss"}).assign(
        Gain=held.get("gain"), Coverage=held.get("coverage")
    )
    record.finish(
        "errors",
        {
            "How often the limits of `assess` held the true loss, their width, and how often two "
            "standard errors would have held it. The last two columns are for the limits of the "
            "gain over guessing and of the intervals' coverage. The model is a line, or for "
            "classes a logistic regression on 600 rows, unless a tree is named.": first,
            "The other estimates. For `detect_shift` and the Monte Carlo errors, the limits are "
            "two standard errors.": table.loc[~of_assess, ["Held", "Width"]],
        },
        targets,
        repeats=f"Each case is {asked.runs:,} independent data sets.",
        forms=dict.fromkeys([*first, "Held"], ".0%") | {"Width": ".1f"},
        store=not asked.words,
    )


if __name__ == "__main__":
    main()
