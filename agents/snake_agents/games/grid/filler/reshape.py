"""A local search for a long cycle whose holes are easy to reach.

Each try cuts the cycle, and lets the loose ends wander (Pósa's rotations) until they meet again.
It is kept if the cycle is no worse.
"""

import numpy as np
from numpy import uintp

from snake_agents.games.grid.filler.cycle import (
    OFF,
    Cycle,
    end_after_link,
    end_of,
    move_cut,
    move_end,
    place_of,
    size_of,
    steps_to,
    steps_to_tail,
)
from snake_env.compiler.jit import compiled, inlined
from snake_env.engine.rng import below
from snake_env.grid.board import EMPTY, FOOD, Board, Params, content, neighbour, way_between

MAX_MOVES = 60
_TRIES_FOR_EACH_CELL = 20
# What a cycle costs. A step more to the next meal is 1.
_HOLE, _HARD_TO_REACH, _FOOD_IN_HOLE = 1000, 300, 300
# A hole whose neighbours lie this far apart on the cycle counts as half hard to reach.
_HALF_SPAN = 10
_MAX_HOLES, _MAX_FOODS = 256, 8
# What a move of a loose end is worth, on top of a random number below 256.
_EXTEND, _RETRACT, _NEARER = 77, -192, 36
_CHANGES_END = 77


@compiled
def reshape(params: Params, board: Board, cycle: Cycle, moves: np.ndarray, work: int) -> None:
    notes, cost = cycle.notes[0], cost_of(params, board, cycle, 2**62)
    notes.work = 0
    for _ in range(_TRIES_FOR_EACH_CELL * steps_to_tail(cycle)):
        if notes.work > work:
            break
        move_cut(cycle, 1 + below(notes, steps_to_tail(cycle)))
        cost = try_once(params, board, cycle, moves, cost)


@inlined
def try_once(params: Params, board: Board, cycle: Cycle, moves: np.ndarray, cost: int) -> int:
    """Try one random change, undo it if it is worse, and return the cycle's cost."""
    notes = cycle.notes[0]
    side, made = below(notes, 2), 0
    barred = end_of(cycle, 1 - side)
    while made < MAX_MOVES:
        draw = below(notes, 2**32)
        cell, apart = choose_move(params, board, cycle, side, barred, draw)
        notes.work += 40
        if not cell:
            break
        side, barred = move_end(cycle, side, cell), cell
        moves[uintp(made)], made = 2 * cell + side, made + 1
        if apart == 1:
            new_cost = cost_of(params, board, cycle, cost)
            if new_cost <= cost:
                return new_cost
        if below(notes, 256) < _CHANGES_END:
            side, barred = 1 - side, 0
    for undone in range(made - 1, -1, -1):
        move_end(cycle, moves[uintp(undone)] & 1, moves[uintp(undone)] >> 1)
    return cost


@inlined
def choose_move(
    params: Params, board: Board, cycle: Cycle, side: int, barred: int, draw: int
) -> tuple[int, int]:
    """A cell for `move_end`, or 0; and how far apart the ends will be."""
    end, other = end_of(cycle, side), end_of(cycle, 1 - side)
    behind = 2 * (size_of(cycle, side) - 2) + side
    best, most, apart = 0, -(2**62), 0
    for heading in range(4):
        cell = loose = neighbour(params, board, end, heading)
        place, worth = place_of(cycle, cell), draw >> 8 * heading & 255
        if cell == barred or cell == other or cell == end:
            continue
        if place == OFF:
            if content(board, cell) > EMPTY:
                continue
            worth += _EXTEND
        elif place == behind:
            cell, worth = end, worth + _RETRACT
        elif place == 1 - side:  # the head and the tail have no link to give up to the other side
            continue
        else:
            loose = end_after_link(cycle, side, cell)
        down, right = way_between(params, board, loose, other)
        worth -= _NEARER * (abs(down) + abs(right))
        if worth > most and cell != barred:
            best, most, apart = cell, worth, abs(down) + abs(right)
    return best, apart


@compiled
def cost_of(params: Params, board: Board, cycle: Cycle, limit: int) -> int:
    """The cost of the closed cycle; or some number over `limit`, if it is over that."""
    notes = cycle.notes[0]
    cost = _HOLE * notes.holes + steps_to_meal(board, cycle, _MAX_FOODS)
    if notes.holes > _MAX_HOLES:
        return cost + (_HARD_TO_REACH + _FOOD_IN_HOLE) * _MAX_HOLES
    for slot in range(notes.holes):
        if cost > limit:
            break
        hole, notes.work = cycle.holes[slot], notes.work + 20
        span = span_of(params, board, cycle, hole)
        cost += _HARD_TO_REACH * span // (span + _HALF_SPAN)
        cost += _FOOD_IN_HOLE * (content(board, hole) == FOOD)
    return cost


@inlined
def steps_to_meal(board: Board, cycle: Cycle, foods: int) -> int:
    """The steps to the nearest of the first `foods`; to the tail if none is on the cycle."""
    least = steps_to_tail(cycle)
    for slot in range(min(board.state.food_count, foods)):
        if place_of(cycle, board.foods[slot]) != OFF:
            least = min(least, steps_to(board, cycle, board.foods[slot]))
    return least


@inlined
def span_of(params: Params, board: Board, cycle: Cycle, hole: int) -> int:
    """The fewest steps along the cycle between two cells beside the hole.

    To pass through a hole, the snake needs two such cells to be free at once. With a span of 2, it
    can do so even when it nearly fills the cycle.
    """
    lap = steps_to_tail(cycle) + board.state.length - 1
    beside = (
        steps_to(board, cycle, neighbour(params, board, hole, 0)),
        steps_to(board, cycle, neighbour(params, board, hole, 1)),
        steps_to(board, cycle, neighbour(params, board, hole, 2)),
        steps_to(board, cycle, neighbour(params, board, hole, 3)),
    )
    span = lap // 2
    for first in beside:
        for second in beside:
            if OFF < first < second:
                span = min(span, second - first, lap - (second - first))
    return span
