"""Where input enters the library. A refusal names the argument, the fault and the remedy."""

from collections.abc import Hashable, Sequence
from numbers import Integral, Real
from typing import Any, TypeAlias

import narwhals as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from .advice import RefusalError

Floats: TypeAlias = NDArray[np.float64]
Rows: TypeAlias = NDArray[np.intp]  # Positions in a table.
Classes: TypeAlias = Sequence[Hashable] | None  # None for an outcome that is a number.
Seed: TypeAlias = int | np.random.Generator | None

MAX_CLASSES = 50


def shown(value: Any) -> str:
    """A value as the reader would type it: 2941, and not np.int64(2941)."""
    if isinstance(value, list | tuple | pd.Index | np.ndarray):
        return f"[{', '.join(map(shown, value))}]"
    return repr(value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value)


def count(value: Any, name: str, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {shown(value)}; pass an int.")
    if int(value) < least:
        raise RefusalError(f"{name} is {value}; raise it to {least} or more.")
    return int(value)


def number(value: Any, name: str, low: float = -np.inf, high: float = np.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {shown(value)}; pass a float.")
    if not (np.isfinite(float(value)) and low <= float(value) <= high):
        raise RefusalError(f"{name} is {value}; give a finite number from {low:g} to {high:g}.")
    return float(value)


def level(value: Any) -> float:
    if not 0 < number(value, "level") < 1:
        raise RefusalError(f"level is {value}; give a share between 0 and 1, such as 0.9 for 90%.")
    return float(value)


def array(values: Any, name: str, low: float = -np.inf, high: float = np.inf) -> Floats:
    """Finite floats within bounds, of any shape."""
    values = as_pandas(values)
    if isinstance(values, pd.Series) and values.dtype == np.float64:
        values = values.to_numpy()  # The common case, and called once for each data set.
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
            raise RefusalError(f"{name} must hold only numbers ({error}); convert it.") from None
    if not result.size:
        raise RefusalError(f"{name} is empty; pass at least one value.")
    if bad := np.count_nonzero(~np.isfinite(result)):
        raise RefusalError(f"{name} has {bad} missing or infinite values; drop or fill them.")
    if (outside := (result < low) | (result > high)).any():
        raise RefusalError(
            f"{name} holds {result[outside][0]:g}; keep its values from {low:g} to {high:g}."
        )
    return result


def vector(
    values: Any, name: str, low: float = -np.inf, high: float = np.inf, rows: int | None = None
) -> Floats:
    """One finite number for each row. A table of several columns is refused, not flattened."""
    result = np.atleast_1d(array(values, name, low, high))
    if result.shape[1:] not in [(), (1,)] or rows not in (None, len(result)):
        count = "" if rows is None else f" of {rows}"
        raise RefusalError(f"{name} has shape {result.shape}; give one number for each row{count}.")
    return result.reshape(len(result))


def per_row(
    rule: Any, name: str, X: pd.DataFrame, *more: Any, low: float = -np.inf, high: float = np.inf
) -> Floats:
    """A constant, a column, or what a function gives for a copy of X, as a number for each row."""
    values = rule(X.copy(), *(each.copy() for each in more)) if callable(rule) else rule
    if np.ndim(values) == 0:
        return np.broadcast_to(array(values, name, low, high), len(X))
    return vector(in_order(values, name, X.index), name, low, high, rows=len(X))


def in_order(values: Any, name: str, index: pd.Index) -> Any:
    """Values that have an index are matched by it. Others go by position."""
    if not isinstance(values, pd.Series | pd.DataFrame) or values.index.equals(index):
        return values
    if values.index.is_unique and index.isin(values.index).all():
        return values.loc[index]
    if values.index.equals(pd.RangeIndex(len(index))):  # As pd.Series(array) has.
        return values
    raise RefusalError(f"{name} has an index that does not match the rows'; keep the index of X.")


def has_methods(thing: Any, name: str, *methods: str) -> None:
    for method in methods:
        if not callable(getattr(thing, method.partition("(")[0], None)):
            raise TypeError(
                f"{name} is a {type(thing).__name__}, which has no {method}; add that method, or "
                "use Regression or Classification."
            )


def probabilities(values: Any, name: str) -> Floats:
    """Distributions along the last axis."""
    result = array(values, name, 0, 1 + 1e-12)
    if not result.ndim:
        raise RefusalError(f"{name} is one number; give a probability for each class or group.")
    sums = np.atleast_1d(result.sum(axis=-1))
    if (off := abs(sums - 1) > 1e-6).any():
        where = " in each row" if result.ndim > 1 else ""
        raise RefusalError(f"{name} must sum to 1{where}, not {sums[off][0]:.7g}; normalise it.")
    return result


def confusion(values: Any, classes: Sequence[Hashable]) -> Floats:
    """A matrix of P(label | truth), with the truth in the rows, in the order of `classes`."""
    if is_table(values) and not isinstance(values, pd.DataFrame):
        raise TypeError("confusion has no names for its rows; pass a pandas DataFrame or an array.")
    if isinstance(values, pd.DataFrame):
        if not set(values.index) == set(values.columns) == set(classes):
            raise RefusalError(
                f"confusion has rows {list(values.index)} and columns {list(values.columns)}; "
                f"name both by the classes {shown(classes)}."
            )
        values = values.reindex(index=list(classes), columns=list(classes))
    values = array(values, "confusion")
    if values.shape != (len(classes),) * 2:
        raise RefusalError(
            f"confusion has shape {values.shape}; give a row and a column for each of the "
            f"{len(classes)} classes."
        )
    return probabilities(values, "confusion (a row for each true class)")


def is_table(values: Any) -> bool:
    return isinstance(values, pd.DataFrame) or nw.dependencies.is_into_dataframe(values)


def as_pandas(values: Any) -> Any:
    """A table or column of polars or Arrow as pandas, with its names. The rest stays as it is."""
    if isinstance(values, pd.Series | pd.DataFrame | np.ndarray):
        return values
    other = nw.from_native(values, pass_through=True, allow_series=True)
    if isinstance(other, nw.LazyFrame):
        other = other.collect()
    if isinstance(other, nw.DataFrame):
        return pd.DataFrame({each.name: _series(each) for each in other.iter_columns()})
    return _series(other) if isinstance(other, nw.Series) else values


def _series(column: "nw.Series[Any]") -> pd.Series:
    categories = column.dtype in (nw.Categorical, nw.Enum)
    return pd.Series(
        column.to_numpy(), name=column.name or None, dtype="category" if categories else None
    )


def frame(values: Any, name: str) -> pd.DataFrame:
    """A table with rows and distinct column names; a vector becomes one column."""
    if isinstance(values, str):
        raise TypeError(f"{name} is the text {values!r}; pass the values, as in table[{values!r}].")
    if sparse.issparse(values):
        raise TypeError(
            f"{name} is a sparse matrix; pass {name}.toarray(), or pass the raw columns and put "
            "the encoder or vectoriser into a pipeline."
        )
    values = as_pandas(values)
    try:
        table = values if isinstance(values, pd.DataFrame) else pd.DataFrame(values)
    except (TypeError, ValueError) as error:
        raise RefusalError(
            f"{name} is not a table ({error}); pass a DataFrame or a list."
        ) from None
    if not len(table):
        raise RefusalError(f"{name} has no rows; pass at least one.")
    if not table.columns.is_unique:
        twice = table.columns[table.columns.duplicated()][0]
        raise RefusalError(f"{name} has two columns named {shown(twice)}; rename one.")
    return table


def features(values: Any, name: str) -> pd.DataFrame:
    """A table for an estimator. Text and gaps may stay, but infinities may not."""
    table = frame(values, name)
    for column, cells in table.items():
        if cells.dtype.kind == "f" and (bad := np.sum(abs(cells.to_numpy(float)) > 1e150)):
            raise RefusalError(
                f"{name}: column {column!r} has {bad} infinite values, or ones too large to "
                "square; replace them."
            )
    return table


def numeric(table: pd.DataFrame, name: str, gaps: bool = False) -> Floats:
    """The finite numbers of a table, or a refusal that names the column at fault."""
    for column, kind in table.dtypes.items():
        if kind.kind in "biuf":
            continue
        values = table[column].dropna()
        text = values[[not isinstance(value, Real | np.bool_) for value in values]]
        if len(text):
            raise RefusalError(
                f"{name}: column {column!r} holds {shown(text.iloc[0])}, which is not a number; "
                "convert the column to numbers, or encode it."
            )
    result: Floats = table.to_numpy(dtype=float, na_value=np.nan)
    if not gaps and not np.isfinite(result).all():
        bad = (~np.isfinite(result)).sum(axis=0)
        raise RefusalError(
            f"{name}: column {shown(table.columns[bad.argmax()])} has {bad.max()} missing or "
            "infinite values; drop those rows or fill them."
        )
    return result


def column(values: Any, name: str, beside: Any) -> pd.Series:
    """One value for each row of the caller's table `beside`, never paired against its index."""
    table = frame(values, name)
    if table.shape[1] != 1:
        raise RefusalError(f"{name} has {table.shape[1]} columns; pass one.")
    if len(table) != len(frame(beside, "X")):
        raise RefusalError(
            f"{name} has {len(table)} rows and X has {len(frame(beside, 'X'))}; pass the same rows."
        )
    same_index(values, name, beside, "X")
    result = table.iloc[:, 0].reset_index(drop=True)
    return result.rename(name) if result.name == 0 else result


def same_index(values: Any, name: str, other: Any, other_name: str) -> None:
    labelled = pd.Series | pd.DataFrame
    both = isinstance(values, labelled) and isinstance(other, labelled)
    if both and not values.index.equals(other.index):
        raise RefusalError(
            f"{name} and {other_name} have different indexes, or the same in another order; "
            f"align them first, as in {name}.loc[{other_name}.index]."
        )


def same_labels(**given: Any) -> None:
    """For arguments that broadcast: any names along their last axes, and their rows, must agree."""
    given = {name: as_pandas(each) if is_table(each) else each for name, each in given.items()}
    for axis in -1, -2:
        named = [
            (name, each.axes[axis])
            for name, each in given.items()
            if isinstance(each, pd.Series | pd.DataFrame) and each.ndim >= -axis
        ]
        for name, labels in named[1:]:
            if not labels.equals(named[0][1]):
                raise RefusalError(
                    f"{name} and {named[0][0]} have different indexes or columns, or the same in "
                    "another order; align them first, with reindex."
                )


def broadcast(**shapes: tuple[int, ...]) -> None:
    try:
        np.broadcast_shapes(*shapes.values())
    except ValueError:
        raise RefusalError(
            f"The leading axes do not match: {shapes}; make them equal, or of length 1."
        ) from None


def regression_data(X: Any, y: Any) -> tuple[list[Hashable], Floats, Floats]:
    """Column names, features and outcome, all finite numbers."""
    table = frame(X, "X")
    return list(table.columns), numeric(table, "X"), array(column(y, "y", X), "y")


def has_columns(table: pd.DataFrame, wanted: Sequence[Hashable], name: str) -> None:
    if absent := [each for each in wanted if each not in table.columns]:
        raise RefusalError(
            f"{name} has no column {shown(absent[0])}; its columns are {list(table.columns)}. "
            "Check the name, or add the column."
        )


def new_rows(at: Any, columns: Sequence[Hashable], name: str = "at") -> pd.DataFrame:
    """Rows with the given columns: matched by name where both have names, else by position."""
    at = as_pandas(at)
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
        raise RefusalError(
            f"{name} has {table.shape[1]} columns; give {len(columns)}, one for each feature."
        )
    if labelled and set(table.columns) == set(columns):
        return table[list(columns)]
    return table.set_axis(list(columns), axis=1)


def encode_classes(labels: pd.Series, name: str) -> tuple[NDArray[np.intp], pd.Index]:
    """Codes from 0 (-1 for a gap), and the classes that occur, sorted."""
    codes, found = pd.factorize(labels, sort=True)
    if len(found) > MAX_CLASSES:
        raise RefusalError(
            f"{name} has {len(found)} distinct values and the limit is {MAX_CLASSES} classes. "
            "Merge some, or bin a measurement. To predict a measurement, use a regressor."
        )
    return codes, pd.Index(list(found))


def outcome(y: pd.Series, classifier: bool) -> tuple[pd.Series, tuple[Hashable, ...] | None]:
    """A checked outcome, and its classes if it has any."""
    if not classifier:
        return pd.Series(array(y, "y"), name=y.name), None
    labels, classes = class_outcome(y)
    if len(classes) < 2:
        raise RefusalError(f"y holds only {shown(classes[0])}; give two classes or more.")
    return labels.rename(y.name), tuple(classes)


def class_outcome(y: pd.Series) -> tuple[pd.Series, pd.Index]:
    """An outcome with no gaps, in a type that estimators take, and its classes."""
    codes, classes = encode_classes(y, "y")
    if gaps := np.count_nonzero(codes < 0):
        raise RefusalError(f"y has {gaps} missing values; drop those rows.")
    return pd.Series(classes[codes]), classes
