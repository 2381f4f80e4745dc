"""A batch's memory: its limit, and wider arrays for a larger board."""

import math
import operator
from collections.abc import Iterable

import numpy as np

from snake_env.engine.game import Game
from snake_env.engine.loop import KernelArguments
from snake_env.support.checks import BadValue

MAX_BYTES = 2**32


def observation_bytes(game: Game) -> int:
    space = game.observation_space
    return math.prod(space.shape or ()) * np.dtype(space.dtype).itemsize


def check_memory(game: Game, board: Iterable[np.ndarray], count: int, players: int = 1) -> None:
    """Refuse a batch that is too large. `board` is a batch of one, with `players` observers."""
    check_bytes(count, sum(array.nbytes for array in board) + players * observation_bytes(game))


def check_bytes(count: int, each: int) -> None:
    """Refuse `count` boards of `each` bytes, if they are too many."""
    if count * each > MAX_BYTES:
        raise BadValue(
            f"{count} boards of this size would take {count * each / 2**30:.1f} GiB; "
            f"the limit is {MAX_BYTES >> 30} GiB, or {MAX_BYTES // each} boards"
        )


def widened(game: Game, args: KernelArguments, needed: tuple) -> KernelArguments:
    """`args`, or a copy whose boards' arrays can hold `needed`, a batch of one."""
    pairs, count = list(zip(args.boards, needed, strict=True)), len(args.episodes)
    if all(all(map(operator.ge, old.shape[1:], new.shape[1:])) for old, new in pairs):
        return args
    # Other players would go on reading the old arrays, and a state does not record its shapes.
    if game.seats > 1 or any(old.shape[2:] != new.shape[2:] for old, new in pairs):
        raise BadValue(
            "`new_boards` must leave room for every reset: only in a game for one player can a "
            "board's arrays grow, and only along their first axis"
        )
    widest = [max(old[:1], new, key=np.size) for old, new in pairs]
    check_memory(game, widest, count)
    boards = args.boards._make(np.zeros((count, *array.shape[1:]), array.dtype) for array in widest)
    for old, wider in zip(args.boards, boards, strict=True):
        copy_rows(old, wider, slice(None))
    return args._replace(boards=boards)


def copy_rows(source: np.ndarray, target: np.ndarray, where: slice | np.ndarray) -> None:
    if source.shape[1:] == target.shape[1:]:
        target[where] = source
    else:
        target[where] = 0
        target[where, : source.shape[1]] = source
