"""A path to food that leaves room for the way back, as in a dead end two cells wide.

It is a maximum flow of two, from the food to the head and to the tail, with each cell used once.
"""

from typing import NamedTuple

import numpy as np

from snake_agents.games.grid.moves import heading_between
from snake_env.compiler.jit import compiled, inlined
from snake_env.grid.board import EMPTY, Board, Params, content, neighbour, tail

# The search runs over 2 * cell + side: a cell's way in and its way out are two nodes.
_IN, _OUT = range(2)


class Flow(NamedTuple):
    #: For each cell on a path, the next one toward the food; else 0.
    toward: np.ndarray
    parents: np.ndarray
    queue: np.ndarray


def new_flow(cells: int) -> Flow:
    return Flow(*(np.zeros(size, np.int32) for size in (cells, 2 * cells, 2 * cells)))


@compiled
def round_trip(params: Params, board: Board, food: int, flow: Flow, headings: np.ndarray) -> int:
    """Write the path from the head to `food`, and return its length; 0 if there is none."""
    clear(board, flow)
    for end in (board.state.head, tail(board)):
        if not augment(params, board, food, end, flow):
            return 0
    cell, size = board.state.head, 0
    while cell != food:
        headings[size] = heading_between(params, board, cell, flow.toward[cell])
        cell, size = flow.toward[cell], size + 1
    return size


@inlined
def way_to_tail(params: Params, board: Board, flow: Flow) -> bool:
    """Whether free cells lead to the tail. `flow.toward` then leads from it to the head."""
    clear(board, flow)
    return augment(params, board, board.state.head, tail(board), flow)


@inlined
def clear(board: Board, flow: Flow) -> None:
    for cell in range(board.state.frame):
        flow.toward[cell] = 0


@compiled
def augment(params: Params, board: Board, food: int, end: int, flow: Flow) -> bool:
    """Add a path from the food to `end`, rerouting the one that is there if need be."""
    toward, parents, queue = flow
    for node in range(2 * board.state.frame):
        parents[node] = 0
    source, sink = 2 * food + _OUT, 2 * end + _IN
    queue[0] = parents[source] = parents[2 * food + _IN] = source
    done, queued = 0, 1
    while done < queued and not parents[sink]:
        node, done = queue[done], done + 1
        cell = node >> 1
        if node & 1 == _IN:
            queued = visit(flow, node, 2 * (toward[cell] or cell) + _OUT, queued)
            continue
        if toward[cell]:
            queued = visit(flow, node, 2 * cell + _IN, queued)
        for heading in range(4):
            other = neighbour(params, board, cell, heading)
            if (content(board, other) <= EMPTY or other == end) and toward[other] != cell:
                queued = visit(flow, node, 2 * other + _IN, queued)
    node = sink
    while parents[sink] and node != source:
        if node & 1 == _IN and parents[node] >> 1 != node >> 1:
            toward[node >> 1] = parents[node] >> 1
        node = parents[node]
    return parents[sink] != 0


@inlined
def visit(flow: Flow, parent: int, node: int, queued: int) -> int:
    if flow.parents[node]:
        return queued
    flow.parents[node], flow.queue[queued] = parent, node
    return queued + 1
