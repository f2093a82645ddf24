"""What the columns of a reader's table are, and the usual preparation for a model."""

import re
import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler, TargetEncoder

from .._engine import checks, contract
from .reading.dates import looks_like_dates

_INDICATORS = 20  # For each column. Thousands of them would fill the memory, and starve a tree.
_NAME_OF_AN_ID = r"(^|[\W_])(id|ID|Id|no|nr)\.?$|[a-z](ID|Id|No|Nr)$|^(id|ID|Id)[\W_]"
_TEXT = make_column_selector(dtype_exclude="number")


def describe_columns(table: Any) -> pd.DataFrame:
    """Say what each column seems to be, so that those which spoil a model can be named.

    The kinds are "number", "sorted number" (the rows are in its order, so it may be a time or a
    code), "row number", "date", "category" and "identifier" (text that differs in most rows, or
    a code with many values and a name such as patient_id).

    Parameters
    ----------
    table : DataFrame
        The features, in the order of the file.

    Returns
    -------
    DataFrame
        By column: its ``kind``, and its counts of ``distinct`` and of ``missing`` values.

    Examples
    --------
    >>> days = pd.date_range("2020-01-01", periods=30).astype(str)
    >>> table = pd.DataFrame({"id": range(30), "day": days, "town": ["Ulm", "Hof"] * 15})
    >>> describe_columns(table).kind.tolist()
    ['row number', 'date', 'category']
    """
    table = checks.frame(table, "table")
    kinds = [_kind(column.dropna()) for _, column in table.items()]
    return pd.DataFrame({"kind": kinds, "distinct": table.nunique(), "missing": table.isna().sum()})


def _kind(values: pd.Series) -> str:
    if values.dtype.kind == "M" or looks_like_dates(values):
        return "date"
    if values.dtype.kind == "m":
        return "number"
    named_so = re.search(_NAME_OF_AN_ID, str(values.name))
    if values.dtype.kind not in "iuf":
        many = 15 if named_so else max(20, len(values) / 2)
        return "identifier" if values.nunique() > many else "category"
    if values.nunique() < (16 if named_so else 20):
        return "number"
    dense = values.is_unique and values.max() - values.min() < 1.5 * len(values)
    if (values % 1 == 0).all() and (dense or named_so):
        return "row number" if values.is_unique else "identifier"
    in_order = values.is_monotonic_increasing or values.is_monotonic_decreasing
    return "sorted number" if in_order else "number"


def prepare(estimator: Any) -> Pipeline:
    """Put the usual preparation in front of an estimator, so that it takes any table.

    Numbers are standardised, and their gaps are filled with the median and flagged. The 20
    commonest values of any other column become indicators. If it has more, each value also gets
    its mean outcome, shrunk and cross-fitted by scikit-learn's ``TargetEncoder``. Columns are
    chosen by type, so the pipeline copes when `Omit` removes one or `audit` adds one.

    Parameters
    ----------
    estimator : scikit-learn regressor or classifier
        The last step.

    Examples
    --------
    >>> from sklearn.linear_model import Ridge
    >>> X = pd.DataFrame({"area": [50, None, 80], "town": ["Ulm", "Hof", "Ulm"]})
    >>> prepare(Ridge()).fit(X, [400, 500, 700]).predict(X).shape
    (3,)
    """
    indicators = OneHotEncoder(
        handle_unknown="infrequent_if_exist", max_categories=_INDICATORS, sparse_output=False
    )
    return _prepared(estimator, (indicators, _TEXT), (_means(estimator), _with_many_categories))


def prepare_by_means(estimator: Any) -> Pipeline:
    """`prepare` without indicators, so that text costs no more time or memory than numbers."""
    return _prepared(estimator, (_means(estimator), _with_repeats))


def _prepared(estimator: Any, *for_text: tuple[Any, Any]) -> Pipeline:
    numbers = make_pipeline(
        SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True),
        StandardScaler(),
    )
    by_type = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), *for_text
    )
    return make_pipeline(FunctionTransformer(_numbers_and_text), by_type, estimator)


def _means(estimator: Any) -> Pipeline:
    kind = "auto" if contract.classifies(estimator) else "continuous"
    return make_pipeline(_MeanOutcome(target_type=kind), StandardScaler())


def _with_repeats(X: pd.DataFrame) -> list[str]:
    """If no value repeats, cross-fitting leaves only an artefact for the model to learn."""
    text = X.select_dtypes(exclude="number")
    unique = [name for name in text if text[name].is_unique]
    return list(text if unique == list(X) else text.drop(columns=unique))  # A model needs a column.


def _with_many_categories(X: pd.DataFrame) -> list[str]:
    return [name for name in _with_repeats(X) if X[name].nunique(dropna=False) > _INDICATORS]


class _MeanOutcome(TargetEncoder):  # type: ignore[misc]
    """The same folds in every fit. No way to pass a seed suits all versions of scikit-learn."""

    def fit_transform(self, X: Any, y: Any) -> Any:
        if self.target_type == "auto" and pd.Series(y).value_counts().max() < 5:
            return self.fit(X, y).transform(X)  # No class has a row for each of the five folds.
        with contract.global_seed(0), warnings.catch_warnings():
            # A class that some folds lack does no harm to a mean.
            warnings.filterwarnings("ignore", "The least populated class")
            return super().fit_transform(X, y)


def _numbers_and_text(X: Any) -> pd.DataFrame:
    """Durations become days, dates days since 1970, and whatever is no number becomes text."""
    columns = {}
    for name, column in pd.DataFrame(X).items():
        if column.dtype.kind == "M":
            values = (column - pd.Timestamp(0, tz=column.dt.tz)) / pd.Timedelta(days=1)
        elif column.dtype.kind == "m":
            values = column / pd.Timedelta(days=1)
        elif column.dtype.kind in "iuf":
            values = pd.Series(column.to_numpy(float, na_value=np.nan), column.index)
        else:
            values = column.astype(str).astype(object).where(column.notna(), np.nan)
        columns[str(name)] = values
    return pd.DataFrame(columns)
