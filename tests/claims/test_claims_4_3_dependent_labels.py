"""Dependent labels (section 4.3)."""

from itertools import product

import numpy as np
import pytest
from comparisons import agrees, near, rounded
from scipy import stats
from sklearn.neighbors import KNeighborsRegressor

import uqlib as uq


@pytest.mark.claim("4.3-clustering")
def test_shared_labellers_make_the_naive_interval_too_short(rng):
    """With 20 labellers and 10 labels each, a nominal 95% interval covers 69% of the time."""
    naive, variance = 1 / 200, (1 + 9 * 0.3) / 200
    labels = rng.normal(rng.normal(0, 0.3**0.5, (10_000, 20, 1)), 0.7**0.5, (10_000, 20, 10))
    means = labels.mean(axis=(1, 2))
    assert agrees(means**2, variance) and not agrees(means**2, naive)
    exact = 2 * stats.norm.cdf(1.96 * np.sqrt(naive / variance)) - 1
    assert exact == rounded(0.69, 2) and agrees(abs(means) < 1.96 * np.sqrt(naive), exact)

    source = uq.Cluster(size=10, correlation=0.3)
    y = uq.draw(uq.LinearGaussian({"x": 0}), [source], n=200 * 4000, rng=rng).y
    assert agrees(y.to_numpy().reshape(-1, 200).mean(axis=1) ** 2, 0.0185)


@pytest.mark.claim("4.3-vote-counts")
def test_varying_probabilities_overdisperse_the_counts(rng):
    """Five votes have variance 1.25 at fixed probabilities and 2.25 under Dirichlet(2, 1, 1)."""
    counts = np.array([each for each in product(range(6), repeat=3) if sum(each) == 5])
    fixed = stats.multinomial.pmf(counts, 5, [0.5, 0.25, 0.25])
    varying = stats.dirichlet_multinomial.pmf(counts, [2, 1, 1], 5)
    squared = (counts[:, 0] - 2.5) ** 2
    assert len(counts) == 21 and [fixed @ squared, varying @ squared] == rounded([1.25, 2.25])
    votes = rng.multinomial(5, rng.dirichlet([2, 1, 1], 20_000))
    assert agrees((votes[:, 0] - 2.5) ** 2, 2.25)
    # Count vectors in their expected proportions lead the library back to the parameters.
    typical = np.repeat(counts, np.rint(840 * varying).astype(int), axis=0)
    assert np.asarray(uq.dirichlet_multinomial(typical).alpha) == rounded([2, 1, 1], 2)


@pytest.mark.claim("4.3-majority-vote")
def test_majority_label_is_overconfident():
    """Over the 32 patterns of five votes the share is unbiased and the majority is not."""
    votes = np.array(list(product([0, 1], repeat=5)))
    for p, majority in (0.55, 0.5931), (0.7, 0.8369), (0.9, 0.9914):
        chance = np.where(votes, p, 1 - p).prod(axis=1)
        assert chance @ (votes.sum(axis=1) >= 3) == rounded(majority) == stats.binom.sf(2, 5, p)
        assert chance @ votes.mean(axis=1) == pytest.approx(p)


@pytest.mark.claim("4.3-labeller-effects")
def test_labeller_effects_need_enough_labels(rng):
    """A labeller's own mean loses to the grand mean after one label, and wins after five."""
    labels = rng.normal(rng.normal(0, 0.3**0.5, (20_000, 1)), 0.7**0.5, (20_000, 51))
    new = labels[:, -1]
    assert agrees(new**2, 1)
    for m, mse in (1, 1.4), (5, 0.84), (50, 0.714):
        loss = (new - labels[:, :m].mean(axis=1)) ** 2
        assert agrees(loss, mse) and not agrees(loss, 1)


@pytest.mark.claim("4.3-self-selection")
def test_self_selection_biases_the_slope(rng):
    """The true slope of 1 becomes 1.6, unless items go at random or the labeller is modelled."""
    x = rng.integers(2, size=20_000)
    for high_share, slope in ([0.2, 0.8], 1.6), ([0.5, 0.5], 1):
        means = [uq.total_variance([1 - s, s], [-0.5, 0.5], 1).mean for s in high_share]
        assert 1 + means[1] - means[0] == rounded(slope)
        offset = rng.binomial(1, np.take(high_share, x)) - 0.5
        y = rng.normal(x + offset)
        naive, full = uq.least_squares(x, y), uq.least_squares(np.c_[x, offset], y)
        assert near(naive.coefficients[1], slope, naive.standard_errors[1])
        assert near(full.coefficients[1], 1, full.standard_errors[1])


@pytest.mark.claim("4.3-local-label-noise")
def test_local_learner_follows_local_noise(rng):
    """The mean of 20 neighbours has the variance of its own region, not the global 0.026."""
    x = np.linspace(0, 1, 200)[:, None]
    noise = np.where(x < 0.5, 0.04, 1)
    model = KNeighborsRegressor(20).fit(x, rng.normal(0, np.sqrt(noise), (200, 10_000)))
    weights = model.kneighbors_graph([[0.25], [0.75]]).toarray() / 20
    assert (weights**2 @ noise).ravel() == rounded([0.002, 0.05])
    quiet, noisy = model.predict([[0.25], [0.75]]) ** 2
    assert agrees(quiet, 0.002) and agrees(noisy, 0.05)
    assert not agrees(quiet, noise.mean() / 20) and not agrees(noisy, noise.mean() / 20)
