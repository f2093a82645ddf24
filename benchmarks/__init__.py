"""Benchmarks. Each numerical library is held to one thread, which must happen before it loads."""

import os

for _library in "OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "VECLIB_MAXIMUM":
    os.environ[f"{_library}_THREADS"] = "1"
os.environ["TQDM_DISABLE"] = "1"
