"""The sheet of rows to check: written by `uqlib choose`, filled in by people, and read back.

People keep these sheets, so every format must open for ever. Each is a CSV file or a workbook.

Format 1 has the key, the column `CHANCE`, and any further columns.
Format 2, for rows chosen by class, adds the column `CLASS`, as in "class 2 (150 rows)". It gives
the size of the row's class in the table, so the weights survive when rows are deleted or added,
and when the chances are rounded.
"""

import re
from collections.abc import Hashable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
from openpyxl import Workbook
from openpyxl.utils.exceptions import IllegalCharacterError

from .._engine.advice import RefusalError
from .reading.tables import Loaded
from .sampling import chances_by_class, class_sizes

CHANCE, CLASS = "uqlib_chance", "uqlib_class"
_SUFFIXES = ".csv", ".tsv", ".txt", ".xlsx"
_FORMULA = re.compile(r"[=+\-@\t\r]")


def write(
    path: Path, keys: pd.Series, chance: pd.Series, fill: Sequence[str], options: dict[str, Any]
) -> None:
    """`chance` is from `choose_rows`, and `fill` names the empty columns."""
    columns = {keys.name: keys[chance.index].astype(str), CHANCE: chance.round(10)}
    if len(sizes := class_sizes(chance)) > 1:
        names = {each: f"class {k} ({sizes[each]} rows)" for k, each in enumerate(sizes, 1)}
        columns[CLASS] = chance.map(names)
    save(path, pd.DataFrame(columns | dict.fromkeys(fill)), options)


def check_name(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise RefusalError(
            f"{path.name} is no kind of file that we write; end it in .csv or .xlsx."
        )


def save(path: Path, table: pd.DataFrame, options: dict[str, Any]) -> None:
    """Text stays text. A CSV file gets the separator, decimal mark and encoding in `options`."""
    check_name(path)
    try:
        if path.suffix.lower() == ".xlsx":
            _save_workbook(path, table)
        else:
            _save_text(path, table, options)
    except (IllegalCharacterError, UnicodeEncodeError) as error:
        raise RefusalError(
            f"{path.name} cannot hold a character in the names or keys; try the other of .csv and "
            f".xlsx. {error}"
        ) from None


def _save_workbook(path: Path, table: pd.DataFrame) -> None:
    book = Workbook()
    for row in [list(table), *table.astype(object).where(table.notna(), None).to_numpy()]:
        book.worksheets[0].append(list(row))
    for cell in (cell for row in book.worksheets[0].iter_rows() for cell in row):
        if isinstance(cell.value, str):  # Or a key such as =1+1 would be a formula.
            cell.data_type, cell.number_format = "s", "@"
    book.save(path)


def _save_text(path: Path, table: pd.DataFrame, options: dict[str, Any]) -> None:
    same = {name: options[name] for name in ("sep", "decimal", "encoding") if name in options}
    if path.suffix.lower() == ".tsv" or len(same.get("sep") or "") != 1:
        same["sep"] = "\t" if path.suffix.lower() == ".tsv" else ","
    encoding = same.pop("encoding", None)
    text = table.astype(object).map(_inert).rename(columns=_inert).to_csv(index=False, **same)
    # Excel needs the byte-order mark to recognise UTF-8. Plain ASCII is better off without.
    path.write_bytes(text.encode(encoding or ("utf-8" if text.isascii() else "utf-8-sig")))


def _inert(cell: Any) -> Any:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    runs = isinstance(cell, str) and _FORMULA.match(cell) and not re.fullmatch(r"-[\d.]+", cell)
    return f"'{cell}" if runs else cell


def _as_typed(cell: Hashable) -> Hashable:
    """Undo `_inert`."""
    marked = isinstance(cell, str) and cell.startswith("'") and _FORMULA.match(cell[1:])
    return str(cell)[1:] if marked else cell


def codes(key: Hashable) -> list[Hashable]:
    """The columns of a sheet that must be read as they are written."""
    return [key, _inert(key), CHANCE, CLASS]


def read(sheet: Loaded, keys: pd.Series) -> tuple[pd.DataFrame, pd.Series | None]:
    """The checked columns and the rows' chances, both by the index of the whole table's `keys`."""
    table, key = sheet.table.rename(columns=_as_typed), keys.name
    if key not in table:
        raise RefusalError({"key": key}, f" names no column of the checked rows: {list(table)}.")
    retyped = key in map(_as_typed, sheet.retyped) or table[key].dtype.kind in "iuf"
    table = table.set_axis(rows_of(table[key], keys, retyped=retyped)).drop(columns=key)
    design = table.filter([CHANCE, CLASS])
    checked = table.drop(columns=list(design))
    if not checked.index.is_unique:  # Two sheets were joined, and may have rows in common.
        by_row = checked.groupby(level=0, sort=False)
        if (differ := (by_row.nunique() > 1).any(axis=1)).any():
            raise RefusalError(
                f"The checked rows have the key {str(keys[differ.idxmax()])!r} twice, with "
                "different answers; keep one."
            )
        checked = by_row.first()
    if design.columns.empty:
        return checked, None
    read_design = _from_classes if CLASS in design else _from_chances
    return checked, read_design(design, len(keys))


def _from_classes(design: pd.DataFrame, rows: int) -> pd.Series:
    classes = design[CLASS].astype(str)
    sizes = classes.str.extract(r"^class \d+ \((\d+) rows\)$")[0]
    if sizes.isna().any():
        raise RefusalError(
            f"{CLASS!r} is not as uqlib choose wrote it in {sizes.isna().sum():,} rows. Rows that "
            "were chosen in another way cannot be added to this sheet; take them out."
        )
    by_class = dict(zip(classes, sizes.astype(int), strict=True))
    if (total := sum(by_class.values())) != rows:
        raise RefusalError(
            f"The sheet's classes have {total:,} rows in all, but the table has {rows:,}. Keep "
            "rows of every class, join only sheets that were chosen by the same column, and use "
            "the table that they were chosen from."
        )
    return chances_by_class(classes[~classes.index.duplicated()], by_class)


def _from_chances(design: pd.DataFrame, rows: int) -> pd.Series:
    # A chance has no thousands, so it can be read with either decimal mark.
    chance = pd.to_numeric(design[CHANCE].astype(str).str.replace(",", "."), errors="coerce")
    if not (chance > 0).all():
        raise RefusalError(
            f"{CHANCE!r} needs a number above 0 in every row; put back what uqlib choose wrote."
        )
    equal, chance = chance.nunique() == 1, chance[~chance.index.duplicated()].rename("chance")
    # Equal chances give equal weights, whichever rows are left. Others need the whole list.
    if not equal and abs((total := (1 / chance).sum()) / rows - 1) > 0.002:
        raise RefusalError(
            f"By {CHANCE!r} the sheet stands for {total:,.0f} rows, but the table has {rows:,}. "
            "Rows were deleted or added, or the chances were rounded, so the weights are lost. "
            "Copy the answers into the sheet as it was written, with its unfilled rows. If the "
            f"rows were not chosen by class, it is enough to delete the column {CHANCE!r}."
        )
    return chance


def require_keys(keys: pd.Series) -> None:
    if keys.isna().any() or not keys.is_unique:
        fault = "a gap" if keys.isna().any() else f"{str(keys[keys.duplicated()].iloc[0])!r} twice"
        raise RefusalError(
            f"The key {keys.name!r} has {fault} in the table; it must differ in every row. If no "
            "column does, add one that numbers the rows."
        )


def _as_saved(key: str) -> str:
    """What a spreadsheet makes of a key that looks like a number: 7 of 007, and 3.1 of 3.10."""
    with suppress(ValueError):
        return f"{float(key.replace(',', '.').replace('_', ' ')):.15g}"
    return key


def rows_of(some: pd.Series, keys: pd.Series, *, retyped: bool = False) -> pd.Index:
    """The table's rows that have these keys, which a spreadsheet may have `retyped` as numbers."""
    require_keys(keys)
    if some.isna().any():
        raise RefusalError(f"A checked row has no {keys.name!r}; fill it in, or delete the row.")
    known, wanted = keys.astype(str), some.astype(str)
    wanted = wanted.where(wanted.isin(known), wanted.map(_as_typed))
    # One key that a spreadsheet would have changed shows that none did.
    intact = not retyped or wanted.str.fullmatch(r"0\d+|\d+[.,]\d+0|\d{16,}").any()
    if not (intact and wanted.isin(known).all()):
        known, wanted = known.map(_as_saved), wanted.map(_as_saved)
    remedy = "Keys stay as they are in a sheet that uqlib choose writes as .xlsx."
    if len(unknown := some[~wanted.isin(known).to_numpy()]):
        raise RefusalError(
            f"The checked rows have the key {str(unknown.iloc[0])!r}, which the table lacks. A "
            f"spreadsheet may have changed it. {remedy}"
        )
    known = known[known.isin(wanted)]
    if not known.is_unique:
        twins = keys[known.index[known == known[known.duplicated()].iloc[0]]].astype(str).tolist()
        raise RefusalError(
            f"A spreadsheet saves the keys {twins[0]!r} and {twins[1]!r} alike, so we cannot tell "
            f"which row was checked. {remedy}"
        )
    return known.index[pd.Index(known).get_indexer(wanted)]
