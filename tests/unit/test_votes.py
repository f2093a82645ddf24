import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats
from sklearn.exceptions import ConvergenceWarning
from unit_support import NO_STRAY_WARNINGS, near, same

import uqlib as uq

pytestmark = NO_STRAY_WARNINGS

PREVALENCE = np.array([0.5, 0.3, 0.2])
RATES = np.array([[0.8, 0.2, 0.0], [0.05, 0.7, 0.25], [0.1, 0.0, 0.9]])


def crowd(items, labellers=5, seed=0, keep=0.8):
    rng = np.random.default_rng(seed)
    truth = rng.choice(3, items, p=PREVALENCE)
    item, labeller = np.nonzero(rng.random((items, labellers)) < keep)
    label = rng.multinomial(1, RATES[truth[item]]).argmax(axis=1)
    return pd.DataFrame({"item": item, "labeller": labeller, "label": label})


def table(*rows):
    return pd.DataFrame(rows, columns=["item", "labeller", "label"])


@pytest.mark.parametrize("seed", range(4))
def test_the_result_is_a_fixed_point_of_em_written_out_vote_by_vote(seed):
    votes = crowd(40, seed=seed)
    fit = uq.dawid_skene(votes, tol=1e-14, max_iter=10_000)
    joint = {item: fit.prevalence.to_numpy().copy() for item in votes["item"]}
    tally = np.zeros((5, 3, 3))
    for item, labeller, label in votes.to_numpy():
        joint[item] *= fit.confusion.loc[labeller][label].to_numpy()
        tally[labeller, :, label] += fit.probabilities.loc[item]
    joint = np.array(list(joint.values()))
    assert fit.log_likelihood == pytest.approx(np.log(joint.sum(axis=1)).sum())
    assert_allclose(fit.probabilities, joint / joint.sum(axis=1, keepdims=True), atol=1e-12)
    assert_allclose(fit.prevalence, fit.probabilities.mean(), atol=1e-5)
    assert_allclose(fit.confusion, (tally / tally.sum(2, keepdims=True)).reshape(-1, 3), atol=1e-5)
    assert list(fit.labels) == list(joint.argmax(axis=1))
    assert list(fit.votes) == list(votes.groupby("item").size())
    assert np.diff(fit.history).min() > -1e-10
    assert fit.converged


def test_a_crowd_copied_many_times_multiplies_the_log_likelihood():
    votes = crowd(50, keep=1)
    copies = pd.concat([votes.assign(item=votes["item"] + 50 * k) for k in range(300)])
    one, many = uq.dawid_skene(votes), uq.dawid_skene(copies)
    same([many.log_likelihood / 300, many.confusion], [one.log_likelihood, one.confusion])


def test_the_true_rates_are_recovered():
    fits = [uq.dawid_skene(crowd(2000, seed=seed), tol=1e-7) for seed in range(12)]
    values = [[*fit.prevalence, *fit.confusion.loc[2].to_numpy()[RATES > 0]] for fit in fits]
    near(np.mean(values, 0), [*PREVALENCE, *RATES[RATES > 0]], stats.sem(values), resolves=0.05)


def test_the_pathologists_have_the_published_likelihood():
    slides = uq.load_data("carcinoma")[list("ABCDEFG")].rename_axis("item").reset_index()
    fit = uq.dawid_skene(slides.melt("item", var_name="labeller", value_name="label"))
    assert fit.log_likelihood == pytest.approx(-317.2568, abs=1e-4)


@pytest.mark.parametrize(
    "rename",
    [
        lambda label: label.map({0: "z", 1: "a", 2: "m"}),
        lambda label: 1 - label,
        lambda label: pd.Categorical(label, categories=[2, 9, 0, 1]),
    ],
)
def test_row_order_and_names_change_nothing(rename):
    votes = crowd(60)
    names = dict(zip(votes.label, rename(votes.label), strict=True))
    other = votes.assign(
        label=rename(votes.label), labeller="no. " + (9 - votes.labeller).astype(str)
    )
    first, second = uq.dawid_skene(votes), uq.dawid_skene(other.sample(frac=1, random_state=0))
    same(second.probabilities[[names[k] for k in range(3)]], first.probabilities)
    assert list(second.labels) == list(first.labels.map(names))
    assert set(second.prevalence.index) == set(names.values())


def test_sparse_and_constant_labellers_get_rows_that_sum_to_one():
    extra = [(0, 10, 1), (99, 11, 2), *((item, 12, 0) for item in range(30))]
    fit = uq.dawid_skene(pd.concat([crowd(30), table(*extra)]))
    assert_allclose(fit.confusion.sum(axis=1), 1)
    assert_allclose(fit.probabilities.sum(axis=1), 1)
    assert_allclose(fit.confusion.loc[12], [[1, 0, 0]] * 3)
    assert_allclose(fit.confusion.loc[11], [[0, 0, 1]] * 3)
    assert fit.votes[99] == 1


def test_a_tie_is_visible():
    fit = uq.dawid_skene(table((1, "a", "dog"), (1, "b", "cat")))
    assert (fit.labels[1], fit.tied[1]) == ("cat", True)
    assert not uq.dawid_skene(crowd(30, keep=1)).tied.any()


def test_thousands_of_votes_on_an_item_do_not_underflow():
    fit = uq.dawid_skene(crowd(30, labellers=3000, keep=1))
    assert_allclose(fit.probabilities.max(axis=1), 1)
    assert -np.inf < fit.log_likelihood < 30 * np.log(1e-308)


def test_a_repeated_pair_counts_again_with_a_warning():
    votes = crowd(30, keep=1)
    with pytest.warns(UserWarning, match="3 votes repeat an item and labeller"):
        fit = uq.dawid_skene(pd.concat([votes, votes[:3]]))
    assert fit.votes[0] == 8
    assert_allclose(fit.confusion.sum(axis=1), 1)


def test_a_missing_label_is_no_vote_and_an_item_with_none_gets_no_label():
    votes = crowd(30)
    gaps = table((0, 77, np.nan), (50, 0, np.nan), (50, 1, np.nan))
    with pytest.warns(UserWarning, match="1 items, such as 50, have only missing votes"):
        fit = uq.dawid_skene(pd.concat([gaps, votes]))
    assert fit.unlabelled == (50,)
    same(fit.probabilities, uq.dawid_skene(votes).probabilities)


def counts_from(alpha, items, most, seed=0):
    rng = np.random.default_rng(seed)
    return rng.multinomial(rng.integers(1, most + 1, items), rng.dirichlet(alpha, items))


@pytest.mark.parametrize(
    ("alpha", "most"),
    [([0.02, 0.05], 10), ([2, 1, 0.5], 6), ([60, 30], 200), ([3, 5], 10**6), ([4e3, 2e3], 10**5)],
)
def test_alpha_maximises_the_likelihood(alpha, most):
    counts = counts_from(alpha, 200, most)

    def likelihood(log_alpha):
        return stats.dirichlet_multinomial.logpmf(counts, np.exp(log_alpha), counts.sum(1)).sum()

    best = optimize.minimize(lambda a: -likelihood(a), np.log(alpha), method="Nelder-Mead")
    fit = uq.dirichlet_multinomial(counts)
    assert fit.converged
    assert_allclose(fit.alpha, np.exp(best.x), rtol=2e-3)
    assert fit.log_likelihood == pytest.approx(likelihood(np.log(fit.alpha.to_numpy())))


def test_the_correlation_is_that_of_two_votes_on_an_item():
    # With two votes on every item the model is saturated, so it reproduces the table.
    fit = uq.dirichlet_multinomial([[2, 0]] * 5 + [[1, 1]] * 2 + [[0, 2]] * 3)
    first, second = [0] * 5 + [0, 1] + [1] * 3, [0] * 5 + [1, 0] + [1] * 3
    assert fit.correlation == pytest.approx(np.corrcoef(first, second)[0, 1], abs=1e-6)


def test_order_empty_items_and_unused_classes_change_nothing():
    counts = pd.DataFrame(counts_from([2, 1, 0.5], 50, 8), columns=list("abc"))
    other = pd.concat([counts[::-1], 0 * counts[:2]]).assign(unused=0)[["c", "unused", "a", "b"]]
    first, second = uq.dirichlet_multinomial(counts), uq.dirichlet_multinomial(other)
    same(second.alpha[list("abc")], first.alpha, 1e-5)
    assert second.alpha["unused"] == 0


@pytest.mark.parametrize("classes", [2, 5, 50])
@pytest.mark.parametrize("votes", [1, 40, 10_000])
def test_counts_that_vary_too_little_have_no_alpha(classes, votes):
    with pytest.raises(ValueError, match="best alpha is infinite"):
        uq.dirichlet_multinomial([votes * np.arange(1, classes + 1)] * 7)


@pytest.mark.parametrize(
    ("function", "data"),
    [(uq.dawid_skene, crowd(50)), (uq.dirichlet_multinomial, counts_from([20, 10], 50, 90))],
)
def test_an_iteration_that_has_not_converged_says_so(function, data):
    with pytest.warns(ConvergenceWarning, match="has not converged.*raise max_iter"):
        assert not function(data, max_iter=2).converged


@pytest.mark.parametrize("seed", range(5))
def test_repeated_pairs_are_counted_as_pandas_counts_them(seed):
    cells = np.random.default_rng(seed).integers([20, 2, 3], size=(40, 3))
    votes = pd.DataFrame(cells, columns=["item", "labeller", "label"])
    repeated = votes.duplicated(["item", "labeller"]).sum()
    with pytest.warns(UserWarning, match=f"^{repeated} votes repeat"):
        uq.dawid_skene(votes, tol=1e-3)
