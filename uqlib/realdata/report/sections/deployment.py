"""Whether the rows in deployment are like those of the table, and what the loss is there."""

import numpy as np
import pandas as pd

from ...._engine.advice import RefusalError
from ...._engine.scoring import Loss
from ....methods.shift import DetectedShift, detect_shift
from ....sources import Shift
from ...assessment import assess
from ...sensitivity import what_if
from ..case import Case
from ..words import Section, Step, counted, listed, number, percent, quoted, with_limits
from .moved import moved

_LEAST_OUTCOMES = 10


def deployment(case: Case) -> Section:
    section, new = Section("Will it hold in deployment?"), case.deployed
    if new is None:
        said = "One table cannot say. To compare it with rows from where the model is used, pass "
        section.body.append((said, {"deployed": "FILE"}, "."))
        return section
    shift = _compare(case, new, section)
    if case.options.predictions is not None:
        return section

    excess = None if shift is None else _expected_excess(case, shift, section)
    target = case.options.target
    known = new[new[target].notna()] if target in new else new[:0]
    if len(known) >= _LEAST_OUTCOMES:
        _loss_there(case, known, excess, section)
    else:
        # Where the rows have moved and weights cannot follow, any loss at all is at stake.
        at_stake = 0 if shift is None else np.inf if excess is None else max(excess.upper, 0)
        said = (
            f"Find the true {quoted(target)} for a random hundred of the deployed rows, and add it "
            "to them. Only that can measure the loss there."
        )
        section.next_steps.append(Step(at_stake, said))
    return section


def _compare(case: Case, new: pd.DataFrame, section: Section) -> DetectedShift | None:
    """The shift in the features, if there is a clear one."""
    old = case.table if case.options.predictions is not None else case.table.loc[case.X.index]
    # A time always moves, and so do the names of groups, so neither is compared.
    left_out = [case.options.time, case.groups, *case.kinds.index[case.kinds == "date"]]
    names = [name for name in case.features if name not in left_out] or case.features
    groups = None
    try:
        if case.groups is not None:
            if case.groups not in new:
                raise RefusalError(f"They lack {case.groups!r}, which groups the rows; add it.")
            groups = case.groups_of(old), case.groups_of(new, "deployed")
        shift = detect_shift(old[names], new[names], groups=groups, rng=case.options.rng)
    except RefusalError as refusal:
        section.cautions.append(("The deployed rows could not be compared. ", *refusal.args))
        section.body.append("The features could not be compared.")
        return None

    section.results["shift"] = shift
    limits = np.clip([shift.auc - 1.96 * shift.auc_se, shift.auc + 1.96 * shift.auc_se], 0, 1)
    section.body.append(
        "A classifier tells deployed rows from the table's with an AUC of "
        f"{shift.auc:.2f} ({limits[0]:.2f} to {limits[1]:.2f}), where 0.5 means not at all."
    )
    if groups is not None:  # The tests of single columns need independent rows.
        pairs = zip((old, new), groups, strict=True)
        old, new = (table.groupby(each).sample(1, random_state=0) for table, each in pairs)
    columns = moved(old[names], new[names])
    if len(columns):
        rows = "one row of each group" if groups else "all rows"
        section.body += [f"These columns differ by more than chance, judged by {rows}:", columns]
        finding = f"The deployed rows differ, most in {listed(columns.Column.head(3))}."
    elif limits[0] > 0.5:
        finding = "The deployed rows differ, though no one column shows it clearly."
    else:
        section.findings.append("The features of the deployed rows show no clear shift.")
        return None
    section.findings.append(finding)
    return shift


def _expected_excess(case: Case, shift: DetectedShift, section: Section) -> pd.Series | None:
    """What the shift should add to the loss, with its limits, if weights can say."""
    extreme = shift.effective_rows < len(case.X) / 4
    if shift.notes or extreme or not Loss(case.options.scoring, case.classifying).takes_weights:
        said = "Weights cannot make the table stand in for the deployed rows"
        unlike = f", since about {percent(shift.beyond)} of them are unlike any of its rows"
        section.body.append(f"{said}{'' if shift.overlap else unlike}.")
        return None
    tilted = {"shift": Shift(tilt=pd.Series(shift.weights, case.X.index))}
    excess = what_if(case.model, case.X, case.y, tilted, **case.shared).table.loc["shift"]
    section.body.append(
        f"Weighted to resemble deployment, the {len(case.X):,} rows count as about "
        f"{number(shift.effective_rows, 2)}, and the loss changes by "
        f"{with_limits(excess.excess, (excess.lower, excess.upper))}. That assumes that only the "
        "features have moved, and not their relation to the outcome."
    )
    return excess.fillna(0)


def _loss_there(
    case: Case, known: pd.DataFrame, excess: pd.Series | None, section: Section
) -> None:
    options, here = case.options, case.assessment
    if case.classifying and (strangers := set(known[options.target]) - set(case.y)):
        section.cautions.append(
            f"The deployed rows have the class {listed(sorted(strangers, key=str)[:5])}, which the "
            "table lacks. If that is a spelling, mend it."
        )
        if strangers == set(known[options.target]):
            return
    X = pd.concat([case.X, known[case.features]], ignore_index=True)
    y = pd.Series([*case.y, *known[options.target]], name=options.target)
    shared, groups = dict(case.shared), case.groups_of(known, "deployed")
    shared["cv"] = [(np.arange(len(case.X)), np.arange(len(case.X), len(X)))]
    shared["groups"] = None if groups is None else [*case.shared["groups"], *groups]
    try:
        there = assess(case.model, X, y, curve=False, **shared)
    except RefusalError as refusal:
        section.cautions.append(("The loss in deployment could not be found. ", *refusal.args))
        return

    found = (
        f"On the {counted(len(known), 'deployed row')} with an outcome, the loss is "
        f"{with_limits(there.loss, there.loss_limits)}, against "
        f"{with_limits(here.loss, here.loss_limits)} in the table."
    )
    least = np.fmin(there.loss, there.loss_limits[0])
    beyond_chance = least - np.fmax(here.loss, here.loss_limits[1])
    if beyond_chance > 0:
        if excess is not None:
            explains = "does not explain" if beyond_chance > excess.upper else "may explain"
            found += f" Judged by weights, the shift in the features {explains} that."
        size = f"higher by {number(there.loss - here.loss, 2)}"
        if here.best_loss == 0 < here.loss:
            size = f"{number(there.loss / here.loss, 2)} times as large"
        said = (
            f"Deal with deployment, where the loss is {size}. See that its columns mean what they "
            "do in the table, and if so, train the model again with deployed rows."
        )
        section.next_steps.append(Step(there.loss - here.loss, said))
    section.findings.append(found)
