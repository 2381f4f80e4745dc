"""Saved boards, as `get_state` returns them and `set_state` takes them."""

import dataclasses
import hashlib
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from snake_env.compiler.intrinsics import pick
from snake_env.engine.game import AGENT_OPTIONS, Game
from snake_env.engine.loop import EPISODE, KernelArguments
from snake_env.engine.memory import copy_rows, widened
from snake_env.support.checks import BadType, BadValue


@dataclass(frozen=True)
class State:
    """One board with its generator. It is opaque, immutable, hashable and can be pickled."""

    #: A digest of the game, its options and its memory layout.
    game: str
    rows: tuple[bytes, ...] = field(repr=False)
    checksum: int


def _checksum(rows: tuple[bytes, ...]) -> int:
    checksum = 0
    for row in rows:
        checksum = zlib.crc32(row, checksum ^ len(row))
    return checksum


def _check(state: object, game: str) -> None:
    """Kernels trust every index in a board, so only what `get_state` made may be restored."""
    if not isinstance(state, State):
        raise BadType(f"a state must come from get_state(), not be a {type(state).__name__}")
    if state.game != game:
        raise BadValue("this state comes from another game, or from one with other options")
    if state.checksum != _checksum(state.rows):
        raise BadValue("this state was changed after get_state() returned it")


def identity_of(game: Game, args: KernelArguments) -> str:
    """A digest of all that must agree for a state to fit another batch."""
    fields = dataclasses.fields(game.config)
    names = [option.name for option in fields if option.metadata.get("shapes_state", True)]
    values = game.options()
    options = {name: values[name] for name in names if name not in AGENT_OPTIONS}
    layout = [array.dtype for array in (args.episodes, *args.boards)]
    return hashlib.sha256(repr((game.name, options, layout)).encode()).hexdigest()[:16]


def take(args: KernelArguments, identity: str, index: int) -> State:
    rows = tuple([array[index].tobytes() for array in (args.episodes, *args.boards)])
    return State(identity, rows, _checksum(rows))


def restore(
    game: Game,
    args: KernelArguments,
    identity: str,
    indices: Sequence[int],
    states: Sequence[State],
) -> KernelArguments:
    """Put the states on these boards. Returns `args`, or a copy with wider arrays."""
    # A search puts one state on many boards, so each is unpacked only once.
    places: dict[int, list[int]] = {}
    for index, state in zip(indices, states, strict=True):
        places.setdefault(id(state), []).append(index)
    distinct = {id(state): state for state in states}.values()
    saved = [_unpack(game, args, identity, state) for state in distinct]
    for _, board in saved:
        args = widened(game, args, board)
    for chosen, (episode, board) in zip(places.values(), saved, strict=True):
        where = slice(chosen[0], chosen[0] + 1) if len(chosen) == 1 else np.array(chosen)
        args.episodes[where] = episode
        for array, row in zip(args.boards, board, strict=True):
            copy_rows(row, array, where)
        args.reset_counts[where] += 1
    return args


def _unpack(
    game: Game, args: KernelArguments, identity: str, state: State
) -> tuple[np.ndarray, tuple]:
    """The state's episode and board, each as a batch of one."""
    _check(state, identity)
    board = args.boards._make(
        np.frombuffer(row, array.dtype).reshape((1, -1, *array.shape[2:])[: array.ndim])
        for row, array in zip(state.rows[1:], args.boards, strict=True)
    )
    game.check_restored(pick(board, 0))
    return np.frombuffer(state.rows[0], EPISODE), board
