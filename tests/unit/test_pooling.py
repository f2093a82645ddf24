import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from unit_support import NO_STRAY_WARNINGS, same

import uqlib as uq

pytestmark = NO_STRAY_WARNINGS


@pytest.mark.parametrize("complete", [3, 40, np.inf])
def test_rubins_rules_as_the_textbooks_write_them(complete):
    rng = np.random.default_rng(0)
    q, u = rng.normal(size=(5, 2)), rng.uniform(0.5, 2, (5, 2))
    between = stats.tvar(q)
    r = 1.2 * between / u.mean(axis=0)
    df = 4 * (1 + 1 / r) ** 2
    if complete < np.inf:
        observed = (complete + 1) / (complete + 3) * complete / (1 + r)
        df = df * observed / (df + observed)
    result, total = uq.pool(q, u, df_complete=complete), u.mean(axis=0) * (1 + r)
    same(result, [q.mean(axis=0), total, df, u.mean(axis=0), between, (r + 2 / (df + 3)) / (r + 1)])
    assert_allclose(
        result.interval(level=0.8), stats.t.interval(0.8, df, q.mean(axis=0), total**0.5)
    )


def test_imputations_that_agree_give_the_normal_interval():
    result = uq.pool([2, 2, 2], [4, 4, 4])
    assert (result.df, result.missing_information) == (np.inf, 0)
    assert_allclose(result.interval(), stats.norm.interval(0.9, 2, 2))


def test_named_quantities_are_matched_by_name():
    q, u = pd.DataFrame({"a": [1, 2], "b": [5, 9]}), pd.DataFrame({"b": [3, 3], "a": [1, 1]})
    assert_allclose(uq.pool(q, u).within, [1, 3])
