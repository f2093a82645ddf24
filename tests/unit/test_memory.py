import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from unit_support import LINE

import uqlib as uq

MODEL, SOURCES = (
    LinearRegression(),
    {"no z": uq.Omit("z"), "pairs": uq.Cluster(size=2, correlation=1)},
)


def peak(job):
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


JOBS = {
    "prediction_interval": lambda X, y: uq.prediction_interval(X, y, X),
    "simex": lambda X, y: uq.simex(X, y, {"a": 0.3}, repeats=4, rng=0),
    "bias_variance": lambda X, y: uq.bias_variance(MODEL, LINE, X, n=len(X), repeats=3).average(),
    "coverage": lambda X, y: uq.coverage(LINE, SOURCES, n=len(X), n_test=len(X), repeats=2),
    "budget": lambda X, y: uq.budget(MODEL, LINE, SOURCES, n=len(X), rows_factor=2, repeats=2),
    "assess": lambda X, y: uq.assess(MODEL, X, y, groups=X.index // 2, folds=2),
    "what_if": lambda X, y: uq.what_if(MODEL, X, y, {"no z": uq.Omit("z")}, folds=2),
    "detect_shift": lambda X, y: uq.detect_shift(X, X + 0.1, rng=0),
}


@pytest.mark.parametrize("name", JOBS)
def test_50_000_rows_take_under_a_kilobyte_each(name):
    X, y = LINE.sample(50_000, rng=0)  # An array of rows by rows would take 400 kB for each.
    assert peak(lambda: JOBS[name](X, y)) < 1000 * len(X)


def test_repeats_do_not_pile_up_their_data():
    few, many = (
        peak(lambda k=k: uq.deployment_loss(MODEL, LINE, n=20_000, repeats=k)) for k in (16, 64)
    )
    assert many < 1.2 * few


def test_dawid_skene_needs_memory_for_its_votes_and_not_for_items_by_labellers():
    def bytes_per_vote(items):
        item = np.repeat(np.arange(items), 3)
        labeller = (item // 5 + np.arange(3 * items) % 3) % (items // 5)
        votes = pd.DataFrame({"item": item, "labeller": labeller})
        votes["label"] = np.random.default_rng(0).integers(3, size=len(votes))
        with warnings.catch_warnings(action="ignore"):
            return peak(lambda: uq.dawid_skene(votes, max_iter=3)) / len(votes)

    assert bytes_per_vote(50_000) < min(1.2 * bytes_per_vote(5000), 200)
