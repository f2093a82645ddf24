"""Dates in text. A column is read with one format, or it is refused."""

import re
from functools import cache, partial
from itertools import product

import numpy as np
import pandas as pd

from ..._engine.advice import RefusalError

_MONTH = "(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
_TIME = r"([ T]\d{1,2}:\d\d.*)?"
_SHAPES = "|".join(
    [
        r"\d{4}[-/]\d{1,2}",
        r"\d{4}[- ]" + _MONTH,
        r"(0?[1-9]|1[0-2])[-/.](19|20)\d\d",
        r"(\d{4}|\d{1,2})([-/]|\. ?)\d{1,2}([-/]|\. ?)(\d{4}|\d{1,2})\.?" + _TIME,
        r"(\d{1,4}[-. ]{1,2})?" + _MONTH + r"[-,. \d]{3,}" + _TIME,
    ]
)
_ORDERS = ["%d_%m_%Y", "%m_%d_%Y", "%Y_%m_%d", "%d_%b_%Y", "%d_%B_%Y"]
_ORDERS += ["%b_%Y", "%B_%Y", "%Y_%b", "%Y_%m", "%m_%Y"]  # Months, with no day.
_DAYS = [
    *(order.replace("_", mark) for order, mark in product(_ORDERS, ["/", ".", "-", ". ", " "])),
    *["%b %d, %Y", "%B %d, %Y", "%b %d %Y", "%B %d %Y", "%d. %B %Y", "%d.%m.%Y."],
]
_CLOCKS = "", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p"


def looks_like_dates(values: pd.Series) -> bool:
    if values.dtype.kind != "O" or values.dropna().empty:
        return False
    text = pd.Series(values.dropna().unique()[:1000]).astype(str)
    spans = text.str.fullmatch(r"\d{4}[-/](00|1[3-9]|[2-9]\d)").any()  # Such as 1960-64.
    return not spans and bool(text.str.fullmatch(_SHAPES, case=False).mean() > 0.5)


def fits(text: pd.Series, date_format: str) -> bool:
    """Whether every cell is a date in this format. One cell is tried first, for speed."""
    return len(text) > 0 and not any(
        _dates(cells, date_format).hasnans for cells in (text.iloc[:1], text)
    )


def _dates(text: pd.Series, form: str) -> pd.Series:
    try:
        return pd.to_datetime(text, format=form, errors="coerce", utc=True).dt.tz_localize(None)
    except (ValueError, re.error) as error:
        raise RefusalError({"date_format": form}, f" is no format of dates: {error}.") from None


def read_dates(column: pd.Series, *, date_format: str | None = None) -> pd.Series:
    """Turn a column of text into dates, if one format and no other fits all of it.

    Parameters
    ----------
    column : Series
        Text such as 2024-03-31, 31.03.2024 or 3/31/2024. Dates and numbers stay as they are.
    date_format : str, optional
        Such as "%d/%m/%Y". It settles what is ambiguous.

    Examples
    --------
    >>> read_dates(pd.Series(["04.03.1999", "23.11.2004"])).dt.month.tolist()
    [3, 11]
    """
    if column.dtype.kind != "O" or column.isna().all():
        return column
    text = column.astype(str).astype(object).where(column.notna())
    text = text.str.strip().str.removesuffix(" UTC")
    name, example = f"Column {column.name!r}", text.dropna().iloc[0]
    read = cache(partial(_dates, text))

    if date_format is not None and read(date_format).count() == text.count():
        return read(date_format)

    forms = [day + clock for day, clock in product(_DAYS, _CLOCKS if ":" in example else [""])]
    # Without the day, a year of two digits could as well be a day: Jan-24.
    no_day = text.str.contains(r"(?:3[2-9]|[4-9]\d)$").any()
    forms += [form.replace("%Y", "%y") for form in forms if "%d" in form or no_day]
    some = text.dropna().iloc[np.linspace(0, text.count() - 1, 5).astype(int)]
    forms = [form for form in ["ISO8601", *forms] if _dates(some, form).count()]
    fitting = [form for form in forms if read(form).count() == text.count()]
    if date_format is not None:  # A file may have one column in its format, and one in ISO's.
        fitting = [form for form in fitting if form == "ISO8601"]
    if not fitting and (forms or date_format):
        best = date_format or max(forms, key=lambda form: read(form).count())
        odd = text[read(best).isna() & text.notna()].iloc[0]
        if not any(map(str.isdigit, odd)):
            raise RefusalError(
                f"{name} holds {odd!r}. If that marks a gap, pass ", {"na_values": [odd]}, "."
            )
        own = "give each column its own format, as in ", {"date_format": {column.name: "FORMAT"}}
        raise RefusalError(
            f"{name} holds {odd!r}, which is no date in the format {best!r}. Write all its dates "
            "alike, ",
            *((*own, ", ") if date_format else ()),
            "or if it holds codes pass ",
            {"dtype": {column.name: "category"}},
            ".",
        )
    if not fitting:
        form = "%b-%y" if example[0].isalpha() else "%d.%m.%y"
        raise RefusalError(
            f"{name} holds dates such as {example!r}, whose format is unclear. Name it, as in ",
            {"date_format": form},
            ". Months must be numbers or English names.",
        )
    if rivals := [form for form in fitting if not read(form).equals(read(fitting[0]))]:
        unclear = "day and year" if "%y" in rivals[0][:2] + fitting[0][:2] else "day and month"
        raise RefusalError(
            f"{name} holds dates such as {example!r}, whose {unclear} are unclear. Pass ",
            {"date_format": fitting[0]},
            " or ",
            {"date_format": rivals[0]},
            ".",
        )
    if "%y" in fitting[0] and read(fitting[0]).max().year > pd.Timestamp.now().year + 10:
        raise RefusalError(
            f"{name} holds years of two digits, which would reach {read(fitting[0]).max().year}. "
            "Write them in full, or if that is right pass ",
            {"date_format": fitting[0]},
            ".",
        )
    return read(fitting[0])
