"""Saved boards, as `get_state` returns them and `set_state` takes them."""

import dataclasses
import hashlib
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from snake_env.compiler.intrinsics import pick
from snake_env.engine.game import AGENT_OPTIONS, Game
from snake_env.engine.loop import KernelArguments
from snake_env.engine.memory import widened
from snake_env.engine.packed_boards import record_type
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


def state_of(rows: tuple[bytes, ...], identity: str) -> State:
    return State(identity, rows, _checksum(rows))


def distinct_of(states: Sequence[State]) -> tuple[list[State], np.ndarray]:
    """The distinct objects among the states, and for each state its index in those.

    A search puts one state on many boards, which then needs to be checked only once.
    """
    distinct = {id(state): state for state in states}
    index_of = {key: index for index, key in enumerate(distinct)}
    return list(distinct.values()), np.array([index_of[id(state)] for state in states], np.int64)


def records_of(
    game: Game, args: KernelArguments, identity: str, states: Sequence[State]
) -> tuple[KernelArguments, np.ndarray]:
    """Check the states, and pack them. Also returns `args`, or a copy with arrays that fit them."""
    by_lengths: dict[tuple[int, ...], State] = {}
    for state in states:
        _check(state, identity)
        by_lengths[tuple(map(len, state.rows))] = state
    for state in by_lengths.values():
        args = widened(game, args, _board_of(state, args))
    lengths = [array[:1].nbytes for array in (args.episodes, *args.boards)]
    content = bytearray().join(
        row.ljust(length, b"\0")
        for state in states
        for row, length in zip(state.rows, lengths, strict=True)
    )
    records = np.frombuffer(content, record_type(args.episodes, args.boards))
    boards = args.boards._make(records[name] for name in (records.dtype.names or ())[1:])
    for index in range(len(records)):
        game.check_restored(pick(boards, index))
    return args, records


def _board_of(state: State, args: KernelArguments) -> tuple:
    """The state's board, as a batch of one."""
    return args.boards._make(
        np.frombuffer(row, array.dtype).reshape((1, -1, *array.shape[2:])[: array.ndim])
        for row, array in zip(state.rows[1:], args.boards, strict=True)
    )
