"""A sheet gives the weights of its design, or a refusal, whatever people have done to it.

The top 20 rows of each sheet in sheets/ are filled. Release 2.0.0 wrote those named by-class, in
format 2, and release 1.2.0 the others, in format 1.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from unit_support import NO_STRAY_WARNINGS

import uqlib as uq
from uqlib._engine.advice import RefusalError
from uqlib.realdata import _sheet
from uqlib.realdata.reading.tables import load
from uqlib.realdata.sampling import chances_of, weights_of

pytestmark = NO_STRAY_WARNINGS

SHEETS = Path(__file__).with_name("sheets")
TABLE = pd.read_csv(SHEETS / "table.csv", dtype=str)  # Its codes include 3.1 and 3.10.
TRUE = pd.Series(np.where(TABLE.index % 5 == 0, "yes", "no"))
SIZES = {"no": 108, "yes": 12}


def opened(path, key="id"):
    return _sheet.read(load(path, codes=_sheet.codes(key)), TABLE[key])


def stand_for(rows, chance):
    """How many rows of each recorded class these checked rows stand for."""
    weights = weights_of(TABLE.index.isin(rows), chances_of(chance, TABLE.index, "table"))
    return pd.Series(weights).groupby(TABLE.label).sum().to_dict()


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("plain.csv", "id"),
        ("plain.xlsx", "code"),
        ("by-label.csv", "code"),
        ("by-label.xlsx", "id"),
        ("by-class.csv", "id"),
        ("by-class.xlsx", "code"),
    ],
)
def test_sheets_of_every_format_open(name, key):
    checked, chance = opened(SHEETS / name, key)
    answers = checked.label.dropna()
    assert (len(checked), len(answers)) == (40, 20)
    assert list(answers) == list(TRUE[answers.index])
    equally = (6 * TABLE.label[answers.index].value_counts()).to_dict()
    assert stand_for(answers.index, chance) == pytest.approx(SIZES if "by" in name else equally)


def test_format_1_needs_its_unfilled_rows_only_if_it_was_chosen_by_class(tmp_path):
    for name in "plain.csv", "by-label.csv":
        pd.read_csv(SHEETS / name, dtype=str).dropna().to_csv(tmp_path / name, index=False)
    checked, chance = opened(tmp_path / "plain.csv")
    assert sum(stand_for(checked.index, chance).values()) == pytest.approx(120)
    with pytest.raises(RefusalError, match="deleted or added"):
        opened(tmp_path / "by-label.csv", "code")


def filled(path, rows=40, by="label", seed=0):
    chance = uq.choose_rows(TABLE, rows, by=by, rng=seed)
    _sheet.write(path, TABLE.id, chance, ["label"], {})
    return pd.read_csv(path).assign(label=pd.Series(TRUE[chance.index[:16]].to_numpy()))


CHANGES = {
    "none": lambda sheet, path: sheet,
    "unfilled rows deleted": lambda sheet, path: sheet.dropna(),
    "sorted": lambda sheet, path: sheet.sort_values(["uqlib_chance", "id"]),
    "rounded": lambda sheet, path: sheet.round(0),
    "a second sheet": lambda sheet, path: pd.concat([sheet, filled(path, 30, seed=1)]),
    "the whole table listed": lambda sheet, path: filled(path, 120),
}


@pytest.mark.parametrize("name", CHANGES)
def test_weights_come_from_the_design(tmp_path, name):
    path = tmp_path / "sheet.csv"
    CHANGES[name](filled(path), path).to_csv(path, index=False)
    checked, chance = opened(path)
    assert list(checked) == ["label"]
    assert stand_for(checked.dropna().index, chance) == pytest.approx(SIZES)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda sheet, path: sheet[sheet.uqlib_chance == 1], "12 rows in all"),
        (lambda sheet, path: pd.concat([sheet, filled(path, by=None)]), "another way"),
        (lambda sheet, path: pd.concat([sheet, filled(path, by=TRUE)]), "same column"),
        (lambda sheet, path: pd.concat([sheet, sheet.assign(label="no")]), "different answers"),
    ],
)
def test_a_sheet_that_has_lost_its_design_is_refused(tmp_path, change, cause):
    path = tmp_path / "sheet.csv"
    change(filled(path), path).to_csv(path, index=False)
    with pytest.raises(RefusalError, match=cause):
        opened(path)


@pytest.mark.parametrize("rows", [40, 120])
def test_classes_take_turns_and_the_top_of_the_list_stands_for_the_table(rows):
    chance = uq.choose_rows(TABLE, rows, by="label", rng=0)
    top = chance.head(10)
    assert TABLE.label[top.index].value_counts().tolist() == [5, 5]
    for given in chance, top:
        assert stand_for(top.index, given) == pytest.approx(SIZES)


def test_chances_that_cannot_add_up_to_the_table_are_refused():
    with pytest.raises(RefusalError, match="stand for 15 rows"):
        stand_for(range(10), pd.Series([1.0, 0.5] * 5))


def test_keys_that_a_spreadsheet_made_alike_are_refused(tmp_path):
    sheet = pd.DataFrame({"code": ["3.10", "4.2"], "label": "no"})
    sheet.to_csv(tmp_path / "intact.csv", index=False)
    sheet.replace("3.10", "3.1").to_excel(tmp_path / "text.xlsx", index=False)
    assert list(TABLE.code[opened(tmp_path / "intact.csv", "code")[0].index]) == ["3.10", "4.2"]
    assert list(TABLE.code[opened(tmp_path / "text.xlsx", "code")[0].index]) == ["3.1", "4.2"]
    sheet.astype({"code": float}).to_csv(tmp_path / "saved.csv", index=False)
    sheet.astype({"code": float}).to_excel(tmp_path / "saved.xlsx", index=False)
    for name in "saved.csv", "saved.xlsx":
        with pytest.raises(RefusalError, match=r"'3\.1' and '3\.10' alike"):
            opened(tmp_path / name, "code")
    keys = pd.Series(["007", "010", "3.50"])
    assert list(_sheet.rows_of(pd.Series(["3.5", "7"]), keys, retyped=True)) == [2, 0]


def test_a_sheet_is_written_as_it_is_named_and_text_stays_text(tmp_path):
    keys = pd.Series(["=1+1", "Köln", "-3"], name="@key")
    chance = uq.choose_rows(keys, 3, rng=0)
    for name in "sheet.csv", "sheet.tsv", "sheet.xlsx":
        _sheet.write(tmp_path / name, keys, chance, ["y"], {"sep": ";", "decimal": ","})
        checked, _ = _sheet.read(load(tmp_path / name, codes=_sheet.codes("@key")), keys)
        assert list(checked.index) == list(chance.index)
    assert "'=1+1\t1,0" in (tmp_path / "sheet.tsv").read_text(encoding="utf-8")
    with pytest.raises(RefusalError, match=r"\.xlsx"):
        _sheet.write(tmp_path / "sheet.xls", keys, chance, [], {})
    assert not (tmp_path / "sheet.xls").exists()
