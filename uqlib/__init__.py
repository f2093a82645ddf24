"""Sources of uncertainty in supervised learning, as code.

A population knows the truth, sources damage its data, any scikit-learn estimator learns from
them, and a result compares what it learned with the truth. That is the paper's one model, and
six files hold it. Read them in this order:

1. ``populations.py``: worlds that can be sampled and that know their own truth
2. ``sources.py``: what goes wrong with the data, in training and in deployment
3. ``simulation.py``: drawing damaged data, once or many times
4. ``decomposition.py``: splitting an error into noise, bias and variance
5. ``budgeting.py``: what each source adds to the loss
6. ``benchmarking.py``: any method's intervals, on a test set and in deployment

The folders can wait until you need them:

- ``methods/``: the paper's methods and those on the bench, one topic in each file
- ``display/`` and ``datasets/``: what the chapters show their results with, and their data
- ``book/``: the book's cases, and the chapters' experiments that are too long for a cell
- ``realdata/``: a toolkit for your own table, which only the command imports
- ``_engine/``: plumbing, such as seeds and input checks, which imports nothing above it

The public names are those in ``__all__``. The modules behind them may move.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .benchmarking import benchmark
from .book.cases import book_cases
from .budgeting import budget, deployment_loss
from .datasets import data_path, load_data
from .decomposition import bias_variance, total_variance
from .display.settings import check_range
from .display.style import COLOURS, use_style
from .display.text import round_parts, say, table
from .methods.intervals import conformal_margin, coverage, interval_from_fit, prediction_interval
from .methods.labels import correct_label_noise, label_noise
from .methods.linear import least_squares
from .methods.measurement import simex
from .methods.pooling import pool
from .methods.shift import detect_shift
from .methods.votes import dawid_skene, dirichlet_multinomial
from .methods.weighting import effective_rows, inverse_weights
from .populations import Classification, LinearGaussian, Population, Regression, TwoGroups
from .simulation import Draw, draw, simulate
from .sources import (
    Cluster,
    Distort,
    Mislabel,
    Mismeasure,
    Missing,
    Nonresponse,
    Omit,
    Shift,
    Source,
)

if TYPE_CHECKING:
    from .display.graphs import graph
    from .display.sliders import slider
    from .methods.predictive import book_methods, split_conformal
    from .realdata.assessment import assess
    from .realdata.audit.auditing import audit
    from .realdata.columns import describe_columns, prepare
    from .realdata.evaluation import evaluate
    from .realdata.reading.dates import read_dates
    from .realdata.reading.tables import read_table, split_table
    from .realdata.report import report
    from .realdata.sampling import choose_rows
    from .realdata.sensitivity import what_if

__version__ = "2.0.0"

__all__ = [
    "COLOURS",
    "Classification",
    "Cluster",
    "Distort",
    "Draw",
    "LinearGaussian",
    "Mislabel",
    "Mismeasure",
    "Missing",
    "Nonresponse",
    "Omit",
    "Population",
    "Regression",
    "Shift",
    "Source",
    "TwoGroups",
    "assess",
    "audit",
    "benchmark",
    "bias_variance",
    "book_cases",
    "book_methods",
    "budget",
    "check_range",
    "choose_rows",
    "conformal_margin",
    "correct_label_noise",
    "coverage",
    "data_path",
    "dawid_skene",
    "deployment_loss",
    "describe_columns",
    "detect_shift",
    "dirichlet_multinomial",
    "draw",
    "effective_rows",
    "evaluate",
    "graph",
    "interval_from_fit",
    "inverse_weights",
    "label_noise",
    "least_squares",
    "load_data",
    "pool",
    "prediction_interval",
    "prepare",
    "read_dates",
    "read_table",
    "report",
    "round_parts",
    "say",
    "simex",
    "simulate",
    "slider",
    "split_conformal",
    "split_table",
    "table",
    "total_variance",
    "use_style",
    "what_if",
]

# These load on first use. They are slow to import, and no chapter on the paper needs the toolkit.
_LATER = {
    "graph": "display.graphs",
    "slider": "display.sliders",
    "book_methods": "methods.predictive",
    "split_conformal": "methods.predictive",
    "assess": "realdata.assessment",
    "audit": "realdata.audit.auditing",
    "choose_rows": "realdata.sampling",
    "describe_columns": "realdata.columns",
    "evaluate": "realdata.evaluation",
    "prepare": "realdata.columns",
    "read_dates": "realdata.reading.dates",
    "read_table": "realdata.reading.tables",
    "report": "realdata.report",
    "split_table": "realdata.reading.tables",
    "what_if": "realdata.sensitivity",
}


def __getattr__(name: str) -> Any:
    if name not in _LATER:
        raise AttributeError(f"module 'uqlib' has no attribute {name!r}")
    return getattr(import_module(f".{_LATER[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_LATER})
