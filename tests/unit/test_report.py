"""What the report finds and advises, on tables that the book does not use."""

import re
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from sklearn.datasets import load_diabetes, load_wine
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor
from unit_support import NO_STRAY_WARNINGS

import uqlib as uq
from uqlib.realdata.report import words

pytestmark = NO_STRAY_WARNINGS


def world(n=300, rng=0):
    X, y = uq.LinearGaussian({"a": 1.0, "z": 2.0}).sample(n, rng=rng)
    return X.assign(y=y)


def patients(first, rng):
    """The features tell 60 patients apart, and say nothing else of the outcome."""
    own = pd.DataFrame(np.random.default_rng(rng).normal(size=(60, 4)), columns=[*"abcy"])
    visits = own.assign(patient_id=first + own.index).loc[own.index.repeat(6)]
    visits[[*"abcy"]] += np.random.default_rng(rng).normal(0, 0.01, (360, 4))
    return visits.reset_index(drop=True)


@pytest.mark.parametrize(("cost", "verdict"), [(500, "Pay for"), (50_000, "Do not pay for")])
def test_a_column_is_bought_below_its_worth_and_not_above(cost, verdict):
    table = world(600)  # The column z is worth 4,000.
    options = {"checked": table[["z"]].sample(300, random_state=0), "costs": {"z": cost}}
    found = uq.report(table[["a", "y"]], "y", "linear", **options, worth=1000, rng=0)
    assert found.next_steps[0].startswith(f"{verdict} recording “z”")


def test_a_repeated_id_groups_the_rows_of_both_tables():
    model = KNeighborsRegressor(3)
    found = uq.report(patients(0, 0), "y", model, deployed=patients(100, 1), rng=0)
    assert found.assessment.gain < 0
    assert abs(found.shift.auc - 0.5) < 2 * found.shift.auc_se
    assert "rows differ" not in str(found)
    assert "groups" in found.shift.about["rows"]
    kept = uq.report(patients(0, 0), "y", model, keep=["patient_id"], rng=0)
    assert kept.assessment.loss < 0.1 * found.assessment.loss


def test_the_steps_come_in_the_order_of_their_size():
    old, new = world(), world(rng=1)
    checked = old[["z"]].sample(200, random_state=0)
    for error, first in (0, "recording “z”"), (7, "deployment"):
        deployed = new.assign(y=new.y + error)
        found = uq.report(old[["a", "y"]], "y", Ridge(), checked=checked, deployed=deployed, rng=0)
        assert first in found.next_steps[0]
    times = float(re.search(r"([\d.]+) times as large", found.next_steps[0])[1])
    assert times == pytest.approx((5 + 7**2) / 5, rel=0.25)


def test_a_shift_names_its_column_and_outcomes_test_the_weights():
    table = load_diabetes(as_frame=True).frame[["age", "sex", "target"]]
    old, new = table[:250], table[250:]
    new = new.assign(age=new.age + 0.025, target=new.target + 150)
    found = uq.report(old, "target", Ridge(), deployed=new, rng=0)
    assert "most in “age”." in str(found)
    assert "does not explain" in str(found)


def test_a_column_must_hold_the_same_kind_of_value_in_both_tables():
    table = world(100).assign(day=pd.date_range("2024-01-01", periods=100))
    for name, cell in ("day", 45292), ("a", "high"), ("a", True):
        with pytest.raises(ValueError, match=f"'{name}' holds"):
            uq.report(table, "y", deployed=table.assign(**{name: cell}))
    as_text = uq.report(table, "y", "linear", deployed=table.astype({"day": str}), rng=0)
    assert as_text.findings == uq.report(table, "y", "linear", deployed=table, rng=0).findings


def test_what_may_be_the_true_outcome_is_not_for_sale():
    table = world()
    checked = table.y.sample(100, random_state=0).to_frame("true_y")
    found = uq.report(table, "y", "linear", checked=checked, rng=0)
    assert found.audit.table.at_least["true_y"] > 0
    assert "true_y" in str(found.cautions)
    assert found.next_steps[0].startswith("Rename")
    assert "recording" not in str(found.next_steps)


def test_fractions_are_amounts_and_a_class_may_be_rare():
    table = world(100)
    prices = table.assign(y=np.where(table.y > 0, 19.99, 9.99))
    assert "misses" in uq.report(prices, "y", "linear", rng=0).findings[0]
    with pytest.raises(ValueError, match="holds fractions"):
        uq.report(prices, "y", kind="class")
    rare = table.assign(y=[*"pq" * 49, *"rr"], town=[*"uvwx" * 25])
    assert uq.report(rare.assign(y=[*"abcdefghijklmnopqrst" * 5]), "y", "linear", rng=0).findings
    assert "of the rows with “r”" in uq.report(rare, "y", "linear", rng=0).findings[0]


@pytest.mark.parametrize("scoring", [None, "r2"])
def test_cautions_do_not_depend_on_the_score_the_model_or_the_order(scoring):
    table = world(150).assign(year=lambda t: 2000 + t.index % 15, copy=lambda t: np.exp(t.y))
    found = uq.report(table, "y", DecisionTreeRegressor(max_depth=1), scoring=scoring, rng=0)
    assert re.findall(r"(?:ignore|time)=\S+'", " ".join(found.cautions)) == [
        "ignore=['copy'",
        "time='year'",
    ]


def test_a_clean_table_gets_no_caution_and_no_section_that_was_not_asked_for():
    found = uq.report(world(), "y", "linear", rng=0)
    assert found.cautions == ()
    assert not re.search("served badly|were worse", found.to_html())


def test_subgroups_and_damage_on_request():
    visits = sm.datasets.randhie.load_pandas().data.sample(400, random_state=0)
    options = {"scoring": "neg_mean_poisson_deviance", "by": "idp", "feature": "disea"}
    found = uq.report(visits, "mdvis", PoissonRegressor(), **options, rng=0)
    assert list(found.assessment.by_group.rows[1:]) == list(visits.groupby("idp").size())
    assert len(re.findall("served badly|were worse", found.to_html())) == 2


def test_subgroups_of_numbers_that_print_alike_stay_apart():
    table = world(200).assign(latitude=lambda t: 48.13 + t.a / 1e6)
    found = uq.report(table, "y", "linear", by="latitude", rng=0)
    assert list(found.assessment.by_group.rows) == [200, 50, 50, 50, 50]


def test_a_time_may_be_text_and_the_key_as_well():
    table = world(100).assign(day=pd.date_range("2024-01-01", periods=100).astype(str))
    found = uq.report(table.iloc[::-1], "y", "linear", time="day", key="day", rng=0)
    assert set(found.assessment.predictions.index) == set(range(80))  # The last 80 days.


def test_no_row_is_tested_by_a_model_that_saw_its_year():
    # Each year has a level of its own, which no earlier year reveals.
    table = world(300).assign(year=lambda t: 2001 + t.index // 100)
    table["y"] = 10.0 * (table.year - 2001) + table.a / 100
    found = uq.report(table, "y", DecisionTreeRegressor(), time="year", rng=0)
    predictions = found.assessment.predictions
    assert (table.y[predictions.index] - predictions).min() > 9
    with pytest.raises(ValueError, match="time='year' has the same value"):
        uq.report(table.assign(year=2001), "y", "linear", time="year")


@pytest.mark.parametrize("later", [60, 110, 250])
def test_every_row_of_a_later_year_is_tested(later):
    table = world(300).assign(year=lambda t: 2023 + (t.index >= 300 - later))
    found = uq.report(table, "y", "linear", time="year", rng=0)
    assert list(found.assessment.predictions.index) == list(table.index[-later:])


def test_a_time_is_a_feature_unless_it_is_ignored():
    days = pd.date_range("2024-01-01", periods=100).astype(str)
    table = world(100).assign(day=days, y=lambda t: t.a + t.index)
    assert uq.report(table, "y", "linear", time="day", rng=0).assessment.loss < 5
    options = {"time": "day", "ignore": "day", "deployed": table.drop(columns=["day", "y"])}
    assert uq.report(table, "y", "linear", **options, rng=0).assessment.loss > 500


@pytest.mark.parametrize("model", ["linear", Ridge()])
def test_names_that_were_each_seen_once_do_no_harm(model):
    table = patients(0, 0).assign(visit=lambda t: t.index % 6).astype({"patient_id": str})
    two = table.loc[table.visit < 2, ["patient_id", "visit", "y"]]
    assert uq.report(two, "y", model, time="visit", rng=0).assessment.gain > -0.01


def test_a_forecast_is_for_the_same_patients():
    table = patients(0, 0).assign(visit=lambda t: t.index % 6).astype({"patient_id": str})
    found = uq.report(table[["patient_id", "visit", "y"]], "y", Ridge(), time="visit", rng=0)
    assert found.assessment.loss < found.assessment.gain
    assert "new ids" not in str(found)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"subject": lambda t: "P" + (t.index % 25).astype(str)}, "groups='subject'"),
        ({"PatientNo": lambda t: t.index % 25}, "an id that repeats"),
        ({"y": lambda t: t.y.where(t.index != 99, 100)}, "“y” is 100, decides most"),
        ({"y": ["Yes", "yes", "no", "no"] * 25}, "“Yes” and “yes” were taken as different"),
    ],
)
def test_what_may_spoil_the_model_is_named(change, said):
    assert said in str(uq.report(world(100).assign(**change), "y", "linear", rng=0).cautions)


def test_numbers_from_a_database_are_numbers():
    table = world(100)
    objects = table.astype({"z": object}).assign(a=table.a.map(Decimal))
    assert str(uq.report(objects, "y", Ridge(), rng=0)) == str(
        uq.report(table, "y", Ridge(), rng=0)
    )


@pytest.mark.parametrize("scoring", [None, "roc_auc"])
def test_probabilities_put_a_share_at_their_mean(scoring):
    table = world().assign(p=lambda t: (0.3 + t.z / 10).clip(0, 1), y=lambda t: 1 * (t.y > 1))
    found = uq.report(table, "y", predictions="p", scoring=scoring)
    said = words.percent(table.p.mean()) if scoring else words.number(table.p.mean())
    assert f" at {said}." in found.findings[1]


def test_a_score_says_what_the_target_is():
    table = world(100).assign(y=lambda t: t.y > 0)
    assert "misses" in uq.report(table, "y", "linear", scoring="r2", rng=0).findings[0]
    with pytest.raises(ValueError, match="a score for classes"):
        uq.report(table.astype({"y": str}), "y", scoring="r2")


def test_the_mark_that_maps_use_for_no_data_is_named():
    table = world(100)
    table.loc[3, "a"] = np.finfo(float).min
    with pytest.raises(ValueError, match=r"'a' has 1 .*too large"):
        uq.report(table, "y")


def test_text_stays_text_and_the_table_stays_as_it_was():
    table = world(100).rename(columns={"a": "<script>{{ 7 * 7 }}"})
    table["y"] = np.where(table.y > 0, "<i>a|b</i> $x$", "no")
    before = table.copy()
    page = uq.report(table, "y", LogisticRegression(), rng=0).to_html()
    assert not re.search("<script|<i>", page)
    assert "&lt;script&gt;{{ 7 * 7 }}" in page
    assert "&lt;i&gt;a|b&lt;/i&gt; $x$" in page
    pd.testing.assert_frame_equal(table, before)


def test_an_estimator_is_chosen_and_a_row_number_left_out():
    wine = load_wine(as_frame=True).frame
    found = uq.report(wine.assign(id=wine.index + 1), "target", rng=0)
    assert found.assessment.about["score"] == "Brier score"
    assert "kind='number'" in str(found)
    assert "keep=['id']" in str(found)


@pytest.mark.parametrize("time", [None, "date"])
def test_a_time_series_is_tested_on_its_future(time):
    co2 = sm.datasets.co2.load_pandas().data.rename_axis("date").reset_index()[::4]
    found = uq.report(co2, "co2", DecisionTreeRegressor(min_samples_leaf=5), time=time, rng=0)
    assert (found.assessment.loss > 20) == (time is not None)
    assert ("time='date'" in str(found)) == (time is None)


def test_a_column_of_predictions_takes_the_place_of_a_model():
    table = (world(600) > 0).replace({True: "up", False: "down"})
    some = table.y.where(table.index % 3 == 0)
    found = uq.report(table.assign(y=some), "y", predictions="z")
    assert found.evaluation.loss == uq.evaluate(table.z, some).loss
    assert f"share of errors of “z” is {found.evaluation.loss:.0%}" in str(found)


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (words.number(3_948_686_208), "3.95 billion"),
        (words.number(2412.7, 2), "2,400"),
        (words.number(999_999), "1 million"),
        (words.number(-0.012345), "−0.0123"),
        (words.number(3.48e-12), "3.48 × 10⁻¹²"),
        (words.with_limits(0.3123, (0.0512, 0.912)), "0.31 (0.051 to 0.91)"),
        (words.with_limits(2003.41, (2003.12, 2003.73)), "2,003.4 (2,003.1 to 2,003.7)"),
        (words.percent(0.9996), "over 99.9%"),
        (words.percent(0.0234), "2.3%"),
    ],
)
def test_numbers_are_rounded_as_a_person_would(found, expected):
    assert found == expected
