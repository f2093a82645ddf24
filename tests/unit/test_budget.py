import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import ExtraTreeRegressor
from unit_support import LINE, NO_STRAY_WARNINGS, honest, near, same

import uqlib as uq

pytestmark = NO_STRAY_WARNINGS

SOURCES = {"no z": uq.Omit("z"), "noisy a": uq.Mismeasure("a", sd=1)}


@pytest.mark.parametrize(("correlation", "both"), [(0.6, 1.92), (-0.6, 0.72)])
def test_the_exact_case(correlation, both):
    world = uq.LinearGaussian(
        {"a": 1, "b": 1, "z": 1}, noise_variance=0.25, correlations={("a", "z"): correlation}
    )
    n, noisy = 2000, 0.64 / 1.64
    result = uq.budget(LinearRegression(), world, SOURCES, n=n, repeats=100, rng=0)

    def loss(excess, features, rows=n):
        """With normal features, least squares inflates the best loss by a known factor."""
        return (0.25 + excess) * (1 + 1 / rows) * (rows - 2) / (rows - features - 2)

    base, total, alone = loss(0, 3), loss(both, 2), np.array([loss(0.64, 2), loss(noisy, 3)])
    table = result.table
    near(result.baseline, base, result.baseline_se, resolves=0.01)
    near(table["alone"], alone - base, table["alone_se"], resolves=0.03)
    near(table["given_others"], total - alone[::-1], table["given_others_se"], resolves=0.06)
    near(result.total, total - base, result.total_se, resolves=0.06)
    near(result.interaction, total + base - alone.sum(), result.interaction_se, resolves=0.06)
    near(result.more_rows, total - loss(both, 2, 4 * n), result.more_rows_se, resolves=0.003)


def test_what_more_rows_gain_with_the_sources_present():
    world, sources = uq.LinearGaussian({"x": 1}), {"labels": uq.Mislabel(sd=2)}
    options = {"n": 20, "rows_factor": 3, "n_test": 20, "repeats": 10_000, "rng": 0}
    result = uq.budget(LinearRegression(), world, sources, **options)
    variance = [1 / n + (1 + 1 / n) / (n - 3) for n in (20, 60)]
    near(result.more_rows, 5 * (variance[0] - variance[1]), result.more_rows_se, resolves=0.04)
    near(result.total, 4 * variance[0], result.total_se, resolves=0.04)
    assert result.interaction == 0


def test_scenarios_share_their_draws_so_that_an_idle_source_costs_exactly_nothing():
    sources = {**SOURCES, "idle": uq.Mismeasure("b", sd=0)}
    result = uq.budget(LinearRegression(), LINE, sources, n=30, repeats=8, rng=0)
    same(result.table.loc["idle"], np.zeros(4), 1e-12)
    without = uq.budget(LinearRegression(), LINE, SOURCES, n=30, repeats=8, rng=0)
    same(result.table.loc[list(SOURCES)], without.table)
    assert result.interaction == pytest.approx(result.total - result.table["alone"].sum())


def test_listing_order_changes_only_the_order_of_the_table():
    first, second = (
        uq.budget(LinearRegression(), LINE, dict(each), n=30, repeats=4, rng=0)
        for each in (SOURCES.items(), reversed(SOURCES.items()))
    )
    assert list(second.table.index) == ["noisy a", "no z"]
    same(first.to_frame(), second.to_frame().loc[first.to_frame().index])


def test_the_errors_match_the_spread_over_seeds():
    options = {"n": 30, "n_test": 30, "repeats": 8}
    runs = [uq.budget(LinearRegression(), LINE, SOURCES, rng=seed, **options) for seed in range(40)]
    cells = np.array([run.to_frame().to_numpy().reshape(-1, 2) for run in runs])
    cells = cells[:, np.isfinite(cells[0, :, 0])]
    honest(cells[..., 0], cells[..., 1])


def test_a_classifier_in_a_pipeline_is_scored_by_brier():
    # Both features are coins, so the logistic model is right with either set of columns.
    world = uq.Classification(
        {"a": stats.bernoulli(0.5), "z": stats.bernoulli(0.5)},
        probabilities=lambda X: 0.1 + 0.8 * X.z,
        classes=("well", "ill"),
    )
    sources = {"no z": uq.Omit("z"), "flips": uq.Mislabel(rate=0.25)}
    model = make_pipeline(StandardScaler(), LogisticRegression(C=1e6))
    result = uq.budget(model, world, sources, n=4000, rows_factor=2, repeats=12, rng=0)
    table = result.table
    near(result.baseline, 0.09, result.baseline_se, resolves=0.02)
    near(table["alone"], [0.4**2, 0.2**2], table["alone_se"], resolves=0.02)
    near(result.total, 0.4**2, result.total_se, resolves=0.02)


def test_scenarios_share_the_seeds_of_a_random_estimator():
    sources = {"idle": uq.Mismeasure("b", sd=0)}
    assert uq.budget(ExtraTreeRegressor(), LINE, sources, n=30, repeats=2, rng=0).total == 0
