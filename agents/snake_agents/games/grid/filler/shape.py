"""What a step in the lanes costs, in steps, for the shape that it leaves.

A switch that the body has passed once is half used: the next pass is forced. Few such switches
mean a compact snake and an open board. So a step that starts a switch costs more, and one that
finishes it, by running beside the body, costs less. The weights were tuned on 12x12 and 20x20.
"""

from typing import NamedTuple

import numpy as np
from numpy import float32, uintp

from snake_agents.games.grid.lanes import has_exit
from snake_env.compiler.jit import compiled, inlined
from snake_env.grid.board import EDGE, Board, content, free_in, offset, segment

AT_RIM = -1


class Weights(NamedTuple):
    #: For a step that starts a switch. One that finishes it earns as much.
    switch: float32
    #: One over the life that a body cell must have left to be fully worth running beside.
    per_life: float32
    #: For a step that cuts off free cells.
    cut: float32
    #: One over the steps that a cut must outlast the meal to cost in full.
    per_cut_life: float32


class LaneMap(NamedTuple):
    """The lanes and the body, cell by cell."""

    #: The two cells that each cell leads to; the same one twice at the rim.
    onward: np.ndarray
    #: The other way into the switch that the cell leads to; 0 at the rim.
    partner: np.ndarray
    #: The steps for which the body stays on that partner, or AT_RIM.
    partner_life: np.ndarray
    #: By heading and cell: for how long that move would cut off free cells.
    cut_life: np.ndarray
    #: By heading and cell: whether that move runs up to the rim.
    meets_rim: np.ndarray


def new_lane_map(cells: int) -> LaneMap:
    return LaneMap(
        np.zeros((cells, 2), np.int32),
        np.zeros(cells, np.int32),
        np.zeros(cells, float32),
        np.zeros((4, cells), float32),
        np.zeros((4, cells), np.bool_),
    )


@inlined
def weights_for(board: Board) -> Weights:
    length, room = board.state.length, board.state.room
    return Weights(
        float32(0.75 * (2 * length / room) ** 0.2),
        float32(1 / (0.55 * length + 1)),
        float32(0.5 * room**0.5),
        float32(0.5 / room**0.5),
    )


@inlined
def share(value: float32) -> float32:
    return min(max(value, float32(0)), float32(1))


@inlined
def step_cost(weights: Weights, partner_life: float32, meal_in: float32) -> float32:
    """A body cell is worth running beside only for as long as it outlasts the meal."""
    hug = share((partner_life - meal_in) * weights.per_life)
    hug = float32(0.75) if partner_life == float32(AT_RIM) else hug
    return float32(1) + weights.switch * (float32(1) - float32(2) * hug)


@inlined
def cut_cost(weights: Weights, cut_life: float32, meal_in: float32) -> float32:
    return weights.cut * share((cut_life - meal_in) * weights.per_cut_life)


@compiled
def map_lanes(board: Board, exits: np.ndarray, lanes: LaneMap) -> None:
    for cell in range(board.state.frame):
        first = second = 0
        for heading in range(4):
            if has_exit(exits, cell, heading):
                second = cell + offset(board, heading)
                first = first or second
        lanes.onward[cell, 0], lanes.onward[cell, 1] = first, second
        partner = lanes.partner[cell] = 0 if first == second else first + second - cell
        lanes.partner_life[cell] = max(free_in(board, partner), 0) if partner else AT_RIM
    rim_life = 0
    for place in range(board.state.length):
        if not lanes.partner[uintp(segment(board, place))]:
            rim_life = board.state.length - place
            break
    # A move through an unused switch closes a loop if it runs up to the body, in one of the two
    # cells ahead, or up to the rim while the body touches the rim elsewhere.
    for cell in range(board.state.frame):
        for heading in range(4):
            if lanes.partner[cell] and has_exit(exits, cell, heading):
                step = offset(board, heading)
                ahead, beside = cell + 2 * step, lanes.partner[cell] + step
                rim = content(board, beside) >= EDGE or not has_exit(exits, cell + step, heading)
                lanes.meets_rim[heading, cell] = rim
                life = max(free_in(board, ahead), free_in(board, beside))
                lanes.cut_life[heading, cell] = rim_life if rim else life
