"""The command `uqlib`. It reads arguments and calls the toolkit for real tables."""

import argparse
import inspect
import re
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import __version__
from ._engine import checks
from ._engine.advice import RefusalError, spelled
from .realdata import _sheet
from .realdata.reading.tables import load
from .realdata.report import DEFAULTS, report, saving
from .realdata.report.files import require
from .realdata.report.spelling import PREFIXES, as_flags, flag
from .realdata.sampling import choose_rows

# The flags of `uqlib report` are the arguments of `report`. These take more than a column's name.
_TYPED: dict[str, dict[str, Any]] = {
    "target": {"required": True},
    "estimator": {"metavar": "linear|forest|boosting"},
    "kind": {"metavar": "class|number"},
    "checked": {"metavar": "FILE"},
    "deployed": {"metavar": "FILE"},
    "corrected": {"metavar": "FILE"},
    "predictions": {"action": "append", "metavar": "[CLASS=]NAME"},
    "costs": {"action": "append", "metavar": "NAME=PRICE"},
    "together": {"action": "append", "metavar": "LABEL=A,B"},
    "ignore": {"action": "append"},
    "keep": {"action": "append"},
    "worth": {"type": float, "metavar": "AMOUNT"},
    "level": {"type": float, "metavar": "SHARE"},
    "rng": {"type": int, "metavar": "N", "default": 1},
    "n_jobs": {"type": int, "metavar": "N"},
}
_NO_FLAG = "table", "chance", "spelling", *PREFIXES

# Options for reading a file. Each also exists as --checked-NAME and --deployed-NAME.
_READING: dict[str, dict[str, Any]] = {
    "sep": {"help": 'what is between the columns, if it is not found: ";" or tab'},
    "decimal": {"help": 'the decimal mark, such as ","'},
    "thousands": {"help": 'the mark between thousands, such as "."'},
    "encoding": {"help": "such as cp1252; by default UTF-8"},
    "date_format": {"action": "append", "help": 'such as "%%d/%%m/%%Y", or NAME=FORMAT for each'},
    "na_values": {"action": "append", "help": "a further mark for a gap; may be repeated"},
    "keep_default_na": {"action": argparse.BooleanOptionalAction, "help": "NA and NULL are gaps"},
    "dtype": {"action": "append", "metavar": "NAME=category", "help": "a column of codes"},
    "sheet_name": {"help": "the sheet of a workbook"},
    "skiprows": {"type": int, "help": "lines above the header"},
    "skipfooter": {"type": int, "help": "lines below the data"},
    "index_col": {"type": int, "help": "0 if the first column only numbers the rows"},
    "usecols": {"action": "append", "type": int, "help": "a column to read, counted from 0"},
    "keep_totals": {"action": "store_const", "const": True, "help": "a row like a total is real"},
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="uqlib", description="What should I fix in my table?")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    reporting = commands.add_parser("report", help="write a report on a table as one HTML page")
    choosing = commands.add_parser("choose", help="write a sheet of random rows to check")

    add = reporting.add_argument
    add("table", metavar="FILE", help=_help("table"))
    add("-o", "--output", type=Path, default=Path("report.html"), help="By default report.html.")
    for name in DEFAULTS:
        if name not in _NO_FLAG:
            how: dict[str, Any] = {"metavar": "NAME", "help": _help(name)} | _TYPED.get(name, {})
            add(flag(name), dest=name, **how)

    add = choosing.add_argument
    add("table", metavar="FILE", help="the table")
    add("-o", "--output", type=Path, required=True, help="a new .csv or .xlsx file")
    add("--rows", type=int, required=True, metavar="N", help="how many to list; you may stop early")
    add("--key", required=True, metavar="NAME", help="a column that differs in every row")
    add("--by", metavar="NAME", help="take equally many rows from each value of this column")
    add("--fill", action="append", metavar="NAME", help="an empty column; by default that of --by")
    add("--seed", type=int, dest="rng", metavar="N", help="by default, other rows each time")

    more = "For the other files, write --checked-skiprows, --deployed-sep and so on."
    for command, prefixes, said in (reporting, PREFIXES.values(), more), (choosing, [""], None):
        group = command.add_argument_group("reading the file", said)
        for prefix in prefixes:
            hidden: dict[str, Any] = {"help": argparse.SUPPRESS} if prefix else {}
            for name, how in _READING.items():
                group.add_argument(flag(prefix + name), **how | hidden)
    return parser


def _help(name: str) -> str:
    """The first sentence on an argument in the docstring of `report`."""
    found = re.search(rf"(?ms)^{name} : [^\n]*\n(.*?\.)\s", inspect.getdoc(report) or "")
    return found[1].replace("`", "") if found else ""


def _pairs(name: str, items: Sequence[str]) -> dict[str, str]:
    if not all("=" in each for each in items):
        raise RefusalError(f"Each {flag(name)} takes NAME=VALUE.")
    return {label: value for label, _, value in (each.rpartition("=") for each in items)}


def _one_or_pairs(name: str, items: Sequence[str]) -> str | dict[str, str]:
    return items[0] if len(items) == 1 and "=" not in items[0] else _pairs(name, items)


def _reading(given: dict[str, Any], prefix: str) -> dict[str, Any]:
    """Take the options for one file out of the arguments."""
    options = {name: given.pop(prefix + name) for name in _READING if prefix + name in given}
    if "dtype" in options:
        options["dtype"] = _pairs("dtype", options["dtype"])
    if "date_format" in options:
        options["date_format"] = _one_or_pairs("date_format", options["date_format"])
    return options


def _report(given: dict[str, Any], output: Path) -> str:
    saving.check_page(output)
    for read, prefix in PREFIXES.items():
        given[read] = _reading(given, prefix)
    prices = _pairs("costs", given.get("costs", []))
    try:
        given["costs"] = {name: float(price) for name, price in prices.items()}
    except ValueError:
        raise RefusalError("--cost takes a plain number, as in --cost rent=1200.50.") from None
    together = _pairs("together", given.get("together", []))
    given["together"] = {label: names.split(",") for label, names in together.items()}
    if "predictions" in given:
        given["predictions"] = _one_or_pairs("predictions", given["predictions"])
    # scikit-learn says this of every small fit for the learning curve, if there are many classes.
    warnings.filterwarnings("ignore", "The number of unique classes is greater")
    result = report(**given, spelling="command")
    output.write_text(result.to_html(), encoding="utf-8")
    return f"{result}\nWrote {' and '.join(filter(None, [str(output), given.get('corrected')]))}"


def _choose(given: dict[str, Any], output: Path) -> str:
    saving.check_folder(output)
    if output.exists():
        raise RefusalError(f"{output} exists, and may have been filled in; name another file.")
    _sheet.check_name(output)
    checks.count(given["rows"], "--rows")
    checks.count(given.get("rng", 0), "--seed", 0)
    key, by, reading = given["key"], given.get("by"), _reading(given, "")
    loaded = load(given["table"], ignore=lambda name: name not in (key, by), codes=[key], **reading)
    require(loaded.names, key=key, by=by)
    _sheet.require_keys(loaded.table[key])
    rows = min(given["rows"], len(loaded.table))  # A long list may take in a small table whole.
    chance = choose_rows(loaded.table, rows, by=by, rng=given.get("rng"))
    fill = [name for name in dict.fromkeys(given.get("fill", [by])) if name not in (None, key)]
    _sheet.write(output, loaded.table[key], chance, fill, loaded.options)
    doubts = "".join(f"{spelled(doubt, as_flags)}\n" for doubt in loaded.doubts)
    return doubts + (
        f"Wrote {len(chance):,} rows to {output}. Fill it in from the top, the right rows too: "
        "the true outcome under the target's name, a better measurement under its feature's name, "
        "a new feature under a new name. Leave the columns that start with uqlib_ alone. "
        f"Then pass {as_flags({'checked': output, 'key': key})} to uqlib report."
    )


def main(arguments: Sequence[str] | None = None) -> int:
    parsed = vars(_parser().parse_args(arguments))
    given = {name: value for name, value in parsed.items() if value is not None}
    run, output = {"report": _report, "choose": _choose}[given.pop("command")], given.pop("output")
    try:
        said = run(given, output)
    except (RefusalError, PermissionError) as error:  # Any other error is ours, and shows as such.
        message = spelled(error.args, as_flags) if isinstance(error, RefusalError) else error
        print(f"uqlib: {message}", file=sys.stderr)
        if run is _report and saving.is_page(output):
            print(f"uqlib: {output} was not written again, and is out of date.", file=sys.stderr)
        return 1
    # A console that cannot show a character must not turn a finished report into a failure.
    encoding = sys.stdout.encoding or "utf-8"
    print(said.encode(encoding, "replace").decode(encoding))
    return 0


if __name__ == "__main__":
    sys.exit(main())
