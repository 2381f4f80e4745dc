"""One clear line for a missing optional dependency."""

from collections.abc import Iterator
from contextlib import contextmanager

from snake_env.engine.checks import BadInput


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
            f"{error.name} is not installed; in the snake-gymnasium checkout, "
            f'run: pip install ".[{extra}]"',
            name=error.name,
        ) from None
