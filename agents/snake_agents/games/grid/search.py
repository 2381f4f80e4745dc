"""One search over snake states. The order of its queue makes it depth-first, breadth-first or A*.

The body moves as the search goes: a node's snake is its last `length` head cells.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import uint64, uintp

from snake_agents.games.grid.heuristics import BEARING, MANHATTAN, food_from
from snake_agents.games.grid.lanes import ALL_EXITS, has_exit
from snake_agents.games.grid.moves import can_reverse
from snake_agents.kit.heap import heap_pop, heap_push
from snake_env.compiler.jit import compiled, inlined
from snake_env.engine.rng import scramble
from snake_env.grid.board import (
    EDGE,
    FOOD,
    NEVER,
    Board,
    Params,
    content,
    food_distance,
    free_in,
    neighbour,
    segment,
)

DEPTH_FIRST, BREADTH_FIRST, BEST_FIRST = range(3)
MAX_BUDGET = 1_000_000
ANY_HEADING = -1

_NODE = np.dtype(
    [("key", uint64), *[(name, np.int32) for name in ("cell", "heading", "parent", "depth")]]
)
_SEEN = np.dtype([("key", uint64), ("search", np.int64), ("depth", np.int32), ("cell", np.int32)])
_NODE_BITS = 24
_NODE_MASK = 2**_NODE_BITS - 1
_PRECISION = 512
_BASE = uint64(0x9E3779B97F4A7C15)


class Workspace(NamedTuple):
    nodes: np.ndarray
    queue: np.ndarray
    #: A hash table of states. An entry counts only in the search that made it.
    seen: np.ndarray
    searches: np.ndarray
    all_exits: np.ndarray
    #: By cell, where food lies.
    bearings: np.ndarray


class Query(NamedTuple):
    order: int
    heuristics: tuple[int, int]
    #: If not, two states with the same head cell count as one.
    whole_states: bool
    budget: int
    #: Look only for paths to food that are shorter than this.
    shorter_than: int
    #: Stop at the first node this deep.
    horizon: int
    first_heading: int


class Result(NamedTuple):
    #: The node on food if `found`, else the deepest.
    node: int
    found: bool
    expanded: int
    ran_out: bool
    #: No path through a cell that the body blocked is shorter than this.
    wait_bound: int


def new_workspace(cells: int, budget: int) -> Workspace:
    nodes = 4 * budget + 1
    return Workspace(
        np.zeros(nodes, _NODE),
        np.zeros(nodes, np.int64),
        np.zeros(1 << (nodes + nodes // 2).bit_length(), _SEEN),
        np.zeros(1, np.int64),
        np.full(cells, ALL_EXITS, np.uint8),
        np.zeros(cells, BEARING),
    )


@compiled
def search(
    params: Params,
    board: Board,
    space: Workspace,
    query: Query,
    exits: np.ndarray,
    estimate: Callable,
) -> Result:
    """Search toward any food, leaving each cell only by its `exits`.

    `estimate` guides A*, and has the form of `built_in_estimate`.
    """
    state, nodes = board.state, space.nodes
    space.searches[0] += 1
    root, tail_weight = nodes[0], uint64(1)
    root.cell, root.heading, root.depth, root.key = state.head, state.heading, 0, 0
    if query.whole_states:
        root.key, tail_weight = body_key(board)
    longest = min(query.shorter_than - 1, state.patience - state.hunger)
    made, queued = 1, heap_push(space.queue, 0, rank(query, 0, 0.0, 0))
    expanded, deepest, wait_bound = 0, 0, NEVER
    while queued:
        index = heap_pop(space.queue, queued) & _NODE_MASK
        index = index if query.order == BREADTH_FIRST else _NODE_MASK - index
        node, queued = nodes[uintp(index)], queued - 1
        depth = node.depth + 1
        if node.depth > nodes[deepest].depth:
            deepest = index
        if node.depth >= query.horizon:
            break
        if depth > longest or (index and not is_best(board, space, query, node)):
            continue
        if expanded == query.budget:
            return Result(deepest, False, expanded, True, wait_bound)
        expanded += 1
        on_path, leaving = walk_back(params, board, nodes, index) if query.whole_states else (0, 0)
        for heading in range(4):
            if not has_exit(exits, node.cell, heading):
                continue
            cell = neighbour(params, board, node.cell, heading)
            if content(board, cell) >= EDGE or on_path >> heading & 1:
                continue
            if index == 0 and query.first_heading != ANY_HEADING and heading != query.first_heading:
                continue
            reverses = heading == node.heading ^ 2 and not can_reverse(params, board)
            if free_in(board, cell) > depth or (reverses and index == 0):
                bearing = food_from(params, board, space.bearings, space.searches[0], cell)
                wait_bound = min(wait_bound, max(free_in(board, cell), 2) + bearing.steps)
                continue
            if reverses:
                continue
            child = nodes[uintp(made)]
            child.cell, child.heading, child.parent, child.depth = cell, heading, index, depth
            if content(board, cell) == FOOD:
                return Result(made, True, expanded, False, wait_bound)
            child.key = (node.key - cell_key(leaving) * tail_weight) * _BASE + cell_key(cell)
            to_go = 0.0
            if query.order == BEST_FIRST:
                bearing = food_from(params, board, space.bearings, space.searches[0], cell)
                to_go = estimate(params, board, bearing, child, query.heuristics)
                if query.shorter_than != NEVER and depth + to_go > longest:
                    continue
            if note_state(board, space, query, child):
                queued = heap_push(space.queue, queued, rank(query, depth, to_go, made))
                made += 1
    return Result(deepest, False, expanded, False, wait_bound)


@inlined
def rank(query: Query, depth: int, to_go: float, index: int) -> int:
    """A node's place in the queue. Among equals A* takes the newest, and so goes straight on."""
    if query.order == BREADTH_FIRST:
        return index
    cost = int((depth + to_go) * _PRECISION) if query.order == BEST_FIRST else 0
    return (cost << _NODE_BITS) + _NODE_MASK - index


@inlined
def cell_key(cell: int) -> uint64:
    return scramble(uint64(cell))


@inlined
def body_key(board: Board) -> tuple[uint64, uint64]:
    """A rolling hash of the body, and the weight that the tail has in it."""
    key, weight = cell_key(board.state.head), uint64(1)
    for place in range(1, board.state.length):
        weight *= _BASE
        key += cell_key(segment(board, place)) * weight
    return key, weight


@inlined
def walk_back(params: Params, board: Board, nodes: np.ndarray, index: int) -> tuple[int, int]:
    """A bit for each heading that runs into the path so far, and the cell that the tail leaves."""
    head, behind = nodes[index].cell, board.state.length - 1
    up, right = neighbour(params, board, head, 0), neighbour(params, board, head, 1)
    down, left = neighbour(params, board, head, 2), neighbour(params, board, head, 3)
    blocked = 0
    while behind and index:
        cell = nodes[uintp(index)].cell
        blocked |= (cell == up) + 2 * (cell == right) + 4 * (cell == down) + 8 * (cell == left)
        index, behind = nodes[uintp(index)].parent, behind - 1
    return blocked, nodes[index].cell if index else segment(board, behind)


@inlined
def slot_of(board: Board, space: Workspace, query: Query, node: np.record) -> tuple[int, uint64]:
    key = uint64(node.cell)
    if query.whole_states:
        key = node.key + uint64(node.heading if board.state.length == 1 else 0)
    mask = len(space.seen) - 1
    slot = int(np.int64(key) & mask)
    while space.seen[slot].search == space.searches[0] and space.seen[slot].key != key:
        slot = (slot + 1) & mask
    return slot, key


@inlined
def note_state(board: Board, space: Workspace, query: Query, node: np.record) -> bool:
    """Whether the node is worth a place in the queue: a new state, or a shorter way to one."""
    slot, key = slot_of(board, space, query, node)
    entry = space.seen[slot]
    is_known = entry.search == space.searches[0]
    if is_known and (entry.depth <= node.depth or query.order == DEPTH_FIRST):
        return False
    entry.key, entry.search, entry.depth, entry.cell = key, space.searches[0], node.depth, node.cell
    return True


@inlined
def is_best(board: Board, space: Workspace, query: Query, node: np.record) -> bool:
    return space.seen[slot_of(board, space, query, node)[0]].depth == node.depth


@inlined
def write_path(nodes: np.ndarray, index: int, headings: np.ndarray) -> int:
    """Put the headings that lead to a node in `headings`, as far as they fit. Return how many."""
    size = nodes[index].depth
    while index:
        if nodes[index].depth <= len(headings):
            headings[nodes[index].depth - 1] = nodes[index].heading
        index = nodes[index].parent
    return size


@compiled
def longest_survival(
    params: Params, board: Board, space: Workspace, budget: int, estimate: Callable
) -> int:
    """The heading that lives longest; of those that outlive the body, the one nearest to food.

    `estimate` is not called, but with the caller's own, `search` is compiled only once.
    """
    horizon, share = board.state.length + 1, max(budget // 3, 1)
    best, best_rank = board.state.heading, (0, 0)
    for heading in range(4):
        query = Query(DEPTH_FIRST, (MANHATTAN, MANHATTAN), True, share, NEVER, horizon, heading)
        result = search(params, board, space, query, space.all_exits, estimate)
        steps = horizon if result.found else space.nodes[result.node].depth
        distance = food_distance(params, board, neighbour(params, board, board.state.head, heading))
        if (steps, -distance) > best_rank:
            best, best_rank = heading, (steps, -distance)
    return best
