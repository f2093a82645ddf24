"""The report's three tables, each a file or a frame: all rows, checked rows and deployed rows."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import pandas as pd
from pandas.api.types import infer_dtype

from ..._engine import checks
from ..._engine.advice import Advice, RefusalError
from .. import _sheet
from ..reading.tables import Loaded, check_size, load
from .options import READ, is_file, name_of

# These say how a computer writes its files, so they hold for every file. The rest are about one.
_SHARED = "decimal", "thousands", "encoding", "na_values", "keep_default_na", "date_format"


def open_table(options: SimpleNamespace, which: str, codes: Sequence[Hashable]) -> Loaded:
    """One of the three tables, without the ignored columns. Those among `codes` stay text."""
    table, own = getattr(options, which), dict(getattr(options, READ[which]) or {})

    def ignored(name: Hashable) -> bool:
        return name in options.ignore and name != options.time  # That still orders the rows.

    def for_this_file(advice: Advice) -> Advice:
        """An option of `read_table` reaches the report inside read=, or one of its relatives."""
        parts = (p if isinstance(p, str) or "ignore" in p else {READ[which]: p} for p in advice)
        return (f"{name_of(table)}: ", *parts)

    if is_file(table):
        shared = {name: each for name, each in (options.read or {}).items() if name in _SHARED}
        try:
            loaded = load(
                table, ignore=ignored, codes=codes, dates=True, limited=True, **shared | own
            )
            types = own["dtype"] if isinstance(own.get("dtype"), dict) else {}
            if unused := {name: types[name] for name in types if name not in loaded.names}:
                raise RefusalError({"dtype": unused}, " names no column.")
        except RefusalError as refusal:
            raise RefusalError(*for_this_file(refusal.args)) from None
        checks.features(loaded.table, name_of(table))
        loaded = replace(loaded, doubts=tuple(map(for_this_file, loaded.doubts)))
    else:
        frame = checks.frame(table, which)
        check_size(*frame.shape)
        kept = frame[[name for name in frame if not ignored(name)]].apply(_with_numbers)
        loaded = Loaded(checks.features(kept, which), tuple(frame))
    return loaded


def _with_numbers(column: pd.Series) -> pd.Series:
    """A database may hand over its numbers as Python objects."""
    kinds = "floating", "integer", "mixed-integer-float", "decimal"
    return pd.to_numeric(column) if infer_dtype(column) in kinds else column


def require(columns: Any, **named: Any) -> None:
    """Refuse an option that names a column which is not there."""
    columns = list(columns)
    for option, names in named.items():
        for name in names if isinstance(names, list) else [names]:
            if name is not None and name not in columns:
                asked = {option: [name] if isinstance(names, list) else name}
                some = checks.shown(columns[:40])
                raise RefusalError(asked, f" names no column; choose among {some}.")


def text_columns(table: pd.DataFrame) -> list[Hashable]:
    """These must stay text in the other files, even if they happen to hold only digits there."""
    kinds = {name: infer_dtype(table[name].astype(object)) for name in table}
    return [name for name, kind in kinds.items() if kind == "string"]


def checked_rows(
    options: SimpleNamespace, sheet: Loaded, table: pd.DataFrame
) -> tuple[pd.DataFrame, pd.Series | None]:
    """The checked columns that hold anything, and their rows' chances, by position in `table`."""
    if options.key is None:
        checked, chance = by_position(sheet.table, table), None
    else:
        keys = table[options.key].reset_index(drop=True)
        checked, chance = _sheet.read(sheet, keys)
    checked = checked.dropna(axis=1, how="all")
    if checked.empty:
        raise RefusalError(
            f"{name_of(options.checked)} has nothing filled in, apart from any ignored columns. "
            f"Put the true outcome in a column named {options.target!r}, a better measurement "
            "under the name of its feature, or a new feature under a new name."
        )
    return checked, chance


def by_position(some: Any, table: pd.DataFrame) -> Any:
    """Values that have the index of `table`, by the positions of their rows in it."""
    labels = pd.Series(table.index, name="index")
    return some.set_axis(_sheet.rows_of(some.index.to_series(name="index"), labels))
