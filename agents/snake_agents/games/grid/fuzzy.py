"""The grid's fuzzy agent."""

import math

import numpy as np

from snake_agents.base.chooser import weight_sliders
from snake_agents.base.planner import Mind, Planner
from snake_agents.games.grid import thoughts
from snake_agents.games.grid.moves import action_toward
from snake_env.engine.chase import Chase, Targets, new_chases, new_targets, pick_target
from snake_env.engine.fuzzy import Chooser, least_danger, membership
from snake_env.engine.jit import inlined
from snake_env.engine.scene import Scene
from snake_env.grid.board import (
    EDGE,
    Board,
    Params,
    content,
    free_in,
    in_frame_of,
    neighbour,
    way_between,
)

_DEPTH = 3


@inlined
def fuzzy_action(params: Params, board: Board, chase: Chase, targets: Targets, is_new: bool) -> int:
    state = board.state
    for slot in range(state.food_count):
        down, right = way_between(params, board, state.head, board.foods[slot])
        ahead, aside = in_frame_of(state.heading, down, right)
        targets.distances[slot], targets.marks[slot] = abs(down) + abs(right), board.foods[slot]
        targets.angles[slot] = math.degrees(math.atan2(aside, ahead))
    reach = float(state.height + state.width)
    chooser = Chooser(1.0, 1.0, 1.0, reach, reach, math.inf, math.inf)
    food = board.foods[
        pick_target(chooser, chase.notes, targets, state.food_count, state.clock, is_new)
    ]
    forward, left, right = state.heading & 3, (state.heading + 3) & 3, (state.heading + 1) & 3
    move, _ = least_danger(
        (
            threats(params, board, forward, food),
            threats(params, board, left, food),
            threats(params, board, right, food),
        )
    )
    return action_toward(params, board, (forward, left, right)[move])


@inlined
def threats(params: Params, board: Board, heading: int, food: int) -> tuple[float, float, float]:
    """For the sector in this direction: a collision, how full it is, and leaving the food."""
    first = centre = neighbour(params, board, board.state.head, heading)
    blocked = 0
    for depth in range(1, _DEPTH + 1):
        if content(board, centre) >= EDGE:
            break
        blocked += content(board, centre) < EDGE and free_in(board, centre) > depth
        for side in (1, 3):
            cell = neighbour(params, board, centre, (heading + side) & 3)
            blocked += content(board, cell) < EDGE and free_in(board, cell) > depth + 1
        centre = neighbour(params, board, centre, heading)
    down, right = way_between(params, board, board.state.head, food)
    ahead, aside = in_frame_of(heading, down, right)
    off_course = 0.5 * membership(abs(math.atan2(aside, ahead)), 0.0, math.pi)
    return 1.0 * (free_in(board, first) > 1), 0.6 * membership(blocked, 0, 3 * _DEPTH), off_course


class Fuzzy(Planner):
    """The sector with the least threat, where turning from the chosen food is a mild one."""

    decide = fuzzy_action

    def new_mind(self, boards: Board) -> Mind:
        return Mind(
            new_chases(len(boards.state), (1, 0.2, 0.2)), new_targets(boards.foods.shape[1])
        )

    def draw_thoughts(self, scene: Scene) -> None:
        thoughts.draw_foods(self, scene)

    def sliders(self) -> dict[str, np.ndarray]:
        return weight_sliders(self.mind.memory.notes)
