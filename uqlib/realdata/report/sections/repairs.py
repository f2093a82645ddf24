"""What the second look found, what each repair would gain, and whether it is worth its price."""

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from ...._engine.advice import RefusalError
from ...audit import LEAST_ROWS, MEASUREMENT, NEW, OUTCOME, Audit, audit, named_like
from ..case import Case
from ..options import is_file
from ..spelling import as_flags, word
from ..words import Code, Section, Step, listed, number, percent, quoted, value, with_limits
from .curve import learning_curve

_WORTH_A_STEP = 0.02  # The least share of the loss that we would trouble the reader with.


def repairs(case: Case) -> Section:
    options, section = case.options, Section("What would a repair gain?")
    checked = _usable(case, section)
    chance = None if case.chance is None else case.chance[case.chance.index.isin(case.X.index)]
    names = [*([] if checked is None else checked), *(options.together or {})]
    for name, price in (options.costs or {}).items():
        if name not in names:
            said = f" names nothing that can be priced; choose among {names}."
            raise RefusalError({"costs": {name: price}}, said)
    design: dict[str, Any] = {"chance": chance, "together": options.together or None}
    result = section.results["audit"] = audit(
        case.model, case.X, case.y, checked, **design, **case.shared
    )

    section.findings += _what_the_checks_found(case, result)
    if len(result.table) and not options.costs and not (result.table.at_least > 0).any():
        section.findings.append("No repair of the checked columns shows a clear gain.")
    section.cautions += result.cautions
    section.next_steps += [*_correction(case, result), *_purchases(case, result)]
    section.next_steps += _more_rows(case, result)
    if checked is None:
        section.next_steps.append(_second_look(case))

    if OUTCOME in list(result.table.role):
        section.body.append(
            "The loss above is against the recorded outcome, which is all that a test set can "
            "show. Against the true outcome, as the checked rows have it, the loss is "
            f"{with_limits(result.loss, result.loss_limits)}."
        )
    section.body += [
        "A gain is a fall in the loss. Gains are for one repair at a time, and do not add up.",
        _table(result),
        *(note for note in result.notes if note not in (*result.cautions, *case.assessment.notes)),
    ]
    if result.confusion is not None:
        counts = result.confusion.map("{:,}".format)
        counts.columns = [f"Recorded as {quoted(label)}" for label in counts]
        counts.insert(0, f"True {quoted(options.target)}", list(map(value, counts.index)))
        section.body += ["The checked rows, by their true and their recorded class:", counts]
    section.body.append(learning_curve(result.learning_curve.dropna(subset="loss")))
    return section


def _usable(case: Case, section: Section) -> pd.DataFrame | None:
    """The checked columns that can be priced, down to the last row that was filled in."""
    if case.checked is None:
        return None
    checked = case.checked[case.checked.index.isin(case.X.index)]
    dates = [name for name in case.table if case.table[name].dtype.kind == "M"]
    others = [*case.left_out, case.groups, case.options.time, *dates]
    unusable = [n for n in checked if n in others or checked[n].count() < LEAST_ROWS]
    if unusable:
        said = (
            f"The checked {listed(unusable)} cannot be priced. A column needs {LEAST_ROWS} filled "
            "rows, the right ones too, and must not be a date, a group or an id."
        )
        if len(unusable) == checked.shape[1]:
            raise RefusalError(said)
        section.cautions.append(said)
    checked = checked.drop(columns=unusable)
    return checked.loc[: checked.dropna(how="all").index[-1]]


def _what_the_checks_found(case: Case, result: Audit) -> Iterator[str]:
    for name, row in result.changes.iterrows():
        said = f"The checks changed {quoted(name)} in {row.changed:,.0f} of {row.checked:,.0f} rows"
        if row.changed and not np.isnan(row["size"]):
            said += f", by {number(row['size'])} on average"
        if percent(row.share) != percent(row.changed / row.checked):
            said += f". Given how they were chosen, that is {percent(row.share)} of the table"
        if row.changed and name == case.y.name and result.confusion_shares is not None:
            shares = result.confusion_shares
            mistakes = shares.stack()[lambda s: [true != seen for true, seen in s.index]]
            true, seen = mistakes.idxmax()
            said += (
                f". About {percent(mistakes.max() / shares.sum(axis=1).to_dict()[true])} of the "
                f"rows that are truly {quoted(true)} were recorded as {quoted(seen)}"
            )
        yield f"{said}."


def _is_clear(result: Audit, gain: float, se: float) -> bool:
    room = result.loss - result.best_loss
    return bool(gain > 2 * se and (np.isinf(room) or gain > _WORTH_A_STEP * room))


def _size(case: Case, result: Audit, gain: float) -> str:
    """A gain as a share of the loss, where that has a meaning, and as money."""
    size = percent(gain / result.loss) if result.best_loss == 0 < result.loss else number(gain, 2)
    worth = case.options.worth
    money = "" if worth in (None, 1) else f", which is worth {number(worth * gain, 2)}"
    return f"about {size}{money}"


def _repair(name: Hashable, role: str) -> str:
    return {
        OUTCOME: f"correcting {quoted(name)} in every row",
        MEASUREMENT: f"measuring {quoted(name)} better",
        NEW: f"recording {quoted(name)}",
    }.get(role, f"making the repairs {quoted(name)} together")


def _free_gain(result: Audit) -> float:
    return result.free_gain if _is_clear(result, result.free_gain, result.free_gain_se) else 0.0


def _correction(case: Case, result: Audit) -> Iterator[Step]:
    if not _free_gain(result):
        return
    said = (
        "Correct the predictions with the checked outcomes. That costs nothing more, and should "
        f"lower the loss by {_size(case, result, result.free_gain)}."
    )
    how: tuple[Any, ...] = " For a file of them, pass ", {"corrected": "corrected.csv"}, "."
    if case.options.corrected is not None:
        tested = f"{len(result.predictions):,} tested rows"
        how = (f" Those of the {tested} are in {case.given['corrected']}.",)
    if case.options.spelling != "command":
        how += " For new predictions, use ", Code("report.audit.correct"), "."
    yield Step(result.free_gain, (said, *how))


def _more_rows(case: Case, result: Audit) -> Iterator[Step]:
    if case.assessment.gain <= 0:  # More rows may only bring such a model closer to guessing.
        return
    ahead, last = result.more_rows, result.last_doubling
    if _is_clear(result, ahead, result.more_rows_se):
        said = f"Four times as many would lower the loss by {_size(case, result, ahead)}."
        yield Step(ahead, f"Collect more rows. {said}")
    elif np.isnan(ahead) and _is_clear(result, last, result.last_doubling_se):
        said = f"With half as many, the loss would be higher by {_size(case, result, last)}"
        yield Step(last, f"Collect more rows. {said}. More may lower it further.")


def _purchases(case: Case, result: Audit) -> Iterator[Step]:
    costs, worth, target = case.options.costs or {}, case.options.worth, case.y.name
    for name, row in result.table.iterrows():
        repair = _repair(name, row.role)
        if row.role == NEW and target not in result.table.index and named_like(name, target):
            said = (
                f"Rename the checked column {quoted(name)}: to {quoted(target)} if it is the true "
                "outcome, and otherwise to a name without that word."
            )
            yield Step(row.gain, said)
        elif name in costs:
            # New labels must pay for themselves out of what the free correction leaves.
            had = _free_gain(result) if row.role == OUTCOME else 0
            yield Step(row.gain - had, _verdict(result, name, costs[name], worth, had))
        elif row.at_least > 0 and _is_clear(result, row.gain, 0):
            size = _size(case, result, row.gain)
            said = f"Consider {repair}. That would lower the loss by {size}."
            price: dict[str, Any] = {"costs": {name: Code("PRICE")}}
            price |= {"worth": Code("AMOUNT")} if worth is None else {}
            yield Step(row.gain, (said, " For a verdict, give its price with ", price, "."))


def _verdict(result: Audit, name: Hashable, cost: float, worth: float, had: float) -> str:
    row = result.decide({name: cost + worth * had}, worth=worth).iloc[0]
    repair = _repair(name, result.table.role[name])
    least, most = (number(max(end - worth * had, 0), 2) for end in (row.at_least, row.at_most))
    value_of_it = f"{least} to {most}" if result.bounded[name] else f"{least} or more"
    opening = "Beyond the free correction it" if had else "It"
    evidence = f"{opening} is worth {value_of_it}, and costs {number(cost, 9)}."
    if row.verdict in ("buy", "do not buy"):
        return f"{'Pay' if row.verdict == 'buy' else 'Do not pay'} for {repair}. {evidence}"
    if row.leans:
        evidence += f" The evidence leans {'to' if row.leans == 'buy' else 'against'} paying."
    if row.verdict == "check more":
        return (
            f"Check about {number(row.more_checks, 2)} more rows before {repair}, if that costs "
            f"much less than the repair. {evidence}"
        )
    return f"It is too close to call on {repair}: settling it would take most rows. {evidence}"


def _second_look(case: Case) -> Step:
    options, rows = case.options, min(400, len(case.y))
    said = (
        "To learn what better labels, a better measurement or a new column would gain, look again "
        f"at {'all the' if rows == len(case.y) else f'{rows} random'} rows."
    )
    if options.spelling == "python" or not is_file(options.table):
        how = " Choose them with ", Code(f"uq.choose_rows(table, {rows})")
        answers: dict[str, Any] = {"checked": Code("FRAME")}
        answers |= {"key": options.key or "NAME"} if is_file(options.table) else {}
        return Step(0, (said, *how, ", and pass the answers as ", answers, "."))
    unique = [n for n in case.left_out if case.table[n].is_unique and not case.table[n].hasnans]
    key = options.key or next(iter(unique), None)
    if key is None:
        key, said = "id", f"{said} First add a column “id” that numbers the rows."
    rare = case.classifying and case.y.value_counts(normalize=True).min() < 0.15
    flags = {"rows": min(2000, len(case.table)), "key": key, "by" if rare else "fill": case.y.name}
    written = as_flags(flags | {"read": options.read or {}})
    command = Code(f"uqlib choose {word(case.given['table'])} {written} -o sheet.xlsx")
    sheet = {"checked": "sheet.xlsx", "key": key}
    where = " To list them, run " if options.spelling == "command" else " In a terminal, run "
    return Step(0, (said, where, command, ", fill that in from the top, and pass ", sheet, "."))


def _table(result: Audit) -> pd.DataFrame:
    rows = [
        (
            _repair(name, row.role),
            number(row.gain, 2),
            number(row.at_least, 2),
            number(row.at_most, 2) if result.bounded[name] else "no limit",
        )
        for name, row in result.table.iterrows()
    ]
    others = {"four times the rows": (result.more_rows, result.more_rows_se)}
    if not np.isnan(result.free_gain):
        others["correcting the predictions, free"] = result.free_gain, result.free_gain_se
    for name, (gain, se) in others.items():
        said = number(gain, 2) if gain > 2 * se else "cannot tell" if np.isnan(gain) else "unclear"
        rows.append((name, said, "", ""))
    table = pd.DataFrame(rows, columns=["Repair", "Gain", "At least", "At most"])
    return table if len(result.table) else table[["Repair", "Gain"]]
