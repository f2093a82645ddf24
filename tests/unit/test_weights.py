import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier
from unit_support import NO_STRAY_WARNINGS, honest, mean_near, near

import uqlib as uq

pytestmark = NO_STRAY_WARNINGS


def test_effective_rows_give_the_variance_of_a_weighted_mean():
    weights = np.random.default_rng(0).exponential(size=30)
    variance = ((weights / weights.sum()) ** 2).sum()
    assert_allclose([uq.effective_rows(weights * k) for k in (1e-200, 1, 1e200)], 1 / variance)


def test_extreme_weights_are_reported_and_never_clipped():
    assert_allclose(uq.inverse_weights([1] * 9 + [0.1]), [1] * 9 + [10])
    with pytest.warns(UserWarning, match="extreme.*not clipped"):
        assert_allclose(uq.inverse_weights([1] * 9 + [0.01]), [1] * 9 + [100])


def normal_rows(shift, scale=1, sizes=(4000, 2000), seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=sizes[0]), rng.normal(shift, scale, sizes[1])


@pytest.mark.parametrize(
    ("shift", "scale", "auc"),
    [(0, 1, 0.5), (0.8, 1, stats.norm.cdf(0.8 / 2**0.5)), (0, 0.5, 2 / np.pi * np.arctan(2))],
)
def test_the_auc_is_the_best_possible_and_the_weights_lead_to_deployment(shift, scale, auc):
    old, new = normal_rows(shift, scale)
    result = uq.detect_shift(old, new, rng=0)
    near(result.auc, auc, result.auc_se, resolves=0.04)
    mean_near(
        result.weights[:, None] * np.c_[old, old**2], [shift, shift**2 + scale**2], resolves=0.6
    )
    assert result.weights.mean() == pytest.approx(1)
    assert result.effective_rows == pytest.approx(uq.effective_rows(result.weights))


class FixedScore(LogisticRegression):
    def fit(self, X, y):
        return self

    def predict_proba(self, X):
        return np.c_[stats.norm.sf(X / 4), stats.norm.cdf(X / 4)]


def test_the_auc_and_its_error_for_a_fixed_classifier():
    old, new = (each.round() for each in normal_rows(0.5, sizes=(60, 25)))
    result = uq.detect_shift(old, new, classifier=FixedScore(), rng=0)
    assert result.auc == pytest.approx(roc_auc_score([0] * 60 + [1] * 25, [*old, *new]))
    wins = (np.sign(new[:, None] - old) + 1) / 2
    assert result.auc_se == pytest.approx(
        np.hypot(stats.sem(wins.mean(0)), stats.sem(wins.mean(1)))
    )
    assert result.beyond == np.mean(new > old.max())
    odds = stats.norm.cdf(old / 4) / stats.norm.sf(old / 4)
    assert_allclose(result.weights, odds / odds.mean())


def test_the_error_matches_the_spread_under_a_shift():
    runs = [
        uq.detect_shift(
            *normal_rows(0.6, sizes=(150, 150), seed=seed),
            rng=seed,
            classifier=LogisticRegression(),
        )
        for seed in range(40)
    ]
    honest([run.auc for run in runs], [run.auc_se for run in runs])


def test_a_flexible_classifier_is_judged_on_rows_that_it_has_not_seen():
    old, new = normal_rows(0, sizes=(1000, 1000))
    result = uq.detect_shift(old, new, classifier=KNeighborsClassifier(25), rng=0)
    near(result.auc, 0.5, result.auc_se, resolves=0.07)


def test_rows_beyond_the_training_data_are_reported():
    old, new = normal_rows(0, sizes=(500, 500))
    new[:100] += 20
    with pytest.warns(UserWarning, match="2.% of the deployment rows have no overlap"):
        uq.detect_shift(old, new, rng=0)
    with pytest.raises(ValueError, match="do not overlap"):
        uq.detect_shift(old, old + 20, classifier=DecisionTreeClassifier(), rng=0)


def test_a_large_shift_gives_extreme_weights():
    with pytest.warns(UserWarning) as caught:
        uq.detect_shift(*map(pd.Series, normal_rows(2.5)), rng=0)
    assert any("extreme" in str(each.message) for each in caught)
