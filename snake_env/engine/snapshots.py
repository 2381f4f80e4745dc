"""A saved board, as `get_state` returns it."""

import zlib
from dataclasses import dataclass, field
from typing import Any

from snake_env.engine.checks import BadType, BadValue


@dataclass(frozen=True)
class State:
    """One board with its generator. It is opaque, immutable, hashable and can be pickled."""

    #: A digest of the game, its options and its memory layout.
    game: str
    rows: tuple[bytes, ...] = field(repr=False)
    checksum: int

    @classmethod
    def of(cls, game: str, rows: tuple[bytes, ...]) -> "State":
        return cls(game, rows, _checksum(rows))


def _checksum(rows: tuple[bytes, ...]) -> int:
    checksum = 0
    for row in rows:
        checksum = zlib.crc32(row, checksum ^ len(row))
    return checksum


def check_state(state: Any, game: str) -> None:
    """Kernels trust every index in a board, so only what `get_state` made may be restored."""
    if not isinstance(state, State):
        raise BadType(f"a state must come from get_state(), not be a {type(state).__name__}")
    if state.game != game:
        raise BadValue("this state comes from another game, or from one with other options")
    if state.checksum != _checksum(state.rows):
        raise BadValue("this state was changed after get_state() returned it")
