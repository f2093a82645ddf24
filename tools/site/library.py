"""Write the library's page: every public name, in the order in which a reader meets it."""

import inspect
from collections.abc import Iterator
from typing import Any, get_args

import uqlib

# A public name that is not listed here goes to a last section.
SECTIONS = {
    "Populations": "LinearGaussian Regression Classification TwoGroups Population",
    "Sources": "Omit Mismeasure Mislabel Missing Nonresponse Cluster Shift Distort Source",
    "Simulation": "draw Draw simulate",
    "Weighing the sources": "deployment_loss budget",
    "Comparing methods": "benchmark book_methods book_cases split_conformal",
    "Decompositions": "bias_variance total_variance",
    "Intervals and least squares": (
        "prediction_interval interval_from_fit conformal_margin coverage least_squares"
    ),
    "Errors in X and Y": "simex label_noise correct_label_noise",
    "Several labels for one item": "dawid_skene dirichlet_multinomial",
    "Missing data and shift": "pool inverse_weights effective_rows detect_shift",
    "Your own data": "report assess what_if choose_rows audit evaluate",
    "Reading a table": "read_table describe_columns read_dates prepare split_table",
    "The book's data and display": (
        "load_data data_path say table round_parts slider graph check_range use_style COLOURS"
    ),
}


def _classes(annotation: Any) -> Iterator[type]:
    if arguments := get_args(annotation):
        for argument in arguments:
            yield from _classes(argument)
    elif inspect.isclass(annotation) and annotation.__module__.startswith("uqlib."):
        yield annotation


def results(function: Any) -> list[type]:
    """The library's own classes that a function returns, and that those hold in their fields."""
    annotation = inspect.get_annotations(function).get("return")
    found = list(_classes(annotation))
    for result in found:
        for name, field in inspect.get_annotations(result).items():
            if not name.startswith("_"):
                found += [each for each in _classes(field) if each not in found]
    return found


def _directives(name: str, described: list[Any]) -> Iterator[str]:
    member = getattr(uqlib, name)
    if name == "COLOURS":
        yield (
            ".. py:data:: COLOURS\n   :module: uqlib\n\n"
            "   The colour of each role in a figure, from Okabe and Ito's colour-blind safe\n"
            f"   palette and greys. The roles are {', '.join(f'``{r}``' for r in member)}.\n\n"
            f"   .. rubric:: Examples\n\n   >>> COLOURS['bias']\n   {member['bias']!r}"
        )
    elif inspect.isclass(member):
        yield f".. autoclass:: uqlib.{name}\n   :members:"
    else:
        yield f".. autofunction:: uqlib.{name}"
        for result in results(member):
            if result not in described:
                described.append(result)
                yield (
                    f".. autoclass:: {result.__module__}.{result.__name__}()\n   :members:\n"
                    "   :exclude-members: to_frame"  # Every result has it, as the page says once.
                )


def library() -> Iterator[str]:
    """Each public name, with a function's result described right after it."""
    listed = " ".join(SECTIONS.values()).split()
    rest = " ".join(name for name in uqlib.__all__ if name not in listed)
    described = [getattr(uqlib, name) for name in uqlib.__all__]
    for title, words in (SECTIONS | {"Other names": rest}).items():
        if names := [name for name in words.split() if name in uqlib.__all__]:
            yield f"## {title}"
            yield " · ".join(f"{{py:obj}}`~uqlib.{name}`" for name in names)
            directives = [each for name in names for each in _directives(name, described)]
            yield "```{eval-rst}\n" + "\n\n".join(directives) + "\n```"
