"""A beam search along the lanes for the path to food that costs least, now and next."""

from typing import NamedTuple

import numpy as np
from numpy import float32, int64, uint64, uintp

from snake_agents.games.grid.filler.guide import Guide, fill_guide, new_guide
from snake_agents.games.grid.filler.outlook import Outlook, mean_distance, new_outlook
from snake_agents.games.grid.filler.shape import (
    LaneMap,
    Weights,
    cut_cost,
    map_lanes,
    new_lane_map,
    step_cost,
    weights_for,
)
from snake_agents.games.grid.lanes import has_exit, keeps_to_lanes
from snake_agents.games.grid.moves import can_reverse
from snake_agents.games.grid.plan import LanePlan
from snake_agents.games.grid.scratch import Scratch, is_safe
from snake_agents.kit.heap import heap_pop, heap_push
from snake_env.compiler.jit import compiled, inlined
from snake_env.grid.board import FOOD, Board, Params, bit, content, free_in, offset, segment

_NODE = np.dtype(
    [
        ("cost", float32),
        # The cost of cuts. It only steers the search: at the food, the outlook measures them.
        ("risk", float32),
        ("cell", np.int32),
        ("parent", np.int16),
        ("heading", np.int8),
        ("touched_rim", np.bool_),
    ]
)
_MAX_STEPS = 4096
_OUTLOOK_WEIGHT = 1.3
# Each outlook goes over the board. This many cells in all take a few tenths of a second.
_OUTLOOK_CELLS = 2**25
# Its own path lasts longest, and the guide does not know it.
_OWN_CUT_WEIGHT = 1.4
# Once it has a path, it looks only at those that cost at most this much more.
_MOST_DETOUR = 60.0
_INDEX_BITS, _PRECISION = 16, 64


class Beam(NamedTuple):
    #: By step and place in the beam.
    nodes: np.ndarray
    #: For the last two steps, a bit for each cell on a node's path.
    paths: np.ndarray
    candidates: np.ndarray
    heap: np.ndarray
    #: The last step at which a node was kept on each cell.
    kept_at: np.ndarray
    headings: np.ndarray
    lanes: LaneMap
    guide: Guide
    outlook: Outlook


def new_beam(cells: int, width: int) -> Beam:
    return Beam(
        np.zeros((min(cells, _MAX_STEPS), width), _NODE),
        np.zeros((2, width, (cells + 63) // 64), uint64),
        np.zeros(2 * width, _NODE),
        np.zeros(2 * width, int64),
        np.zeros(cells, np.int32),
        np.zeros(cells, np.uint8),
        new_lane_map(cells),
        new_guide(cells),
        new_outlook(cells),
    )


@compiled
def best_path(params: Params, board: Board, plan: LanePlan, beam: Beam, scratch: Scratch) -> int:
    """Write the path in the route, and return its length; 0 if no safe one was found."""
    state, weights = board.state, weights_for(board)
    map_lanes(board, plan.exits, beam.lanes)
    last_guided = fill_guide(params, board, plan.exits, beam.lanes, weights, beam.guide)
    # With two odd sides, the corner is the one place where the lanes do not prove a path safe.
    proven = plan.notes.whole_lanes and not state.height & state.width & 1
    proven = proven and keeps_to_lanes(board, plan.exits)
    start(board, beam)
    count, size, best, limit = 1, 0, np.inf, np.inf
    outlooks_left = _OUTLOOK_CELLS // state.frame
    for step in range(1, min(state.room, state.patience - state.hunger, len(beam.nodes) - 1) + 1):
        to_go = beam.guide.costs[min(step, last_guided)]
        waiting = propose(params, board, plan.exits, beam, weights, to_go, step, count, limit)
        count = 0
        while waiting and count < beam.nodes.shape[1]:
            node = beam.candidates[heap_pop(beam.heap, waiting) & (2**_INDEX_BITS - 1)]
            waiting -= 1
            if content(board, node.cell) != FOOD:
                count = keep(beam, node, step, count)
                continue
            trace(board, beam, node, step)
            value, outlooks_left = node.cost, outlooks_left - 1
            value += _OUTLOOK_WEIGHT * mean_distance(params, board, beam.lanes, beam.outlook, step)
            if value < best and (proven or is_safe(params, board, scratch, beam.headings[:step])):
                size, best = step, value
                limit = min(limit, node.cost + node.risk + min(2 * state.room**0.5, _MOST_DETOUR))
                for place in range(step):
                    plan.headings[place] = beam.headings[place]
        if not count or outlooks_left <= 0:
            break
    return size


@inlined
def start(board: Board, beam: Beam) -> None:
    root = beam.nodes[0, 0]
    root.cost = root.risk = 0
    root.cell, root.heading, root.touched_rim = board.state.head, board.state.heading, False
    for word in range(beam.paths.shape[2]):
        beam.paths[0, 0, word] = 0
    for cell in range(board.state.frame):
        beam.kept_at[cell] = 0
    for place in range(board.state.length):
        beam.outlook.trail[board.state.length - 1 - place] = segment(board, place)


@inlined
def is_on(path: np.ndarray, cell: int) -> bool:
    return path[uintp(cell >> 6)] & bit(cell) != 0


@inlined
def propose(
    params: Params,
    board: Board,
    exits: np.ndarray,
    beam: Beam,
    weights: Weights,
    to_go: np.ndarray,
    step: int,
    count: int,
    limit: float,
) -> int:
    """Put every move of the beam's nodes in the heap, best first. Return how many."""
    lanes, length, made = beam.lanes, board.state.length, 0
    for index in range(count):
        node, path = beam.nodes[step - 1, index], beam.paths[(step - 1) & 1, index]
        if step > length:
            free_tail(beam, path, step, index, length)
        here = uintp(node.cell)
        partner, partner_life = lanes.partner[here], lanes.partner_life[here]
        hugs_path = is_on(path, partner)
        for heading in range(4):
            cell = node.cell + offset(board, heading)
            if not has_exit(exits, node.cell, heading) or free_in(board, cell) > step:
                continue
            if is_on(path, cell) or (
                heading == node.heading ^ 2 and not can_reverse(params, board)
            ):
                continue
            rest = to_go[uintp(cell)]
            meal_in = float32(step - 1) + rest
            cost = step_cost(weights, float32(np.inf) if hugs_path else partner_life, meal_in)
            risk = node.risk
            if partner and not hugs_path and partner_life < step:
                if lanes.meets_rim[heading, here]:
                    meets_path = node.touched_rim
                else:
                    onward = cell - node.cell
                    meets_path = is_on(path, cell + onward) | is_on(path, partner + onward)
                if meets_path:
                    risk += _OWN_CUT_WEIGHT * cut_cost(weights, float32(length), rest)
                else:
                    risk += cut_cost(weights, lanes.cut_life[heading, here], meal_in)
            promise = node.cost + cost + risk + rest
            if promise <= limit:
                child = beam.candidates[made]
                child.cost, child.risk, child.cell = node.cost + cost, risk, cell
                child.parent, child.heading = index, heading
                child.touched_rim = node.touched_rim or not partner
                made = heap_push(beam.heap, made, (int(promise * _PRECISION) << _INDEX_BITS) + made)
    return made


@inlined
def free_tail(beam: Beam, path: np.ndarray, step: int, index: int, length: int) -> None:
    """For a path longer than the snake, take out of `path` the cell that the tail now leaves."""
    for earlier in range(step - 1, step - length, -1):
        index = beam.nodes[earlier, index].parent
    cell = beam.nodes[step - length, index].cell
    path[cell >> 6] &= ~bit(cell)


@inlined
def keep(beam: Beam, node: np.record, step: int, count: int) -> int:
    """Keep only the best node on each cell, which spreads the beam over different routes."""
    if beam.kept_at[uintp(node.cell)] == step:
        return count
    beam.kept_at[uintp(node.cell)] = step
    beam.nodes[step, count] = node
    source, path = beam.paths[(step - 1) & 1, uintp(node.parent)], beam.paths[step & 1, count]
    for word in range(len(path)):
        path[word] = source[word]
    path[uintp(node.cell >> 6)] |= bit(node.cell)
    return count + 1


@inlined
def trace(board: Board, beam: Beam, node: np.record, steps: int) -> None:
    """Write the path to a node in `headings`, and after the body in the outlook's trail."""
    for step in range(steps - 1, -1, -1):
        beam.headings[step] = node.heading
        beam.outlook.trail[board.state.length + step] = node.cell
        node = beam.nodes[step, node.parent]
