"""The `lookahead` observation: `ego`, then what each action would lead to."""

import numpy as np
from numpy import float32

from snake_env.compiler.jit import inlined
from snake_env.grid.board import (
    EMPTY,
    FOOD,
    NEVER,
    Board,
    Params,
    content,
    neighbour,
    segment,
    tail,
)
from snake_env.grid.flood import add_source, count_unseen, flood, is_unseen, start_flood
from snake_env.grid.observe import ego_size, observe_ego
from snake_env.grid.rules import action_count, cell_after, is_fatal

KILLS, SHARE_REACHED, ALL_REACHED, TAIL_REACHED, FOOD_NEARNESS, SHORTEST = range(6)
FEATURES = 6


@inlined
def observe_lookahead(
    params: Params, board: Board, sets: np.ndarray, out: np.ndarray, i: int
) -> None:
    observe_ego(params, board, sets, out, i)
    state, vector = board.state, out[i]
    targets = (
        cell_after(params, board, 0),
        cell_after(params, board, 1),
        cell_after(params, board, 2),
        cell_after(params, board, 3),
    )
    # One flood from the food gives the path length of every action.
    start_flood(params, board, sets, True)
    for slot in range(state.food_count):
        add_source(sets, board.foods[slot])
    steps = flood(params, board, sets, targets)
    shortest = NEVER
    for action in range(action_count(params)):
        at, fatal = ego_size(params) + FEATURES * action, is_fatal(params, board, action)
        has_path = not fatal and not is_unseen(sets, targets[action])
        vector[at + KILLS] = fatal
        vector[at + FOOD_NEARNESS] = float32(has_path) / float32(steps[action] + 1)
        shortest = min(shortest, steps[action] if has_path else NEVER)

    # With one food, that flood has also filled the region of most actions.
    one_region = state.food_count == 1
    for action in range(action_count(params)):
        at, target = ego_size(params) + FEATURES * action, targets[action]
        vector[at + SHORTEST] = vector[at + FOOD_NEARNESS] > 0 and steps[action] == shortest
        if vector[at + KILLS]:
            vector[at + SHARE_REACHED] = vector[at + ALL_REACHED] = vector[at + TAIL_REACHED] = 0
            continue
        tail_leaves = not (params.grow and content(board, target) == FOOD)
        if not (one_region and tail_leaves and not is_unseen(sets, target)):
            start_flood(params, board, sets, tail_leaves)
            add_source(sets, target)
            flood(params, board, sets, (target, target, target, target))
            one_region = tail_leaves
        free, lost = state.room - state.length - (not tail_leaves), count_unseen(board, sets)
        vector[at + SHARE_REACHED] = float32(free - lost) / float32(free) if lost else float32(1)
        vector[at + ALL_REACHED] = lost == 0
        vector[at + TAIL_REACHED] = tail_in_reach(params, board, sets, tail_leaves)


@inlined
def tail_in_reach(params: Params, board: Board, sets: np.ndarray, tail_leaves: bool) -> bool:
    """Whether the flooded region touches the cell where the tail will be."""
    place = board.state.length - 1 - tail_leaves
    if place < 0:
        return True
    touches = False
    for heading in range(4):
        cell = neighbour(params, board, segment(board, place), heading)
        is_free = (content(board, cell) <= EMPTY) | (tail_leaves & (cell == tail(board)))
        touches |= is_free & (not is_unseen(sets, cell))
    return touches
