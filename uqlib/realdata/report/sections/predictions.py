"""How good a column of predictions is, when there is no model to refit."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ...._engine import checks
from ...._engine.advice import RefusalError
from ...evaluation import evaluate
from ..case import Case
from ..files import require
from ..words import (
    Section,
    counted,
    listed,
    number,
    percent,
    percent_with_limits,
    quoted,
    value,
    with_limits,
)


def predictions(case: Case) -> Section:
    options, table = case.options, case.table
    target, section = options.target, Section("How good are the predictions?")
    outcomes = table if case.checked is None else case.checked
    require(outcomes, target=target)
    true = outcomes[target].dropna().infer_objects()
    if case.checked is None and case.chance is None and len(true) < len(table):
        section.cautions.append(
            f"The rows that have {quoted(target)} were taken to be a random choice. If they were "
            "not, find it for some that are."
        )
    given = _given(case, true)
    design: dict[str, Any] = {"groups": case.groups_of(table), "chance": case.chance}
    result = section.results["evaluation"] = evaluate(
        given, true, scoring=options.scoring, **design
    )
    section.cautions += result.doubts

    score, loss, means = result.about["score"], result.table.iloc[0], result.table.iloc[1:]
    is_share = options.scoring is None and given.ndim == 1 and isinstance(result.mean, pd.Series)
    shown = (percent_with_limits if is_share else with_limits)(loss.estimate, loss.iloc[2:])
    name = score if options.scoring is None else f"loss ({score})"
    finding = (
        f"Judged by {counted(len(true), 'row')} with a true {quoted(target)}, the {name} of "
        f"{listed(case.predicted)} is {shown}."
    )
    if not np.isnan(result.guess_loss):
        guess = (percent if is_share else number)(result.guess_loss)
        finding += f" Guessing the same for every row gives {guess}."

    if isinstance(result.mean, pd.Series):
        said = list(result.predicted_mean)
        names = [f"share of {quoted(label)}" for label in result.mean.index]
        plain, ranged = percent, percent_with_limits
    else:
        said, names = [result.predicted_mean], [f"mean of {quoted(target)}"]
        plain, ranged = number, with_limits  # type: ignore[assignment]
    corrected = [ranged(row.estimate, (row.lower, row.upper)) for row in means.itertuples()]
    # Two classes are off by the same amount, and the rarer is the one that people quote.
    off = abs(means.estimate.to_numpy() - said)
    worst = int(np.argmin(means.estimate) if len(means) == 2 else np.argmax(off))
    section.findings += [
        finding,
        f"The predictions put the {names[worst]} at {plain(said[worst])}. In truth it is about "
        f"{corrected[worst]}, which is the figure to quote.",
    ]
    section.body += [
        "The checked rows give each estimate, and the predictions for all rows correct it for the "
        "luck of which rows were checked (prediction-powered inference). With no model to refit, "
        "repairs cannot be priced.",
        pd.DataFrame(
            {"What": names, "By the predictions": list(map(plain, said)), "Corrected": corrected}
        ),
        *(note for note in result.notes if note not in result.doubts),
    ]
    return section


def _given(case: Case, true: pd.Series) -> pd.Series | pd.DataFrame:
    """Numbers, labels or a frame of probabilities, which `evaluate` tells apart by their type."""
    named, kind = case.options.predictions, case.options.kind
    if isinstance(named, Mapping):
        if kind == "number":
            raise RefusalError({"kind": kind}, " does not suit probabilities of classes.")
        return _probabilities(case.table, named, true)
    column = case.table[named]
    if column.dtype.kind not in "biuf":
        if kind == "number":
            raise RefusalError({"kind": kind}, f" needs numbers in {named!r}.")
        return column
    if kind == "number":
        return column.astype(float)
    if kind is None and true.dtype.kind in "biuf":
        return column
    if true.dtype.kind in "biuf" and (column % 1 == 0).all():
        return column.astype(int)
    likely = column[true.index].groupby(true, observed=True).mean().idxmax()
    raise RefusalError(
        f"{named!r} holds numbers, and {true.name!r} classes. If the numbers are the probability "
        f"of {value(likely)!r}, pass ",
        {"predictions": {value(likely): named}},
        ". Three classes or more need a column each.",
    )


def _probabilities(table: pd.DataFrame, named: Mapping[str, str], true: pd.Series) -> pd.DataFrame:
    label = {value(each): each for each in true.unique()}  # A command line has only text.
    given = pd.DataFrame({label.get(value(k), k): table[name] for k, name in named.items()})
    if given.shape[1] > 1:
        return given
    others = [each for each in label.values() if each not in given]
    if len(others) != 1 or given.dtypes.iloc[0].kind not in "iuf":
        said = f" must give a column of probabilities for each of the classes {list(label)}."
        raise RefusalError({"predictions": named}, said)
    given[others[0]] = 1 - checks.vector(given.iloc[:, 0], "The column of probabilities", 0, 1)
    return given
