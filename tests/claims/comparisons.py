"""How the claim tests compare a result with its reference value."""

import numpy as np
import pytest
from scipy import special

LIMIT = 4.5  # Standard errors. A normal estimate strays further once in 147,000 draws.


def rounded(reference, decimals=4):
    """Equal to any number that rounds to the reference."""
    return pytest.approx(np.asarray(reference, dtype=float), abs=0.5001 * 10**-decimals, rel=0)


def near(estimate, expected, se, slack=0):
    """Every estimate lies within LIMIT standard errors of its expected value."""
    return bool(np.all(np.abs(np.subtract(estimate, expected)) <= LIMIT * np.asarray(se) + slack))


def agrees(draws, expected, slack=0):
    """The mean of independent draws, along the first axis, is near the expected value.

    `slack` allows for rounding, or for a reference that was itself simulated.
    """
    draws = np.asarray(draws, dtype=float)
    return near(draws.mean(axis=0), expected, draws.std(axis=0) / len(draws) ** 0.5, slack)


def normal_grid(dimensions=1, points=40):
    """Gauss-Hermite nodes for independent N(0, 1) variables, and then their weights."""
    nodes, weights = special.roots_hermitenorm(points)
    index = np.indices([points] * dimensions).reshape(dimensions, -1)
    return *nodes[index], (weights / weights.sum())[index].prod(axis=0)


def moments(density, low=-30, high=30):
    """The mean and variance of a smooth density, known up to a constant, on a fine grid."""
    y = np.linspace(low, high, 6001)
    mean = np.average(y, weights=density(y))
    return mean, np.average((y - mean) ** 2, weights=density(y))
