"""A report on one table.

`files` and `case` read the table, with `guesses` at what the reader did not say. Each of `sections`
studies it, and `page` writes it up. An option is defined once, by the signature and the docstring
of `report`: the command makes its flags and their help from those, and `spelling` writes it as the
reader would.
"""

import inspect
import warnings
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pandas as pd

from ..._engine.advice import RefusalError, spelled
from ..._engine.checks import Seed
from ..._engine.progress import progress
from .case import Case
from .options import checked_options
from .page import Report, assemble
from .saving import write_corrected
from .sections import FOR_A_MODEL, FOR_PREDICTIONS
from .spelling import SPELLERS


def report(
    table: Any,
    target: Hashable,
    estimator: Any = None,
    *,
    checked: Any = None,
    key: Hashable = None,
    chance: pd.Series | None = None,
    deployed: Any = None,
    time: Hashable = None,
    groups: Hashable = None,
    scoring: Any = None,
    predictions: Any = None,
    kind: str | None = None,
    costs: Mapping[Hashable, float] | None = None,
    worth: float | None = None,
    together: Mapping[Hashable, Sequence[Hashable]] | None = None,
    corrected: str | Path | None = None,
    ignore: Sequence[Hashable] = (),
    keep: Sequence[Hashable] = (),
    by: Hashable = None,
    feature: Hashable = None,
    level: float = 0.9,
    read: Mapping[str, Any] | None = None,
    read_checked: Mapping[str, Any] | None = None,
    read_deployed: Mapping[str, Any] | None = None,
    rng: Seed = None,
    n_jobs: int | None = None,
    spelling: str = "python",
) -> Report:
    """Report on a table and a model: how good it is, what to fix, and whether it will hold.

    The command ``uqlib report`` does the same. An option that would have no effect is refused.

    Parameters
    ----------
    table : path or DataFrame
        The table, with 60 to 200,000 rows and at most 500 columns. A file is read as by
        `read_table`, and a frame is taken as it is.
    target : name
        The column to predict.
    estimator : scikit-learn estimator, "linear", "forest" or "boosting", optional
        The model, by default the better of a linear one and trees. Unless it is a pipeline,
        `prepare` is put in front of it.
    checked : path or DataFrame, optional
        A second look at 50 or more random rows, such as a filled sheet from ``uqlib choose``. Its
        columns are named as for `audit`.
    key : name, optional
        The column that matches the checked rows to the table. Two frames may be matched by index.
    chance : Series, optional
        From `choose_rows`, by the index of `table`. A sheet brings its own chances.
    deployed : path or DataFrame, optional
        Rows from where the model is used, with the target wherever it is known.
    time : name, optional
        A column of times, if the model must predict later rows from earlier ones. It is a feature
        too, unless `ignore` names it.
    groups : name, optional
        A column whose rows are held out together, by default a repeated id such as patient_id.
        With `time`, such an id is a feature instead.
    scoring : scikit-learn scorer or its name, optional
        A score such as roc_auc, in place of squared error or the Brier score. The loss is minus
        the score.
    predictions : name or dict, optional
        In place of a model, a column of predictions, or for each class a column of probabilities.
        Of two classes, one is enough. The true outcomes come from `checked`, or else from the
        target's filled rows.
    kind : "class" or "number", optional
        What the target is, if it holds a few whole numbers.
    costs : dict, optional
        The price of repairing a checked column, for a verdict. It needs `worth`.
    worth : float, optional
        What lowering the loss by 1 is worth, in the money of the prices.
    together : dict, optional
        Checked columns to price as one repair, under a label of your choice.
    corrected : path, optional
        A .csv or .xlsx file to write each row's held-out prediction to, corrected with the checked
        outcomes. It may replace an earlier file of that kind, and no other. With `time`, the
        earliest rows are never held out, and stay empty.
    ignore : list of names
        A column to leave out, such as one that is known only afterwards.
    keep : list of names
        A feature to keep, though it looks like a row number or an id.
    by : name, optional
        A column of subgroups, for a section on who is served badly.
    feature : name, optional
        A column of numbers to blur and shift, for a section on what worse data would cost.
    level : float
        The share of outcomes that a prediction interval should cover.
    read, read_checked, read_deployed : dict, optional
        Options of `read_table` for each file, such as ``{"decimal": ","}``. Those for numbers,
        dates, gaps and the encoding carry over from `read` to the other two.
    rng : int or Generator, optional
        The seed, which the report states.
    n_jobs : int, optional
        Processes to use, by default all cores for a large table. No result depends on it.
    spelling : "python", "template" or "command"
        How advice writes an option: as ``key='id'``, as ``KEY = 'id'`` or as ``--key id``.

    Examples
    --------
    >>> from uqlib import data_path
    >>> result = report(data_path("penguins"), "body_mass_g", "linear", rng=0)
    >>> result.title
    'Predicting “body_mass_g” in penguins.csv.gz'
    >>> page = result.to_html()
    """
    options = SimpleNamespace(**locals())
    if spelling not in SPELLERS:
        raise RefusalError(f"spelling is {spelling!r}; choose among {list(SPELLERS)}.")
    try:
        case = Case(*checked_options(options, DEFAULTS))
        parts = FOR_A_MODEL if predictions is None else FOR_PREDICTIONS
        with warnings.catch_warnings():
            # What our functions warn a section of, they also put in a field, and so on the page.
            warnings.filterwarnings("ignore", category=UserWarning, module=f"{__name__}.sections")
            sections = [part(case) for part in progress(parts, len(parts), "section")]
        result = assemble(case, [each for each in sections if each is not None])
        if corrected is not None and result.audit is not None:
            write_corrected(options, case.loaded["table"], result.audit.corrected)
    except RefusalError as refusal:
        raise RefusalError(spelled(refusal.args, SPELLERS[spelling])) from None
    return result


DEFAULTS = {name: each.default for name, each in inspect.signature(report).parameters.items()}
