from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal
from scipy import special, stats
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from unit_support import (
    LINE,
    NO_STRAY_WARNINGS,
    Shop,
    constant_classes,
    logistic,
    mean_near,
    near,
    same,
)

import uqlib as uq

pytestmark = NO_STRAY_WARNINGS

EVERY = [
    uq.Omit("z"),
    uq.Missing("b", rate=0.3),
    uq.Mismeasure("a", sd=1),
    uq.Mismeasure("b", sd=1),
    uq.Mislabel(sd=1),
    uq.Nonresponse(lambda X, y: special.expit(1 + X.z)),
    uq.Cluster(size=5, correlation=0.5),
]


def test_measurement_errors_have_their_sd_and_are_independent_of_everything():
    sources = [uq.Mismeasure("a", sd=2), uq.Mismeasure("b", sd=0.5), uq.Mislabel(sd=3)]
    data = uq.draw(LINE, sources, n=50_000, rng=0)
    errors = np.c_[(data.X - data.true_X)[["a", "b"]], data.y - data.true_y] / [2, 0.5, 3]
    others = np.c_[errors, data.true_X, data.true_y - LINE.mean(data.true_X)]
    mean_near(errors[:, :, None] * others[:, None], np.eye(3, 7), resolves=0.05)
    assert_series_equal(data.X.z, data.true_X.z)


def transitions(data, classes):
    table = pd.crosstab(data.true_y, data.y).reindex(index=classes, columns=classes, fill_value=0)
    return table.to_numpy(), table.to_numpy().sum(axis=1, keepdims=True)


CONFUSION = np.array([[0.7, 0.3, 0], [0.1, 0.5, 0.4], [0.2, 0, 0.8]])
NAMED = pd.DataFrame(CONFUSION, list("cab"), list("cab")).loc[list("abc"), list("bca")]


@pytest.mark.parametrize(
    ("source", "exact"),
    [
        (uq.Mislabel(confusion=CONFUSION), CONFUSION),
        (uq.Mislabel(confusion=NAMED), CONFUSION),
        (uq.Mislabel(rate=0.3), 0.15 + 0.55 * np.eye(3)),
        (uq.Mislabel(rate=lambda X, y: 0.4 * (y == "a")), [[1, 0, 0], [0.2, 0.6, 0.2], [0, 0, 1]]),
    ],
)
def test_labels_move_at_the_stated_rates(source, exact):
    data = uq.draw(constant_classes([0.5, 0.3, 0.2], "cab"), [source], n=50_000, rng=0)
    (counts, rows), exact = transitions(data, list("cab")), np.array(exact)
    near(counts / rows, exact, np.sqrt(exact * (1 - exact) / rows), resolves=0.03)


def test_cells_go_missing_at_a_rate_that_may_depend_on_the_true_outcome():
    sources = [uq.Missing("a", rate=lambda X, y: 0.4 * (y > 0)), uq.Mislabel(sd=5)]
    data = uq.draw(LINE, sources, n=10_000, rng=0)
    assert not data.X.a[data.true_y <= 0].isna().any()
    mean_near(data.X.a[data.true_y > 0].isna(), 0.4, resolves=0.05)
    assert data.true_X.notna().all(axis=None)


def test_listing_order_changes_nothing():
    first = uq.draw(LINE, EVERY, n=50, rng=0)
    for seed in range(5):
        shuffled = [EVERY[i] for i in np.random.default_rng(seed).permutation(len(EVERY))]
        same(uq.draw(LINE, shuffled, n=50, rng=0), first)
    two = {"once": uq.Mislabel(rate=0.3), "again": uq.Mislabel(confusion=[[1, 0], [0.5, 0.5]])}
    same(*(uq.draw(logistic(), dict(each), n=50, rng=0) for each in permutations(two.items())))


def test_removing_a_source_leaves_the_other_draws_as_they_were():
    def without(index):
        return uq.draw(LINE, EVERY[:index] + EVERY[index + 1 :], n=200, rng=0)

    whole = uq.draw(LINE, EVERY, n=200, rng=0)
    assert_frame_equal(without(0).X[["a", "b"]], whole.X)
    assert_series_equal(without(1).X.b.mask(whole.X.b.isna()), whole.X.b)
    assert_series_equal(without(2).X.b, whole.X.b)
    assert_series_equal(without(3).X.a, whole.X.a)
    assert_frame_equal(without(4).X, whole.X)
    assert set(whole.y) < set(without(5).y)
    assert_frame_equal(without(6).X, whole.X)
    same(without(6).y - without(6).true_y, whole.y - whole.true_y)


@pytest.mark.parametrize("names", list(permutations("123")))
def test_a_column_is_omitted_last_whatever_the_names(names):
    sources = uq.Omit("a"), uq.Mismeasure("a", sd=1), uq.Missing("a", rate=0.5)
    data = uq.draw(LINE, dict(zip(names, sources, strict=True)), n=10, rng=0)
    assert list(data.X) == ["b", "z"]


@pytest.mark.parametrize("names", list(permutations("123")))
def test_clustering_comes_before_selection_and_label_noise(names):
    sources = (
        uq.Cluster(size=4, correlation=1),
        uq.Nonresponse(lambda X, y: y > 0),
        uq.Mislabel(sd=1),
    )
    data = uq.draw(LINE, dict(zip(names, sources, strict=True)), n=4000, rng=0)
    assert data.true_y.min() > 0
    mean_near((data.y - data.true_y) ** 2, 1, resolves=0.2)


def test_a_true_false_column_stays_numeric_when_it_loses_cells():
    world = uq.Regression(
        lambda n, rng: pd.DataFrame({"x": rng.random(n) < 0.5}), mean=0, variance=1
    )
    data = uq.draw(world, [uq.Missing("x", rate=0.5)], n=100, rng=0)
    assert data.X.x.dtype.kind == "f"
    assert set(data.X.x.dropna()) == {0, 1}


def test_clustering_keeps_each_rows_law():
    data = uq.draw(Shop(), [uq.Cluster(size=2, correlation=0.6)], n=20_000, rng=0)
    noise = (data.y - Shop().mean(data.X)) / data.X.price + 1
    for member in 0, 1:  # One row of each group, so that the rows tested are independent.
        assert stats.kstest(noise[member::2], "expon").pvalue > 1e-5
    data = uq.draw(logistic(), [uq.Cluster(size=2, correlation=0.6)], n=40_000, rng=0)
    residual = data.y - logistic().mean(data.X)
    mean_near(np.c_[residual, residual * data.X.a][::2], 0, resolves=0.02)


@pytest.mark.parametrize(
    ("world", "variance"),
    [
        (uq.LinearGaussian({"a": 0}, noise_variance=4), 4),
        (constant_classes([0.7, 0.3], (0, 1)), 0.21),
    ],
)
def test_clustering_gives_the_design_effect(world, variance):
    data = uq.draw(world, [uq.Cluster(size=10, correlation=0.3)], n=200_000, rng=0)
    means = (data.y - world.mean(data.X)).groupby(data.groups).mean()
    assert len(means) == 20_000
    mean_near(means**2 / (variance / 10), 1 + 9 * 0.3, resolves=0.3)


def test_training_sets_share_no_group():
    world, sources = uq.LinearGaussian({"a": 0}), [uq.Cluster(size=4, correlation=1)]
    values = uq.simulate(
        lambda data: dict(enumerate(data.y)), world, sources, n=6, repeats=32, rng=0
    )
    assert (values.nunique(axis=1) == 2).all()
    assert len(np.unique(values)) == 2 * 32


# Y = a + z + noise, with all three standard normal. Keeping the upper half of any sum of them
# leaves that sum a variance of 1 - 2 / pi, from which the slope follows.
def slope_after_truncation(with_a, with_y, variance):
    lost = 2 / np.pi / variance
    return (1 - lost * with_a * with_y) / (1 - lost * with_a**2)


@pytest.mark.parametrize(
    ("response", "slope", "level"),
    [
        (lambda X, y: X.a > 0, 1, 1),
        (lambda X, y: y > 0, slope_after_truncation(1, 3, 3), np.sqrt(3)),
        (lambda X, y: X.a + X.z > 0, slope_after_truncation(1, 2, 2), np.sqrt(2)),
    ],
    ids=["by x", "by y", "by a hidden column"],
)
def test_nonresponse_biases_the_slope_unless_it_depends_on_x_alone(response, slope, level):
    def statistic(data):
        return {"slope": np.polyfit(data.X.a, data.y, 1)[0], "y": data.y.mean(), "n": len(data.y)}

    world, sources = uq.LinearGaussian({"a": 1, "z": 1}), [uq.Omit("z"), uq.Nonresponse(response)]
    values = uq.simulate(statistic, world, sources, n=4000, repeats=60, rng=0)
    mean_near(values, [slope, level * np.sqrt(2 / np.pi), 2000], resolves=[0.05, 0.05, 30])


def test_weights_undo_two_rounds_of_nonresponse():
    sources = {
        "contact": uq.Nonresponse(lambda X, y: np.where(y > 0, 0.9, 0.3), weighted=True),
        "consent": uq.Nonresponse(lambda X, y: np.where(X.b > 0, 0.8, 0.4), weighted=True),
    }

    def totals(data):
        return {"rows": data.weights.sum() / 1000, "y": data.weights @ data.y / 1000}

    mean_near(uq.simulate(totals, LINE, sources, n=1000, repeats=60, rng=0), [1, 0], resolves=0.1)


@pytest.mark.parametrize(
    ("source", "loss"),
    [
        (uq.Mislabel(sd=1), 0.25),
        (uq.Nonresponse(lambda X, y: X.x > 0), 0.25),
        (uq.Omit("w"), 0.25 + 1),
        (uq.Mismeasure("x", sd=1), 0.25 + 2),
        (uq.Mismeasure("x", sd=1, deployment=False), 0.25 + 1),
        (uq.Missing("x", rate=0.25), 0.25 + 1),
        (uq.Missing("x", rate=0.25, deployment=False), 0.25),
        (uq.Shift(uq.LinearGaussian({"w": 1, "x": 1}, noise_variance=0.5)), 0.5 + 1),
        (uq.Shift(tilt=lambda X, y: (y - 2 * X.x - X.w) ** 2), 3 * 0.25),
    ],
)
def test_each_source_costs_what_theory_says_in_deployment(source, loss):
    world = uq.LinearGaussian({"x": 2, "w": 1}, noise_variance=0.25)
    model = make_pipeline(SimpleImputer(), LinearRegression())
    result = uq.deployment_loss(model, world, [source], n=20_000, n_test=2000, repeats=12, rng=0)
    near(result.loss, loss, result.loss_se, resolves=0.2 * loss)


def test_label_noise_is_learned_but_deployment_is_scored_on_the_truth():
    world, source = constant_classes([0.2, 0.8], (0, 1)), uq.Mislabel(rate=0.4)
    result = uq.deployment_loss(LogisticRegression(), world, [source], n=4000, repeats=20, rng=0)
    near(result.loss, 0.16 + (0.8 - 0.56) ** 2, result.loss_se, resolves=0.01)


def test_all_sources_combine_in_the_one_loop():
    # With z omitted, a and b are the only predictors, and each shrinks to its reliability.
    world = uq.LinearGaussian({"a": 1, "b": 1, "z": 1}, noise_variance=0.25)
    later = uq.LinearGaussian({"a": 1, "b": 1, "z": 1}, noise_variance=1)
    weighted = uq.Nonresponse(lambda X, y: np.where(X.z > 0, 0.9, 0.4), weighted=True)
    sources = [*EVERY[:5], weighted, EVERY[6], uq.Shift(later)]
    model = make_pipeline(SimpleImputer(), LinearRegression())
    result = uq.deployment_loss(model, world, sources, n=20_000, n_test=4000, repeats=16, rng=0)
    near(result.loss, 1 + 1 + 0.5 + (0.7 * 0.5 + 0.3), result.loss_se, resolves=0.12)


def test_tilts_multiply():
    first, second = (lambda X, y: 1 + (X.a > 0)), (lambda X, y: 1 + (y > 0))
    both = [uq.Shift(tilt=lambda X, y: first(X, y) * second(X, y))]
    same(
        uq.coverage(LINE, [uq.Shift(tilt=first), uq.Shift(tilt=second)], n=9, repeats=8, rng=0),
        uq.coverage(LINE, both, n=9, repeats=8, rng=0),
    )
