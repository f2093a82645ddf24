import gzip
import tracemalloc
from io import BytesIO
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from unit_support import NO_STRAY_WARNINGS

import uqlib as uq
from uqlib._engine.advice import RefusalError
from uqlib.realdata.reading import tables

pytestmark = NO_STRAY_WARNINGS

TEXT = "id,area,town,rent\n0,50.5,Köln,1412.5\n1,,Bad Ems,700.25\n2,33.1,Köln,380.75\n"
CLEAN = pd.DataFrame(
    {
        "id": [0, 1, 2],
        "area": [50.5, np.nan, 33.1],
        "town": ["Köln", "Bad Ems", "Köln"],
        "rent": [1412.5, 700.25, 380.75],
    }
)
HEADER, BODY = TEXT.split("\n", 1)
GERMAN = TEXT.replace(",", ";").replace(".", ",")


def read(content, **options):
    return uq.read_table(
        BytesIO(content.encode() if isinstance(content, str) else content), **options
    )


HARMLESS = {
    "clean": TEXT,
    "semicolons": TEXT.replace(",", ";"),
    "tabs": TEXT.replace(",", "\t"),
    "byte-order mark": "\ufeff" + TEXT,
    "Windows line ends": TEXT.replace("\n", "\r\n"),
    "decomposed accents": TEXT.replace("ö", "o\u0308", 1),
    "empty rows": f"\n{HEADER}\n,,,\n\n{BODY},,,\n",
    "empty columns": TEXT.replace("\n", ",,\n"),
    "a comma at the end of each row": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "spaces after commas": TEXT.replace(",", ", "),
    "spaces around text": TEXT.replace("Köln,1", " Köln ,1").replace("rent", "rent "),
    "pipes": TEXT.replace(",", "|"),
    "decimal commas": GERMAN,
    "thousands with points": GERMAN.replace("1412", "1.412"),
    "thousands with commas": TEXT.replace("1412.5", '"1,412.5"'),
    "no-break spaces": TEXT.replace("1412", "1\xa0412"),
    "Swiss marks": TEXT.replace("1412", "1’412"),
    "a unit": TEXT.replace("50.5", "50.5 m²").replace("33.1", "33.1 m²"),
    "a line for Excel": "sep=;\n" + GERMAN,
    "a title": "Flats\n" + TEXT,
    "a title with a comma": "Flats, 1999\n" + GERMAN,
    "a padded title and an empty row": "Flats,,,\n,,,\n" + TEXT,
    "details of the export": 'Exported,2024\n"By A,\nand B"\n\n' + TEXT,
    "the index of pandas": CLEAN.to_csv(),
    "that index twice": pd.read_csv(BytesIO(CLEAN.to_csv().encode())).to_csv(),
    "the labels of R's write.csv": CLEAN.set_axis(list("abc")).to_csv(quoting=2),
    "the labels of R's write.table": CLEAN.set_axis(list("abc")).to_csv(quoting=2)[3:],
    "a mark for gaps": TEXT.replace(",,", ",?,"),
    "an error value": TEXT.replace(",,", ",#DIV/0!,"),
    "two files joined": TEXT.replace("\n2,", f"\n{HEADER}\n2,"),
}


@pytest.mark.parametrize("name", HARMLESS)
def test_harmless_differences_give_the_clean_table(name):
    assert_frame_equal(read(HARMLESS[name]), CLEAN)


def test_the_result_says_how_the_file_was_read():
    assert not tables.load(BytesIO(TEXT.encode())).how
    untidy = "Flats\n" + CLEAN.to_csv(sep=";", decimal=",") + ";;\n"
    how = " ".join(tables.load(BytesIO(untidy.encode())).how)
    assert all(word in how for word in ["semicolons", "'Flats'", "Empty", "no name", "comma"])


def flats(rows=40):
    rng = np.random.default_rng(0)
    return pd.DataFrame({"town": np.arange(rows) // 10, "rent": rng.integers(400, 2000, rows)})


FLATS = flats().to_csv(index=False)
# The file, what the message names, and the table that its first option then gives.
AMBIGUOUS = {
    "cp1252": (TEXT.encode("cp1252"), "not utf-8", CLEAN),
    "a dash": (TEXT.replace(",,", ",-,"), "'area' holds '-' in row 3", CLEAN),
    "spaces": (flats().to_csv(index=False, sep=" "), "only the column", flats()),
    "totals": (FLATS + f"\n,{flats().rent.sum()}\n\n", "row 43.*sum", flats()),
    "labelled totals": (FLATS + f"Total,{flats().rent.sum()}\nA note\n", "totals.*=2", flats()),
    "a title as wide as the table": ("Flats, Munich\n" + FLATS, "is the header", flats()),
    "a note wider than the table": (FLATS + "By A, B, C\n", "more fields in row 42", flats()),
    "a column with no name": (
        TEXT.replace("25\n", "25,x\n").replace("t\n", "t,\n"),
        "no name",
        CLEAN,
    ),
}


@pytest.mark.parametrize("name", AMBIGUOUS)
def test_a_refusal_names_the_cause_and_an_option_that_works(name):
    content, cause, expected = AMBIGUOUS[name]
    with pytest.raises(RefusalError, match=cause) as caught:
        read(content)
    option = next(part for part in caught.value.args if isinstance(part, dict))
    assert_frame_equal(read(content, **option), expected)


@pytest.mark.parametrize("content", ["a,\nx,1\ny,2\nz,3\n", "a,,c\nx,y,z\nq,r,s\nq,r,t\n"])
def test_a_header_with_a_gap_is_no_title(content):
    with pytest.raises(ValueError, match="no name in row 1"):
        read(content)


def test_a_workbooks_own_numbers_ignore_the_decimal_mark(tmp_path):
    pd.DataFrame({"a": [1.234, "?", 2], "b": "1,5"}).to_excel(tmp_path / "mixed.xlsx")
    assert uq.read_table(tmp_path / "mixed.xlsx").iloc[0].tolist() == [1.234, 1.5]


def test_a_field_too_many_never_shifts_the_columns():
    with pytest.raises(ValueError, match="more fields in row 2"):
        read("id,area\n0,50,5\n1,81,2\n2,33,1\n")


@pytest.mark.parametrize("marks", [(3, 33), (3, 4), (3,)])
def test_lone_quote_marks_swallow_no_rows(marks):
    rows = [f"{k},{chr(34) * (k in marks)}flat {k},{k}.5\n" for k in range(40)]
    with pytest.raises(ValueError, match="lone quote mark in row 5"):
        read("id,note,rent\n" + "".join(rows))


def test_inches_and_line_breaks_in_text_are_no_lone_quotes():
    notes = ['a 12" pipe', "Dear Ann,\nthanks, and more, and more", 'said "no"', 'a 9" one']
    table = pd.DataFrame({"id": range(4), "note": notes})
    assert_frame_equal(read(table.to_csv(index=False)), table)
    assert read('id,note\n0,a 12" pipe\n1,none\n2,a 9" one\n').note[2] == notes[3]


def test_options_are_trusted():
    content = "zip,n,ok,day\n" + "".join(
        f"{80331 + k},{k}.5,ja,2024-01-{k + 1}\n" for k in range(30)
    )
    assert read(content, dtype={"zip": str}).zip[0] == "80331"
    assert read(content, dtype={"zip": "category"}).zip.cat.categories[0] == "80331"
    assert read(content, dtype=str).n[0] == "0.5"
    found = read(content, converters={"n": len}, true_values=["ja"], parse_dates=["day"])
    assert found.iloc[0].tolist() == [80331, 3, True, pd.Timestamp("2024-01-01")]
    assert read("a,b\nja,1\nnein,2\n,3\n", true_values=["ja"], false_values=["nein"]).a[0] is True
    with pytest.raises(RefusalError, match="thousands='_' must be"):
        read("a,b\n1_500,1\n", thousands="_")
    assert read(content, usecols=["n"], nrows=3, na_values=1.5).n.count() == 2
    assert read(content, header=None, skiprows=1).shape == (30, 4)
    assert_frame_equal(read(GERMAN, sep="';'", decimal="','"), CLEAN)


def test_a_frame_is_trusted():
    table = pd.DataFrame({"cylinders": ["4", "6", "8"] * 20, "y": np.arange(60.0)})
    assert_frame_equal(uq.split_table(table, "y")[0], table[["cylinders"]])


def test_files_are_told_by_their_content(tmp_path):
    CLEAN.to_excel(tmp_path / "flats.xlsx", startrow=2, startcol=1)
    (tmp_path / "text.xls").write_bytes(TEXT.encode())
    (tmp_path / "flats.csv.gz").write_bytes(gzip.compress(GERMAN.encode()))
    saved = Path(__file__).with_name("saved")  # By LibreOffice.
    for path in [*tmp_path.iterdir(), saved / "flats.xls", saved / "flats.ods"]:
        assert_frame_equal(uq.read_table(path), CLEAN)
    assert_frame_equal(read((tmp_path / "flats.xlsx").read_bytes()), CLEAN)
    with pytest.raises(FileNotFoundError, match="check the path"):
        uq.read_table(tmp_path / "houses.xlsx")
    for broken in b"PAR1 and no more", b"PK\x03\x04 and no more":
        with pytest.raises(RefusalError, match=r"Parquet|cannot be read"):
            read(broken)


def test_durations_and_odd_text_survive(tmp_path):
    waits = pd.to_timedelta([90, 200_000], unit="s")
    book = openpyxl.Workbook()
    for row in ["wait", "code"], *zip(waits.to_pytimedelta(), ["0x005F_A1", 7], strict=True):
        book.active.append(row)
    book.save(tmp_path / "waits.xlsx")
    table = uq.read_table(tmp_path / "waits.xlsx")
    for each in table, read(table.to_csv()):
        assert (list(each.wait), list(each.code)) == (list(waits), ["0x005F_A1", "7"])


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_the_limits_count_what_is_filled(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(tables, "MOST_ROWS", 40)
    monkeypatch.setattr(tables, "MOST_COLUMNS", 2)
    path = tmp_path / f"flats.{suffix}"
    save = getattr(pd.DataFrame, {"csv": "to_csv", "xlsx": "to_excel"}[suffix])
    save(flats().reindex(range(300)), path, index=False)
    assert len(tables.load(path, limited=True).table) == 40
    for table in flats(41), flats(300), flats().assign(more=1):
        save(table, path, index=False)
        with pytest.raises(ValueError, match="limit of 40 rows and 2 columns"):
            tables.load(path, limited=True)


def test_a_file_past_the_limit_is_not_loaded(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MOST_ROWS", 1000)
    (tmp_path / "long.csv").write_text("a,b\n" + "1.5,2.5\n" * 2_000_000, encoding="utf-8")
    tracemalloc.start()
    with pytest.raises(ValueError, match="limit"):
        tables.load(tmp_path / "long.csv", limited=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4e6  # The file has 16 MB.


def test_a_stray_cell_far_from_the_table_is_named(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["ZZ50000"] = "rent", "x"
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(ValueError, match="ZZ50000"):
        uq.read_table(tmp_path / "far.xlsx")


def test_a_repeated_name_is_reported_and_a_name_like_one_is_not():
    with pytest.raises(ValueError, match="two columns named 'y'"):
        read("y,x,y\n1,2,1\n")
    assert list(read("y,x,y\n1,2,1\n", header=0, ignore=["y.1"])) == ["y", "x"]
    assert list(read("y,x,y.1\n1,2,1\n")) == ["y", "x", "y.1"]


def test_words_and_codes_are_kept_or_reported():
    table = read("pain,code,size,month\nNone,012,None,01\nMild,12,3,02\nNA,12,4,11\n")
    assert table.pain.tolist()[:2] == ["None", "Mild"]
    assert table.pain.isna()[2]
    assert table.code.tolist() == ["012", "12", "12"]
    assert (table["size"].sum(), table.month.sum()) == (7, 14)
    with pytest.warns(UserWarning, match="'country' has NA"):
        read("country,x\nDE,1\nNA,2\n")
    half = "x,y\n" + "".join(f"{k},1\nn.a.,2\n" for k in range(6))
    assert read(half).x.sum() == 15


def test_doses_are_categories_and_an_ignored_column_is_not_checked():
    assert read("dose,y\n" + "5 mg,1\n10 mg,2\n" * 3).dose.nunique() == 2
    assert list(read('price,x,y\n"1,5",1,2\n"2,5",3,4\n', ignore=["price"])) == ["x", "y"]


def test_columns_that_spoil_a_model_are_named():
    rng = np.random.default_rng(0)
    days = pd.date_range("2001-01-01", periods=50)
    table = pd.DataFrame(
        {
            "row number": rng.permutation(50) + 1,
            "sorted number": np.linspace(1958, 2001, 50),
            "number": rng.integers(100, size=50),
            "date": days.strftime("%d.%m.%Y"),
            "identifier": [f"P{k}" for k in range(50)],
            "category": ["Mar", "May"] * 25,
        }
    )
    table = read(table.to_csv(index=False))
    assert uq.describe_columns(table).kind.tolist() == list(table)
    assert list(uq.read_dates(table.date)) == list(days)
    with pytest.raises(ValueError, match="day and month are unclear"):
        uq.read_dates(table.date[:12])


@pytest.mark.parametrize(("content", "message"), [("", "is empty"), (HEADER, "no rows")])
def test_a_file_with_no_data_says_so(content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_a_split_drops_rows_with_no_outcome_and_keeps_groups_out_of_the_features():
    table = CLEAN.copy()
    with pytest.warns(UserWarning, match="1 row has no 'area'"):
        X, y, groups = uq.split_table(table, "area", groups="town")
    assert_frame_equal(X, CLEAN.loc[[0, 2], ["id", "rent"]])
    assert (list(y), list(groups)) == ([50.5, 33.1], ["Köln", "Köln"])
    assert_frame_equal(table, CLEAN)


def test_a_row_of_totals_is_refused():
    content = "town,rent\n" + "".join(f"t{k},{k}.5\n" for k in range(6)) + "Summe,18\n"
    with pytest.raises(ValueError, match=r"totals.*'rent'.*skipfooter=1"):
        read(content)
    assert len(read(content, skipfooter=1)) == 6
    assert len(read(content, keep_totals=True)) == 7
    with pytest.raises(ValueError, match=r"totals.*skipfooter=2"):
        read(content + "Source: a survey\n")
    assert len(read(content.replace("18", "19"))) == 7


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["Jan-24", "Feb-24"], "format is unclear"),
        (["24-03-31", "23-11-05"], "day and year are unclear"),
        (["25.03.85", "13.04.55"], "would reach 2055"),
        (["25/03/2024", "26/03/2024", "2024-01-02"], "'2024-01-02', which is no date"),
        (["25/03/2024", "26/03/2024", "03/27/2024"], "'03/27/2024', which is no date"),
        (["4. 3. 2024", "5. 3. 2024"], "day and month are unclear"),
    ],
)
def test_dates_with_no_one_format_are_refused(cells, message):
    with pytest.raises(ValueError, match=message):
        uq.read_dates(pd.Series(cells, name="day"))


@pytest.mark.parametrize(
    "cells",
    [
        ["4. 3. 2024", "23. 3. 2024"],
        ["3/4/24", "3/23/24"],
        ["4 Mar 2024", "23 Mar 2024"],
        ["March 4, 2024", "March 23, 2024"],
        ["2024-03-04T00:00:00", "2024-03-23"],
        ["04.03.2024 00:00", "23.03.2024 00:00"],
    ],
)
def test_dates_with_one_format_are_read(cells):
    assert list(uq.read_dates(pd.Series(cells))) == list(
        pd.to_datetime(["2024-03-04", "2024-03-23"])
    )
    assert uq.describe_columns(pd.DataFrame({"day": cells})).kind.item() == "date"


def test_spans_of_years_are_no_dates():
    content = BytesIO(b"season,month\n2011-12,1987 Jan\n2012-13,1987 Feb\n")
    first = tables.load(content, dates=True).table.iloc[0]
    assert list(first) == ["2011-12", pd.Timestamp("1987-01-01")]


def test_a_date_is_no_number_with_thousands_and_one_option_settles_it():
    table = read(
        "day;rent\n01.03.2024;1.200\n02.03.2024;950\n", thousands=".", date_format="%d.%m.%Y"
    )
    assert (list(table.day.dt.month), list(table.rent)) == ([3, 3], [1200, 950])
    assert read("m,y\nJan-24,1\nFeb-24,2\n", date_format="%b-%y").m[0] == pd.Timestamp("2024-01-01")


@pytest.mark.parametrize("mark", [";", "\t", ","])
def test_a_point_that_may_mark_thousands_is_refused(mark):
    content = "area,rent\n50,950\n80,1.200\n".replace(",", mark)
    with pytest.raises(ValueError, match=r"'rent' holds '1\.200'.*thousands='\.'"):
        read(content)
    assert list(read(content, decimal=",", thousands=".").rent) == [950, 1200]
    assert list(read(content, decimal=".").rent) == [950, 1.2]
    with_decimals = content.replace("50" + mark, "50.5" + mark, 1)
    with pytest.raises(ValueError, match="thousands"):
        read(with_decimals)
    assert list(read(with_decimals.replace("1.200", "1.234")).rent) == [950, 1.234]


def test_decimal_commas_do_not_split_columns():
    content = "area, m2;rent, EUR\n50,5;400,25\n33,1;380,75\n"
    assert read(content).iloc[0].to_dict() == {"area, m2": 50.5, "rent, EUR": 400.25}


def test_codes_and_long_numbers_keep_their_digits():
    rows = "".join(f"{10**18 + k},{k:05}\n" for k in range(40))
    table = read(f"id,zip\n{rows},\n")
    assert (list(table.id - 10**18), table.zip.dtype) == (list(range(40)), "category")
    assert read(f"id,zip\n,00007\n{rows}").id.nunique() == 40


@pytest.mark.parametrize("foot", ["Total,-60,75\nMean,-6,7.5\n", "Mean,-6,7.5\n", "Total,-60,\n"])
def test_totals_and_means_are_refused_whatever_their_sign(foot):
    content = "town,a,b\n" + "".join(f"t{k},{-k - 1.5},{k + 3}\n" for k in range(10)) + foot
    with pytest.raises(ValueError, match=f"row 12.*skipfooter={foot.count(chr(10))}"):
        read(content)


def test_other_sheets_are_named_and_a_hidden_one_is_not_read(tmp_path):
    with pd.ExcelWriter(tmp_path / "flats.xlsx", engine="openpyxl") as book:
        for name, rows in {"old": 1, "1999": 3, "2000": 2}.items():
            CLEAN[:rows].to_excel(book, sheet_name=name, index=False)
        book.sheets["old"].sheet_state = "hidden"
        book.book.active = 1
    with pytest.warns(UserWarning, match="'1999' was read, and not 'old', '2000'"):
        assert len(uq.read_table(tmp_path / "flats.xlsx")) == 3
    assert len(uq.read_table(tmp_path / "flats.xlsx", sheet_name="2000")) == 2


def test_totals_above_the_data_are_refused():
    content = "shop,sales\nAll,465\n" + "".join(f"s{k},{k}\n" for k in range(1, 31))
    with pytest.raises(RefusalError, match="starts with totals"):
        read(content)
    assert len(read(content, keep_totals=True)) == 31


def test_a_bare_zero_is_no_sign_of_thousands():
    assert read("a,b\n7.250,0.5\n0,1.5\n5.131,2\n").a.tolist() == [7.25, 0, 5.131]


def test_a_time_may_end_in_utc():
    assert uq.read_dates(pd.Series(["2020-01-02 03:00:00 UTC"]))[0] == pd.Timestamp(2020, 1, 2, 3)


def test_sparse_counts_and_constants_are_no_totals():
    counts = pd.DataFrame(np.random.default_rng(0).poisson(0.1, (80, 200))).add_prefix("n")
    table = counts.assign(latitude=35.991944, rare=[1] * 6 + [0] * 73 + [6])
    assert_frame_equal(read(table.to_csv()), table)


def test_a_summary_that_its_value_does_not_betray_is_doubted():
    with pytest.warns(UserWarning, match="'town' has gaps only at the foot.*skipfooter=2"):
        read(flats().to_csv(index=False) + ",400\n,1999\n")


@pytest.mark.parametrize("form", ["{}m²", "{}.20 m2", "EUR {}", "R$ {}", "{} years"])
def test_a_unit_that_all_numbers_share_is_dropped(form):
    table = read(flats().assign(rent=flats().rent.map(form.format)).to_csv(index=False))
    assert list(table.rent // 1) == list(flats().rent)


def test_one_stray_cell_does_not_make_categories_of_a_measurement():
    with pytest.raises(ValueError, match=r"'rent' holds 'ca\. 900' in row 42"):
        read(FLATS + "3,ca. 900\n" + FLATS.partition("\n")[2])


@pytest.mark.parametrize("form", ["%m.%Y", "%m/%Y", "%Y%m%d", "%d%m%Y", "%d%b%Y", "%a %d %b %Y"])
def test_a_named_format_is_tried_on_every_column(form):
    days = pd.date_range("2023-01-01", periods=40, freq="MS")
    table = read(flats().assign(day=days.strftime(form)).to_csv(index=False), date_format=form)
    assert (list(table.day), list(table.rent)) == (list(days), list(flats().rent))


def test_codes_with_a_point_stay_apart():
    assert read("code,y\n01.1,1\n01.10,2\n").code.nunique() == 2


def test_a_sheet_of_notes_is_passed_over(tmp_path):
    with pd.ExcelWriter(tmp_path / "flats.xlsx") as book:
        pd.DataFrame({"Notes": ["From the survey"]}).to_excel(book, sheet_name="a", index=False)
        CLEAN.to_excel(book, sheet_name="b", index=False)
    assert_frame_equal(uq.read_table(tmp_path / "flats.xlsx"), CLEAN)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_without_its_mark_is_named(encoding, tmp_path):
    (file := tmp_path / "table.csv").write_bytes("a,b\n1,2\n3,4\n".encode(encoding))
    with pytest.raises(ValueError, match=encoding):
        uq.read_table(file)
    assert uq.read_table(file, encoding=encoding).b.tolist() == [2, 4]
