"""The two files that a report writes. Each may replace an earlier one of its kind, and no other."""

from pathlib import Path
from types import SimpleNamespace

import pandas as pd

from ..._engine.advice import RefusalError
from .. import _sheet
from ..reading.tables import Loaded, load
from .words import value

_PAGE = '<body>\n<main>\n<div class="uqlib-report '  # As page.html has it.
_CORRECTED = "uqlib_corrected"


def check_folder(path: Path) -> None:
    if not path.parent.is_dir():
        raise RefusalError(f"The folder {path.parent} does not exist; create it first.")
    if path.is_dir():
        raise RefusalError(f"{path} is a folder; name a file.")


def is_page(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open(encoding="utf-8", errors="replace") as file:
        return _PAGE in file.read(10_000)


def check_page(path: Path) -> None:
    check_folder(path)
    if path.exists() and path.stat().st_size and not is_page(path):
        raise RefusalError(f"{path} exists, and is not a report; name another file.")
    if path.suffix.lower() not in ("", ".html", ".htm"):
        raise RefusalError(f"The report is a web page, so name it {path.stem}.html.")


def check_corrected(options: SimpleNamespace, checked: pd.DataFrame | None) -> None:
    path, asked = Path(options.corrected), {"corrected": str(options.corrected)}
    if checked is None or options.target not in checked:
        raise RefusalError(asked, f" needs the true {options.target!r} among the checked columns.")
    check_folder(path)
    if path.exists() and not _is_corrected(path):
        raise RefusalError(f"{path} exists, and holds something else; name another file.")
    _sheet.check_name(path)


def _is_corrected(path: Path) -> bool:
    """A file to which somebody has added a column or a sheet is theirs."""
    try:
        loaded = load(path, limited=True)
    except RefusalError:
        return False
    ours = [str(name).startswith(_CORRECTED) for name in loaded.names[1:]]
    return bool(ours) and all(ours) and not loaded.doubts


def write_corrected(
    options: SimpleNamespace, loaded: Loaded, corrected: pd.Series | pd.DataFrame | None
) -> None:
    """A line for each row of the table, in its order. It is empty if the row was not tested."""
    if corrected is None:
        raise RefusalError(
            {"corrected": str(options.corrected)},
            " needs enough checked outcomes, and of a classifier its probabilities.",
        )
    if isinstance(corrected, pd.Series):
        columns = corrected.to_frame(_CORRECTED)
    else:
        columns = corrected.rename(columns=lambda label: f"{_CORRECTED}_chance_of_{value(label)}")
        columns.insert(0, _CORRECTED, corrected.idxmax(axis=1).astype(object))
    table = loaded.table
    keys = table.index.to_series(name="index") if options.key is None else table[options.key]
    lines = keys.reset_index(drop=True).to_frame().join(columns)
    _sheet.save(Path(options.corrected), lines, loaded.options)
