from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import KFold, TimeSeriesSplit, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import ExtraTreeRegressor
from unit_support import LINE, NO_STRAY_WARNINGS, honest, logistic, mean_near, near, same

import uqlib as uq

pytestmark = NO_STRAY_WARNINGS


def test_regression_against_the_truth_overall_and_by_group():
    X, y = uq.TwoGroups(effect=0, variances=(0.1, 0.7)).sample(20_000, rng=0)
    result = uq.assess(LinearRegression(), X[["x"]], y, by=X.z, level=0.8, rng=0)
    table, sd = result.by_group, np.sqrt([0.1, 0.7])
    assert list(table.index) == ["all", 0, 1]
    assert list(table.rows) == [20_000, *np.bincount(X.z)]
    near(table.loss, [0.4, 0.1, 0.7], table.loss_se, resolves=0.05)
    by_group = 2 * stats.norm.cdf(result.width / 2 / sd) - 1
    near(table.coverage, [0.8, *by_group], table.coverage_se, resolves=0.03)
    same([result.loss, result.loss_se, result.coverage, result.coverage_se], table.iloc[0, 1:5])


@pytest.fixture(scope="module")
def small_tables():
    return [uq.assess(LinearRegression(), *LINE.sample(200, rng=k), rng=k) for k in range(40)]


def test_the_learning_curve_and_the_variance_are_those_of_least_squares(small_tables):
    def variance(n):
        return 0.25 * ((1 + 1 / n) * (n - 2) / (n - 5) - 1)

    rows = np.array([20, 40, 80, 120, 160])
    assert list(small_tables[0].learning_curve.index) == list(rows)
    assert small_tables[0].variance_rows == 80
    curves = np.array([run.learning_curve.loss for run in small_tables])
    mean_near(curves[:, -1], 0.25 + variance(160), resolves=0.03)
    mean_near(
        (curves - curves[:, -1:])[:, :-1], (variance(rows) - variance(160))[:-1], resolves=0.03
    )
    mean_near([run.variance for run in small_tables], variance(80), resolves=0.004)
    # The margin is the 37th of 40 calibration scores.
    mean_near([run.coverage for run in small_tables], 37 / 41, resolves=0.02)


def test_the_error_of_the_loss_matches_its_spread_and_the_variance_shows_none(small_tables):
    honest([run.loss for run in small_tables], [run.loss_se for run in small_tables])
    assert small_tables[0].to_frame().se.notna().tolist() == [True, True, False, False, False]


def test_a_small_subgroup_has_limits_for_its_coverage_and_none_for_its_loss():
    X, y = LINE.sample(200, rng=0)
    result = uq.assess(LinearRegression(), X, y, by=X.index < 8, rng=0)
    few = result.by_group.iloc[-1]
    assert few[["loss_se", "loss_lower", "loss_upper"]].isna().all()
    assert few.coverage_lower < stats.binomtest(8, 8).proportion_ci(method="wilson").low
    lower, upper = result.loss_limits
    assert upper - result.loss > result.loss - lower > 1.6 * result.loss_se


def test_without_the_curve_two_fits_a_fold_give_the_same_loss_and_predictions(monkeypatch):
    X, y = (each.set_axis(range(500, 300, -1)) for each in LINE.sample(200, rng=0))
    whole, fits, fit = uq.assess(LinearRegression(), X, y, rng=0), [], LinearRegression.fit
    monkeypatch.setattr(LinearRegression, "fit", lambda *given: fits.append(1) or fit(*given))
    quick = uq.assess(LinearRegression(), X, y, curve=False, rng=0)
    assert len(fits) == 10
    same(quick.by_group, whole.by_group)
    same(((quick.predictions - y) ** 2).mean(), whole.loss)


def test_a_model_that_memorises_is_calibrated_and_scored_on_other_rows():
    X, y = uq.LinearGaussian({"x": 0}).sample(4000, rng=0)
    result = uq.assess(KNeighborsRegressor(1), X, y, rng=0)
    near(result.coverage, 0.9, result.coverage_se, resolves=0.03)
    assert 1.7 < result.loss < 2.3
    assert 0.85 < result.variance < 1.15


def test_classification_against_the_truth():
    world = logistic(("no", "yes"))
    X, y = world.sample(10_000, rng=0)
    result = uq.assess(LogisticRegression(), X, y, rng=0)
    near(result.loss, world.variance(X).mean(), result.loss_se, resolves=0.01)
    near(result.coverage, 0.9, result.coverage_se, resolves=0.02)
    # The best sets take classes in order of probability, until they hold 90% of the mass.
    ordered = np.sort(world.probabilities(X), axis=None)[::-1]
    size = np.searchsorted(ordered.cumsum(), 0.9 * len(X)) / len(X)
    assert result.width == pytest.approx(size, abs=0.05)


def test_a_classifiers_variance_is_that_of_its_probabilities():
    def run(seed):
        y = np.random.default_rng(seed).choice(3, 200, p=[0.5, 0.3, 0.2])
        return uq.assess(DummyClassifier(), np.zeros(200), y, rng=seed).variance

    mean_near([run(seed) for seed in range(20)], (1 - 0.38) / 80, resolves=0.005)


class Spy(DummyRegressor):
    """Notes the groups that each fit is trained on, and those that it then predicts."""

    log: ClassVar[list] = []

    def fit(self, X, y):
        self.seen_ = set(X.group)
        return super().fit(X, y)

    def predict(self, X):
        self.log.append((self.seen_, set(X.group)))
        return super().predict(X)


def test_a_group_stays_on_one_side_of_every_split():
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame({"group": rng.choice([f"p{k}" for k in range(40)], 400)}), rng.random(400)
    Spy.log.clear()
    uq.assess(Spy(), X, y, groups=X.group, rng=0)
    assert len(Spy.log) >= 30
    assert not any(seen & asked for seen, asked in Spy.log)
    # Each fold's first prediction comes from the whole fit, and two later ones from its halves.
    for start in range(0, len(Spy.log), len(Spy.log) // 5):
        fold = Spy.log[start : start + len(Spy.log) // 5]
        (whole, held), *_, (half, _), (other, _), _, _ = fold
        assert len(whole | held) == 40
        assert not half & other
        assert half | other == whole
    Spy.log.clear()
    uq.what_if(Spy(), X, y, {"noise": uq.Mislabel(sd=1)}, groups=X.group, rng=0)
    assert [(len(seen & asked), len(seen | asked)) for seen, asked in Spy.log] == [(0, 40)] * 10


def test_with_groups_the_error_allows_for_them():
    world, sources = uq.LinearGaussian({"x": 1}), [uq.Cluster(size=20, correlation=1)]
    data = uq.draw(world, sources, n=20_000, rng=0)
    result = uq.assess(LinearRegression(), data.X, data.y, groups=data.groups, rng=0)
    near(result.loss, 1, result.loss_se, resolves=0.3)
    # A group is one squared normal, twenty times over.
    squares = (data.y - world.mean(data.X))[::20] ** 2
    assert result.loss_se == pytest.approx(squares.sem(), rel=0.02)


def test_rows_with_no_subgroup_are_shown():
    X, y = LINE.sample(100, rng=0)
    by = pd.Series(["north", None, "all", "south"] * 25)
    table = uq.assess(LinearRegression(), X, y, by=by, rng=0).by_group
    assert table.rows["(missing)"] == 25
    assert table.loss.iloc[0] == pytest.approx(table.loss.iloc[1:].mean())


WHAT_IFS = {
    "no z": (uq.Omit("z"), 0.64),
    "noisy a": (uq.Mismeasure("a", sd=1), 0.64 / 1.64),
    "noisy b in training": (uq.Mismeasure("b", sd=1, deployment=False), 0.25),
    "noisy outcome": (uq.Mislabel(sd=1), 4 / 4000),
    "tilt": (uq.Shift(tilt=lambda X, y: (y - X.sum(axis=1)) ** 2), 0.5),
}


def test_what_if_finds_the_true_cost_with_honest_errors():
    sources = {name: source for name, (source, _) in WHAT_IFS.items()}
    runs = [
        uq.what_if(LinearRegression(), *LINE.sample(5000, rng=k), sources, rng=k) for k in range(25)
    ]
    excess = [run.table.excess for run in runs]
    mean_near(excess, [cost for _, cost in WHAT_IFS.values()], resolves=0.04)
    mean_near([run.baseline for run in runs], 0.25, resolves=0.01)
    # Damage to training alone is tied to the sample's own luck, and there the error is too large.
    errors = pd.DataFrame([run.table.excess_se for run in runs])
    cautious = "noisy b in training"
    honest(pd.DataFrame(excess).drop(columns=cautious), errors.drop(columns=cautious))
    assert pd.DataFrame(excess)[cautious].std() < errors[cautious].mean()


def test_what_if_for_a_classifier_with_groups():
    rng = np.random.default_rng(0)
    z = rng.integers(2, size=20_000)
    y = np.where(rng.random(20_000) < 0.1 + 0.8 * z, "ill", "well")
    sources = {("flips", rate): uq.Mislabel(rate=rate) for rate in (0, 0.25, 0.5)}
    options = {"groups": np.arange(20_000) // 4, "folds": 10, "rng": 0}
    table = uq.what_if(LogisticRegression(C=1e6), z, y, sources, **options).table.loc["flips"]
    near(table.excess, [0, 0.2**2, 0.4**2], table.excess_se, resolves=0.015)


def test_what_if_keeps_a_note_of_extreme_weights():
    X, y = uq.LinearGaussian({"a": 1.0}).sample(300, rng=0)
    with pytest.warns(UserWarning, match="extreme"):
        found = uq.what_if(LinearRegression(), X, y, {"far": uq.Shift(tilt=np.exp(4 * X.a))}, rng=0)
    assert any("weights are extreme" in note for note in found.notes)


def test_what_if_and_assess_agree_on_the_loss_with_unequal_folds():
    X, y = LINE.sample(300, rng=0)
    options = {"groups": np.sqrt(4 * np.arange(300)).astype(int), "rng": 0}
    sources = {"first": uq.Mislabel(sd=1), "second": uq.Mislabel(sd=1)}
    result = uq.what_if(LinearRegression(), X, y, sources, **options)
    assert result.baseline == pytest.approx(uq.assess(LinearRegression(), X, y, **options).loss)
    same(*result.table.to_numpy())


def test_the_variance_includes_the_estimators_own_randomness():
    class Guess(ExtraTreeRegressor):
        def fit(self, X, y):
            return self

        def predict(self, X):
            return np.random.default_rng(self.random_state).normal(size=1000)[: len(X)]

    result = uq.assess(Guess(), *LINE.sample(2000, rng=0), rng=0)
    near(result.variance, 1, np.sqrt(2 / 2000), resolves=0.2)


def test_intervals_allow_for_groups_and_say_when_they_are_too_few():
    def run(groups, seed):
        data = uq.draw(LINE, [uq.Cluster(size=10, correlation=1)], n=10 * groups, rng=seed)
        return uq.assess(LinearRegression(), data.X, data.y, groups=data.groups, rng=seed)

    # Twelve groups calibrate. Taken as 120 independent rows, they would cover 11 / 13.
    mean_near([run(60, seed).coverage for seed in range(25)], 12 / 13, resolves=0.05)
    assert "16 groups are too few to calibrate" in run(16, seed=0).notes[0]


@pytest.mark.parametrize("scoring", ["neg_mean_squared_error", "neg_mean_absolute_error"])
def test_the_gain_over_no_features_is_paired(scoring):
    X, y = uq.LinearGaussian({"a": 0.2}).sample(3000, rng=0)
    result = uq.assess(LinearRegression(), X, y, cv=KFold(5), scoring=scoring, rng=0)
    none = -cross_val_score(DummyRegressor(), X, y, cv=KFold(5), scoring=scoring).mean()
    same(result.loss + result.gain, none)
    assert result.gain_se < result.loss_se / 2


def test_rows_that_were_never_tested_are_not_counted():
    X, y = LINE.sample(500, rng=0)
    early = np.arange(500) < 125
    result = uq.assess(LinearRegression(), X, y, by=early, cv=TimeSeriesSplit(4), rng=0)
    assert list(result.by_group.rows) == [400, 375, 25]


def test_copies_of_rows_are_named_and_held_out_together():
    X, y = uq.LinearGaussian({"a": 1}).sample(1000, rng=0)
    twice = [pd.concat([each, each], ignore_index=True) for each in (X, y)]
    for cv in None, 5, KFold(5, shuffle=True):
        result = uq.assess(KNeighborsRegressor(1), *twice, cv=cv, curve=False, rng=0)
        assert "1,000 rows are exact copies" in result.notes[0]
        near(result.loss, 2, result.loss_se, resolves=0.6)  # Its own noise and the neighbour's.
    with pytest.raises(ValueError, match="Drop the copies"):
        uq.assess(KNeighborsRegressor(1), *twice, cv=2)
    coarse = uq.assess(LinearRegression(), X.round(), y.round(), rng=0)
    assert coarse.notes == ()


def test_rows_sorted_by_the_outcome_are_shuffled_unless_the_splitter_is_the_readers():
    X, y = uq.LinearGaussian({"a": 1}).sample(2000, rng=0)
    X, y = X.iloc[np.argsort(y)], y.sort_values()
    result = uq.assess(LinearRegression(), X, y, cv=5, curve=False, rng=0)
    near(result.loss, 1, result.loss_se, resolves=0.3)
    own = uq.what_if(LinearRegression(), X, y, {"noise": uq.Mislabel(sd=1)}, cv=KFold(5), rng=0)
    assert "differ in their outcomes" in own.notes[0]
    assert uq.assess(LinearRegression(), X.sort_index(), y.sort_index(), cv=5).notes == ()


def test_our_own_bug_is_raised_and_the_estimators_failure_is_noted(monkeypatch):
    X, y = uq.LinearGaussian({"a": 1}).sample(200, rng=0)
    assert "curve has a gap" in uq.assess(KNeighborsRegressor(30), X, y, rng=0).notes[0]
    monkeypatch.setattr("uqlib.realdata.assessment._margin", lambda *_: int("a bug"))
    with pytest.raises(ValueError, match="a bug"):
        uq.assess(LinearRegression(), X, y, rng=0)


def test_an_estimator_that_cannot_be_cloned_says_why():
    class Copier(RegressorMixin, BaseEstimator):
        fit = predict = LinearRegression.fit

        def __init__(self, columns=None):
            self.columns = list(columns)

    with pytest.raises(TypeError, match=r"cannot be copied.*columns.*tuple"):
        uq.assess(Copier(["a"]), *uq.LinearGaussian({"a": 1}).sample(100, rng=0))
