import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor
from unit_support import LINE, NO_STRAY_WARNINGS, Shop, honest, near

import uqlib as uq

pytestmark = NO_STRAY_WARNINGS


@pytest.mark.parametrize("seed", range(5))
def test_total_variance_is_that_of_the_pooled_values(seed):
    rng = np.random.default_rng(seed)
    groups = [rng.normal(rng.normal(), rng.random(), size) for size in rng.integers(2, 30, 4)]
    pooled = np.concatenate(groups)
    result = uq.total_variance(
        [len(each) / len(pooled) for each in groups],
        *([*map(f, groups)] for f in (np.mean, np.var)),
    )
    centres = np.concatenate([np.full(len(each), each.mean()) for each in groups])
    assert_allclose([result.mean, result.total], [pooled.mean(), pooled.var()])
    assert_allclose([result.between, result.within], [centres.var(), (pooled - centres).var()])


def test_total_variance_broadcasts_over_x():
    result = uq.total_variance([[0.5, 0.5], [1, 0]], means=[0, 2], variances=3)
    assert_allclose(result.total, [4, 3])


def test_a_correct_line_has_its_exact_variance_and_no_bias():
    world, x, n = uq.LinearGaussian({"x": 2}, noise_variance=4), np.array([0, 1, 3]), 20
    result = uq.bias_variance(LinearRegression(), world, x, n=n, repeats=20_000, rng=0)
    variance = 4 * (1 / n + (x**2 + 1 / n) / (n - 3))
    assert_allclose(result.noise, 4)
    near(result.variance, variance, result.variance_se, resolves=0.1 * variance)
    near(result.mse, 4 + variance, result.mse_se, resolves=0.1 * variance)
    near(result.bias, 0, result.bias_se, resolves=0.1)
    near(result.squared_bias, 0, result.squared_bias_se, resolves=0.01)


def test_a_constant_has_the_bias_of_the_mean():
    world = uq.LinearGaussian({"x": 2})
    result = uq.bias_variance(DummyRegressor(), world, [-1, 2], n=10, repeats=600, rng=0)
    near(result.bias, [2, -4], result.bias_se, resolves=0.2)
    near(result.squared_bias, [4, 16], result.squared_bias_se, resolves=1.5)
    near(result.variance, 0.5, result.variance_se, resolves=0.2)


def test_error_in_training_alone_shows_as_attenuation():
    sources = [uq.Mismeasure("x", sd=1, deployment=False)]
    result = uq.bias_variance(
        LinearRegression(), uq.LinearGaussian({"x": 2}), [1], n=50, sources=sources, rng=0
    )
    near(result.bias, -1, result.bias_se, resolves=0.2)


def test_the_terms_are_those_of_the_predictions_and_sum_to_the_error():
    at = pd.DataFrame({"price": [1.5, 4], "shelf": [0, 2]}, index=[7, 7])
    result = uq.bias_variance(DecisionTreeRegressor(), Shop(), at, n=30, repeats=5, rng=0)
    errors = result.predictions - Shop().mean(at).to_numpy()
    assert_allclose(result.noise, [2.25, 16])
    assert_allclose(result.variance, stats.tvar(result.predictions))
    # The product of two different repeats' errors is unbiased for the squared bias.
    pairs = [errors[i] * errors[j] for i in range(5) for j in range(i)]
    assert_allclose(result.squared_bias, np.mean(pairs, axis=0))
    assert_allclose(result.mse, result.noise + result.variance + result.squared_bias)
    assert_allclose(result.average()["mse"], result.mse.mean())


def test_the_errors_match_the_spread_over_seeds():
    at = pd.DataFrame({"price": [1, 3, 5], "shelf": 1})
    runs = [
        uq.bias_variance(LinearRegression(), Shop(), at, n=30, repeats=100, rng=seed)
        for seed in range(100)
    ]
    for term in "variance", "squared_bias", "mse", "bias":
        honest(*([getattr(run, name) for run in runs] for name in (term, f"{term}_se")))
    averages = pd.DataFrame([run.average() for run in runs])
    for term in "variance", "squared_bias", "mse":
        honest(averages[term], averages[f"{term}_se"])


@pytest.mark.parametrize("copies", [1, 30])
def test_an_average_over_copies_of_one_row_has_that_rows_errors(copies):
    at = pd.DataFrame({"a": [1] * copies, "b": 0, "z": 0})
    for seed in range(5):
        result = uq.bias_variance(LinearRegression(), LINE, at, n=30, repeats=20, rng=seed)
        assert_allclose(result.average(), result.to_frame().iloc[0])


def test_with_no_bias_its_square_keeps_an_error_of_the_right_size():
    runs = [
        uq.bias_variance(LinearRegression(), LINE, [0, 0, 0], n=30, repeats=40, rng=seed)
        for seed in range(30)
    ]
    # The square of a centred normal with variance v has an SD of v times the root of 2.
    ratios = [run.squared_bias_se[0] / (np.sqrt(2) * run.bias_se[0] ** 2) for run in runs]
    assert min(ratios) == pytest.approx(1)


def test_standard_errors_from_few_repeats_agree_with_scipy():
    at = LINE.sample(4, rng=0)[0]
    result = uq.bias_variance(LinearRegression(), LINE, at, n=10, repeats=3, rng=0)
    assert_allclose(result.mse_se, stats.sem((result.predictions - LINE.mean(at)) ** 2))
    assert_allclose(result.bias_se, stats.sem(result.predictions))
