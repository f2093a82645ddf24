"""A reader's own file: one pandas call, and a plain message where it was misread."""

import warnings
from collections.abc import Hashable
from typing import Any

import pandas as pd

from . import _checks

_REMEDIES = (
    "If the file has semicolons or tabs between its columns, pass sep=';' or sep='\\t' (and "
    "decimal=',' for decimal commas). If it has a title above the header, pass skiprows=."
)


def read_table(file: Any, **options: Any) -> pd.DataFrame:
    """Read a CSV file with ``pandas.read_csv``, and refuse a result that is plainly misread.

    Empty rows, and empty columns with no name, are dropped. Spaces around names and text go too.
    To pandas, the words NA and None are gaps: ``keep_default_na=False, na_values=""`` keeps them.

    Parameters
    ----------
    file : path or open file
    **options
        For pandas, such as ``sep=";"``, ``decimal=","``, ``skiprows=2`` or ``encoding="cp1252"``.

    Examples
    --------
    >>> from io import StringIO
    >>> read_table(StringIO("area;rent\\n50;412,5\\n;\\n"), sep=";", decimal=",")
       area   rent
    0  50.0  412.5
    """
    try:
        # Left to itself, pandas takes fields that the header does not name for an index.
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "Length of header", pd.errors.ParserWarning)
            table = pd.read_csv(file, **{"index_col": False, "skipinitialspace": True, **options})
    except pd.errors.ParserWarning:
        raise ValueError(f"file has more fields than its first line names. {_REMEDIES}") from None
    except pd.errors.ParserError as error:
        raise ValueError(
            f"file has lines of unequal length ({str(error).strip()}). {_REMEDIES}"
        ) from None
    except pd.errors.EmptyDataError:
        raise ValueError("file is empty; check its name, and any skiprows=.") from None
    except UnicodeDecodeError as error:
        raise ValueError(
            f"file is not {error.encoding} text. Save it as CSV in UTF-8, or name its encoding: "
            "encoding='cp1252' and encoding='utf-16' are common on Windows."
        ) from None
    if table.shape[1] == 1:
        raise ValueError(
            f"file has the header {list(table.columns)}, which misses columns. {_REMEDIES}"
        )
    table = table.dropna(how="all").rename(columns=lambda name: str(name).strip())
    table = table.replace(r"(?<=\S)\s+$", "", regex=True)
    unnamed = table.columns.str.fullmatch(r"Unnamed: \d+|")
    if (filled := unnamed & table.notna().any().to_numpy()).any():
        raise ValueError(
            f"file has no name for column {filled.argmax() + 1}. If it has a title above the "
            "header, pass skiprows=. If that column only numbers the rows, pass index_col=0."
        )
    table = _checks.features(table.loc[:, ~unnamed].reset_index(drop=True).infer_objects(), "file")
    _refuse_totals(table)
    return table


def _refuse_totals(table: pd.DataFrame) -> None:
    """Told by its sums, since the word for it depends on the language."""
    for name, values in table.select_dtypes("number").astype(float).items():
        above, last = values.iloc[:-1], values.iloc[-1]
        if above.min() >= 0 and (above > 0).sum() >= 5 and abs(last / above.sum() - 1) < 1e-6:
            raise ValueError(
                f"file ends in a row of totals: its {name!r} is the sum of the column. Delete "
                "that row, or pass skipfooter=1 and engine='python'."
            )


def split_table(
    table: pd.DataFrame, target: Hashable, *, groups: Hashable = None
) -> tuple[pd.DataFrame, pd.Series, pd.Series | None]:
    """Split a table into features, outcome and groups.

    Rows with no outcome are dropped, with a warning. The column of groups is not a feature.

    Examples
    --------
    >>> X, y, groups = split_table(pd.DataFrame({"area": [50, 80], "rent": [400, 700]}), "rent")
    >>> list(X), y.name, groups
    (['area'], 'rent', None)
    """
    table, special = (
        _checks.features(table, "table"),
        [target] if groups is None else [target, groups],
    )
    _checks.has_columns(table, special, "table")
    if gaps := table[target].isna().sum():
        warnings.warn(
            f"{gaps} rows have no {target!r} and were dropped. The results describe the others.",
            stacklevel=2,
        )
    table = table[table[target].notna()]
    return table.drop(columns=special), table[target], None if groups is None else table[groups]
