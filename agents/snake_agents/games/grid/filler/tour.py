"""How the filler plays where walls break the lanes.

It follows a cycle through its own body, on which it cannot collide, and keeps reshaping the part
that lies ahead. It can grow as long as the cycle, if it can also get the food that falls in holes.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from snake_agents.games.grid import safe
from snake_agents.games.grid.filler.cycle import (
    FROM_HEAD,
    FROM_TAIL,
    OFF,
    Cycle,
    cell_on,
    clear,
    end_of,
    extend,
    move_cut,
    new_cycle,
    place_of,
    retract,
    steps_to_tail,
)
from snake_agents.games.grid.filler.reshape import MAX_MOVES, reshape, steps_to_meal
from snake_agents.games.grid.filler.roam import Walk, new_walk, roam
from snake_agents.games.grid.moves import heading_between
from snake_agents.games.grid.plan import LanePlan, adopt
from snake_agents.games.grid.round_trip import Flow, way_to_tail
from snake_env.compiler.jit import compiled, inlined
from snake_env.engine.rng import below, scramble
from snake_env.grid.board import (
    EDGE,
    EMPTY,
    NEVER,
    Board,
    Params,
    content,
    neighbour,
    position,
    segment,
    tail,
)

# Under this share of the board, the snake takes the shortest safe way to food.
_SHORT = 0.2
# A plan is followed for a quarter of the way to the tail, but for no more steps than this.
_MAX_STRETCH = 64
# For each step that a plan is followed: the work on its cycle, and the steps of random walks.
_WORK, _WALKED = 6000, 1000
# Under this share of the board, it may start a new cycle, with this many rounds of this much work.
_YOUNG, _FRESH_ROUNDS, _FRESH_WORK = 0.35, 4, 16 * _WORK


class Tour(NamedTuple):
    cycle: Cycle
    moves: np.ndarray
    walk: Walk
    tools: safe.Tools


def new_tour(boards: Board) -> Tour:
    cells, moves = boards.cells.shape[1], np.zeros(MAX_MOVES, np.int32)
    return Tour(new_cycle(cells), moves, new_walk(cells), safe.new_tools(boards))


@compiled
def plan_tour(params: Params, board: Board, plan: LanePlan, tour: Tour) -> bool:
    """Adopt a plan, and note when the next is `due`. Return False if no cycle holds the snake."""
    state, cycle, tools, plan.notes.due = board.state, tour.cycle, tour.tools, NEVER
    is_short = state.length < _SHORT * state.room
    if is_short and safe.adopt_trial(plan, board, tools, safe.free_meal(params, board, tools)):
        return True
    if state.length < 3 or not close_cycle(params, board, plan, cycle, tools.flow):
        return False
    rng = cycle.notes[0]
    rng.rng = scramble(uint64(state.clock))
    stretch = max(min(steps_to_tail(cycle) // 4, state.length - 1, _MAX_STRETCH), 1)
    reshape(params, board, cycle, tour.moves, _WORK * stretch)
    # Random walls can seldom be filled, so only a level that was drawn is worth a fresh start.
    is_drawn = not (params.walls or params.layout)
    if is_drawn and state.length < _YOUNG * state.room and could_be_filled(board, cycle):
        start_afresh(params, board, tour)
    if is_starving(board, cycle):
        size = 0 if is_short else safe.free_meal(params, board, tools)
        size = size or roam(
            params, board, tour.walk, tools.scratch, rng, _WALKED * stretch, tools.trial
        )
        if safe.adopt_trial(plan, board, tools, size):
            return True
    adopt(plan, board, write_cycle(params, board, cycle, stretch, plan.headings))
    plan.notes.due = stretch
    return True


@inlined
def close_cycle(params: Params, board: Board, plan: LanePlan, cycle: Cycle, flow: Flow) -> bool:
    """Take the rest of the last plan if it leads to the tail, or else the shortest way there."""
    clear(board, cycle)
    cell = board.state.head
    for heading in plan.headings[plan.notes.done : plan.notes.steps]:
        cell = neighbour(params, board, cell, int(np.int64(heading)))
        if cell == tail(board):
            return True
        if content(board, cell) > EMPTY or place_of(cycle, cell) != OFF:
            break
        extend(cycle, FROM_HEAD, cell)
    if not way_to_tail(params, board, flow):
        return False
    clear(board, cycle)
    cell = flow.toward[tail(board)]
    while cell != board.state.head:
        extend(cycle, FROM_TAIL, cell)
        cell = flow.toward[cell]
    return True


@inlined
def start_afresh(params: Params, board: Board, tour: Tour) -> None:
    """Start from a new random cycle, since no reshaping moves one to the other side of a wall."""
    close_at_random(params, board, tour.cycle, tour.walk.cells)
    for _ in range(_FRESH_ROUNDS):
        if tour.cycle.notes[0].holes:
            reshape(params, board, tour.cycle, tour.moves, _FRESH_WORK)


@inlined
def close_at_random(params: Params, board: Board, cycle: Cycle, cells: np.ndarray) -> None:
    """Take a random way to the tail, depth first. There must be one. `cells` is working memory."""
    clear(board, cycle)
    for cell in range(board.state.frame):
        cells[cell] = board.cells[cell]
    while True:
        first, hole = below(cycle.notes[0], 4), 0
        for heading in range(first, first + 4):
            cell = neighbour(params, board, end_of(cycle, FROM_HEAD), heading & 3)
            if cell == tail(board):
                return
            hole = cell if cells[cell] <= EMPTY else hole
        if hole:
            cells[hole] = EDGE
            extend(cycle, FROM_HEAD, hole)
        else:
            retract(cycle, FROM_HEAD)


@inlined
def could_be_filled(board: Board, cycle: Cycle) -> bool:
    """Whether it has holes, and half are black on a chessboard, as half of any cycle is."""
    holes, black = cycle.notes[0].holes, 0
    for slot in range(holes):
        row, column = position(board, cycle.holes[slot])
        black += (row + column) & 1
    return 2 * black == holes > 0


@inlined
def is_starving(board: Board, cycle: Cycle) -> bool:
    """Whether the cycle brings no meal in time, and no lap is left in which to change that."""
    state, steps = board.state, steps_to_meal(board, cycle, board.state.food_count)
    spare = state.patience - state.hunger
    if steps < steps_to_tail(cycle):
        return steps > spare
    return spare < state.room or state.hunger > 2 * state.room


@inlined
def write_cycle(
    params: Params, board: Board, cycle: Cycle, stretch: int, headings: np.ndarray
) -> int:
    """Write the way to the tail, and on to where it will be after `stretch` steps."""
    steps, cell = steps_to_tail(cycle), board.state.head
    move_cut(cycle, steps)
    for step in range(1, steps + stretch + 1):
        if step < steps:
            onward = cell_on(cycle, FROM_HEAD, step)
        else:
            onward = segment(board, board.state.length - 1 - (step - steps))
        headings[step - 1], cell = heading_between(params, board, cell, onward), onward
    return steps + stretch
