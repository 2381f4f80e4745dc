"""A game that was played elsewhere, as `snake watch --replay` needs it."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from snake_env.engine.batch import Batch


class Turn(NamedTuple):
    #: Puts this position on a batch of one board. Only the first turn starts a new episode.
    lay_out: Callable[[Batch], None]
    #: The move of each seat that is still in the game, or None if the log does not show it.
    moves: Mapping[int, str | None]


class GameLog(NamedTuple):
    #: The options of the game.
    options: dict[str, object]
    #: The players' names, by seat.
    names: Sequence[str]
    turns: Sequence[Turn]
    #: Takes a batch of one board and a seat, and names the move that the seat was last given.
    move_of: Callable[[Batch, int], str]
