import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from unit_support import NO_STRAY_WARNINGS

import uqlib as uq

pytestmark = NO_STRAY_WARNINGS


@pytest.mark.parametrize("classes", [2, 3, 7])
def test_every_cell_by_brute_force_and_back_again(classes):
    rng = np.random.default_rng(classes)
    truth, confusion = rng.dirichlet(np.ones(classes), 4), rng.dirichlet(np.ones(classes), classes)
    result, observed = uq.label_noise(truth, confusion), np.zeros((4, classes))
    for x, z, y in np.ndindex(4, classes, classes):
        assert result.joint[x, z, y] == pytest.approx(truth[x, z] * confusion[z, y])
        observed[x, y] += truth[x, z] * confusion[z, y]
    assert_allclose(result.observed, observed)
    assert_allclose(result.observed.sum(axis=1), 1)
    assert_allclose(result.bias, observed - truth)
    assert_allclose(uq.correct_label_noise(observed, confusion), truth)


def test_named_classes_are_matched_by_name_and_keep_the_callers_order():
    confusion = pd.DataFrame({"well": {"well": 0.9, "ill": 0.3}, "ill": {"well": 0.1, "ill": 0.7}})
    result = uq.label_noise(pd.Series({"ill": 0.2, "well": 0.8}), confusion)
    assert result.classes == ("ill", "well")
    assert_allclose(result.joint, [[0.14, 0.06], [0.08, 0.72]])
    assert_allclose(uq.label_noise([0.8, 0.2], confusion[["ill", "well"]]).observed, [0.78, 0.22])


def test_an_impossible_share_is_reported_or_clipped_on_request():
    observed, confusion = [[0.95, 0.05], [0.5, 0.5]], [[0.9, 0.1], [0.1, 0.9]]
    with pytest.warns(UserWarning, match="1 corrected rows lie outside"):
        assert_allclose(uq.correct_label_noise(observed, confusion)[0], [1.0625, -0.0625])
    assert_allclose(uq.correct_label_noise(observed, confusion, clip=True), [[1, 0], [0.5, 0.5]])
