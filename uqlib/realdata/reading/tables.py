"""A reader's own file as a frame, with an account of how it was read."""

import re
import warnings
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype, is_list_like

from ..._engine import checks
from ..._engine.advice import Advice, RefusalError, spelled
from . import _grid
from ._cells import Column, as_text, decimal_mark, tidied
from ._file import faults_named, parser_of
from ._grid import Parser, Reading
from .dates import fits, looks_like_dates, read_dates

MOST_ROWS, MOST_COLUMNS = 200_000, 500  # For a report, which fits many models.
# pandas also takes "None" for a gap, which in a column of text is more often an answer.
_GAPS = ["", "NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NaN", "nan", "-nan", "NULL", "null"]
# These options of pandas say what cells mean. The others say where they are, or which are gaps.
_CONVERTING = {"parse_dates", "true_values", "false_values"}
_CONVERTED = "boolean", "datetime64"
_MEANING = {"decimal", "thousands", "dtype", "converters", "date_format", *_CONVERTING}


@dataclass(frozen=True)
class Loaded:
    """A table, how its file was read, and what the reader may want to have read otherwise."""

    table: pd.DataFrame
    names: tuple[Hashable, ...]  # Of all its columns, the ignored ones too.
    options: dict[str, Any] = field(default_factory=dict)  # With those that we chose.
    how: tuple[str, ...] = ()
    doubts: tuple[Advice, ...] = ()
    retyped: tuple[str, ...] = ()  # Codes that a spreadsheet may have turned from 3.10 into 3.1.


def read_table(
    file: Any,
    *,
    ignore: Sequence[Hashable] | Callable[[str], bool] = (),
    keep_totals: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """Read a CSV file or a workbook, and refuse one that could mean two things.

    The separator, the decimal mark and the header are found. A title, empty rows, an index with
    no name, spaces around text, and a unit that a whole column shares are dropped. NA, N/A, NaN
    and NULL are gaps. The word None stays text, and codes such as 00296 become categories. Of a
    workbook, the first visible sheet with a table is read, with a warning that names any others.

    Parameters
    ----------
    file : path or open file
        A workbook may be .xlsx, .xlsm, .xlsb, .xls or .ods.
    ignore : list of names, or function
        Columns to drop before anything is checked. A function is asked about each name.
    keep_totals : bool
        True if a first or last row that equals the sum or the mean of the others is real data.
    **options
        Those of ``pandas.read_csv`` or ``pandas.read_excel``, such as ``encoding="cp1252"``,
        ``dtype={"zip": str}`` or ``sheet_name="Data"``. They overrule what we would guess.
        ``date_format`` applies to every column of dates.

    Examples
    --------
    >>> from io import StringIO
    >>> read_table(StringIO("Flats in 1999\\narea;rent\\n50;412,5\\n;\\n"))
       area   rent
    0    50  412.5
    """
    loaded = load(file, ignore=ignore, keep_totals=keep_totals, **options)
    for doubt in loaded.doubts:
        warnings.warn(spelled(doubt), stacklevel=2)
    return loaded.table


def load(
    file: Any,
    *,
    ignore: Any = (),
    keep_totals: bool = False,
    codes: Sequence[Hashable] = (),
    dates: bool = False,
    limited: bool = False,
    **options: Any,
) -> Loaded:
    """`read_table`, with no warnings.

    Columns among `codes` stay as written. With `dates`, text that looks like dates must be read as
    dates. With `limited`, the limits of a report apply.
    """
    asked, options = dict(options), _as_meant(options)
    meaning = {name: options.pop(name) for name in _MEANING & set(options)}
    reading = Reading(options, check_size if limited else lambda rows, columns: None)
    with faults_named():
        parse = parser_of(file, reading)

    def parsed(**more: Any) -> pd.DataFrame:
        try:
            with faults_named():
                table = parse(**more)
        except (TypeError, IndexError, re.error) as error:  # Only pandas ran: an option is wrong.
            raise RefusalError("The file cannot be read with ", asked, f": {error}.") from error
        names = tidied(pd.Series(list(map(str, table))))
        names = list(names.fillna(names.index.to_series().map("Unnamed: {}".format)))
        _grid.require_distinct(names)
        return table.set_axis(names, axis=1).reset_index(drop=True)

    cells = _grid.data_rows(parsed(dtype=object).apply(tidied), reading)
    reading.check_size(len(cells), sum(~_grid.unnamed(cells)))
    grid = _grid.named_columns(_without(cells, ignore), reading)
    _grid.require_names(grid, reading)
    table = _typed(grid, parsed, meaning, codes, dates, reading)
    if not keep_totals:
        _grid.check_totals(table, reading)
    retyped = tuple(
        name
        for name in grid
        if name in codes and ("sheet_name" not in options or infer_dtype(grid[name]) != "string")
    )
    table = table.reset_index(drop=True)
    return Loaded(table, tuple(cells), options, tuple(reading.how), tuple(reading.doubts), retyped)


def _as_meant(options: dict[str, Any]) -> dict[str, Any]:
    """The options with our marks for gaps, and without the traces of a shell."""
    for name in {"sep", "decimal", "thousands"} & set(options):
        if (value := options.pop(name)) is not None:
            # The Command Prompt hands single quotes on, and a tab is hard to type.
            value = re.sub("^'(.+)'$", r"\1", value)
            options[name] = "\t" if value in ("\\t", "tab") else value
    if options.get("decimal", ".") not in (".", ","):
        raise RefusalError({"decimal": options["decimal"]}, " must be a point or a comma.")
    if options.get("thousands", ".") not in list(".,' ’\xa0\u202f"):
        said = " must be a point, a comma, an apostrophe or a space."
        raise RefusalError({"thousands": options["thousands"]}, said)
    more = [] if options.get("na_values") is None else options["na_values"]
    if "keep_default_na" in options or isinstance(more, dict):
        return options
    more = more if is_list_like(more) else [more]
    return options | {"keep_default_na": False, "na_values": [*_GAPS, *more]}


def check_size(rows: int, columns: int) -> None:
    if rows > MOST_ROWS or columns > MOST_COLUMNS:
        raise RefusalError(
            f"The table is past a report's limit of {MOST_ROWS:,} rows and {MOST_COLUMNS} columns. "
            f"Use {'a random sample of the rows' if rows > MOST_ROWS else 'fewer columns'}."
        )


def _without(table: pd.DataFrame, ignore: Any) -> pd.DataFrame:
    if callable(ignore):
        ignore = [name for name in table if ignore(name)]
    ignored = [ignore] if isinstance(ignore, str) else list(ignore)
    checks.has_columns(table, ignored, "ignore: file")
    return table.drop(columns=ignored)


def _typed(
    grid: pd.DataFrame,
    parsed: Parser,
    meaning: dict[str, Any],
    codes: Sequence[Hashable],
    dates: bool,
    reading: Reading,
) -> pd.DataFrame:
    """What the reader says of a column is trusted. The other columns are judged by their cells."""
    types, formats = meaning.get("dtype") or {}, meaning.get("date_format")
    types = types if isinstance(types, dict) else dict.fromkeys(grid, types)
    told = {*types, *meaning.get("converters", ())}
    found, free = {}, []
    for name, cells in grid.items():
        form = formats.get(name) if isinstance(formats, dict) else formats
        if name in codes or types.get(name) == "category":
            found[name] = as_text(cells).infer_objects().astype("category")
        elif name in told:
            continue
        elif (form and fits(as_text(cells), form)) or ((form or dates) and looks_like_dates(cells)):
            found[name] = read_dates(as_text(cells), date_format=form)
        else:
            free.append(Column(cells))
    given = meaning.get("decimal") or {".": ",", ",": "."}.get(meaning.get("thousands", ""))
    decimal = reading.options["decimal"] = given or decimal_mark(free, reading)

    if told & set(grid) - set(found) or _CONVERTING & set(meaning):
        theirs = parsed(**meaning)
        converted = {name for name in grid if infer_dtype(theirs[name]) in _CONVERTED}
        found = {name: theirs[name] for name in grid if name in told | converted} | found
    as_written = cache(partial(parsed, dtype=object, na_filter=False))
    for column in (each for each in free if each.name not in found):
        found[column.name] = column.typed(decimal, reading).infer_objects()
        if column.could_lack_a_code() and "NA" in list(as_written()[column.name]):
            said = f"Column {column.name!r} has NA, read as a gap. If it is a code, pass "
            reading.doubts.append((said, {"keep_default_na": False, "na_values": [""]}, "."))
    return pd.DataFrame({name: found[name].reindex(grid.index) for name in grid}, grid.index)


def split_table(
    table: pd.DataFrame, target: Hashable, *, groups: Hashable = None
) -> tuple[pd.DataFrame, pd.Series, pd.Series | None]:
    """Split a table into features, outcome and groups.

    Parameters
    ----------
    table : DataFrame
        Such as `read_table` returns.
    target : name
        The outcome's column. Rows with no outcome are dropped, with a warning.
    groups : name, optional
        The column that says which rows belong together. It is not a feature.

    Examples
    --------
    >>> X, y, groups = split_table(pd.DataFrame({"area": [50, 80], "rent": [400, 700]}), "rent")
    >>> list(X), y.name, groups
    (['area'], 'rent', None)
    """
    table = checks.features(table, "table")
    special = [target] if groups is None else [target, groups]
    checks.has_columns(table, special, "table")
    if gaps := table[target].isna().sum():
        rows = "1 row has" if gaps == 1 else f"{gaps} rows have"
        warnings.warn(f"{rows} no {target!r}. The results describe the other rows.", stacklevel=2)
    table = table[table[target].notna()]
    return table.drop(columns=special), table[target], None if groups is None else table[groups]
