"""The reader's table, with a decision on what each column is. Every section starts from it."""

from collections.abc import Mapping
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline

from ..._engine import checks
from ..._engine.advice import RefusalError
from .. import _sheet
from ..assessment import Assessment, assess
from ..columns import describe_columns, prepare
from ..reading.dates import looks_like_dates, read_dates
from . import files, guesses, models, saving
from .options import is_file, name_of
from .words import Text, counted, listed, quoted, value

_LEAST_ROWS = 60


def _holds(column: pd.Series) -> str | None:
    known = column.dropna().astype(object).infer_objects()
    kinds = {"M": "dates", "b": "True and False"} | dict.fromkeys("iuf", "numbers")
    return kinds.get(known.dtype.kind, "text") if len(known) else None


class Case:
    """The files are read here, so that a fault in one is refused before any model is fitted.

    Attributes
    ----------
    options, given
        All the arguments of `report`, and those that the reader set.
    table, checked, deployed : DataFrame or None
        The first two are indexed by a row's position in the reader's table.
    features, left_out : list of names
    groups : name or None
    X, y, shared
        What a model is fitted to, and the options of every cross-validation. A report on
        predictions has none of them.
    """

    def __init__(self, options: SimpleNamespace, given: dict[str, Any]) -> None:
        self.options, self.given, self.name = options, given, name_of(options.table)
        self.loaded = {"table": files.open_table(options, "table", [options.key, options.groups])}
        self.table = self.loaded["table"].table.reset_index(drop=True)
        try:
            self._sort_columns()
        except RefusalError as refusal:  # The column may be on a sheet that was not read.
            doubts = (part for doubt in self.loaded["table"].doubts for part in (" ", *doubt))
            raise RefusalError(*refusal.args, *doubts) from None
        self._read_checked()
        self._read_deployed()
        self.cautions: list[Text] = [d for each in self.loaded.values() for d in each.doubts]
        if options.predictions is None:
            self._set_up_the_model()
        if options.corrected is not None:
            saving.check_corrected(options, self.checked)

    def _sort_columns(self) -> None:
        options, table = self.options, self.table
        named = options.predictions
        self.predicted = list(named.values()) if isinstance(named, Mapping) else [named]
        roles = {name: getattr(options, name) for name in ("key", "time", "groups", "by", "keep")}
        files.require(self.loaded["table"].names, ignore=options.ignore)
        files.require(table, **roles)
        for name in self.predicted:
            files.require(table, predictions=name)
        if named is None or options.checked is None:
            files.require(table, target=options.target)
        if options.key is not None:
            _sheet.require_keys(table[options.key])
        if options.time is not None:
            table[options.time] = self._times()

        self.kinds = describe_columns(table).kind
        taken = [options.target, options.key, options.groups, *self.predicted, *options.ignore]
        free = [name for name in table if name not in [*taken, *options.keep, options.time]]
        ids = [name for name in free if self.kinds[name] in ("row number", "identifier")]
        self.groups = guesses.repeated_id(table[ids]) if options.groups is None else options.groups
        if options.time is not None and self.groups in ids:
            ids.remove(self.groups)  # A forecast is for the same shops, so their id is a feature.
            self.groups = None
        # The reader's own pipeline may be able to read free text.
        reads_text = isinstance(options.estimator, Pipeline)
        self.left_out = [n for n in ids if self.kinds[n] == "row number" or not reads_text]
        self.features = [name for name in table if name not in [*taken, *self.left_out]]

    def groups_of(self, table: pd.DataFrame, which: str = "table") -> pd.Series | None:
        """A name for each row's group. A row that has none is a group of its own."""
        if self.groups is None or self.groups not in table:
            return None
        column = table[self.groups]
        alone = pd.Series([f"{which}, row {k}" for k in table.index], table.index)
        return column.astype(object).map(value).where(column.notna(), alone)

    def _read_checked(self) -> None:
        options, original = self.options, self.loaded["table"].table
        self.checked: pd.DataFrame | None = None
        self.chance: pd.Series | None = None
        if options.checked is not None:
            if options.key is None and (is_file(options.checked) or is_file(options.table)):
                raise RefusalError("The checked rows need ", {"key": "NAME"}, ", which both have.")
            codes = [*files.text_columns(self.table), *_sheet.codes(options.key)]
            self.loaded["checked"] = sheet = files.open_table(options, "checked", codes)
            self.checked, self.chance = files.checked_rows(options, sheet, original)
            self._refuse_corrections_alone(self.checked)
        if options.chance is not None:
            if self.chance is not None:
                raise RefusalError("The sheet has its own chances, so leave out chance=.")
            self.chance = files.by_position(options.chance, original)

    def _refuse_corrections_alone(self, checked: pd.DataFrame) -> None:
        """Rows that were found right and left empty would make every fault look common."""
        for name in checked:
            is_outcome = name == self.options.target and len(self.predicted) == 1
            recorded = self.predicted[0] if is_outcome and name not in self.table else name
            if recorded in self.table and guesses.are_only_corrections(
                checked[name], self.table[recorded], from_a_sheet=self.chance is not None
            ):
                raise RefusalError(
                    f"{name_of(self.options.checked)}: almost all of the {checked[name].count():,} "
                    f"filled cells of {name!r} differ from the table. Fill in every row that was "
                    "looked at, the right ones too, and spell labels as the table does. If that is "
                    "done, delete the rows that nobody looked at."
                )

    def _read_deployed(self) -> None:
        self.deployed: pd.DataFrame | None = None
        if self.options.deployed is None:
            return
        codes = files.text_columns(self.table)
        self.loaded["deployed"] = files.open_table(self.options, "deployed", codes)
        self.deployed = new = self.loaded["deployed"].table.reset_index(drop=True)
        for name in self.features:
            if name not in new:
                raise RefusalError(
                    f"The deployed rows lack the feature {name!r}. Add it, or leave it out with ",
                    {"ignore": [name]},
                    ".",
                )
            if self.table[name].dtype.kind == "M" and looks_like_dates(new[name]):
                new[name] = self._dates(new[name])
            here, there = _holds(self.table[name]), _holds(new[name])
            if here and there and here != there:
                raise RefusalError(
                    f"Column {name!r} holds {here} in the table, and {there} in the deployed rows. "
                    "Save it alike in both."
                )

    def _set_up_the_model(self) -> None:
        options, table, target = self.options, self.table, self.options.target
        if not self.features:
            raise RefusalError(
                "No feature is left. If a column that only seems to number or name the rows is a "
                "real feature, pass ",
                {"keep": self.left_out[:1] or ["NAME"]},
                ".",
            )
        if options.time is not None:
            table = table.sort_values(options.time, kind="stable")
        if gaps := int(table[target].isna().sum()):
            self.cautions.append(
                f"The report leaves out {counted(gaps, 'row')} with no {quoted(target)}. If such "
                "rows may differ from the rest, find the outcome for a random few of them."
            )
        table = table[table[target].notna()]
        if len(table) < _LEAST_ROWS:
            raise RefusalError(
                f"{self.name} has {counted(len(table), 'usable row')}, and a report needs "
                f"{_LEAST_ROWS} or more."
            )
        self.X, self.y = table[self.features], table[target].infer_objects()
        self.classifying = self._has_classes()
        if self.classifying:
            self.y = checks.class_outcome(self.y)[0].set_axis(table.index).rename(target)
        numbers = [name for name in self.X if self.X[name].dtype.kind in "iuf"]
        if options.feature not in [None, *numbers]:
            among = f" names no feature of numbers; choose among {checks.shown(numbers[:40])}."
            raise RefusalError({"feature": options.feature}, among)
        self.shared: dict[str, Any] = {
            "groups": self.groups_of(table),
            "cv": None if options.time is None else models.forecasts(table[options.time]),
            "scoring": options.scoring,
            "rng": options.rng,
            "n_jobs": -1 if options.n_jobs is None and table.size > 30_000 else options.n_jobs,
        }

    def _dates(self, text: pd.Series) -> pd.Series:
        form = (self.options.read or {}).get("date_format")
        return read_dates(text, date_format=form.get(text.name) if isinstance(form, dict) else form)

    def _times(self) -> pd.Series:
        """They may have come as text: in a frame, or because they are the key as well."""
        times = self.table[self.options.time]
        if looks_like_dates(times):
            times = self._dates(times)
        elif times.dtype.kind not in "Mm":
            times = pd.to_numeric(times.astype(object), errors="coerce")
        if times.hasnans:
            odd = self.table[self.options.time][times.isna().idxmax()]
            raise RefusalError(
                {"time": self.options.time},
                f" has {'a gap' if pd.isna(odd) else repr(str(odd))}, and needs a number or a date "
                "such as 2024-03-31 in every row.",
            )
        return times

    def _has_classes(self) -> bool:
        y, classes = self.y, models.asks_for_classes(self.options)
        if y.nunique() < 2:
            raise RefusalError(f"The target {y.name!r} is the same in every row; name another.")
        if classes is None:
            classes, in_doubt = guesses.are_classes(y)
            if in_doubt:
                taken, other = ("classes", "number") if classes else ("amounts", "class")
                said = f"{quoted(y.name)} has {y.nunique()} values, which were taken as {taken}."
                self.cautions.append((said, " If that is wrong, pass ", {"kind": other}, "."))
        models.refuse_unfit(y, classes)
        if classes and (twins := guesses.spelled_twice(y)):
            said = f"{listed(twins)} were taken as different classes."
            self.cautions.append(f"{said} If they are not, spell each class in one way.")
        return classes

    @cached_property
    def subgroups(self) -> pd.Series | None:
        """The column `by`, in quarters if it has many numbers. Equal values stay together."""
        if self.options.by is None:
            return None
        column = self.table[self.options.by][self.X.index]
        if column.dtype.kind not in "iufMm" or column.nunique() <= 8:
            if column.nunique() > checks.MAX_CLASSES:
                many = f" has {column.nunique():,} values, and the limit is {checks.MAX_CLASSES}."
                raise RefusalError({"by": self.options.by}, many)
            return column
        quarter = (4 * (column.rank() - 0.5) / column.count()) // 1
        ends = column.groupby(quarter).agg(["min", "max"])
        names = [
            f"{value(low)} to {value(high)} (quarter {k + 1:.0f})"
            for k, low, high in ends.itertuples()
        ]
        return quarter.map(pd.Series(names, ends.index)).astype(pd.CategoricalDtype(names))

    @cached_property
    def tried(self) -> list[tuple[str | None, Any, Assessment]]:
        """Each model's name if it is ours, the model, and its assessment. The best comes first."""
        own = self.options.estimator
        candidates: dict[str | None, Any]
        if own is None or isinstance(own, str):
            classes = self.y.nunique() if self.classifying else 0
            names = [own] if own else models.worth_trying(len(self.y), classes)
            candidates = {name: models.named(name, self.classifying) for name in names}
        else:
            candidates = {None: own if isinstance(own, Pipeline) else prepare(own)}
        options: dict[str, Any] = {"by": self.subgroups, "level": self.options.level}
        options |= {"curve": False, **self.shared}
        found = [(n, m, assess(m, self.X, self.y, **options)) for n, m in candidates.items()]
        return sorted(found, key=lambda each: each[2].loss)

    @property
    def model(self) -> Any:
        return self.tried[0][1]

    @property
    def assessment(self) -> Assessment:
        return self.tried[0][2]
