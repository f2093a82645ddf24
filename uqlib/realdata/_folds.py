"""The reader's table, split for cross-validation, and means over its folds."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import GroupKFold, KFold, PredefinedSplit, check_cv

from .._engine import checks, contract
from .._engine.advice import RefusalError
from .._engine.checks import Floats, Rows
from .._engine.dealing import deal
from .._engine.learner import take
from .._engine.loop import Chunk, one_by_one
from .._engine.scoring import Score
from .._engine.stack import Stack
from .._engine.stored import Stored
from ._estimates import UNBOUNDED, Estimate, Values, mean_of
from ._losses import by_row
from ._randomness import differs_in

T = TypeVar("T")

_BLOCKS = 16  # In a fold, for the standard error of a score that is no mean of rows' losses.


@dataclass(frozen=True)
class Fold:
    """Positions in the reader's table."""

    train: Rows
    test: Rows


def numbered_folds(fold: Rows) -> list[Fold]:
    return [Fold(*each) for each in PredefinedSplit(fold).split()]


class Folds:
    """The reader's rows, checked and split. Rows of one group stay on one side of each split."""

    def __init__(
        self,
        score: Score,
        X: Any,
        y: Any,
        *,
        groups: Any,
        folds: int,
        cv: Any,
        rng: np.random.Generator,
        strata: Any = 0,
    ) -> None:
        self.score, self.cv = score, cv
        self.X = checks.features(X, "X")
        checks.count(len(self.X), "The number of rows of X", 60)
        self.y, self.classes = checks.outcome(checks.column(y, "y", X), score.learner.classifier)
        self.y = self.y.set_axis(self.X.index)
        self.grouped = groups is not None
        self.notes: list[str] = []
        self.unit = group_numbers(groups, X) if self.grouped else self._rows_or_copies(rng)
        self.units = int(self.unit.max()) + 1

        # Blocks are never stratified, or they would hide the luck in the classes' shares.
        if cv is None:
            folds = checks.count(folds, "folds", 2)
            if self.units < (least := max(16, folds)):
                raise RefusalError(
                    f"The number of groups is {self.units}, and it takes {least} to judge a model "
                    "on new ones. Collect more, or name none for results on new rows of these."
                )
            if self.classes is not None:  # So that a rare class reaches every fold that it can.
                strata = strata * len(self.classes) + pd.factorize(self.y)[0]
            fold = deal(self.unit, folds, rng, np.broadcast_to(strata, len(self.X)))
            self.folds = numbered_folds(fold)
            self.block = fold * _BLOCKS + deal(self.unit, _BLOCKS, rng, fold)
        else:
            self.folds = self._readers_folds(cv, rng)
            self.block = deal(self.unit, 3 * _BLOCKS, rng)

    def _rows_or_copies(self, rng: np.random.Generator) -> Rows:
        """Each row is a unit of its own, unless the table has more copies than chance explains."""

        def numbered(table: pd.DataFrame) -> Rows:
            same: Rows = pd.factorize(pd.util.hash_pandas_object(table, index=False))[0]
            return same

        def copies(same: Rows) -> int:
            return len(same) - int(same.max()) - 1

        whole = self.X.set_axis(range(self.X.shape[1]), axis=1).assign(y=self.y.to_numpy())
        same = numbered(whole)
        if copies(same) < max(10, len(same) / 100):
            return np.arange(len(same))
        # Coarse columns agree by chance. Then they also do so when shuffled, or without y agreeing.
        shuffled = pd.DataFrame({name: rng.permutation(column) for name, column in whole.items()})
        by_chance = copies(numbered(shuffled)), copies(numbered(self.X)) - copies(same)
        if max(by_chance) > copies(same) / 20 or same.max() < 50:
            return np.arange(len(same))
        self.notes.append(
            f"{copies(same):,} rows are exact copies of others, so no model was tested on a copy "
            "of a row that it had seen. If they are mistakes, drop them."
        )
        return same

    def _readers_folds(self, cv: Any, rng: np.random.Generator) -> list[Fold]:
        splitter = self._splitter(cv)
        contract.seed(splitter, int(rng.integers(2**31)))
        groups = self.unit if contract.splits_by_group(splitter) else None
        if groups is not None and not self.grouped:
            raise RefusalError("cv splits the rows by group, but there are none; pass groups=.")
        everyone = np.arange(len(self.X))
        splits = splitter.split(self.X, self.y, groups)
        folds = [Fold(everyone[train], everyone[test]) for train, test in splits]
        if not folds or not all(len(fold.train) and len(fold.test) for fold in folds):
            raise RefusalError("cv gave no split, or an empty one; check it, or pass a fresh one.")
        if any(np.isin(fold.test, fold.train).any() for fold in folds):
            raise RefusalError("cv tests on rows that it also trains on; keep the two apart.")
        self._note_unlike(folds)

        shared = [np.isin(self.unit[fold.train], self.unit[fold.test]) for fold in folds]
        if self.grouped:
            if any(each.any() for each in shared):
                self.notes.append(
                    "Rows of one group lie on both sides of a split, so the loss is that for known "
                    "groups, and not for new ones."
                )
            return folds
        if any(copied.mean() > 0.5 for copied in shared):
            raise RefusalError(
                "Most rows that cv trains on are exact copies of rows that it tests on. Drop the "
                "copies, or leave out cv."
            )
        return [Fold(f.train[~copied], f.test) for f, copied in zip(folds, shared, strict=True)]

    def _splitter(self, cv: Any) -> Any:
        if isinstance(cv, Integral) and self.grouped:
            return GroupKFold(cv)
        in_order = self.y.is_monotonic_increasing or self.y.is_monotonic_decreasing
        if isinstance(cv, Integral) and self.classes is None and in_order:
            self.notes.append("The rows are sorted by the outcome, so the folds were shuffled.")
            return KFold(cv, shuffle=True)
        return deepcopy(check_cv(cv, self.y, classifier=self.classes is not None))

    def _note_unlike(self, folds: list[Fold]) -> None:
        """Folds that share out all the rows are meant to be alike. Those of a forecast are not."""
        tested = np.concatenate([fold.test for fold in folds])
        if not np.array_equal(np.sort(tested), np.arange(len(self.X))):
            return
        number = np.repeat(np.arange(len(folds), dtype=float), [len(fold.test) for fold in folds])
        outcome = self.y if self.classes is None else self.y.astype("category")
        if differs_in({"outcome": outcome}, number[np.argsort(tested)], self.unit):
            self.notes.append(
                "The folds of cv differ in their outcomes, as when the rows are sorted. So this is "
                "the loss on rows unlike the training rows. For rows like them, shuffle the folds."
            )

    def describe(self) -> str:
        grouped = f" in {self.units:,} groups" if self.grouped else ""
        kind = type(self.cv).__name__ if hasattr(self.cv, "split") else "folds"
        count = len(self.folds)
        splits = f"{count} fold{'s' * (count > 1)}" if kind == "folds" else f"{kind}({count})"
        return f"{len(self.X):,}{grouped}, {splits}"

    def run(
        self, task: Callable[[Fold, Chunk], T], rng: np.random.Generator, n_jobs: int | None
    ) -> list[T]:
        def on_its_fold(chunk: Chunk) -> T:
            return task(self.folds[chunk.index], chunk)

        return one_by_one(on_its_fold, len(self.folds), rng=rng, n_jobs=n_jobs)

    def eighths(self, fold: Fold, chunk: Chunk) -> NDArray[np.intp]:
        """From 0 to 7 for each training row of a fold, at random, with groups kept together."""
        return deal(self.unit[fold.train], 8, chunk.stream("order"))

    def stack(self, rows: Rows) -> Stack:
        X, y = self.X.iloc[rows], self.y.iloc[rows]
        return Stack(
            X=X,
            y=y,
            true_X=X,
            true_y=y,
            n=len(X),
            classes=self.classes,
            groups=self.groups(rows),
            whole=self.X,
            positions=rows,
        )

    def groups(self, rows: Rows) -> Rows | None:
        return self.unit[rows] if self.grouped else None

    def fit(self, inputs: Any, rows: Rows, seed: int) -> Any:
        """Fit to some rows of `inputs`, which is the whole table as the estimator takes it."""
        X, y = take(inputs, rows), take(self.y.to_numpy(), rows)
        return self.score.learner.fit(X, y, seed, groups=self.groups(rows))

    def losses(self, model: Any, inputs: Any, rows: Rows) -> Values:
        """Score a model on some rows of `inputs`, against the recorded outcome."""
        return self.scored(model, take(inputs, rows), self.y.iloc[rows], rows)

    def scored(
        self, model: Any, X: Any, y: pd.Series, rows: Rows, weights: Floats | None = None
    ) -> Values:
        """Score a model on `X` and `y`, which are these rows of the table in some other state."""
        stored = Stored.of(model, X, self.classes)
        return replace(by_row(self.score, stored, y, self.block[rows], weights), rows=rows)

    def estimate(self, parts: Sequence[Values | None]) -> Estimate:
        """The mean of the folds' values. A fold that has none is left out."""
        rows, values, weights = [np.empty(0, np.intp)], [np.empty(0)], [np.empty(0)]
        by_fold = np.full(len(self.folds), np.nan)
        for index, (fold, part) in enumerate(zip(self.folds, parts, strict=True)):
            if part is None or not len(part.rows):
                continue
            mass = np.ones(len(part.rows)) if part.weights is None else part.weights
            rows.append(part.rows)
            values.append(part.values)
            # As in cross_val_score, each of the reader's folds counts the same.
            weights.append(mass if self.cv is None else mass / len(fold.test))
            by_fold[index] = np.average(part.values, weights=mass)
        found = [part for part in parts if part]
        whole = Values(
            rows=np.hstack(rows),
            values=np.hstack(values),
            weights=np.hstack(weights),
            by_block=any(part.by_block for part in found),
            bounds=found[0].bounds if found else UNBOUNDED,
            jumps=tuple(jump for part in found for jump in part.jumps),
        )
        block_of_unit = np.empty(self.units, np.intp)
        block_of_unit[self.unit] = self.block
        return replace(mean_of(whole, self.unit, block_of_unit), by_fold=by_fold)

    def estimate_if_whole(self, parts: Sequence[Values | None]) -> Estimate:
        """A loss from only some of the folds could not be compared with one from all of them."""
        return self.estimate(parts if all(parts) else [None] * len(parts))

    def loss_se(self, loss: Estimate) -> float:
        """The reader's folds may really differ, as in a time series, which rows do not show."""
        return loss.row_se if self.cv is None else loss.se

    def cautions(self, rows: Any = slice(None)) -> list[str]:
        """What was odd about the splits, and why errors from these rows are rough, if they are."""
        notes = list(self.notes)
        if self.grouped and (groups := len(np.unique(self.unit[rows]))) < 50:
            notes.append(f"{groups} groups are too few for reliable standard errors.")
        elif (count := len(self.unit[rows])) < 200:
            notes.append(f"{count} rows are too few for reliable standard errors.")
        if self.classes is not None and (rarest := self.y.iloc[rows].value_counts().min()) < 30:
            notes.append(f"The rarest class has {rarest} rows, so standard errors are rough.")
        return notes


def group_numbers(groups: Any, X: Any) -> Rows:
    """The groups, numbered in sorted order, as scikit-learn's splitters number them."""
    unit: Rows = pd.factorize(checks.column(groups, "groups", X), sort=True)[0]
    if gaps := np.count_nonzero(unit < 0):
        raise RefusalError(f"groups has {gaps} missing values; fill them or drop those rows.")
    return unit
