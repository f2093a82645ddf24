"""Whatever a reader writes sees one data set at a time, with their own index, on a copy."""

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from unit_support import LINE, NO_STRAY_WARNINGS, Shop, logistic, near, same

import uqlib as uq

pytestmark = NO_STRAY_WARNINGS

WORLD = uq.LinearGaussian({"a": 1, "b": 2})
SORTED = uq.Regression(
    lambda n, rng: pd.DataFrame({"x": np.sort(rng.uniform(size=n))}), mean=0, variance=1
)


def test_sorted_features_give_the_variance_of_one_data_set():
    result = uq.bias_variance(LinearRegression(), SORTED, [0.5], n=50, repeats=600, rng=0)
    near(result.variance, 0.0204, result.variance_se, resolves=0.01)


def test_a_budget_draws_each_size_of_training_set_whole():
    sources, sizes = {"noise": uq.Mislabel(sd=0)}, {"n_test": 200, "repeats": 100, "rng": 0}
    result = uq.budget(LinearRegression(), SORTED, sources, n=50, **sizes)
    near(result.baseline, 1 + 2 / 50, result.baseline_se, resolves=0.06)


def test_a_rule_by_rank_counts_within_each_data_set():
    top = uq.Missing("a", rate=lambda X, y: 1.0 * (X.a.rank(ascending=False) <= 5))
    gaps = uq.simulate(lambda data: data.X.a.isna().sum(), WORLD, [top], n=20, repeats=40, rng=0)
    assert set(gaps.value) == {5}


def test_every_kind_of_rule_sees_the_readers_index_and_cannot_change_the_data():
    def rule(X, y=None):
        assert list(X.index) == list(range(100, 130))
        X["price"] = 0.0
        return np.full(len(X), 0.5)

    sources = [
        uq.Nonresponse(rule),
        uq.Missing("shelf", rate=rule),
        uq.Cluster(size=5, correlation=0.3),
    ]
    least = uq.simulate(lambda data: data.true_X.price.min(), Shop(), sources, n=30, rng=0)
    assert least.value.min() >= 1
    sizes = {"n": 30, "n_test": 30, "repeats": 20, "rng": 0}
    found = uq.coverage(Shop(), [uq.Shift(tilt=rule)], by=rule, **sizes)
    same(found.coverage["all"], uq.coverage(Shop(), **sizes).coverage["all"])


class OneAtATime:
    """Hides what a population is, so that it gets no fast path."""

    def __init__(self, population):
        self.sample, self.mean = population.sample, population.mean
        self.variance = population.variance


@pytest.mark.parametrize("world", [LINE, uq.TwoGroups(), uq.TwoGroups().marginal(["x"])])
def test_the_stacked_path_gives_exactly_what_one_at_a_time_does(world):
    def run(world, half):
        sources = {"few": uq.Nonresponse(half), "groups": uq.Cluster(size=4, correlation=0.3)}
        return uq.budget(LinearRegression(), world, sources, n=40, n_test=9, repeats=20, rng=0)

    same(run(world, 0.5), run(OneAtATime(world), lambda X, y: 0.5))


def test_a_tilt_may_be_a_rule_a_lookup_or_a_weight_for_each_row():
    X, y = WORLD.sample(4000, rng=0)
    index = np.random.default_rng(0).permutation(4000)
    X, y = X.set_axis(index), (y + X.a**2).set_axis(index)
    w = np.exp(X.a)
    tilts = {
        "rule": lambda X, y: np.exp(X.a),
        "lookup": lambda X, y: w[X.index],
        "sorted": lambda X, y: np.exp(X.a).sort_index(),
        "series": w.sort_index(),
        "array": w.to_numpy(),
    }
    sources = {name: uq.Shift(tilt=tilt) for name, tilt in tilts.items()}
    table = uq.what_if(LinearRegression(), X, y, sources, rng=0).table
    # Tilted, a is N(1, 1), and the misfit a^2 - 1 has a mean square of 7 in place of 2. Weights
    # that had lost their rows would cost nothing.
    assert table.excess["rule"] > 2
    same(table.excess, [table.excess["rule"]] * 5)
    with pytest.raises(ValueError, match=r"tilt.*each row of 4000"):
        uq.what_if(LinearRegression(), X, y, {"short": uq.Shift(tilt=np.ones(10))})
    with pytest.raises(ValueError, match="a population draws new rows"):
        uq.deployment_loss(LinearRegression(), WORLD, [uq.Shift(tilt=w)], n=10)


def test_results_keep_the_index_of_new_rows():
    X, y = WORLD.sample(30, rng=0)
    at = X.loc[[10, 3, 7]]
    assert list(uq.prediction_interval(X, y, at).to_frame().index) == [10, 3, 7]
    split = uq.bias_variance(LinearRegression(), WORLD, at, n=10, repeats=2)
    assert list(split.to_frame().index) == [10, 3, 7]


def test_distort_costs_what_it_should_and_is_scored_on_the_true_outcome():
    sources = {
        "rounded": uq.Distort(lambda X, y, rng: (X.assign(a=X.a.round()), y)),
        "outcome too high": uq.Distort(lambda X, y, rng: (X, y + 0.5)),
        "biased in training": uq.Distort(lambda X, y, rng: (X.add([0.3, 0]), y), deployment=False),
        "biased in both": uq.Distort(lambda X, y, rng: (X.to_numpy() + 0.3, y.to_numpy())),
        "only reordered": uq.Distort(lambda X, y, rng: (X.sort_values("a"), y)),
    }
    table = uq.budget(LinearRegression(), WORLD, sources, n=2000, repeats=16, rng=0).table
    # Rounding adds an error of variance 1/12, so the reliability is 12/13.
    near(table.alone, [1 / 13, 0.25, 0.09, 0, 0], table.alone_se + 1e-12, resolves=0.07)


def test_distort_sees_only_the_respondents_of_one_data_set():
    centred = uq.Distort(lambda X, y, rng: (X - X.mean(), y))
    sources = [centred, uq.Nonresponse(lambda X, y: 1.0 * (X.a > 0))]

    def check(data):
        return abs(data.X - (data.true_X - data.true_X.mean())).max(axis=None)

    assert uq.simulate(check, WORLD, sources, n=30, repeats=20, rng=0).value.max() < 1e-12


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda X, y, rng: X, r"return \(X, y\)"),
        (lambda X, y, rng: (X[:5], y[:5]), "Nonresponse"),
        (lambda X, y, rng: (X, y + 5), "no class"),
    ],
)
def test_a_distortion_that_makes_no_sense_is_refused(function, message):
    with pytest.raises((ValueError, TypeError), match=message):
        uq.draw(logistic(), [uq.Distort(function)], n=20)


def test_several_columns_and_several_sources_in_one_scenario():
    X, y = uq.LinearGaussian({"a": 1, "b": 1, "c": 1}).sample(5000, rng=0)
    scenarios = {"list": uq.Omit(["a", "b"]), "two": [uq.Omit("a"), uq.Omit("b")]}
    result = uq.what_if(LinearRegression(), X, y, scenarios, rng=0)
    near(result.table.excess, 2, result.table.excess_se, resolves=0.5)
    same(*result.table.excess)
    for words in "LinearRegression()", "squared error", "5,000", "Omit(column=['a', 'b'])":
        assert words in repr(result)


class OnlySample:
    def sample(self, n, rng):
        return WORLD.sample(n, rng)


def test_what_cannot_work_names_the_cause():
    with pytest.raises(TypeError, match=r"Cluster.*has no mean\(X\)"):
        uq.draw(OnlySample(), [uq.Cluster(size=2, correlation=0.5)], n=10)
    with pytest.raises(ValueError, match="The limits are"):
        uq.simulate(len, WORLD, n=50_000, repeats=10**9)
    with (
        joblib.parallel_config("multiprocessing"),
        pytest.raises(ValueError, match="MultiprocessingBackend"),
    ):
        uq.simulate(len, WORLD, n=5, n_jobs=2)
