"""Which rows to check, and what each checked row then stands for."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .._engine import checks
from .._engine.advice import RefusalError
from .._engine.checks import Floats, Rows, Seed
from .._engine.loop import generator

_DESIGN = "class_rows"  # In the `attrs` of chances: by a class's chance, its rows in the table.


def choose_rows(table: Any, n: int, *, by: Any = None, rng: Seed = None) -> pd.Series:
    """Choose the rows for a second look, at random or equally many from each class.

    Parameters
    ----------
    table : DataFrame or Series
        All the rows. Each needs a label of its own in the index.
    n : int
        How many to choose.
    by : column name, or a value for each row, optional
        Takes equally many rows from each value, as far as they go. With a rare class, name the
        recorded outcome here. Gaps count as one more value.
    rng : int or Generator, optional
        The seed.

    Returns
    -------
    Series
        For the chosen rows, each one's chance of being chosen. Pass it to `audit` or `evaluate`
        as ``chance``. Work through it from the top, and you may stop early. So choose more rows
        than you expect to check, in case an audit asks for more. The chance also says which class
        a row stands for, so two classes never share one: they differ in the twelfth decimal.

    Examples
    --------
    >>> table = pd.DataFrame({"fraud": [True] * 10 + [False] * 990})
    >>> choose_rows(table, 109, by="fraud", rng=0).value_counts().to_dict()
    {0.1: 99, 1.0: 10}
    """
    rows, n, rng = checks.frame(table, "table"), checks.count(n, "n"), generator(rng)
    require_unique(rows.index, "table")
    if n > len(rows):
        raise RefusalError(f"n is {n:,}, but the table has {len(rows):,} rows; choose fewer.")
    stratum = np.zeros(len(rows), dtype=np.intp)
    if by is not None:
        if not pd.api.types.is_list_like(by):
            checks.has_columns(rows, [by], "by: the table")
            by = rows[by]
        codes = checks.encode_classes(checks.column(by, "by", table), "by")[0]
        stratum = np.unique(codes, return_inverse=True)[1]

    sizes = np.bincount(stratum)
    if n < len(sizes):
        raise RefusalError(f"There are {len(sizes)} classes; choose at least one row of each.")
    chosen: list[int] = []
    turns: list[int] = []
    # The small strata come first, and leave to the others what they cannot use.
    for done, each in enumerate(np.argsort(sizes, kind="stable")):
        taken = min(sizes[each], (n - len(chosen)) // (len(sizes) - done))
        chosen += list(rng.choice(np.flatnonzero(stratum == each), taken, replace=False))
        turns += range(taken)
    # The strata take turns, so that someone who stops early has still seen enough of a rare one.
    listed = np.array(chosen)[np.argsort(turns + rng.random(n))]
    return chances_by_class(pd.Series(stratum[listed], rows.index[listed]), dict(enumerate(sizes)))


def chances_by_class(classes: pd.Series, sizes: Mapping[Any, int]) -> pd.Series:
    """The chances of rows that were drawn at random within `classes`, which have these `sizes`."""
    listed = classes.value_counts()
    chances: dict[Any, float] = {}
    for each, size in sizes.items():
        if each not in listed.index:
            raise RefusalError(
                f"No row is listed from a class of {size:,} rows, so nothing stands for them; "
                "keep some of every class, and check them."
            )
        chance = float(listed[each] / size)
        while chance in chances.values():
            chance *= 1 - 1e-12
        chances[each] = chance
    result = classes.map(chances).astype(float).rename("chance")
    result.attrs = {_DESIGN: {chances[each]: int(size) for each, size in sizes.items()}}
    return result


def class_sizes(chance: Any) -> dict[float, int]:
    """By its chance, the rows of the table in each class, if the chances remember their design."""
    sizes = chance.attrs.get(_DESIGN, {})
    return sizes if isinstance(chance, pd.Series) and chance.isin(list(sizes)).all() else {}


def require_unique(index: pd.Index, name: str) -> None:
    if not index.is_unique:
        raise RefusalError(
            f"The index of {name} holds {checks.shown(index[index.duplicated()][0])} twice, so "
            "rows cannot be matched; give each row a label of its own."
        )


def matched(some: Any, name: str, index: pd.Index, whole: str) -> Any:
    """Values for some rows of the table `whole`, by index, with gaps for its other rows."""
    if not isinstance(some, pd.DataFrame | pd.Series):
        raise TypeError(
            f"{name} is a {type(some).__name__}, which has no index to say which rows it is "
            f"about; pass a pandas Series or DataFrame with the index of {whole}."
        )
    require_unique(index, whole)
    require_unique(some.index, name)
    if len(strangers := some.index[~some.index.isin(index)]):
        raise RefusalError(
            f"The index of {name} has {len(strangers)} labels that {whole} lacks, such as "
            f"{checks.shown(strangers[0])}; keep the index of {whole}."
        )
    return some.reindex(index)


def chances_of(chance: Any, index: pd.Index, whole: str) -> Floats | None:
    """Each row's chance of being chosen, with NaN where it was not chosen."""
    if chance is None:
        return None
    aligned = matched(chance, "chance", index, whole)
    if not checks.vector(chance, "chance", 0, 1).all():
        raise RefusalError("chance is 0 for a row; list only rows that could be chosen.")
    if sum((sizes := class_sizes(chance)).values()) == len(index):
        # Some of the list may have been dropped. What is left stands for the same classes.
        aligned = chances_by_class(chance, sizes).reindex(index)
    return np.asarray(aligned.to_numpy(dtype=float, na_value=np.nan)).ravel()


def weights_of(known: NDArray[np.bool_], chance: Floats | None) -> Floats:
    """How many rows of the table each `known` row stands for. The others get 0.

    A chosen row that nobody filled in is left to the rows that had the same chance.
    """
    if chance is None:
        return known / max(known.mean(), 1e-12)
    chosen = ~np.isnan(chance)
    if lacking := np.count_nonzero(known & ~chosen):
        raise RefusalError(
            f"{lacking} checked rows have no chance of being chosen; give one for each, or leave "
            "out those that were not chosen."
        )
    levels = np.unique(chance[chosen])
    if len(levels) == 1:
        return weights_of(known, None)
    weights = np.where(known, 1 / chance, 0)
    if len(levels) > checks.MAX_CLASSES + 1:
        return weights
    # Rows that were drawn one by one stand for the whole table only up to this luck.
    total, luck = np.nansum(1 / chance), np.sqrt(np.nansum((1 - chance) / chance**2))
    if not chosen.all() and abs(total - len(chance)) > 4 * luck + len(chance) / 100:
        raise RefusalError(
            f"By their chances the chosen rows stand for {total:,.0f} rows, but the table has "
            f"{len(chance):,}. Pass the chances of one whole choice, the unchecked rows included, "
            "or a chance for every row of the table."
        )
    for level in levels:
        alike = chance == level
        if not (known & alike).any():
            raise RefusalError(
                f"None of the {alike.sum()} rows with the chance {level:.3g} was checked, so "
                "nothing stands for rows like them; check some."
            )
        # A chance for every row of the table says how many rows there are of each kind.
        stands_for = alike.sum() / (1 if chosen.all() else level)
        weights[known & alike] = stands_for / np.sum(known & alike)
    return weights


def unequal(weights: Floats, rows: Rows) -> Floats | None:
    """The weights of some rows, or None if all weigh the same. Not every score takes weights."""
    used = weights[weights > 0]
    return None if np.allclose(used, used[0]) else weights[rows]
