"""The one source of randomness in the claim tests."""

import os
import zlib

import numpy as np
import pytest


@pytest.fixture
def rng(request):
    """A generator of the test's own, seeded by UQLIB_SEED and the test's name."""
    seed = int(os.environ.get("UQLIB_SEED", "0"))
    return np.random.default_rng([seed, zlib.crc32(request.node.name.encode())])
