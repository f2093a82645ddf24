"""An audit's result, and what to do with it: decide, correct and plot."""

import warnings
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..._engine import checks
from ..._engine.advice import RefusalError
from ..._engine.checks import shown
from ..._engine.result import Result
from ._checked import OUTCOME
from ._stacking import Stacking

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, repr=False, eq=False)
class Audit(Result):
    """What each repair would gain. The gains are for one repair at a time, and do not add up.

    Attributes
    ----------
    loss, loss_se, loss_limits : float, float, pair
        The held-out loss of the model as it is, and its 95% limits: against the true outcome if
        that was checked, and otherwise against the recorded one.
    best_loss : float
        The loss of a perfect model, or minus infinity if the score does not say.
    table : DataFrame
        By repair: ``gain`` and ``gain_se``, the fall in the loss from making it for all rows;
        ``role``, which says what the column was taken to be; and the limits ``at_least`` and
        ``at_most``. They have no stated level; "Accuracy and speed" says how often they held.
    bounded : Series
        By repair, False if the checked rows set no upper limit short of the whole loss.
    more_rows, more_rows_se : float
        The gain from `rows_factor` times the rows, against the same outcome as `loss`. It extends
        the learning curve, and can be out by a factor of 2 or more. It is NaN if that cannot tell.
    last_doubling, last_doubling_se : float
        What the last doubling of the rows gained, which says something where `more_rows` cannot.
    rows_factor : int
        The multiple of the rows to which `more_rows` belongs.
    recorded_loss : float
        The held-out loss against the recorded outcome, which is what cross-validation reports.
    learning_curve : DataFrame
        That loss by the number of training rows.
    about : dict
        The estimator, the score and the rows.
    notes, cautions : tuple of str
        Why a number is missing or rough, and those of the notes that put the results in doubt.
    free_gain, free_gain_se : float
        What `correct` gains today. It is NaN if the outcome was not checked.
    predictions : Series or DataFrame
        Each tested row's held-out prediction. For classes, a column of probabilities for each.
    changes : DataFrame
        For the outcome and each measurement: the rows ``checked`` and ``changed``, the ``share``
        of the table that would change, and the mean ``size`` of a change.
    confusion, confusion_shares : DataFrame or None
        The true classes in the rows and the recorded in the columns: as counts of checked rows,
        and as shares of the whole table.
    checked_rows, rows : Series, int
        How many rows were checked for each repair, and how many the table has.
    """

    loss: float
    loss_se: float
    loss_limits: tuple[float, float]
    best_loss: float
    table: pd.DataFrame
    bounded: pd.Series
    more_rows: float
    more_rows_se: float
    last_doubling: float
    last_doubling_se: float
    rows_factor: int
    recorded_loss: float
    learning_curve: pd.DataFrame
    about: dict[str, str]
    notes: tuple[str, ...]
    cautions: tuple[str, ...]
    free_gain: float
    free_gain_se: float
    predictions: pd.Series | pd.DataFrame
    changes: pd.DataFrame
    confusion: pd.DataFrame | None
    confusion_shares: pd.DataFrame | None
    checked_rows: pd.Series
    rows: int
    _correction: Stacking | None

    def to_frame(self) -> pd.DataFrame:
        rows = "cannot tell" if np.isnan(self.more_rows) else "more of the same"
        against = "true" if OUTCOME in list(self.table.role) else "recorded"
        summary = {
            f"({self.rows_factor} times the rows)": [self.more_rows, self.more_rows_se, rows],
            "(loss as it is)": [self.loss, self.loss_se, f"against the {against} outcome"],
        }
        without_limits = [[*line, np.nan, np.nan] for line in summary.values()]
        lines = [*self.table.to_numpy().tolist(), *without_limits]
        return pd.DataFrame(lines, [*self.table.index, *summary], self.table.columns)

    def decide(
        self, costs: Mapping[Hashable, float], *, worth: float | None = None
    ) -> pd.DataFrame:
        """Say for each repair in `costs` whether to "buy", "do not buy" or "check more".

        `worth` is what lowering the loss by 1 is worth, in the units of the costs; it is 1 if the
        costs are in units of the loss. A repair is worth from ``at_least`` to ``at_most``. A cost
        between the two asks for about ``more_checks`` more rows, and then another audit. If that
        is most of the unchecked rows, it is "too close to call". ``leans`` is the side of the cost
        on which the estimate lies, and is never "do not buy" for a gain that has no upper limit.
        """
        if worth is None:
            warnings.warn(
                "decide has no worth, so it takes the costs to be in units of the loss. If they "
                "are, pass worth=1. If they are money, say what lowering the loss by 1 is worth.",
                stacklevel=2,
            )
        elif not checks.number(worth, "worth") > 0:
            raise RefusalError(f"worth is {worth}; give a positive number.")
        rows = []
        for name, cost in costs.items():
            if name not in self.table.index:
                raise RefusalError(
                    f"costs names {shown(name)}; choose among {shown(self.table.index)}."
                )
            cost = checks.number(cost, f"costs[{shown(name)}]", 0)
            limits = self.table.loc[name, ["at_least", "gain", "at_most"]]
            low, gain, high = (worth or 1) * limits
            if worth is None and cost > max(high, self.loss - self.best_loss):
                rows.append((cost, low, high, "needs a worth", 0, ""))  # No loss is that large.
            else:
                rows.append((cost, low, high, *self._verdict(name, low, gain, high, cost)))
        columns = ["cost", "at_least", "at_most", "verdict", "more_checks", "leans"]
        return pd.DataFrame(rows, list(costs), columns)

    def _verdict(
        self, name: Hashable, low: float, gain: float, high: float, cost: float
    ) -> tuple[str, int, str]:
        if low > cost:
            return "buy", 0, "buy"
        if high < cost:
            return "do not buy", 0, "do not buy"
        leans = "buy" if gain > cost else "do not buy" if self.bounded[name] else ""
        # Limits narrow with the root of the rows. Estimates also move, so at most quadruple them.
        # Each look is another chance of a wrong verdict, so at least double them.
        margin, distance = gain - low if gain > cost else high - gain, abs(gain - cost)
        times = (margin / distance) ** 2 if margin < 2 * distance else 4
        checked = self.checked_rows[name]
        more = int(round((max(times, 2) - 1) * checked, -1))
        if more > (self.rows - checked) / 2:
            return "too close to call", 0, leans
        return "check more", more, leans

    def correct(self, predictions: Any) -> Any:
        """Correct predictions with what the checked outcomes taught. The result has their shape.

        Pass what the estimator, fitted to the table as it is, says about new rows: the result of
        ``predict`` for numbers, and of ``predict_proba`` for classes. Of two classes, the
        probability of the second will do. The correction is a linear or logistic regression of the
        true outcome on the held-out predictions, and is worth making if `free_gain` is clear.
        """
        if self._correction is None:
            raise RefusalError(
                "There is no correction: it needs the true outcome among the checked columns, "
                "named like y, and for classes an estimator with predict_proba."
            )
        classes, given = self._correction.classes, checks.as_pandas(predictions)
        if classes is None:
            found = self._correction([checks.vector(given, "predictions")[:, None]])
        elif np.ndim(given) == 1 and len(classes) == 2 and np.asarray(given).dtype.kind == "f":
            second = checks.vector(given, "predictions", 0, 1)
            found = self._correction([np.column_stack([1 - second, second])])[:, 1]
        elif np.shape(given)[1:] == (len(classes),):
            named = isinstance(given, pd.DataFrame) and set(given) == set(classes)
            given = given[list(classes)] if named else given
            found = self._correction([checks.probabilities(given, "predictions")])
        else:
            raise RefusalError(
                f"predictions needs the probabilities of the classes {shown(classes)}, in a column "
                "each; pass the result of predict_proba, and not labels."
            )
        found = found.reshape(np.shape(given))
        if isinstance(given, pd.DataFrame):
            return pd.DataFrame(found, given.index, given.columns)[predictions.columns]
        return (
            pd.Series(found, given.index, name=given.name)
            if isinstance(given, pd.Series)
            else found
        )

    @property
    def corrected(self) -> pd.Series | pd.DataFrame | None:
        """`predictions` after `correct`, or None if there is no correction."""
        return None if self._correction is None else self.correct(self.predictions)

    def plot(self, *, ax: "Axes | None" = None) -> "Axes":
        """Draw the gains with their limits, on `ax` or in a new figure."""
        from ...display import plots

        repairs = self.table.sort_values("gain", ascending=False)
        repairs.index = [f"{name} ({role})" for name, role in repairs.role.items()]
        others = {f"{self.rows_factor} times the rows": [self.more_rows, self.more_rows_se]}
        if not np.isnan(self.free_gain):
            others["corrected predictions (free)"] = [self.free_gain, self.free_gain_se]
        others_table = pd.DataFrame(others, ["gain", "gain_se"]).T
        return plots.gains(repairs, others_table, self.about["score"], ax)
