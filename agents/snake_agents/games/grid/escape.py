"""The way out for a snake that cannot reach its tail, whatever food falls meanwhile.

A snake that lives for ever must enter some cell twice, and before it first does so it can reach its
tail. So the search only walks the pocket of free cells round the head, each cell once, until the
tail comes to the pocket's rim. It is expectimax: after a meal, each place for new food is tried.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64, uintp

from snake_agents.games.grid.heuristics import built_in_estimate
from snake_agents.games.grid.moves import action_toward
from snake_agents.games.grid.plan import LanePlan
from snake_agents.games.grid.search import Workspace, longest_survival, new_workspace
from snake_env.compiler.jit import compiled, inlined
from snake_env.engine.rng import scramble
from snake_env.grid.board import EDGE, EMPTY, FOOD, Board, Params, neighbour

NO_WAY = -1
# What a search makes of new food: a meal that brings any is fatal, or it falls in the worst place,
# or anywhere with equal chance, or out of the way.
_FASTING, _WORST, _FAIR, _LUCKY = range(4)
# The cells that one search may look at: some tens of milliseconds.
_BUDGET = 2_000_000
_MAX_DEPTH = 4096
_KNOWN = np.dtype([("key", uint64), ("risk", np.float64)])
_NODE = np.dtype(
    [
        ("key", uint64),
        # The chance of a collision, and the node's weight in its parent's.
        *[(name, np.float64) for name in ("risk", "weight")],
        # clock and tail are the ticks at which the head's and the tail's cells were entered.
        *[(name, np.int64) for name in ("head", "heading", "clock", "tail", "foods", "score")],
        # The cell that was written on the way here, and what it held.
        *[(name, np.int64) for name in ("changed", "held")],
        # tried: a bit for each heading, or where food is due, a count of places.
        *[(name, np.int64) for name in ("food_is_due", "tried", "is_settled")],
    ]
)


class Escape(NamedTuple):
    #: The board's cells, with the line that is being tried. Those that the tail left stay marked.
    cells: np.ndarray
    line: np.ndarray
    #: The head, then the free cells that it can reach; from the end, the marked cells beside them.
    pocket: np.ndarray
    is_seen: np.ndarray
    known: np.ndarray
    #: For `longest_survival`, when there is no way out.
    space: Workspace


class Pocket(NamedTuple):
    size: int
    empty: int
    #: The most steps that can be taken in it.
    longest: int
    #: The steps without growth until the tail is on its rim.
    wait: int
    key: uint64


def new_escape(boards: Board) -> Escape:
    cells = boards.cells.shape[1]
    return Escape(
        np.zeros(cells, np.int32),
        np.zeros(min(2 * cells, _MAX_DEPTH), _NODE),
        np.zeros(cells, np.int32),
        np.zeros(cells, np.bool_),
        np.zeros(2**14, _KNOWN),
        new_workspace(cells, cells),
    )


@inlined
def escaping_action(
    params: Params, board: Board, plan: LanePlan, escape: Escape, is_new: bool
) -> int:
    """What a snake plays when no move leads to its tail: it coils until its body opens."""
    heading = way_out(params, board, escape)
    if heading == NO_WAY:
        heading = longest_survival(
            params, board, escape.space, board.state.frame, built_in_estimate
        )
    return action_toward(params, board, heading)


@compiled
def way_out(params: Params, board: Board, escape: Escape) -> int:
    """The heading with the least chance of a collision; NO_WAY if one is certain.

    The cheap searches, for a sure way, come first. If the chances are too many to count, any way
    will do; and failing that, a heading that was not ruled out.
    """
    for luck in range(_FASTING, _LUCKY + 1):
        heading, finished = least_risk(params, board, escape, luck)
        if finished and (heading != NO_WAY or luck >= _FAIR):
            break
    return heading


@inlined
def least_risk(params: Params, board: Board, escape: Escape, luck: int) -> tuple[int, bool]:
    """Return the best heading and True; or if the budget runs out, the one in hand and False."""
    state, line, known = board.state, escape.line, escape.known
    for cell in range(state.frame):
        escape.cells[cell] = board.cells[cell]
    for slot in range(len(known)):
        known[slot].key = 0
    root = line[0]
    root.head, root.heading, root.clock = state.head, state.heading, state.clock
    root.tail = state.clock - state.length + 1
    root.foods, root.score, root.risk = state.food_count, state.score, 1.0
    root.food_is_due = root.tried = root.is_settled = 0
    best, depth, spent = NO_WAY, 0, 0
    while spent < _BUDGET and depth + 1 < len(line):
        node, child = line[depth], line[depth + 1]
        # Where food is due, each child has written over the list of places for it.
        if depth and not node.is_settled and (node.food_is_due or not node.tried):
            pocket = explore(params, board, escape, node)
            spent += pocket.size + 4
            if not node.tried:
                settle(params, board, escape, node, pocket, luck)
            if node.food_is_due and not node.is_settled:
                node.is_settled = not try_food(board, escape, node, child, pocket, luck)
        if not node.food_is_due and not node.is_settled:
            node.is_settled = not try_move(params, board, escape, node, child)
        if not node.is_settled:
            depth += 1
            continue
        if not depth:
            return best, True
        entry = known[node.key % uint64(len(known))]
        entry.key, entry.risk = node.key, node.risk
        escape.cells[node.changed] = node.held
        depth -= 1
        if not depth and node.risk < root.risk:
            best = node.heading
        back_up(line[depth], node, luck)
    return line[1].heading, False


@inlined
def back_up(parent: np.record, child: np.record, luck: int) -> None:
    if not parent.food_is_due:
        parent.risk = min(parent.risk, child.risk)
        parent.is_settled = parent.risk == 0
    elif luck == _FAIR:
        parent.risk += child.weight * child.risk
    else:
        parent.risk = child.risk
        parent.is_settled = parent.risk > 0


@inlined
def length_of(node: np.record) -> int:
    return node.clock - node.tail + 1


@inlined
def may_take(params: Params, node: np.record, heading: int) -> bool:
    return heading != node.heading ^ 2 or (params.absolute and length_of(node) == 1)


@inlined
def explore(params: Params, board: Board, escape: Escape, node: np.record) -> Pocket:
    """List the cells that the head can reach. The key hashes all that decides the node's risk."""
    cells, pocket, is_seen = escape.cells, escape.pocket, escape.is_seen
    length, rim = length_of(node), len(pocket)
    pocket[0], size, done = node.head, 0, 0
    empty, wait, key = 0, max(length - 1, 1), uint64(0)
    level_end, is_odd, odd = 0, 1, 0
    while done <= size and wait > 0:
        for heading in range(4):
            cell = neighbour(params, board, pocket[done], heading)
            held = cells[uintp(cell)]
            if held >= EDGE or is_seen[uintp(cell)] or cell == node.head:
                continue
            if not done and not may_take(params, node, heading):
                continue
            is_seen[uintp(cell)] = True
            if held <= EMPTY:
                size, empty, odd = size + 1, empty + (held == EMPTY), odd + is_odd
                pocket[size] = cell
                key += scramble(uint64(4 * cell + 1 + held))
            else:
                wait, rim = min(wait, held - node.tail), rim - 1
                pocket[rim] = cell
        if done == level_end:
            level_end, is_odd = size, 1 - is_odd
        done += 1
    for place in range(1, size + 1):
        is_seen[uintp(pocket[place])] = False
    for place in range(rim, len(pocket)):
        cell = pocket[place]
        is_seen[uintp(cell)] = False
        if cells[cell] - node.tail <= size:  # the rest open too late to matter
            key += scramble(uint64(4 * cell + 2 + ((cells[cell] - node.tail) << 20)))
    for part in (node.head, length, node.foods, node.score, node.food_is_due):
        key = scramble(key + uint64(part))
    # Steps alternate between the colours of a chessboard, which an edge that wraps may not keep.
    longest = size if params.wrap else min(2 * odd, 2 * (size - odd) + 1)
    return Pocket(size, empty, longest, wait, key + uint64(node.heading if length < 3 else 0))


@inlined
def settle(
    params: Params, board: Board, escape: Escape, node: np.record, pocket: Pocket, luck: int
) -> None:
    """Settle a new node if that takes no search."""
    if params.grow:
        to_win, steps = board.state.room - length_of(node), min(pocket.longest, pocket.empty)
    else:
        to_win, steps = params.win_score - node.score, pocket.longest
    entry = escape.known[pocket.key % uint64(len(escape.known))]
    node.key, node.is_settled = pocket.key, True
    if pocket.wait <= 0 or to_win <= 0:
        node.risk = 0.0
    elif (steps < pocket.wait and pocket.longest < to_win) or (
        node.food_is_due and luck == _FASTING
    ):
        node.risk = 1.0
    elif entry.key == pocket.key:
        node.risk = entry.risk
    else:
        node.risk, node.is_settled = 0.0 if node.food_is_due else 1.0, False


@inlined
def try_food(
    board: Board, escape: Escape, node: np.record, child: np.record, pocket: Pocket, luck: int
) -> bool:
    """Drop the new food in its next place: each in the pocket, nearest first, then all the rest."""
    place = max(node.tried, pocket.size if luck == _LUCKY else 0) + 1
    while place <= pocket.size and escape.cells[escape.pocket[place]] == FOOD:
        place += 1
    empty = board.state.room - length_of(node) - node.foods
    outside = empty - pocket.empty
    if place > pocket.size + (outside > 0 or luck == _LUCKY):
        return False
    node.tried = place
    is_inside = place <= pocket.size
    start(escape, node, child, escape.pocket[place] if is_inside else node.head)
    child.foods += 1
    child.weight = (1 if is_inside else outside) / empty
    if is_inside:
        escape.cells[child.changed] = FOOD
    return True


@inlined
def try_move(
    params: Params, board: Board, escape: Escape, node: np.record, child: np.record
) -> bool:
    """Make the next move: food last, and first along the rim, which keeps the pocket whole."""
    best, least, target = NO_WAY, 99, 0
    for heading in range(4):
        cell = neighbour(params, board, node.head, heading)
        if escape.cells[cell] > EMPTY or node.tried >> heading & 1:
            continue
        cost = 5 * (escape.cells[cell] == FOOD)
        for onward in range(4):
            cost += escape.cells[neighbour(params, board, cell, onward)] <= EMPTY
        if cost < least and may_take(params, node, heading):
            best, least, target = heading, cost, cell
    if best == NO_WAY:
        return False
    node.tried |= 1 << best
    start(escape, node, child, target)
    eats = child.held == FOOD
    child.head, child.heading, child.clock = target, best, node.clock + 1
    child.tail += not (eats and params.grow)
    child.score += eats
    child.foods -= eats
    child.food_is_due = eats and child.foods < min(params.food, board.state.room - length_of(child))
    escape.cells[target] = child.clock
    return True


@inlined
def start(escape: Escape, node: np.record, child: np.record, changed: int) -> None:
    child.head, child.heading, child.clock = node.head, node.heading, node.clock
    child.tail, child.foods, child.score = node.tail, node.foods, node.score
    child.changed, child.held = changed, escape.cells[changed]
    child.food_is_due = child.tried = child.is_settled = 0
