"""Where input enters the library. A refusal names the argument, the fault and the remedy."""

import re
from collections.abc import Hashable, Sequence
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Seed: TypeAlias = int | np.random.Generator | None

MAX_CLASSES = 50
_NUMBER_AS_TEXT = re.compile(  # As people write one: "1 412,5", "$3", "12%" or "39.1 mm".
    r"\s*[-+−]?[$€£]?\s*\d[\d.,'\s]*(?:[eE][-+]?\d+)?(?:\s*[%$€£]|\s°?[^\W\d]{1,3})?\s*"
)


def count(value: Any, name: str, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}; pass an int.")
    if int(value) < least:
        raise ValueError(f"{name} is {value}; raise it to {least} or more.")
    return int(value)


def number(value: Any, name: str, low: float = -np.inf, high: float = np.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}; pass a float.")
    if not (np.isfinite(float(value)) and low <= float(value) <= high):
        raise ValueError(f"{name} is {value}; give a finite number from {low:g} to {high:g}.")
    return float(value)


def level(value: Any) -> float:
    if not 0 < number(value, "level") < 1:
        raise ValueError(f"level is {value}; give a share between 0 and 1, such as 0.9 for 90%.")
    return float(value)


def array(values: Any, name: str, low: float = -np.inf, high: float = np.inf) -> Floats:
    """Finite floats within bounds, of any shape."""
    if isinstance(values, pd.Series | pd.DataFrame):
        result = numeric(frame(values, name), name).reshape(values.shape)
    else:
        try:
            raw = np.asarray(values)
            # numpy would cast these without a word: dates to nanoseconds, for one.
            if raw.dtype.kind in "cmM":
                raise TypeError(f"its type is {raw.dtype}")
            result = raw.astype(float, copy=False)
            if np.ma.is_masked(values):
                result = np.where(values.mask, np.nan, result)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{name} must hold only numbers ({error}); convert it.") from None
    if not result.size:
        raise ValueError(f"{name} is empty; pass at least one value.")
    if bad := np.count_nonzero(~np.isfinite(result)):
        raise ValueError(f"{name} has {bad} missing or infinite values; drop or fill them.")
    if (outside := (result < low) | (result > high)).any():
        raise ValueError(
            f"{name} holds {result[outside][0]:g}; keep its values from {low:g} to {high:g}."
        )
    return result


def probabilities(values: Any, name: str) -> Floats:
    """Distributions along the last axis."""
    result = array(values, name, 0, 1 + 1e-12)
    if not result.ndim:
        raise ValueError(f"{name} is one number; give a probability for each class or group.")
    sums = np.atleast_1d(result.sum(axis=-1))
    if (off := abs(sums - 1) > 1e-6).any():
        where = " in each row" if result.ndim > 1 else ""
        raise ValueError(f"{name} must sum to 1{where}, not {sums[off][0]:.7g}; normalise it.")
    return result


def confusion(values: Any, classes: Sequence[Hashable]) -> Floats:
    """A matrix of P(label | truth), with the truth in the rows, in the order of `classes`."""
    if isinstance(values, pd.DataFrame):
        if not set(values.index) == set(values.columns) == set(classes):
            raise ValueError(
                f"confusion has rows {list(values.index)} and columns {list(values.columns)}; "
                f"name both by the classes {list(classes)}."
            )
        values = values.reindex(index=list(classes), columns=list(classes))
    values = array(values, "confusion")
    if values.shape != (len(classes),) * 2:
        raise ValueError(
            f"confusion has shape {values.shape}; give a row and a column for each of the "
            f"{len(classes)} classes."
        )
    return probabilities(values, "confusion (a row for each true class)")


def frame(values: Any, name: str) -> pd.DataFrame:
    """A table with rows and distinct column names; a vector becomes one column."""
    if isinstance(values, str):
        raise TypeError(f"{name} is the text {values!r}; pass the values, as in table[{values!r}].")
    try:
        table = values if isinstance(values, pd.DataFrame) else pd.DataFrame(values)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} is not a table ({error}); pass a DataFrame or a list.") from None
    if not len(table):
        raise ValueError(f"{name} has no rows; pass at least one.")
    if not table.columns.is_unique:
        twice = table.columns[table.columns.duplicated()][0]
        raise ValueError(f"{name} has two columns named {twice!r}; rename one.")
    return table


def numeric(table: pd.DataFrame, name: str, gaps: bool = False) -> Floats:
    """The finite numbers of a table, or a refusal that names the column at fault."""
    for column, kind in table.dtypes.items():
        if kind.kind in "biuf":
            continue
        values = table[column].dropna()
        text = values[[not isinstance(value, Real | np.bool_) for value in values]]
        if len(text):
            raise ValueError(
                f"{name}: column {column!r} holds {_unreadable(text)!r}, which is not a number. "
                "Encode it, or read the file again with the right sep= and decimal=."
            )
    result: Floats = table.to_numpy(dtype=float, na_value=np.nan)
    if not gaps and not np.isfinite(result).all():
        bad = (~np.isfinite(result)).sum(axis=0)
        raise ValueError(
            f"{name}: column {table.columns[bad.argmax()]!r} has {bad.max()} missing or infinite "
            "values; drop those rows or fill them."
        )
    return result


def _unreadable(text: pd.Series) -> Any:
    """The cell most likely to have turned a column of numbers into text."""
    return text.iloc[pd.to_numeric(text.astype(str), errors="coerce").isna().argmax()]


def features(values: Any, name: str) -> pd.DataFrame:
    """A table for an estimator: text and gaps may stay, misread numbers and infinities may not."""
    table = frame(values, name)
    for column, cells in table.items():
        if cells.dtype.kind == "f" and (bad := np.isinf(cells).sum()):
            raise ValueError(f"{name}: column {column!r} has {bad} infinite values; replace them.")
        if cells.dtype.kind != "O" or isinstance(cells.dtype, pd.CategoricalDtype):
            continue
        text = cells[[isinstance(cell, str) for cell in cells]].astype(str)
        if len(text) and text.str.count("[;\t]").min() and len(table.columns) == 1:
            raise ValueError(
                f"{name}: its one column {column!r} holds whole lines such as {text.iloc[0]!r}; "
                "read the file again with the right sep=."
            )
        if len(text) and text.map(_NUMBER_AS_TEXT.fullmatch).notna().mean() > 0.5:
            raise ValueError(
                f"{name}: column {column!r} holds numbers as text, such as {_unreadable(text)!r}. "
                "Read the file again with decimal=, thousands= or na_values=, and without any "
                f"units or totals. For codes or dates, pass dtype={{{column!r}: 'category'}}."
            )
    return table


def column(values: Any, name: str, beside: Any) -> pd.Series:
    """One value for each row of the caller's table `beside`, never paired against its index."""
    table = frame(values, name)
    if table.shape[1] != 1:
        raise ValueError(f"{name} has {table.shape[1]} columns; pass one.")
    if len(table) != len(frame(beside, "X")):
        raise ValueError(
            f"{name} has {len(table)} rows and X has {len(frame(beside, 'X'))}; pass the same rows."
        )
    same_index(values, name, beside, "X")
    result = table.iloc[:, 0].reset_index(drop=True)
    return result.rename(name) if result.name == 0 else result


def same_index(values: Any, name: str, other: Any, other_name: str) -> None:
    labelled = pd.Series | pd.DataFrame
    both = isinstance(values, labelled) and isinstance(other, labelled)
    if both and not values.index.equals(other.index):
        raise ValueError(
            f"{name} and {other_name} have different indexes, or the same in another order; "
            f"align them first, as in {name}.loc[{other_name}.index]."
        )


def same_labels(**given: Any) -> None:
    """For arguments that broadcast: any names along their last axes, and their rows, must agree."""
    for axis in -1, -2:
        named = [
            (name, each.axes[axis])
            for name, each in given.items()
            if isinstance(each, pd.Series | pd.DataFrame) and each.ndim >= -axis
        ]
        for name, labels in named[1:]:
            if not labels.equals(named[0][1]):
                raise ValueError(
                    f"{name} and {named[0][0]} have different indexes or columns, or the same in "
                    "another order; align them first, with reindex."
                )


def broadcast(**shapes: tuple[int, ...]) -> None:
    try:
        np.broadcast_shapes(*shapes.values())
    except ValueError:
        raise ValueError(
            f"The leading axes do not match: {shapes}; make them equal, or of length 1."
        ) from None


def regression_data(X: Any, y: Any) -> tuple[list[Hashable], Floats, Floats]:
    """Column names, features and outcome, all finite numbers."""
    table = frame(X, "X")
    return list(table.columns), numeric(table, "X"), array(column(y, "y", X), "y")


def has_columns(table: pd.DataFrame, wanted: Sequence[Hashable], name: str) -> None:
    if absent := [each for each in wanted if each not in table.columns]:
        raise ValueError(
            f"{name} has no column {absent[0]!r}; its columns are {list(table.columns)}. "
            "Check the name, or add the column."
        )


def new_rows(at: Any, columns: Sequence[Hashable], name: str = "at") -> pd.DataFrame:
    """Rows with the given columns: matched by name where both have names, else by position."""
    named = list(columns) != list(range(len(columns)))
    labelled = isinstance(at, pd.DataFrame | pd.Series | dict)
    if isinstance(at, pd.Series) and len(columns) > 1 and not named:
        at = at.to_frame().T.infer_objects()
    elif isinstance(at, pd.Series) and named and set(columns) & set(at.index):
        at = [at.to_dict()]
    elif isinstance(at, dict) and all(map(np.isscalar, at.values())):
        at = [at]
    elif not labelled:
        cells = at if isinstance(at, np.ndarray) else np.array(at, dtype=object)
        # Through a list, so that a row of numbers and text keeps the type of each.
        if cells.ndim < 2 and all(map(np.isscalar, cells.flat)):
            at = cells.reshape((-1, 1) if len(columns) == 1 else (1, -1)).tolist()
    table = frame(at, name)
    if labelled and list(table.columns) == list(columns):
        return table.copy(deep=False)  # Selecting by name is slow enough to show in the loop.
    if named and list(table.columns) != list(range(table.shape[1])):
        has_columns(table, columns, name)
        return table[list(columns)]
    if table.shape[1] != len(columns):
        raise ValueError(
            f"{name} has {table.shape[1]} columns; give {len(columns)}, one for each feature."
        )
    if labelled and set(table.columns) == set(columns):
        return table[list(columns)]
    return table.set_axis(list(columns), axis=1)


def encode_classes(labels: pd.Series, name: str) -> tuple[NDArray[np.intp], pd.Index]:
    """Codes from 0 (-1 for a gap), and the classes that occur, sorted."""
    codes, found = pd.factorize(labels, sort=True)
    if len(found) > MAX_CLASSES:
        raise ValueError(
            f"{name} has {len(found)} distinct values and the limit is {MAX_CLASSES} classes. "
            "If it is a measurement, bin it or use a regressor."
        )
    return codes, pd.Index(list(found))


def class_outcome(y: pd.Series) -> tuple[pd.Series, pd.Index]:
    """An outcome with no gaps, in a type that estimators take, and its classes."""
    codes, classes = encode_classes(y, "y")
    if gaps := np.count_nonzero(codes < 0):
        raise ValueError(f"y has {gaps} missing values; drop those rows.")
    return pd.Series(classes[codes]), classes
