"""One clear line for a missing optional dependency."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import requires

from snake_env.support.checks import BadInput
from snake_env.support.notebook import in_notebook


class MissingExtra(BadInput, ModuleNotFoundError):
    pass


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        if str(error.name).startswith("snake_"):  # a fault of ours, which no extra mends
            raise
        raise MissingExtra(
            f"{error.name} is not installed. It comes with the extra `{extra}`; to add that, "
            f"run: {_install_line(extra)}",
            name=error.name,
        ) from None


def _install_line(extra: str) -> str:
    """A pip command for the extra's packages: ours is not on PyPI, and may have no checkout."""
    from packaging.requirements import Requirement

    packages = [
        f'"{requirement.name}{requirement.specifier}"'
        for requirement in map(Requirement, requires("snake-gymnasium") or ())
        if requirement.marker and requirement.marker.evaluate({"extra": extra})
    ]
    if in_notebook():
        return f"%pip install {' '.join(packages)}"
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f"{python} -m pip install {' '.join(packages)}"
