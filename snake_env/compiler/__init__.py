"""Compiles kernels with Numba and caches them. Numba's private API is named only here."""
