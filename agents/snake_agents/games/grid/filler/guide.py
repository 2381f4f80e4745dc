"""The least cost to food from each cell at each step, if a path could cross itself."""

from typing import NamedTuple

import numpy as np
from numpy import float32, int32, uint8

from snake_agents.games.grid.filler.shape import LaneMap, Weights, step_cost
from snake_env.compiler.jit import compiled
from snake_env.grid.board import EDGE, FOOD, Board, Params, content, food_distance

FAR = float32(1e6)
_USUAL_ENTRIES, _MAX_ENTRIES, _MAX_DISTANCES = 2**20, 2**22, 2**24


class Guide(NamedTuple):
    #: By step and cell.
    costs: np.ndarray
    #: By heading and cell: 0 for an exit, else FAR.
    tolls: np.ndarray


def new_guide(cells: int) -> Guide:
    # On a large board, more than a few hundred steps cost much time and save no moves.
    layers = min(cells, max(_USUAL_ENTRIES // cells, 256), _MAX_ENTRIES // cells)
    return Guide(np.zeros((layers, cells), float32), np.zeros((4, cells), float32))


@compiled
def fill_guide(
    params: Params, board: Board, exits: np.ndarray, lanes: LaneMap, weights: Weights, guide: Guide
) -> int:
    """Fill in the costs backward from a last step, and return it. Past it the body is ignored."""
    state, costs = board.state, guide.costs
    frame, stride = state.frame, state.stride
    last = min(state.length // 2 + state.height + state.width, len(costs) - 1)
    # Among so many foods, one is always near, and measuring the way to each would take seconds.
    is_strewn = state.food_count > _MAX_DISTANCES // frame
    for cell in range(frame):
        if content(board, cell) >= EDGE:
            costs[last, cell] = FAR
        else:
            costs[last, cell] = 0 if is_strewn else 2 * food_distance(params, board, cell)
        for heading in range(4):
            guide.tolls[heading, cell] = 0 if exits[cell] & uint8(1 << heading) else FAR
    # The loops run over slices without the top and bottom borders, so that they vectorise.
    cells, partner_life = board.cells[stride:], lanes.partner_life[stride:]
    up, right = guide.tolls[0, stride:], guide.tolls[1, stride:]
    down, left = (guide.tolls[2, stride:], guide.tolls[3, stride:])
    for step in range(last - 1, 0, -1):
        now, later = costs[step, stride:], costs[step + 1]
        before, after, below = later[stride - 1 :], later[stride + 1 :], later[2 * stride :]
        last_free_tick = int32(state.clock - state.length + step)
        for cell in range(frame - 2 * stride):
            now[cell] = min(later[cell] + up[cell], below[cell] + down[cell])
        for cell in range(frame - 2 * stride):
            now[cell] = min(now[cell], before[cell] + left[cell], after[cell] + right[cell])
        for cell in range(frame - 2 * stride):
            cost = now[cell] + step_cost(weights, partner_life[cell], float32(step) + now[cell])
            cost = FAR if cells[cell] > last_free_tick else cost
            now[cell] = float32(0) if cells[cell] == int32(FOOD) else cost
        for cell in range(stride):
            costs[step, cell] = costs[step, frame - 1 - cell] = FAR
    return last
