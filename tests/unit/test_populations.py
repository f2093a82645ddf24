import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from unit_support import LINE, NO_STRAY_WARNINGS, constant_classes, logistic, mean_near

import uqlib as uq

pytestmark = NO_STRAY_WARNINGS

GROUPS = uq.TwoGroups(effect=1.5, share=0.3, variances=(0.2, 0.9), intercept=-1, slope=0.7)
TANGLED = uq.LinearGaussian(
    {"a": 1, "b": -2, "z": 0.5}, intercept=3, correlations={("z", "a"): 0.6, ("a", "b"): -0.3}
)
WORLDS = {
    "regression": uq.Regression(
        {"x": stats.uniform()}, mean=lambda X: 3 * X.x**2, variance=lambda X: 0.1 + 2 * X.x
    ),
    "classification": logistic(),
    "linear": TANGLED,
    "groups": GROUPS,
}


def check_moments(world, X, y):
    """Standardised residuals have mean 0 and variance 1, whatever the columns."""
    residual = (y - world.mean(X)).to_numpy() / np.sqrt(world.variance(X))
    for weight in [np.ones(len(X)), *X.to_numpy(dtype=float).T]:
        mean_near(residual * weight, 0, resolves=0.03)
        mean_near((residual**2 - 1) * weight, 0, resolves=0.03 if y.dtype.kind == "f" else 0.6)


@pytest.mark.parametrize("name", WORLDS)
def test_a_population_draws_from_the_law_that_it_states(name):
    check_moments(WORLDS[name], *WORLDS[name].sample(200_000, rng=0))


@pytest.mark.parametrize(
    ("world", "columns"),
    [(GROUPS, each) for each in (["x"], ["z"], [], ["x", "z"])]
    + [(TANGLED, each) for each in (["a"], ["b", "a"], ["z", "b"], ["a", "a"], [])],
)
def test_a_marginal_is_the_whole_world_seen_through_fewer_columns(world, columns):
    marginal, (X, y) = world.marginal(columns), world.sample(200_000, rng=0)
    own, seen = marginal.sample(200_000, rng=1), X[list(dict.fromkeys(columns))]
    check_moments(marginal, seen, y)
    check_moments(marginal, *own)
    assert list(own[0]) == list(seen)
    mean_near(own[0].prod(axis=1) - seen.prod(axis=1), 0, resolves=0.03)


def test_linear_features_have_the_stated_correlations():
    X = TANGLED.sample(100_000, rng=0)[0].to_numpy()
    exact = [[1, -0.3, 0.6], [-0.3, 1, 0], [0.6, 0, 1]]
    mean_near(X[:, :, None] * X[:, None], exact, resolves=0.03)


def test_the_share_of_the_second_group():
    mean_near(GROUPS.sample(20_000, rng=0)[0].z, 0.3, resolves=0.02)


def test_several_classes_are_drawn_in_the_order_listed():
    y = constant_classes([0.2, 0, 0.7, 0.1], "dcab").sample(20_000, rng=0)[1]
    mean_near(y.to_numpy()[:, None] == np.array(list("dcab")), [0.2, 0, 0.7, 0.1], resolves=0.02)


def test_named_probabilities_and_columns_are_matched_by_name():
    world = uq.Classification(
        {"a": stats.norm()},
        probabilities=lambda X: pd.DataFrame({"yes": 0.8, "no": 0.2}, X.index),
        classes=["no", "yes"],
    )
    assert_allclose(world.probabilities(pd.DataFrame({"a": [0]})), [[0.2, 0.8]])
    assert_allclose(TANGLED.mean(pd.DataFrame({"z": [2], "b": 0, "a": 1})), 5)
    assert LINE.marginal(["a", "b"]).coefficients == pytest.approx({"a": 1.6, "b": 1})
