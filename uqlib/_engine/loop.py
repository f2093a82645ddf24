"""The one simulation loop. It alone knows about seeds, chunks, joblib and the progress bar."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from hashlib import sha256
from typing import TypeVar

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from . import checks
from .checks import Floats, Seed
from .progress import progress

T = TypeVar("T")

# Large enough that numpy and not Python sets the pace, small enough to stay near the CPU's cache.
CHUNK_ROWS = 50_000
_MOST_REPEATS, _MOST_ROWS = 10**8, 10**11  # Beyond either, a run takes days or fills the memory.


@dataclass(frozen=True)
class Chunk:
    """Some consecutive repeats, with their own random streams."""

    entropy: int
    index: int
    size: int
    # A warning raised in a worker process would be lost, so it travels back with the result.
    notes: set[str] = field(default_factory=set)

    def stream(self, *role: str) -> np.random.Generator:
        """A generator that depends on the seed, this chunk and `role`, and on nothing else."""
        key = int.from_bytes(sha256(repr(role).encode()).digest()[:16])
        return np.random.default_rng([self.entropy, self.index, key])

    def seeds(self, role: str) -> list[int]:
        """An integer seed for each repeat."""
        return [int(seed) for seed in self.stream(role).integers(2**31, size=self.size)]


def generator(rng: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise TypeError(f"rng is {rng!r}; pass an int of 0 or more, or a Generator.") from None


def repeat(
    task: Callable[[Chunk], T], *, rows: int, repeats: int, rng: Seed, n_jobs: int | None
) -> list[T]:
    """Run `task` on chunks that cover `repeats` repeats of about `rows` rows each, in order."""
    repeats = checks.count(repeats, "repeats")
    if repeats > _MOST_REPEATS or rows * repeats > _MOST_ROWS or rows > _MOST_ROWS // 100:
        raise ValueError(
            f"repeats is {repeats:,}, with {rows:,} rows each. The limits are {_MOST_REPEATS:,} "
            f"repeats, {_MOST_ROWS // 100:,} rows each and {_MOST_ROWS:,} rows in all; use fewer."
        )
    # Eight or more chunks give workers something to share. The size must not depend on n_jobs.
    size = max(1, min(CHUNK_ROWS // rows, -(-repeats // 8)))
    sizes = [min(size, repeats - start) for start in range(0, repeats, size)]
    return _run(task, sizes, rng, n_jobs)


def one_by_one(task: Callable[[Chunk], T], count: int, *, rng: Seed, n_jobs: int | None) -> list[T]:
    """Run `task` `count` times, each on a chunk of its own, whose `index` says which it is."""
    return _run(task, [1] * count, rng, n_jobs)


def _run(task: Callable[[Chunk], T], sizes: list[int], rng: Seed, n_jobs: int | None) -> list[T]:
    entropy = int(generator(rng).integers(2**63))
    chunks = (Chunk(entropy, index, size) for index, size in enumerate(sizes))
    jobs = (delayed(_with_notes)(task, chunk) for chunk in chunks)
    running = Parallel(n_jobs=n_jobs, return_as="generator")(jobs)
    done = list(progress(running, len(sizes), "chunk"))
    for note in sorted(set().union(*(notes for _, notes in done))):
        warnings.warn(note, stacklevel=4)
    return [result for result, _ in done]


def standard_error(values: Floats) -> Floats:
    """The Monte Carlo standard error of a mean over the first axis."""
    return np.asarray(values.std(axis=0, ddof=1) / np.sqrt(len(values)))


def _with_notes(task: Callable[[Chunk], T], chunk: Chunk) -> tuple[T, set[str]]:
    return task(chunk), chunk.notes
