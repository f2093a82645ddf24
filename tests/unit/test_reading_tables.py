from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from unit_support import NO_STRAY_WARNINGS

import uqlib as uq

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
    "byte-order mark": "\ufeff" + TEXT,
    "Windows line ends": TEXT.replace("\n", "\r\n"),
    "empty rows": f"\n{HEADER}\n,,,\n\n{BODY},,,\n",
    "empty columns": TEXT.replace("\n", ",,\n"),
    "a comma at the end of each row": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "spaces after commas": TEXT.replace(",", ", "),
    "spaces around text": TEXT.replace("Köln,1", " Köln ,1").replace("rent", "rent "),
}


@pytest.mark.parametrize("name", HARMLESS)
def test_harmless_differences_give_the_clean_table(name):
    assert_frame_equal(read(HARMLESS[name]), CLEAN, check_dtype=name != "empty rows")


# The file, the options that the reader has tried, what the message says, and what then works.
MISREAD = {
    "semicolons": (TEXT.replace(",", ";"), {}, "sep=';'", {"sep": ";"}),
    "tabs": (TEXT.replace(",", "\t"), {}, r"sep='\\t'", {"sep": "\t"}),
    "both German habits": (GERMAN, {}, "sep=';'.*decimal=','", {"sep": ";", "decimal": ","}),
    "decimal commas": (GERMAN, {"sep": ";"}, "'area'.*'50,5'.*decimal=", {"decimal": ","}),
    "a title": ("Flats\n" + TEXT, {}, "skiprows=", {"skiprows": 1}),
    "a title with commas": ("Flats,,,\n" + TEXT, {}, "skiprows=", {"skiprows": 1}),
    "a title with a comma": ("Flats, 1999\n" + TEXT, {}, "skiprows=", {"skiprows": 1}),
    "cp1252": (TEXT.encode("cp1252"), {}, "encoding='cp1252'", {"encoding": "cp1252"}),
    "utf-16": (TEXT.encode("utf-16"), {}, "encoding='utf-16'", {"encoding": "utf-16"}),
    "thousands": (TEXT.replace("1412.5", '"1,412.5"'), {}, "'1,412.5'.*thous", {"thousands": ","}),
    "a mark for gaps": (TEXT.replace(",,", ",?,"), {}, r"'area'.*'\?'.*na_v", {"na_values": "?"}),
    "totals": (TEXT + "Total,83.6,,2493.5\n", {}, "'Total'.*totals", {"nrows": 3}),
}


@pytest.mark.parametrize("name", MISREAD)
def test_a_misread_file_is_refused_with_a_remedy_that_works(name):
    content, tried, message, remedy = MISREAD[name]
    with pytest.raises(ValueError, match=message):
        read(content, **tried)
    assert_frame_equal(read(content, **tried, **remedy), CLEAN)


def test_row_numbers_with_no_name_are_no_feature():
    with pytest.raises(ValueError, match="index_col=0"):
        read(CLEAN.to_csv())
    assert_frame_equal(read(CLEAN.to_csv(), index_col=0), CLEAN)


def test_a_field_too_many_never_shifts_the_columns():
    with pytest.raises(ValueError, match="more fields"):
        read("id,area\n0,50,5\n1,81,2\n2,33,1\n")


def test_dates_that_look_like_numbers_may_be_kept_as_categories():
    content = "day,rent\n04.03.1999,1\n23.11.2004,2\n"
    with pytest.raises(ValueError, match=r"dtype={'day': 'category'}"):
        read(content)
    assert list(read(content, dtype={"day": "category"}).day) == ["04.03.1999", "23.11.2004"]


@pytest.mark.parametrize(("content", "message"), [("", "file is empty"), (HEADER, "no rows")])
def test_a_file_with_no_data_says_so(content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_a_split_drops_rows_with_no_outcome_and_keeps_groups_out_of_the_features():
    table = CLEAN.copy()
    with pytest.warns(UserWarning, match="1 rows have no 'area'"):
        X, y, groups = uq.split_table(table, "area", groups="town")
    assert_frame_equal(X, CLEAN.loc[[0, 2], ["id", "rent"]])
    assert (list(y), list(groups)) == ([50.5, 33.1], ["Köln", "Köln"])
    assert_frame_equal(table, CLEAN)


@pytest.mark.parametrize("unit", ["mm", "m²", "°C"])
def test_numbers_with_units_are_not_taken_for_categories(unit):
    with pytest.raises(ValueError, match=f"'area'.*'50.5 {unit}'.*units"):
        read(f"area,floor\n50.5 {unit},1st\n33 {unit},2nd\n")
    assert list(read("area,floor\n50.5,1st\n33,2nd\n").floor) == ["1st", "2nd"]


def test_a_row_of_totals_is_refused():
    content = "town,rent\n" + "".join(f"t{k},{k}.5\n" for k in range(6)) + "Summe,18\n"
    with pytest.raises(ValueError, match=r"totals.*'rent'.*skipfooter=1"):
        read(content)
    assert len(read(content, skipfooter=1, engine="python")) == 6
    assert len(read(content.replace("18", "19"))) == 7
