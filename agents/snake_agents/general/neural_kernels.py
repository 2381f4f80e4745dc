"""The compiled part of the agent `neural`: it chooses moves, and learns from their results.

A turn is one `predict` with the `learn_from` that follows it. It has a row for each player.
"""

from typing import NamedTuple

import numpy as np

from snake_agents.policies.net import Net, forward, train_output
from snake_env.compiler.jit import inlined
from snake_env.engine.rng import below, uniform
from snake_env.teams.team import Roster

#: A remembered move.
MOVE = np.dtype(
    [
        # Together these tell the player from any other, in any episode.
        *[(name, np.int64) for name in ("board", "reset_count", "id")],
        ("turn", np.int64),  # from 1 on; 0 if no later move follows on from this one
        ("move", np.int64),
        ("earlier", np.int64),  # the player's row on the turn before
        ("known", np.int64),  # how many of the player's moves are kept, this one included
    ]
)


class Brain(NamedTuple):
    """The net, as the kernels take it."""

    sizes: np.ndarray
    #: By board and column. Until the boards are kept apart, one row of weights serves all.
    weights: np.ndarray
    #: By seat, its column in `weights`.
    columns: np.ndarray
    #: As `Net.new_units` makes it.
    work: np.ndarray


class Memory(NamedTuple):
    """A ring buffer of the last turns."""

    #: By turn and row: the net's inputs, and a `MOVE`.
    inputs: np.ndarray
    moves: np.ndarray
    #: By board and slot, the row that its player had last.
    rows: np.ndarray
    #: Working memory: one player's row on each turn, the newest first.
    trail: np.ndarray


class Turn(NamedTuple):
    """The inputs and moves of the last `predict`, with a row for each player."""

    inputs: np.ndarray
    moves: np.ndarray
    roster: Roster
    reset_counts: np.ndarray
    #: Whether the row is to be learnt from.
    counted: np.ndarray


def new_turn(inputs: np.ndarray, roster: Roster) -> Turn:
    """A turn for `choose_moves` to fill in."""
    count = len(inputs)
    moves, reset_counts = np.empty(count, np.int64), np.empty(count, np.int64)
    return Turn(inputs, moves, roster, reset_counts, np.empty(count, np.bool_))


@inlined
def net_of(brain: Brain, board: int, seat: int) -> Net:
    boards, columns, _ = brain.weights.shape
    return Net(brain.sizes, brain.weights[board % boards, brain.columns[seat] % columns])


def choose_moves(
    brain: Brain,
    turn: Turn,
    episodes: np.ndarray,
    reset_counts: np.ndarray,
    generators: np.ndarray,
    explore: float,
) -> bool:
    """Fill in the turn, and return whether all its inputs are finite."""
    is_finite = True
    for row in range(len(turn.moves)):
        board, seat, inputs = turn.roster.boards[row], turn.roster.seats[row], turn.inputs[row]
        for place in range(len(inputs)):
            is_finite &= abs(inputs[place]) < np.inf
        turn.moves[row] = forward(net_of(brain, board, seat), inputs, brain.work[0])
        generator = generators[board, brain.columns[seat]]
        if explore and uniform(generator) < explore:
            turn.moves[row] = below(generator, brain.sizes[-1])
        turn.reset_counts[row] = reset_counts[board]
        turn.counted[row] = not (episodes[board].cause or episodes[board].truncated)
    return is_finite


def learn(
    brain: Brain,
    memory: Memory,
    turn: Turn,
    now: int,
    targets: np.ndarray,
    dones: np.ndarray,
    rates: np.ndarray,
) -> None:
    """Keep the turn as number `now`, and train each player's kept moves toward its row's target.

    `rates` has a learning rate for a move of each age, from 0 on.
    """
    depth, trail = len(memory.trail), memory.trail
    for row in range(len(targets)):
        if not turn.counted[row]:
            continue
        known, trail[0] = remember(memory, turn, now, row, dones[row]), row
        for age in range(1, known):
            trail[age] = memory.moves[(now - age + 1) % depth, trail[age - 1]].earlier
        net = net_of(brain, turn.roster.boards[row], turn.roster.seats[row])
        for age in range(known - 1, -1, -1):  # oldest first, so the newest counts most
            then = ((now - age) % depth, trail[age])
            move = memory.moves[then].move
            train_output(net, memory.inputs[then], move, targets[row], rates[age], brain.work)


@inlined
def remember(memory: Memory, turn: Turn, now: int, row: int, is_done: bool) -> int:
    """Keep the row's move, and return how many of its player's moves are kept."""
    depth, board, slot = len(memory.trail), turn.roster.boards[row], turn.roster.slots[row]
    earlier, player = memory.rows[board, slot], turn.roster.ids[row]
    reset_count = turn.reset_counts[row]
    last, new = memory.moves[(now - 1) % depth, earlier], memory.moves[now % depth, row]
    is_same = (last.board, last.reset_count, last.id) == (board, reset_count, player)
    known = min(last.known + 1, depth) if is_same and last.turn == now - 1 > 0 else 1
    new.board, new.reset_count, new.id, new.move = board, reset_count, player, turn.moves[row]
    new.turn, new.earlier, new.known = 0 if is_done else now, earlier, known
    memory.rows[board, slot], inputs = row, memory.inputs[now % depth, row]
    for place in range(len(inputs)):
        inputs[place] = turn.inputs[row, place]
    return known
