"""Run the notebooks for a build, one on each core, while Sphinx reads the other pages."""

import tempfile
import time
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from joblib import cpu_count
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from sphinx.util import logging

from tools import notebooks
from tools.notebooks import Node
from tools.running import refresh

logger = logging.getLogger(__name__)


def slowest_first(paths: Iterable[Path]) -> list[Path]:
    """A slow notebook that started last would leave the other cores idle.

    The chapters on methods train networks and forests. The rest take about as long as they have
    pictures to draw.
    """
    return sorted(paths, key=lambda p: (not p.name.startswith("methods-"), -p.stat().st_size))


def _run(path: Path, figures: Path) -> tuple[Node, float]:
    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as vectors:
        notebook = refresh.execute(path, Path(vectors))
        refresh.write_figures(notebook, Path(vectors), figures)
    return notebook, time.perf_counter() - start


class Runs:
    """Fresh runs of some notebooks, which leave their figures in a folder."""

    def __init__(self, paths: Iterable[Path], figures: Path) -> None:
        # Threads are enough: each only waits for its kernel, which is a process.
        self._pool = ThreadPoolExecutor(cpu_count())
        self._runs: dict[Path, Future[tuple[Node, float]]] = {
            path: self._pool.submit(_run, path, figures) for path in paths
        }

    def notebook(self, path: Path) -> Node:
        """Wait for a notebook. One that fails is reported, and has no outputs at all."""
        try:
            notebook, seconds = self._runs[path].result()
        except (CellExecutionError, CellTimeoutError, DeadKernelError, ValueError) as error:
            logger.warning("%s failed:\n%s", path.name, error)
            notebook = notebooks.read(path)
            for cell in notebooks.code_cells(notebook):
                cell.outputs = []
        else:
            logger.info("Ran %s in %.1f s", path.name, seconds)
        return notebook

    def stop(self) -> None:
        """Start no more notebooks, so that a build that has failed ends soon."""
        self._pool.shutdown(wait=False, cancel_futures=True)
