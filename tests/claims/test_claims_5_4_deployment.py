"""Deployment (section 5.4)."""

import numpy as np
import pytest
from comparisons import agrees, normal_grid, rounded
from scipy import optimize, stats

import uqlib as uq

RULE = np.array([[0.1, 0.5], [0.3, 0.9]])  # P(Y=1 | x, z), with x in the rows.


def law(share, rule=RULE):
    """The joint table by y, x and z, where P(Z=1) is `share` and P(X=1|z) is 0.2 or 0.8."""
    rule = np.broadcast_to(rule, (2, 2))
    return np.stack([1 - rule, rule]) * [[0.8, 0.2], [0.2, 0.8]] * [1 - share, share]


def y_given_x(joint):
    return joint[1].sum(axis=1) / joint.sum(axis=(0, 2))


def z_given_x(joint):
    return joint.sum(axis=0) / joint.sum(axis=(0, 2))[:, None]


def brier(joint, forecast):
    """The expected squared error of a forecast by x, or by x and z."""
    forecast = np.reshape(forecast, (2, -1))
    return (joint[0] * forecast**2 + joint[1] * (1 - forecast) ** 2).sum()


@pytest.mark.claim("5.4-latent-shift")
def test_shift_in_z_alone_changes_y_given_x():
    """Raising P(Z=1) from 0.3 to 0.7 changes the mixtures of eqs. (31) and (32)."""
    for share, expected in (0.3, [0.1387, 0.6789]), (0.7, [0.2474, 0.8419]):
        mixture = uq.total_variance(z_given_x(law(share)), RULE, 0)
        assert y_given_x(law(share)) == rounded(expected) == mixture.mean


@pytest.mark.claim("5.4.3-random-split")
def test_held_out_error_is_blind_to_shift(rng):
    """A held-out half scores as the training population does, and better than deployment."""
    training, deployment = law(0.3), law(0.7)
    exact = [brier(joint, y_given_x(training)) for joint in (training, deployment)]
    assert exact == rounded([0.1569, 0.1742])
    y, x, _ = np.unravel_index(rng.choice(8, (2, 100_000), p=training.ravel()), (2, 2, 2))
    frequencies = uq.least_squares(x[0], y[0])
    held_out = (y[1] - frequencies.predict(x[1])) ** 2
    assert agrees(held_out, exact[0]) and not agrees(held_out, exact[1])


@pytest.mark.claim("5.4.4-componentwise")
def test_equal_components_suffice_and_are_not_needed():
    """A new f(x) leaves f(y|x) alone, and so can two changes that cancel."""
    training = law(0.3)
    assert training.sum(axis=(0, 2)) == rounded([0.62, 0.38])
    deployment = training * [[0.1 / 0.62], [0.9 / 0.38]]
    assert y_given_x(deployment) == rounded([0.1387, 0.6789]) == y_given_x(training)
    pair = uq.total_variance([[0.5, 0.5], [0.75, 0.25]], [[0.2, 0.8], [0.4, 0.8]], 0)
    assert pair.mean == rounded([0.5, 0.5])


@pytest.mark.claim("5.4.4-misspecified-shift")
def test_best_wrong_line_depends_on_the_law_of_x():
    """For Y = X^2 + N(0, 1), moving the mean of X to 1 turns the best line from 1 into 2x."""
    nodes, noise, weights = normal_grid(2)
    lines = []
    for x in nodes, nodes + 1:
        y = x**2 + noise
        lines.append(np.polynomial.polynomial.polyfit(x, y, 1, w=np.sqrt(weights)))
    assert np.array(lines) == rounded([[1, 0], [0, 2]])
    assert [weights @ (y - a - b * x) ** 2 for a, b in lines] == rounded([8, 3])


@pytest.mark.claim("5.4.5-independent-z")
def test_independence_makes_z_irrelevant_and_does_not_transport():
    """If the label rule ignores z, only a change of that rule changes f(y|x)."""
    assert y_given_x(law(0.3, [[0.2], [0.7]])) == rounded([0.2, 0.7])
    assert y_given_x(law(0.7, [[0.2], [0.7]])) == rounded([0.2, 0.7])
    assert y_given_x(law(0.7, [[0.4], [0.9]])) == rounded([0.4, 0.9])


@pytest.mark.claim("5.4.5-full-model-invariant")
def test_full_model_transports_and_predicts_best():
    """In deployment it beats a refitted model of X alone, which beats the transported one."""
    training, deployment = law(0.3), law(0.7)
    full = training[1] / training.sum(axis=0)
    assert full == pytest.approx(deployment[1] / deployment.sum(axis=0))
    forecasts = full, y_given_x(deployment), y_given_x(training)
    assert [brier(deployment, each) for each in forecasts] == rounded([0.1196, 0.1533, 0.1742])


@pytest.mark.claim("5.4.6-animals")
def test_label_model_transports_given_overlap():
    """P(Y=1|x) carries over while P(Z=1|x) moves, unless deployment brings a new z."""
    training, deployment = law(0.3, [[0.2], [0.7]]), law(0.7, [[0.2], [0.7]])
    assert y_given_x(training) == rounded([0.2, 0.7]) == y_given_x(deployment)
    assert z_given_x(training)[:, 1] == rounded([0.0968, 0.6316])
    assert z_given_x(deployment)[:, 1] == rounded([0.3684, 0.9032])
    assert uq.total_variance([[1, 0], [0.5, 0.5]], [0.2, 0.9], 0).mean == rounded([0.2, 0.55])


@pytest.mark.claim("5.4.6-rare-and-unseen")
def test_rare_groups_are_learned_badly_and_absent_ones_never(rng):
    """Among 500 rows, the error of an estimate of 0.8 grows as the group's share falls."""
    rows, ones = np.tril_indices(501)
    for share, rmse in (0.99, 0.0179), (0.01, 0.1637), (0, 0.3):
        chance = stats.binom.pmf(rows, 500, share) * stats.binom.pmf(ones, rows, 0.8)
        mse = chance @ ((ones + 1) / (rows + 2) - 0.8) ** 2
        assert np.sqrt(mse) == rounded(rmse)
        count = rng.binomial(500, share, 20_000)
        estimate = (rng.binomial(count, 0.8) + 1) / (count + 2)
        assert agrees((estimate - 0.8) ** 2, mse, slack=1e-12)  # An absent group has no variance.


@pytest.mark.claim("5.4.6-coder-agreement")
def test_agreement_gap_measures_the_distance_between_label_laws():
    """The rates are Massing et al.'s, as the paper quotes them: we fit them, not reproduce them."""

    def laws(a, b, s):
        """Shares of the two kinds of item, and each institute's law of codes for each kind."""
        first, second = [[a, 1 - a], [a, 1 - a]], [[b, 1 - b], [1 - b, b]]
        return np.array([1 - s, s]), np.array(first), np.array(second)

    def agreement(parameters):
        share, A, B = laws(*parameters)
        return np.array([share @ (p * q).sum(axis=1) for p, q in ((A, A), (B, B), (A, B))])

    solution = optimize.root(lambda each: agreement(each) - [0.71, 0.84, 0.57], [0.8, 0.9, 0.3]).x
    assert solution == rounded([0.824, 0.9123, 0.369], 3)
    share, A, B = laws(*solution)
    assert share @ ((A - B) ** 2).sum(axis=1) == rounded(0.41) == 2 * ((0.71 + 0.84) / 2 - 0.57)
