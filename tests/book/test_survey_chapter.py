"""The survey chapter's own estimator, against R's survey package 4.1-1 (svymean and svyglm)."""

import numpy as np
import pytest
import statsmodels.formula.api as smf

import uqlib as uq
from tools import notebooks


@pytest.fixture(scope="module")
def chapter():
    cells = notebooks.read(notebooks.CHAPTERS / "5-2-total-survey-error.ipynb").cells
    (source,) = (cell.source for cell in cells if "def survey_mean" in cell.source)
    names = {"np": np, "smf": smf, "uq": uq}
    exec(source, names)
    return names


@pytest.mark.parametrize(
    ("design", "mean", "se"),
    [
        ("stratified", 662.287363159321, 9.40894080278458),
        ("clustered", 644.169398907104, 23.542240693781),
    ],
)
def test_weighted_mean_and_its_error_agree_with_r(chapter, design, mean, se):
    sample, strata, units = chapter["designs"][design]
    assert chapter["survey_mean"](sample, "api00", strata, units) == pytest.approx((mean, se))


def test_weighted_line_agrees_with_r(chapter):
    assert chapter["weighted"].tolist() == pytest.approx([825.425885545335, -3.38291302237013])
