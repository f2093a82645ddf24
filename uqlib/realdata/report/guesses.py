"""What the report guesses about a table, beyond the kinds that `describe_columns` gives.

A reader may give only a file and a target. None of these guesses is silent: the page or the
refusal states it, and says what to do if it is wrong.
"""

from collections.abc import Hashable

import pandas as pd

_FEW = 10  # Values. A column with no more may well hold labels.


def repeated_id(ids: pd.DataFrame) -> Hashable:
    """The id by which rows belong together. Of visits and patients, it is the coarser."""
    repeated = [name for name in ids if ids[name].dropna().duplicated().mean() > 0.01]
    return min(repeated, key=lambda name: ids[name].nunique(), default=None)


def has_fractions(y: pd.Series) -> bool:
    return y.dtype.kind == "f" and bool((y % 1 != 0).any())


def are_classes(y: pd.Series) -> tuple[bool, bool]:
    """Whether an outcome holds classes, and whether that is in doubt."""
    counts = y.value_counts()
    if has_fractions(y):
        return False, False
    if y.dtype.kind not in "iuf" or len(counts) == 2:
        return True, False
    return bool(len(counts) <= _FEW and counts.min() >= 10), len(counts) <= 2 * _FEW


def spelled_twice(y: pd.Series) -> list[Hashable]:
    labels = y.drop_duplicates()
    return list(labels[labels.astype(str).str.casefold().duplicated(keep=False)])


def are_only_corrections(checked: pd.Series, recorded: pd.Series, from_a_sheet: bool) -> bool:
    """Whether the rows that were found right were left empty."""
    new = checked.dropna()
    old = recorded[new.index].dropna()
    changed = new[old.index].astype(object) != old.astype(object)
    # A number that is measured again always changes, but a sheet is filled in from the top.
    scattered = from_a_sheet and checked.loc[: new.index[-1]].isna().mean() > 0.25
    are_labels = recorded.nunique() <= _FEW or old.dtype.kind not in "iufMm"
    return bool(changed.mean() > 0.95 and (are_labels or scattered))


def is_year(column: pd.Series) -> bool:
    if column.dtype.kind not in "iuf" or column.nunique() <= 2:
        return False
    return bool(column.dropna().isin(range(1800, 2101)).all())


def is_in_order(column: pd.Series) -> bool:
    """A table is usually sorted by its time, or by the code of its groups."""
    if column.dtype.kind not in "iuf" or column.nunique() <= 2:
        return False
    known = column.dropna()
    return bool(known.is_monotonic_increasing or known.is_monotonic_decreasing)


def may_name_groups(column: pd.Series) -> bool:
    is_code = column.dtype.kind == "O" or (is_in_order(column) and not is_year(column))
    return is_code and 16 <= column.nunique() <= len(column) / 2


def holds_most_variance(y: pd.Series) -> Hashable:
    """The one row that does, if any, as a total or a slip of the finger would."""
    squares = (y - y.mean()) ** 2
    return squares.idxmax() if squares.max() > squares.sum() / 2 else None


def are_too_good(predictions: pd.Series, y: pd.Series, classifying: bool) -> bool:
    if classifying:
        by_guessing = 1 - y.value_counts(normalize=True).max()
        return bool((y != predictions).mean() <= 0.01 * by_guessing)
    return bool(((y - predictions) ** 2).mean() <= 0.005 * y.var())


def gives_away(column: pd.Series, y: pd.Series, classifying: bool) -> bool:
    """Whether rows that are neighbours in the column have nearly the same outcome."""
    y = y.sample(min(len(y), 5000), random_state=0)  # Shuffled, or ties would keep the rows' order.
    column = column[y.index]
    if column.dtype.kind not in "iufMm":
        column = pd.Series(pd.factorize(column)[0], column.index)
    ordered = y[column.sort_values(kind="stable").index]
    if classifying:
        changes = (ordered != ordered.shift()).sum() - y.nunique()  # Beyond those that must occur.
        by_chance = len(y) * (1 - (y.value_counts(normalize=True) ** 2).sum())
        return bool(changes < 0.01 * by_chance)
    ranks = ordered.rank()
    return bool((ranks.diff() ** 2).mean() / 2 < 0.005 * ranks.var())
