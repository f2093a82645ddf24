"""The options of a report that can be refused before any file is read: bad ones, and idle ones."""

from collections.abc import Mapping
from numbers import Integral
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ..._engine import checks
from ..._engine.advice import RefusalError
from ..._engine.loop import generator
from ..._engine.result import describe
from .models import NAMES
from .words import Code

# Each table, and the option that says how its file is read.
READ = {"table": "read", "checked": "read_checked", "deployed": "read_deployed"}
_NEED_A_MODEL = "estimator", "time", "costs", "worth", "together", "corrected", "by", "feature"


def checked_options(
    options: SimpleNamespace, defaults: Mapping[str, Any]
) -> tuple[SimpleNamespace, dict[str, Any]]:
    """All options, and those that differ from their defaults, as the page lists them."""
    for name in "ignore", "keep":
        names = getattr(options, name)
        setattr(options, name, [names] if isinstance(names, str) else list(names))
    if isinstance(options.rng, Integral):
        options.rng = checks.count(options.rng, "The seed", 0)
    else:
        options.rng = int(generator(options.rng).integers(10**6))
    given = {
        name: _shown(name, value)
        for name, value in vars(options).items()
        if _is_given(value, defaults[name]) and name not in ("n_jobs", "spelling")
    }
    _refuse_bad_values(options)
    _refuse_unused(options, given)
    return options, given


def _is_given(value: Any, default: Any) -> bool:
    if isinstance(value, list | Mapping):
        return bool(value)
    return value != default if isinstance(value, float) else value is not None


def _shown(name: str, value: Any) -> Any:
    if name in (*READ, "chance", "corrected"):
        is_near = isinstance(value, str | Path) and not Path(value).is_absolute()
        return str(value) if is_near else name_of(value)  # So that a command can be run again.
    is_object = name in ("estimator", "scoring") and not isinstance(value, str)
    return Code(describe(value)) if is_object else value


def _refuse_bad_values(options: SimpleNamespace) -> None:
    checks.level(options.level)
    if options.kind not in (None, "class", "number"):
        raise RefusalError({"kind": options.kind}, " must be class or number.")
    if isinstance(options.estimator, str) and options.estimator not in NAMES:
        raise RefusalError({"estimator": options.estimator}, f" must be one of {list(NAMES)}.")
    if options.worth is not None and checks.number(options.worth, "worth") <= 0:
        raise RefusalError({"worth": options.worth}, " must be above 0.")
    for name, price in (options.costs or {}).items():
        checks.number(price, f"The price of {name!r}", 0)
    if options.n_jobs == 0:
        raise RefusalError({"n_jobs": 0}, " must be 1 or more, or -1 for all cores.")


def _refuse_unused(options: SimpleNamespace, given: Mapping[str, Any]) -> None:
    def refuse(name: str, *why: Any) -> None:
        if name in given:
            raise RefusalError({name: given[name]}, *why)

    if options.predictions is not None:
        for name in (*_NEED_A_MODEL, "level"):
            if (name, given.get(name)) != ("worth", 1):  # A worth of 1 converts nothing.
                other = {"predictions": options.predictions}
                refuse(name, " needs a model to fit. Leave out either that or ", other, ".")
    if options.checked is None:
        chance = ["chance"] if options.predictions is None else []
        for name in "costs", "together", "corrected", *chance:
            sheet = {"checked": "FILE", "key": "NAME"}
            refuse(name, " needs a second look at some rows. Pass them as ", sheet, ".")
    for table, read in READ.items():
        if not is_file(getattr(options, table)):
            refuse(read, " says how to read a file, and ", {table: "FILE"}, " names none.")
    if options.worth is None:
        refuse(
            "costs",
            " gives no verdict until you say what lowering the loss by 1 is worth, with ",
            {"worth": Code("AMOUNT")},
            ". If the prices are in the units of the loss, that amount is 1.",
        )
    for name in "time", "groups":
        if given.get(name) == options.target:
            refuse(name, " is the target; name another column.")
    if both := [name for name in options.keep if name in options.ignore]:
        raise RefusalError({"keep": both}, " contradicts ", {"ignore": both}, ".")


def is_file(table: Any) -> bool:
    return isinstance(table, str | Path) or hasattr(type(table), "read")


def name_of(table: Any) -> str:
    """A file's name, without the folders, which are nobody else's business."""
    if isinstance(table, str | Path):
        return Path(table).name
    return Path(str(table.name)).name if is_file(table) and hasattr(table, "name") else _A_FRAME


_A_FRAME = Code("your table")
