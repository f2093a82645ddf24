"""What the cells of a column mean: numbers, codes, truth values, durations or text."""

import re
import unicodedata
from datetime import timedelta

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from ..._engine.advice import Advice, RefusalError
from ._grid import FOOT, Reading
from .dates import looks_like_dates

# By the decimal mark, a number with or without marks between its thousands.
_NUMBER = {
    mark: rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{other} ']\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)"
    r"(?:[eE][-+]?\d+)?|[-+]?[Ii]nf"
    for mark, other in (".,", ",.")
}
_PLAIN = str.maketrans("\xa0\u202f’−", "  '-")  # Nobody can tell these from the plain marks.
_GAP_AMONG_NUMBERS = r"(?i)none|null|nan|n[./]?a\.?|[.?]|#[A-Z/0]+[!?]"
_WITH_UNIT = (  # Such as $3, EUR 80, 12% or 39.1 mm.
    r"^([A-Z]{0,2}[$€£¥₹]|EUR|USD|GBP|CHF)? ?([-+]?\d(?:[\d.,' ]*\d)?) ?"
    r"([%$€£]|°?(?:/?[^\W\d]){1,10}[23]?)?$"
)
_DURATION = r"(-?\d+ days? \+?)?\d+:[0-5]\d:[0-5]\d(\.\d+)?|\d+ days"


def tidied(cells: pd.Series) -> pd.Series:
    """Text without spaces around it, and with one spelling of each accent."""
    plain = [
        unicodedata.normalize("NFC", x.strip().lstrip("\ufeff")) or np.nan
        if isinstance(x, str)
        else x
        for x in cells.tolist()
    ]
    return pd.Series(plain, cells.index, object, cells.name)


def as_text(cells: pd.Series) -> pd.Series:
    """The filled cells as text. Those of a workbook may be of any type."""
    cells = cells.dropna()
    if infer_dtype(cells) == "string":
        return cells
    text = [str(pd.Timedelta(x) if isinstance(x, timedelta) else x) for x in cells.tolist()]
    return pd.Series(text, cells.index, object, cells.name)


def _all(pattern: str, text: pd.Series) -> bool:
    return len(text) > 0 and all(map(re.compile(pattern).fullmatch, text.tolist()))


def _varied(text: pd.Series) -> bool:
    """A few doses, such as "5 mg" and "10 mg", serve well as categories. Many do not."""
    return bool(text.nunique() > min(10, len(text) / 2))


class Column:
    """The filled cells of one column, and the decimal marks under which all are numbers."""

    def __init__(self, cells: pd.Series) -> None:
        self.name, self.has_gaps = cells.name, cells.hasnans
        self.cells = cells = cells.dropna()
        # The text that would have to be numbers. A workbook may have said what its cells are.
        digits = as_text(
            cells if infer_dtype(cells) in ("string", "mixed", "mixed-integer") else cells[:0]
        )
        if not _all(r"[-.,\d]*\d", digits):
            digits = digits.str.translate(_PLAIN).str.replace("^-([$€£])", r"\1-", regex=True)
            digits = digits[~digits.str.fullmatch(_GAP_AMONG_NUMBERS).astype(bool)]
            if _varied(digits) and _all(_WITH_UNIT, digits) and not _all(_NUMBER["."], digits):
                parts = digits.str.extract(_WITH_UNIT)
                digits = parts[1] if len(parts[[0, 2]].drop_duplicates()) == 1 else digits
        self.digits = digits
        self.marks = [mark for mark in _NUMBER if _all(_NUMBER[mark], digits)]
        # A workbook's own numbers reach us with a point, whatever the text beside them has.
        self.stored = infer_dtype(cells) != "string" and float in map(type, cells.tolist())
        if self.stored:
            self.marks = ["."] if "." in self.marks and _all("[^,]*", digits) else []

    def typed(self, decimal: str, reading: Reading) -> pd.Series:
        decimal = "." if self.stored else decimal
        if decimal in self.marks:
            return self._numbers(decimal, reading)
        if infer_dtype(self.cells) in ("empty", "integer", "floating", "mixed-integer-float"):
            return pd.to_numeric(self.cells)
        if infer_dtype(self.cells) == "datetime":
            return pd.to_datetime(self.cells)
        text = as_text(self.cells)
        if _all("(?i)true|false", text):
            return text.str.lower() == "true"
        if _all(_DURATION, text):
            return pd.to_timedelta(text)
        if _varied(self.digits) and not looks_like_dates(text):
            self._check_strays(decimal, reading)
        return text

    def could_lack_a_code(self) -> bool:
        """NA is also Namibia, and North America."""
        return self.has_gaps and _all("[A-Z]{2}", self.digits)

    def _numbers(self, decimal: str, reading: Reading) -> pd.Series:
        text, joined = as_text(self.cells), "\n".join(self.digits.tolist())
        plain = re.sub(r"[. ']" if decimal == "," else r"[, ']", "", joined).replace(",", ".")
        whole = not re.search("[.eEiI]", plain)
        values = pd.Series(list(map(int if whole else float, plain.split())), self.digits.index)
        # Zeros in front mark a code, unless it is a day or a month. So do more digits than fit.
        padded = re.search(r"(?m)^0\d", joined) and not _all(r"[0-2]\d|3[01]", self.digits)
        if padded or (whole and values.abs().max() >= 2 ** (53 if self.has_gaps else 63)):
            return text.astype("category")
        if marks := list(text.drop(values.index).unique()):
            reading.how.append(f"In column {self.name!r}, {marks} were read as gaps.")
        if len(plain) < len("\n".join(written := text[values.index].tolist())):
            pairs = zip(written, plain.split(), strict=True)
            old, new = next(pair for pair in pairs if len(pair[0]) > len(pair[1]))
            reading.how.append(f"In column {self.name!r}, cells like {old!r} were read as {new}.")
        return values

    def _check_strays(self, decimal: str, reading: Reading) -> None:
        """A few stray cells must not turn a measurement into hundreds of categories."""
        is_number = self.digits.str.fullmatch(_NUMBER[decimal])
        if self.stored:
            is_number &= ~self.digits.str.contains(",")
        numbers, rest = self.digits[is_number], self.digits[~is_number]
        words = rest.nunique() <= 3 and not rest.str.contains(r"\d").any()
        few = (
            len(rest) <= max(1, len(numbers) / 50)
            or numbers.str.contains(decimal, regex=False).any()
        )
        remedy: Advice = ("Write all its numbers alike",)
        if self.marks:
            remedy = (f"The decimal mark is {decimal!r}, so write it alike in all columns",)
        elif numbers.nunique() <= rest.nunique() or not (words or few):
            if (
                self.digits.nunique() > 20
                and self.digits.str.strip("()<>~").str.match(_WITH_UNIT).mean() > 0.9
            ):
                said = f"Column {self.name!r} was read as text, for cells such as {rest.iloc[0]!r}."
                reading.doubts.append((f"{said} If it holds amounts, write them all alike.",))
            return
        elif rest.index[0] >= reading.rows - FOOT and rest.index[0] > numbers.index[-1]:
            remedy = "If totals or notes start there, pass ", reading.skipping_from(rest.index[0])
        elif words and rest.index[-1] > numbers.index[0]:
            remedy = "If that marks a gap, pass ", {"na_values": sorted(set(rest))}
        elif rest.index[-1] < numbers.index[0]:
            header = {"skiprows": reading.above + int(rest.index[-1]) + 1}
            remedy = "Mend it, or delete a row of units. If that row is the header, pass ", header
        raise RefusalError(
            f"Column {self.name!r} holds {rest.iloc[0][:60]!r} in {reading.place(rest.index[0])}, "
            "which is not a number. ",
            *remedy,
            ". If the column holds codes, pass ",
            {"dtype": {self.name: "category"}},
            ".",
        )


def decimal_mark(columns: list[Column], reading: Reading) -> str:
    """The mark that the file's numbers show. Alone, 1.200 could be 1.2 or 1200."""
    columns = [column for column in columns if not column.stored]
    shown = {column.marks[0] for column in columns if len(column.marks) == 1}
    sep = reading.options.get("sep", ",")
    decimal = next(iter(shown)) if len(shown) == 1 else "," if sep == ";" and shown else "."
    for column in (each for each in columns if len(each.marks) == 2):
        marked = column.digits[column.digits.str.contains("[.,]")]
        if marked.empty:
            continue
        mark = "." if "." in marked.iloc[0] else ","
        # No program writes decimals as 1.200 beside 950, whatever the other columns show.
        odd = marked.str.endswith("0").any() and len(marked) < (column.digits != "0").sum()
        if (odd and mark == decimal) or not (shown or (mark, sep) == (".", ",")):
            raise RefusalError(
                f"Column {column.name!r} holds {marked.iloc[0]!r}. If {mark!r} marks thousands, "
                "pass ",
                {"thousands": mark},
                ", and otherwise ",
                {"decimal": mark},
                ".",
            )
    if decimal == ",":
        reading.how.append("Numbers have a decimal comma.")
    return decimal
