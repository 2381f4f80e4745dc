"""Imported once by the fork server of the manual's examples, to spare each of them seconds.

It imports nothing of this project, so that an example with an import missing still fails.
"""

import gc
import importlib

import numba

for library in ("matplotlib.figure", "pettingzoo", "sb3_contrib", "scipy.stats", "torch._dynamo"):
    importlib.import_module(library)
numba.njit(lambda: 0)()  # Numba loads most of itself at its first compilation
gc.freeze()
