"""Run the chapters and the claim tests under other seeds, and list what does not survive."""

import argparse
import contextlib
import io
import multiprocessing
import os
import re
import subprocess
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any
from unittest import mock

from tools import kernel, notebooks, paper

SEED_LINE = re.compile(r"^SEED = (\d+)", re.MULTILINE)
FIRST_SEED = 1001


def run_chapter(path: Path, seed: int) -> list[str]:
    """Run the code cells in this process, without a kernel and without rendering any figure."""
    # Imported here, after main has set the thread counts and the back end.
    import matplotlib.pyplot as plt

    import uqlib
    from uqlib import display

    problems = []

    def note(problem: str) -> None:
        problems.append(f"cell [{number}] {' '.join(problem.split())[:200]}")

    def say(text: str, **options: Any) -> display.Text:
        said = display.say(text, **options)
        if said.markdown.startswith(display.NOT_SHOWN):
            note(f"does not hold: {text}")
        return said

    def warn(message: Warning, category: type[Warning], *where: Any) -> None:
        note(f"warns: {category.__name__}: {message}")

    namespace = {"__name__": "__main__", "display": mock.Mock()}
    with (
        mock.patch.multiple(uqlib, say=say, slider=mock.Mock()),
        mock.patch.object(plt, "show", lambda: plt.close("all")),
        mock.patch.object(warnings, "showwarning", warn),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        for number, cell in enumerate(notebooks.code_cells(notebooks.read(path)), start=1):
            source = SEED_LINE.sub(f"SEED = {seed}", cell.source)
            try:
                exec(compile(source, f"cell {number}", "exec"), namespace)
            except Exception as error:
                note(f"raises {error!r}")
                break
    return problems


def run_claims(path: Path, seed: int) -> list[str]:
    command = [sys.executable, "-m", "pytest", "-q", "--tb=no", "-rfE", "-pno:cacheprovider", path]
    env = os.environ | {"UQLIB_SEED": str(seed), "COLUMNS": "200"}
    result = subprocess.run(list(map(str, command)), env=env, capture_output=True, text=True)
    if result.returncode == 0:
        return []
    failures = re.findall(r"^(?:FAILED|ERROR) .*", result.stdout, re.MULTILINE)
    return failures or [f"pytest exited with {result.returncode}: {result.stderr.strip()}"]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.seeds", description=__doc__)
    parser.add_argument(
        "notebook", nargs="*", type=notebooks.existing, help="default: all, and the claim tests"
    )
    parser.add_argument("--seeds", type=int, default=20, help="how many (default: 20)")
    parser.add_argument("--jobs", type=int, help="processes (default: one for each core)")
    arguments = parser.parse_args()
    if arguments.seeds < 1:
        parser.error("--seeds must be at least 1")

    seeds = range(FIRST_SEED, FIRST_SEED + arguments.seeds)
    tasks = [(run_chapter, path) for path in arguments.notebook or notebooks.paths()]
    if not arguments.notebook:
        tasks.append((run_claims, paper.CLAIM_TESTS))

    # The seeds fill the cores, so the chapters get no workers of their own.
    os.environ.update(kernel.REPEATABLE, MPLBACKEND="agg", JOBLIB_MULTIPROCESSING="0")
    # Each run gets a clean process that has already paid for the imports.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(
        ["uqlib", "nbformat", "seaborn", "sklearn.ensemble", "statsmodels.api"]
    )
    failed = 0
    with ProcessPoolExecutor(arguments.jobs, context, max_tasks_per_child=1) as pool:
        runs = {path: [pool.submit(run, path, seed) for seed in seeds] for run, path in tasks}
        for path, futures in runs.items():
            results = [future.result() for future in futures]
            print(f"{path.name}: {results.count([])} of {len(seeds)} seeds pass", flush=True)
            for seed, problems in zip(seeds, results, strict=True):
                for problem in problems:
                    print(f"  seed {seed}: {problem}", flush=True)
                    failed = 1
    return failed


if __name__ == "__main__":
    sys.exit(main())
