"""How the files were read, what each column was taken for, and which columns deserve a doubt."""

from collections.abc import Hashable, Iterator

import pandas as pd

from .. import guesses
from ..case import Case
from ..options import name_of
from ..words import Section, Text, counted, listed, quoted, value


def columns(case: Case) -> Section:
    section = Section("What was read", cautions=list(_doubts(case)))
    section.body.append(
        "Look through this before you trust the rest. A misread number or date, or a column that "
        "gives the answer away, spoils everything, and only someone who knows the data can see it."
    )
    for which, loaded in case.loaded.items():
        table, name = loaded.table, name_of(getattr(case.options, which))
        read = f"{counted(len(table), 'row')} and {counted(table.shape[1], 'column')}"
        said = [f"From {name} we read {read}.", *loaded.how]
        if which == "table":
            uses = {name: _use(case, name) for name in table}
            if case.options.ignore:
                said.append(f"As you asked, we left out {listed(case.options.ignore)}.")
        else:
            said[0], uses = f"For the {which} rows we read {read} from {name}.", {}
        if which == "checked" and case.checked is not None:
            table = case.checked.dropna(how="all")
            said.append(f"Something is filled in for {len(table):,} of them.")
        section.body += [" ".join(said), _described(table, uses)]
    return section


def _use(case: Case, name: Hashable) -> str:
    options = case.options
    uses = {options.key: "the key", case.groups: "the groups", options.time: "the time"}
    uses |= dict.fromkeys(case.predicted, "predictions") | {options.target: "the target"}
    feature = "a feature" if options.predictions is None else "not used"
    use = " and ".join(filter(None, [uses.get(name), feature if name in case.features else ""]))
    is_text = case.kinds[name] == "date" and case.table[name].dtype.kind != "M"
    return f"{'text' if is_text else case.kinds[name]}, {use or 'left out'}"


def _described(table: pd.DataFrame, read_as: dict[Hashable, str]) -> pd.DataFrame:
    rows = []
    for name, column in table.items():
        known = column.dropna()
        if column.dtype.kind in "iufMm" and len(known):
            kind = {"M": "date", "m": "duration"}.get(column.dtype.kind, "number")
            extent = f"{value(known.min())} to {value(known.max())}"
        else:
            kind, extent = "category", counted(known.nunique(), "value")
        shown = [value(each) for each in known.drop_duplicates().head(3)]
        examples = "; ".join(each if len(each) <= 40 else f"{each[:40]}…" for each in shown)
        gaps = f", {counted(len(column) - len(known), 'gap')}" if column.hasnans else ""
        rows.append((value(name), read_as.get(name, kind), f"{extent}{gaps}", examples))
    return pd.DataFrame(rows, columns=["Column", "Read as", "Values", "The first"])


def _doubts(case: Case) -> Iterator[Text]:
    options = case.options
    if options.groups is None and case.groups is not None:
        yield (
            f"{quoted(case.groups)} looks like an id that repeats, so rows that share it were kept "
            "together, and the results are for new ids. If it is a real feature, pass ",
            {"keep": [*options.keep, case.groups]},
            ".",
        )
    if options.predictions is not None:
        return
    if empty := [name for name in case.features if case.table[name].isna().all()]:
        yield (
            f"Nothing was found under {listed(empty)}. If a workbook has formulas there, open it "
            "and save it, so that it stores their values."
        )
    for name in case.left_out:
        if name != case.groups:
            kind = "a row number" if case.kinds[name] == "row number" else "an id"
            said = f"{quoted(name)} looks like {kind}, and was left out."
            yield said, " If it is a real feature, pass ", {"keep": [*options.keep, name]}, "."
    if not case.classifying and (row := guesses.holds_most_variance(case.y)) is not None:
        yield (
            f"One row, where {quoted(options.target)} is {value(case.y[row])}, decides most of the "
            "loss. If it is a total or a mistake, delete it."
        )
    if options.time is None:
        yield from _doubts_on_order(case)


def _doubts_on_order(case: Case) -> Iterator[Text]:
    """Rows were tested at random, which flatters a model if they follow on or belong together."""
    columns = [case.table[name] for name in [*case.features, *case.left_out] if name != case.groups]
    dates = [each.name for each in columns if case.kinds[each.name] == "date"]
    years = [each.name for each in columns if guesses.is_year(each)]
    in_order = [each.name for each in columns if guesses.is_in_order(each)]
    if times := list(dict.fromkeys([*dates, *years, *in_order])):
        yield (
            f"{listed(times)} may count time, but rows were tested at random, which can flatter a "
            "model. If it is to predict the future, pass ",
            {"time": times[0]},
            ".",
        )
    codes = [each.name for each in columns if guesses.may_name_groups(each)]
    if codes and case.groups is None:
        said = f"If {quoted(codes[0])} is a code for rows that belong together, pass "
        yield said, {"groups": codes[0]}, "."
