"""Data inside the loop: several data sets of equal size, one under the other."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _checks
from ._checks import Floats
from .populations import Population


@dataclass(frozen=True)
class Stack:
    """Data sets of `n` rows each. A nonrespondent keeps its row, so that the sets stay equal."""

    X: pd.DataFrame
    y: pd.Series
    true_X: pd.DataFrame
    true_y: pd.Series
    n: int
    classes: Sequence[Hashable] | None
    population: Population | None
    groups: NDArray[np.intp] | None = None
    weights: Floats | None = None
    responded: NDArray[np.bool_] | None = None

    def __post_init__(self) -> None:
        if self.responded is not None and not self.responded.reshape(-1, self.n).any(axis=1).all():
            raise ValueError("Nonresponse left a data set with no rows; raise n or response.")

    @classmethod
    def draw(cls, population: Population, n: int, size: int, rng: np.random.Generator) -> "Stack":
        """Rows are independent, so one call of `sample` serves all the data sets."""
        if not callable(getattr(population, "sample", None)) or isinstance(
            population, pd.DataFrame
        ):
            raise TypeError(
                f"population is a {type(population).__name__}; pass an object with sample(n, rng), "
                "mean(X) and variance(X). For a real table, use assess or what_if."
            )
        X, y = population.sample(n * size, rng)
        if not isinstance(X, pd.DataFrame) or len(X) != n * size:
            raise ValueError("population.sample(n, rng) must return a DataFrame of n rows, and y.")
        y, X = _checks.column(y, "y", X), X.reset_index(drop=True)
        classes = tuple(population.classes) if hasattr(population, "classes") else None
        if classes is None:
            y = pd.Series(_checks.array(y, "the population's y"), name=y.name)
        data = cls(X, y, X, y, n, classes, population)
        if classes is not None:  # Checks the labels, and gives them a type that estimators take.
            y = data.labels(data.codes())
        return replace(data, y=y, true_y=y)

    @property
    def size(self) -> int:
        return len(self.X) // self.n

    @property
    def fit_weights(self) -> Floats | None:
        """The weights by data set, with zero for a nonrespondent."""
        if self.responded is None:
            return None
        weights = self.responded * (1.0 if self.weights is None else self.weights)
        return np.asarray(weights, dtype=float).reshape(self.size, self.n)

    def rows(self, index: int) -> Any:
        """The positions of the respondents of one data set."""
        block = slice(index * self.n, (index + 1) * self.n)
        if self.responded is None:
            return block
        return block.start + np.flatnonzero(self.responded[block])

    def codes(self) -> NDArray[np.intp]:
        """The position of each recorded label among the classes."""
        codes: NDArray[np.intp] = pd.Index(self.classes).get_indexer(self.y)
        if codes.min() < 0:
            raise ValueError(
                f"y holds {self.y.iloc[codes.argmin()]!r}; add it to the population's classes."
            )
        return codes

    def labels(self, codes: NDArray[np.intp]) -> pd.Series:
        return pd.Series(pd.Index(self.classes)[codes], name=self.y.name)

    def head(self, n: int) -> "Stack":
        """The first `n` rows of every data set."""
        if n == self.n:
            return self
        keep = np.flatnonzero(np.arange(len(self.X)) % self.n < n)
        changes: dict[str, Any] = {"n": n}
        for name, value in vars(self).items():
            if isinstance(value, pd.DataFrame | pd.Series):
                changes[name] = value.iloc[keep].reset_index(drop=True)
            elif isinstance(value, np.ndarray):
                changes[name] = value[keep]
        return replace(self, **changes)
