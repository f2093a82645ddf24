"""How good the model is: overall, and in the subgroups that the reader asks for."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...._engine.result import describe
from .. import guesses
from ..case import Case
from ..models import NAMES
from ..words import (
    Section,
    Text,
    counted,
    listed,
    number,
    percent,
    percent_with_limits,
    quoted,
    value,
    with_limits,
)


def quality(case: Case) -> Section:
    result, level = case.assessment, case.options.level
    section = Section("How good is the model?", results={"assessment": result})
    section.findings.append(f"{_in_plain_terms(case)} {_against_guessing(case)}".strip())
    section.cautions += [*_too_good(case), *result.doubts]
    loss = (
        f"Its loss ({result.about['score']}) against the recorded outcome is "
        f"{with_limits(result.loss, result.loss_limits)}. Lower is better."
    )
    if not np.isnan(result.gain):
        loss += f" Guessing without the features has a loss of {number(result.loss + result.gain)}."
    section.body += [_method(case), loss]

    if not np.isnan(result.coverage):
        held = percent_with_limits(result.coverage, result.coverage_limits)
        size = f"lists {number(result.width, 2)} classes"
        size = size if case.classifying else f"is {number(result.width)} wide"
        section.body.append(
            f"For each row the model can give {_promise(case)} (split conformal prediction). It "
            f"does so in {held} of rows, and {size} on average. A subgroup may get less."
        )
        if result.coverage + max(2 * result.coverage_se, 0.05) < level:
            section.cautions.append(
                f"Asked for {_promise(case)}, the model manages only {percent(result.coverage)}. "
                "Do not rely on it for such rows."
            )
    section.body += [note for note in result.notes if note not in result.doubts]
    return section


def subgroups(case: Case) -> Section | None:
    if case.options.by is None:
        return None
    groups, section = case.assessment.by_group.iloc[1:], Section("Who is served badly?")
    rows = [
        (
            value(label),
            f"{row.rows:,.0f}",
            with_limits(row.loss, (row.loss_lower, row.loss_upper)),
            percent_with_limits(row.coverage, (row.coverage_lower, row.coverage_upper)),
        )
        for label, row in groups.iterrows()
    ]
    heads = [value(case.options.by), "Rows", "Loss", "Holds the outcome in"]
    section.body += [
        f"The last column is for {_promise(case)}. A small subgroup has no limits for its loss.",
        pd.DataFrame(rows, columns=heads),
    ]
    short = groups.coverage[groups.coverage_upper < case.options.level]
    if len(short):
        section.findings.append(
            f"Asked for {_promise(case)}, the model manages only {percent(short.min())} where "
            f"{quoted(case.options.by)} is {quoted(short.idxmin())}."
        )
    return section


def _promise(case: Case) -> str:
    what = "a shortlist of classes" if case.classifying else "a range"
    return f"{what} that holds the outcome {100 * case.options.level:g}% of the time"


def _method(case: Case) -> Text:
    tested = "rows" if case.groups is None else "groups"
    if case.options.time is not None:
        tested = counted(len(case.assessment.predictions), "later row")
    how = (
        f"It predicts {quoted(case.options.target)} from {counted(len(case.features), 'feature')}, "
        f"and was tested on {tested} that it was not trained on."
    )
    name = describe(case.model).rpartition(" then ")[2]
    if len(case.tried) == 1:
        return f"The model is {name}. {how}"
    other = str(case.tried[1][0])
    said = f"The model is {name}. {how} We also tried {NAMES[other]}, with no lower loss: see "
    return said, {"estimator": other}, "."


def _in_plain_terms(case: Case) -> str:
    predicted, name = case.assessment.predictions, case.tried[0][0]
    y, model = case.y[predicted.index], "The model" + (f" ({NAMES[name]})" if name else "")
    if not case.classifying:
        y = y.astype(float)
        said = f"{model} misses {quoted(y.name)} by {number(abs(y - predicted).mean())} on average."
        if case.options.time is not None:  # No guess could know the middle of the future.
            return said
        guess = number(abs(y - y.median()).mean())
        return f"{said} Always guessing the middle value misses by {guess}."
    shares, right = y.value_counts(normalize=True), y == predicted
    common, rare = shares.index[0], shares.index[-1]
    return (
        f"{model} gets the recorded {quoted(y.name)} right in {percent(right.mean())} of rows, "
        f"against {percent(shares.iloc[0])} for always guessing {quoted(common)}. It finds "
        f"{percent(right[y == rare].mean())} of the rows with {quoted(rare)}."
    )


def _against_guessing(case: Case) -> str:
    result = case.assessment
    (lower, upper), guess = result.gain_limits, result.loss + result.gain
    if np.isnan(result.gain):
        return ""
    if upper < 0:
        return "By its loss, it is worse than guessing."
    if not lower > 0:
        return "By its loss, it is not clearly better than guessing."
    score = result.about["score"]
    if result.best_loss == 0:
        return f"Its loss ({score}) is {percent(result.gain / guess)} below that of guessing."
    return f"Its loss ({score}) is {number(result.loss)}, and that of guessing {number(guess)}."


def _too_good(case: Case) -> Iterator[Text]:
    """A leak is sought in the columns as well, since some models would not make full use of it."""
    leaks = [name for name in case.X if guesses.gives_away(case.X[name], case.y, case.classifying)]
    predictions = case.assessment.predictions
    if leaks:
        said = f"{quoted(case.y.name)} follows almost exactly from {listed(leaks)}. If that"
    elif guesses.are_too_good(predictions, case.y[predictions.index], case.classifying):
        said = "The model is almost perfect. If a feature"
    else:
        return
    ignore = [*case.options.ignore, *(leaks or ["NAME"])]
    yield f"{said} gives the answer away, pass ", {"ignore": ignore}, "."
