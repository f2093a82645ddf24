"""Where the table lies among a file's cells: below any title, and above any totals."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ..._engine.advice import Advice, RefusalError

HEAD = 100  # The rows that are looked at to find the header.
FOOT = 6  # The rows at the end in which summaries and notes are expected.

Parser: TypeAlias = Callable[..., pd.DataFrame]  # Reads the file, with further options of pandas.


@dataclass
class Reading:
    """The options for one file, with those that we chose, and what there is to say about it."""

    options: dict[str, Any]
    check_size: Callable[[int, int], None]  # Refuses too many rows or columns.
    how: list[str] = field(default_factory=list)
    doubts: list[Advice] = field(default_factory=list)
    rows: int = 0  # Below the header, the empty ones included.

    @property
    def above(self) -> int:
        """The lines that are skipped."""
        skipped = self.options.get("skiprows", 0)
        return skipped if isinstance(skipped, int) else 0

    def place(self, row: int) -> str:
        """A row of the grid, by the number that a spreadsheet gives it."""
        return f"row {self.above + row + 2:,}"

    def skipping_from(self, row: int) -> dict[str, int]:
        return {"skipfooter": self.rows - int(row) + self.options.get("skipfooter", 0)}


def has_digits_only(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[.,]?\d[\d.,]*", cell.strip()))


def _is_amount(cell: str) -> bool:
    """A number, but no year, which may well name a column."""
    return has_digits_only(cell) and not re.fullmatch(r"(19|20)\d\d(\.0)?", cell)


def require_distinct(names: list[str]) -> None:
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise RefusalError(f"The file has two columns named {twice[0]!r}; rename or delete one.")


def header_is_given(options: dict[str, Any]) -> bool:
    named = {"header", "names", "comment"} & set(options)
    return bool(named) or not isinstance(options.get("skiprows", 0), int)


def find_header(rows: Sequence[Sequence[str]], reading: Reading) -> int:
    """Which of a file's first rows holds the names. The option skiprows is moved on to it."""
    filled = {
        k: {j for j, cell in enumerate(row) if cell} for k, row in enumerate(rows) if any(row)
    }
    if not filled:
        raise RefusalError("The file is empty; check its name, and any skipped rows.")
    uses = np.bincount([j for columns in filled.values() for j in columns])
    usual = set(np.flatnonzero(uses > len(filled) / 2).tolist()) or {0}
    header = next(iter(filled))
    for k, columns in filled.items():
        # Columns on the left need no name, since pandas and R give none to their index.
        if max(usual) in columns and usual - set(range(min(columns))) <= columns:
            # A row of data under a header with gaps must not be taken for the header.
            names = not any(_is_amount(cell) for cell in rows[k])
            over_numbers = any(has_digits_only(cell) for row in rows[k + 1 :] for cell in row)
            after_titles = all(len(filled[j]) == 1 for j in filled if j < k)
            header = k if names and (over_numbers or after_titles) else header
            break
        if len(columns) > max(2, len(usual) / 2):
            break  # Too full for a title.
    if titles := [next(filter(None, rows[k])) for k in filled if k < header]:
        reading.how.append(f"What stands above the header was skipped, from {titles[0][:60]!r} on.")
    if "usecols" not in reading.options:
        # pandas would call a second y "y.1", and a copy of the outcome would become a feature.
        require_distinct([name for name in rows[header] if name])
    reading.options["skiprows"] = reading.above + header
    return header


def data_rows(cells: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """Without empty rows, and without the header that came along when two files were joined."""
    reading.rows = len(cells)
    empty = cells.isna().all(axis=1)
    same = cells.eq(cells.columns)
    again = (same | cells.isna()).all(axis=1) & (same.sum(axis=1) > 1)
    for rows, kind in (empty, "Empty rows"), (again, "Rows that repeat the header"):
        if rows.any():
            reading.how.append(f"{kind} were left out ({rows.sum():,}).")
    if (empty | again).all():
        raise RefusalError("The file has no rows below its header; check that it was saved whole.")
    return cells[~empty & ~again]


def unnamed(cells: pd.DataFrame) -> Any:
    return cells.columns.str.fullmatch(r"Unnamed: \d+(\.\d+)*")


def named_columns(cells: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """Without empty columns that have no name, and without the index that pandas and R write."""
    cells = cells.loc[:, ~unnamed(cells) | cells.notna().any()]
    while unnamed(cells)[:1].any() and cells.shape[1] > 1:
        first = cells.iloc[:, 0].astype(str)
        if not (first.is_unique or first.str.isdigit().all()):
            break
        reading.how.append(
            f"A first column with no name, which starts with {first.iloc[0][:60]!r}, was taken for "
            "the rows' labels and left out."
        )
        cells = cells.iloc[:, 1:]
    return cells


def require_names(cells: pd.DataFrame, reading: Reading) -> None:
    if unnamed(cells).any():
        raise RefusalError(
            f"A column has no name in {reading.place(-1)}. Name it, or leave it out with ",
            {"ignore": [cells.columns[unnamed(cells)][0]]},
            ". If the header stands further down, count the lines above it, as in ",
            {"skiprows": reading.above + 1},
            ".",
        )


def check_totals(table: pd.DataFrame, reading: Reading) -> None:
    """Refuse a summary at either end. Its label depends on the language, so its values tell."""
    numbers = table.select_dtypes(["integer", "floating"], exclude="timedelta").astype(float)
    numbers = numbers.mask(np.isinf(numbers))
    varied = numbers[: max(6, len(table) - FOOT)].nunique() >= 6  # Sparse counts add up by chance.
    if (sums := _are_sums(numbers.iloc[0][varied], numbers[1:])).any():
        said = f"The file starts with totals: {sums.idxmax()!r} is the sum of the rows below. "
        raise RefusalError(
            said, "Delete that row, or if it is real pass ", {"keep_totals": True}, "."
        )
    for k in range(max(6, len(table) - FOOT), len(table)):
        own = numbers.iloc[k][varied].dropna()
        above = numbers.iloc[:k][own.index]
        sums = _are_sums(own, above)
        # A real row can be near one mean by chance, but hardly near all.
        means = len(own) > 1 and ((own - above.mean()).abs() < 0.01 * above.std()).all()
        if sums.any() or means:
            name, what = (sums.idxmax(), "sum") if sums.any() else (own.index[0], "mean")
            raise RefusalError(
                f"The file ends in totals or means: in {reading.place(table.index[k])}, {name!r} "
                f"is the {what} of the rows above. Pass ",
                reading.skipping_from(table.index[k]),
                ", or if that row is real data ",
                {"keep_totals": True},
                ".",
            )
    # A median or a note cannot be told by its value, but it leaves columns empty.
    gaps = table.isna()
    for rows in range(1, FOOT + 1 if len(table) > 30 else 0):
        if (only_there := gaps[-rows:].all() & ~gaps[:-rows].any()).mean() > 1 / 3:
            said = f"Column {only_there.idxmax()!r} has gaps only at the foot of the file. If a "
            skip = reading.skipping_from(table.index[-rows])
            reading.doubts.append((said, "summary or a note stands there, pass ", skip, "."))


def _are_sums(row: pd.Series, others: pd.DataFrame) -> pd.Series:
    others = others[row.index]
    return np.isclose(row, others.sum(), 1e-4, 0) & (row.abs() > 2 * others.abs().max())
