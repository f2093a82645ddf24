"""The commands `uqlib choose` and `uqlib report`: their files, their refusals and their advice."""

import re
import shlex
from html import unescape
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from unit_support import NO_STRAY_WARNINGS

import uqlib as uq
from uqlib import __main__
from uqlib.realdata.report import spelling

pytestmark = NO_STRAY_WARNINGS

REPORT = "report c.csv --target churn --estimator linear"


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Run a command in an empty folder. Gives its status, its output and its errors."""
    monkeypatch.chdir(tmp_path)
    return lambda line: (__main__.main(shlex.split(line)), *capsys.readouterr())


def customers(n=600):
    """A third of those who leave are recorded as staying."""
    rng = np.random.default_rng(0)
    true = pd.DataFrame({"id": [f"{k:05}" for k in range(n)], "calls": rng.normal(size=n).round(2)})
    true["churn"] = np.where(rng.logistic(3 * true.calls) > 0, "left", "stayed")
    return true.assign(churn=true.churn.where(rng.random(n) > 1 / 3, "stayed")), true


def test_from_choosing_rows_to_corrected_predictions(command):
    recorded, true = customers()
    german = {"sep": ";", "decimal": ","}
    recorded.to_csv("c.csv", index=False, **german)
    choose = "choose c.csv --rows 300 --key id --fill churn -o s.csv --seed 0"
    assert (command(choose)[0], command(choose)[0]) == (0, 1)
    # A spreadsheet drops the zeros of the keys, and the last rows stay empty.
    sheet = pd.read_csv("s.csv", **german)
    sheet["churn"] = true.churn[sheet.id].to_numpy()
    sheet.loc[250:, "churn"] = None
    sheet.to_csv("s.csv", index=False, **german)

    options = "--checked s.csv --key id --cost churn=50 --worth 1000 --corrected new.csv"
    status, said, _ = command(f"{REPORT} {options} -o page.html")
    wrong = (recorded.churn != true.churn)[sheet.id[:250]].sum()
    assert status == 0
    assert f"“churn” in {wrong} of 250 rows" in said
    assert "truly “left” were recorded as “stayed”" in said
    # A line needs only to be rescaled, which the checked rows do for nothing.
    assert "Pay for" not in said
    new = pd.read_csv("new.csv", dtype={"id": str}, **german)
    left = true.churn == "left"
    assert new.id.equals(true.id)
    assert new.uqlib_corrected_chance_of_left.mean() == pytest.approx(left.mean(), abs=0.06)
    assert (new.uqlib_corrected == true.churn).mean() > 0.8

    page = Path("page.html").read_text(encoding="utf-8")
    assert not re.search(r"<script|https?://|<link|\bSE\b", page)
    repeat = unescape(re.search(r"<code>uqlib (.*?)</code>", page)[1])
    assert command(f"{repeat} -o page.html")[0] == 0  # It replaces its own two files.
    assert Path("page.html").read_text(encoding="utf-8") == page


@pytest.mark.parametrize(
    "option",
    ["-o s.csv", "-o c.csv", "-o notes.html", "--corrected s.csv", "--corrected c.csv"],
)
def test_a_file_that_is_not_ours_is_never_replaced(command, option):
    recorded, true = customers(100)
    recorded.to_csv("c.csv", index=False)
    true[["id", "churn"]].to_csv("s.csv", index=False)
    Path("notes.html").write_text("<!DOCTYPE html><p>On uqlib-report", encoding="utf-8")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert command(f"{REPORT} --checked s.csv --key id {option}")[0] == 1
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_no_file_holds_a_formula(command, suffix):
    def cells(name):
        if suffix == "csv":
            return pd.read_csv(f"{name}.csv").map(str).to_numpy().ravel()
        sheet = openpyxl.load_workbook(f"{name}.xlsx").active
        return ["=" * (cell.data_type == "f") for row in sheet for cell in row]

    recorded, true = (each.replace("left", "=1+1") for each in customers(90))
    keys = [f"{'=+@-'[k % 4]}A{k}" for k in range(90)]
    recorded.assign(id=keys).to_csv("c.csv", index=False)
    true.assign(id=keys)[["id", "churn"]].to_csv("t.csv", index=False)
    assert (
        "Wrote 90 rows" in command(f"choose c.csv --rows 200 --key id --by churn -o s.{suffix}")[1]
    )
    assert command(f"{REPORT} --checked t.csv --key id --corrected new.{suffix}")[0] == 0
    assert not [cell for cell in [*cells("s"), *cells("new")] if re.match("[=+@-]", cell)]


@pytest.mark.parametrize("labels", [True, False])
def test_a_sheet_with_only_the_corrections_is_refused(command, labels):
    recorded, true = customers()
    if not labels:
        true["churn"] = true.calls + 1
        recorded["churn"] = true.churn + (true.index % 4 == 0)
    recorded.to_csv("c.csv", index=False)
    command("choose c.csv --rows 500 --key id -o s.csv --seed 0")
    sheet = pd.read_csv("s.csv")
    sheet["churn"] = true.churn.where(true.churn != recorded.churn)[sheet.id].to_numpy()
    sheet.to_csv("s.csv", index=False)
    status, _, error = command(f"{REPORT} --checked s.csv --key id")
    assert (status, "the right ones too" in error) == (1, True)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--target typo", "--target typo"),
        ("--ignore typo", "--ignore typo"),
        ("--feature id", "--feature id"),
        ("--checked c.csv", "--key NAME"),
        ("--checked c.csv --key id --cost churn=5", "--worth AMOUNT"),
        ("--checked c.csv --key id --cost typo=5 --worth 1", "--cost typo=5"),
        ("--cost churn=5 --worth 1", "--checked FILE"),
        ("--corrected new.csv", "--checked FILE"),
        ("--deployed-skiprows 2", "--deployed FILE"),
        ("--deployed none.csv", "none.csv"),
        ("--predictions calls --by churn", "--by churn"),
        ("--predictions calls --level 0.8", "--level 0.8"),
        ("--predictions calls --time calls", "--time calls"),
        ("--scoring typo", "typo"),
        ("--dtype calls=typo", "--dtype calls=typo"),
        ("--dtype typo=category", "--dtype typo=category"),
        ("--time churn", "--time churn is the target"),
        ("--index-col 9", "--index-col 9"),
        ("--date-format %Q", "%Q"),
        ("--seed -1", "seed"),
        ("-o page.xlsx", "page.html"),
    ],
)
def test_a_refusal_is_one_line_and_no_page(command, options, named):
    customers(100)[0].to_csv("c.csv", index=False)
    status, said, error = command(f"report c.csv --target churn {options}")
    assert (status, said, len(error.splitlines())) == (1, "", 1)
    assert named in error
    assert [path.name for path in Path().iterdir()] == ["c.csv"]


def test_a_list_of_the_whole_table_by_class_still_says_what_the_checks_stand_for(command):
    recorded, true = customers()
    recorded.to_csv("c.csv", index=False)
    command("choose c.csv --rows 600 --key id --by churn -o s.csv --seed 0")
    sheet = pd.read_csv("s.csv")
    sheet.assign(churn=true.churn[sheet.id[:300]].reset_index(drop=True)).to_csv("s.csv")
    said = command(f"{REPORT} --checked s.csv --key id")[1]
    share = float(re.search(r"([\d.]+)% of the table", said)[1]) / 100
    assert share == pytest.approx((recorded.churn != true.churn).mean(), abs=0.05)


def test_a_sheet_that_was_not_read_is_named(command):
    with pd.ExcelWriter("c.xlsx") as book:
        for name in "North", "South":
            customers(100)[0].to_excel(book, sheet_name=name, index=False)
    assert "--sheet-name South" in command("choose c.xlsx --rows 50 --key id -o s.csv")[1]
    assert "--sheet-name South" in command("report c.xlsx --target elsewhere")[2]


def test_our_own_bug_is_a_traceback(command, monkeypatch):
    customers(100)[0].to_csv("c.csv", index=False)
    monkeypatch.setattr("uqlib.realdata.report.FOR_A_MODEL", [lambda _: {}["oops"]])
    with pytest.raises(KeyError):
        command(REPORT)


def test_the_advice_on_a_column_of_probabilities_works(command):
    table = customers()[1]
    table["score"] = 1 / (1 + np.exp(-3 * table.calls))
    table.to_csv("c.csv", index=False)
    error = command("report c.csv --target churn --predictions score")[2]
    advice = re.search(r"--predictions \S+\w", error)[0]
    status, said, _ = command(f"report c.csv --target churn {advice}")
    brier = ((table.score - (table.churn == "left")) ** 2).mean()
    assert status == 0
    assert float(re.search(r"Brier score of “score” is ([\d.]+)", said)[1]) == round(brier, 2)


def test_the_advice_to_choose_rows_works(command):
    customers(100)[0].rename(columns={"id": "case id"}).to_csv("c.csv", index=False)
    advice = re.search(r"uqlib (choose .*?),", command(REPORT)[1])[1]
    assert command(advice)[0] == 0
    assert len(uq.read_table("sheet.xlsx")) == 100


@pytest.mark.parametrize("text", [";", "a b", "$5 `x`", "it's", '5" nails', "%d/%m", "-99", "a\\"])
def test_a_shell_reads_a_flag_as_it_was_meant(text):
    words = shlex.split(spelling.as_flags({"table": "t.csv", "target": text}))
    assert __main__._parser().parse_args(words[1:]).target == text


def test_the_command_prompt_gets_no_single_quotes(monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr("os.name", "nt")
        found = spelling.as_flags({"read": {"sep": ";"}, "keep": ['$ "a"']})
    assert found == '--sep ";" --keep "$ ""a"""'
