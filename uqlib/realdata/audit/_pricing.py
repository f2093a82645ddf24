"""The gain from one repair and its limits. The package's docstring has the method."""

from collections.abc import Hashable
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import has_fit_parameter

from ..._engine import contract
from ..._engine.advice import RefusalError
from ..._engine.blame import side_result
from ..._engine.checks import Floats, shown
from ..._engine.dealing import deal
from ..._engine.learner import take
from ..._engine.loop import Chunk
from .._estimates import Estimate, Values
from .._folds import Fold, Folds, numbered_folds
from ..sampling import unequal
from ._baseline import as_columns, guesses_of
from ._checked import Checked
from ._neighbours import explained_at_most
from ._stacking import LEAST_TO_LEARN, losses_of, stacked_losses

_LEAST_TO_BOUND = 10  # Rows off a column's commonest value: the usual least for a normal limit.


@dataclass(frozen=True)
class Price:
    gain: float
    gain_se: float
    at_least: float
    at_most: float
    unbounded: str  # Why the checked rows set no upper limit, if they do not.
    plain: Estimate  # From one cross-validation, which is what the studies compare with.


@dataclass(frozen=True)
class _Small:
    """One cross-validation on the checked rows: held-out predictions, and losses by fold."""

    guesses: Floats
    losses: list[Values | None]
    failure: str


class Pricer:
    """Prices repairs of a model whose held-out predictions are `guesses`, and loss `loss`."""

    def __init__(
        self,
        checked: Checked,
        guesses: Floats,
        loss: Estimate,
        rng: np.random.Generator,
        n_jobs: int | None,
    ) -> None:
        self.checked, self.guesses, self.loss, self.n_jobs = checked, guesses, loss, n_jobs
        self.data, self.seed = checked.data, int(rng.integers(2**31))
        # A second split averages out some of the first one's luck. The reader's cv is left alone.
        self.splits = (
            [self.data] if self.data.cv is not None else [self.data, _again(self.data, rng)]
        )
        self.unrepaired: dict[bytes, list[_Small]] = {}  # Repairs of the same rows share these.

    def __call__(self, repair: Hashable) -> Price:
        checked, data, names = self.checked, self.data, self.checked.repairs[repair]
        known, weights = checked.known(names), checked.weights(names)
        changed = [name for name in names if checked.differs(name)[known].any()]
        if known.tobytes() not in self.unrepaired:
            self.unrepaired[known.tobytes()] = self._fit(data.X[known], data.y[known], weights)
        before = after = self.unrepaired[known.tobytes()]
        if changed:
            after = self._fit(*checked.repaired(changed, known), weights)

        rounds = [fall(data, b.losses, a.losses) for b, a in zip(before, after, strict=True)]
        plain = 1 / len(rounds) * sum(rounds[1:], rounds[0])
        if np.isnan(plain.se):
            why = after[0].failure or before[0].failure or "Too few are in the training folds."
            raise RefusalError(f"The rows checked for {shown(repair)} cannot price it. {why}")

        gain, se, ceiling, at_most, unbounded = plain.value, plain.se, np.inf, _upper(plain), ""
        if changed and not known.all():
            without, with_it = self._stacked(changed, before[0], after[0], weights)
            added = fall(data, without, with_it)
            ceiling = added.value
            if checked.outcome in changed and not np.isnan(added.se):
                # The regression too suffers from noisy labels, so it must also beat the full model.
                added = min(added, self._beyond_full(with_it, weights), key=lambda each: each.value)
                gain = np.clip(gain, added.value, added.value + 2 * added.se)
                se, ceiling, at_most = added.se, added.value - added.se, max(at_most, _upper(added))

        room = self.loss.value - self.loss.bounds[0]
        whole = room + 2 * data.loss_se(self.loss)
        if not known.all():
            unbounded = self._why_unbounded(names, known, unused=bool(changed) and plain.se == 0)
            unseen = whole if unbounded else room * self._unseen_share(changed, weights)
            # A fault that no check met can spoil the full model, and the small one then beats it.
            spoiled = _upper(self._beyond_full(after[0].losses, weights))
            at_most = max(at_most, unseen, spoiled)
        return Price(
            gain=min(gain, room),
            gain_se=se,
            at_least=np.nanmin([gain - 2 * se, ceiling, room]),
            at_most=min(at_most, whole),
            unbounded=unbounded,
            plain=rounds[0],
        )

    def _fit(self, X: pd.DataFrame, y: pd.Series, weights: Floats) -> list[_Small]:
        """Cross-validate on the rows that have a weight, which are those of X and y."""
        data, learner, known = self.data, self.data.score.learner, weights > 0
        inputs, place, truth = learner.inputs(X), np.cumsum(known) - 1, self.checked.truth
        takes_weights = has_fit_parameter(contract.final_step(learner.estimator), "sample_weight")

        def in_fold(fold: Fold, chunk: Chunk) -> tuple[Floats, Values] | str:
            train, test = fold.train[known[fold.train]], fold.test[known[fold.test]]
            if len(train) < LEAST_TO_LEARN or not len(test):
                return ""
            mass = unequal(weights / weights[known].mean(), train)
            if mass is not None and not takes_weights:  # Then rows are drawn by their weights.
                train = chunk.stream("rows").choice(train, len(train), p=mass / mass.sum())
                mass = None
            failure: list[str] = []
            with side_result(failure.append):  # A fold may lack a class, or a category.
                rows, new = place[train], take(inputs, place[test])
                taught, (seed,) = y.to_numpy()[rows], chunk.seeds("estimator")
                model = learner.fit(take(inputs, rows), taught, seed, mass, data.groups(train))
                guesses = guesses_of(model, new, data.classes)
                return guesses, data.scored(
                    model, new, truth.iloc[test], test, unequal(weights, test)
                )
            return failure[0]

        results = []
        for number, split in enumerate(self.splits):
            # The same seeds with and without the repair, so that less of the difference is luck.
            found = split.run(in_fold, np.random.default_rng([self.seed, number]), self.n_jobs)
            guesses = np.full(self.guesses.shape, np.nan)
            for each in found:
                if not isinstance(each, str):
                    guesses[each[1].rows] = each[0]
            losses = [None if isinstance(each, str) else each[1] for each in found]
            failures = [each for each in found if isinstance(each, str)]
            results.append(_Small(guesses, losses, max(failures, default="")))
        return results

    def _stacked(
        self, changed: list[Hashable], old: _Small, new: _Small, weights: Floats
    ) -> tuple[list[Values | None], list[Values | None]]:
        """The losses of the full model joined with the unrepaired small one, and with both."""
        data, truth, known = self.data, self.checked.truth, [self.guesses, old.guesses]
        taught = truth if self.checked.outcome in changed else data.y
        return (
            stacked_losses(data, known, data.y, truth, weights),
            stacked_losses(data, [*known, new.guesses], taught, truth, weights),
        )

    def _beyond_full(self, losses: list[Values | None], weights: Floats) -> Estimate:
        """How far these losses lie below the full model's on the same rows."""
        data, truth = self.data, self.checked.truth
        full = [
            each and losses_of(data, self.guesses[each.rows], truth, each.rows, weights)
            for each in losses
        ]
        return fall(data, full, losses)

    def _why_unbounded(self, names: list[Hashable], known: Any, unused: bool) -> str:
        for name in names:
            others = self.checked.table[name][known].value_counts().iloc[1:].sum()
            if name != self.checked.outcome and others < _LEAST_TO_BOUND:
                return f"{shown(name)} has the same value in all but {others} of them"
        return "on so few rows it makes no difference to the estimator" if unused else ""

    def _unseen_share(self, changed: list[Hashable], weights: Floats) -> float:
        """The share of the loss that a model of all rows might remove, unseen by a small one."""
        checked, data, guesses = self.checked, self.data, self.guesses
        tested = ~np.isnan(guesses).any(axis=1)
        rows = tested & (weights > 0)
        # The checks may have missed the few rows that hold much of the loss. By the rule of three,
        # they may also have missed a fault in 3 of as many rows as were checked.
        squares = ((as_columns(data.y, data.classes) - guesses) ** 2).sum(axis=1)
        seen = np.average(squares[rows], weights=weights[rows]) / (squares[tested].mean() or 1)
        share = max(1 - seen, 3 / rows.sum())
        if changed:
            columns = checked.table[[name for name in changed if name != checked.outcome]][rows]
            share += explained_at_most(
                # Wrong labels do their harm where the model predicts alike.
                columns.infer_objects() if columns.shape[1] else pd.DataFrame(guesses[rows]),
                data.X[rows],
                (as_columns(checked.truth, data.classes) - guesses)[rows],
                weights[rows],
                data.unit[rows],
                np.random.default_rng(self.seed),
            )
        # Accuracy and the AUC rise with an effect's size, and squared error falls with its square.
        return float(share if data.classes is None or data.score.is_default else np.sqrt(share))


def fall(data: Folds, before: list[Values | None], after: list[Values | None]) -> Estimate:
    """The fall in the loss, over the folds that have both losses."""
    pairs = [(b, a) if b and a else (None, None) for b, a in zip(before, after, strict=True)]
    return data.estimate([b for b, _ in pairs]) - data.estimate([a for _, a in pairs])


def _again(data: Folds, rng: np.random.Generator) -> Folds:
    """Other folds of the same rows. Blocks stay whole, so groups do, and so that errors add up."""
    other = copy(data)
    other.folds = numbered_folds(deal(data.block, len(data.folds), rng))
    return other


def _upper(gain: Estimate) -> float:
    return float(np.fmax(gain.limits()[1], 0))
