"""The grid's fuzzy agent. It looks one move ahead, and never searches for food."""

import math
from typing import NamedTuple

import numpy as np

from snake_agents.core.planner import Planner, PlannerState
from snake_agents.games.grid.moves import action_toward, noise
from snake_agents.games.grid.scratch import Scratch, new_scratch, play_on, reaches_tail
from snake_agents.kit.chooser import draw_appeals, weight_sliders
from snake_env.compiler.intrinsics import pick
from snake_env.compiler.jit import compiled, inlined
from snake_env.engine.scene import Scene, centres_of
from snake_env.grid.board import Board, Params, in_frame_of, neighbour, way_between
from snake_env.grid.flood import count_unseen
from snake_env.grid.rules import has_won, is_blocked
from snake_env.kit.chase import Chase, Targets, new_chases, new_targets, pick_target
from snake_env.kit.fuzzy import Chooser, least_danger, membership


class Tools(NamedTuple):
    targets: Targets
    scratch: Scratch
    move: np.ndarray


@inlined
def fuzzy_action(params: Params, board: Board, chase: Chase, tools: Tools, is_new: bool) -> int:
    state, targets = board.state, tools.targets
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
            threats(params, board, tools, forward, food),
            threats(params, board, tools, left, food),
            threats(params, board, tools, right, food),
        )
    )
    return action_toward(params, board, (forward, left, right)[move])


@compiled
def threats(
    params: Params, board: Board, tools: Tools, heading: int, food: int
) -> tuple[float, float, float]:
    """The move's three threats: a trap, lost room, and leaving the food. A collision is all."""
    state, after = board.state, pick(tools.scratch.boards, 0)
    if is_blocked(board, neighbour(params, board, state.head, heading)):
        return 1.0, 1.0, 1.0
    tools.move[0] = heading
    play_on(params, board, after, tools.move)
    if has_won(params, after):
        return 0.0, 0.0, 0.0
    loses_tail = not reaches_tail(params, after, tools.scratch.sets)
    cut_off = count_unseen(after, tools.scratch.sets)
    is_cramped = membership(state.room - state.length - cut_off, state.length, 0)
    ways_on = 0  # when it is trapped, few are best: along the rim it keeps its pocket whole
    for onward in range(4):
        ways_on += not is_blocked(after, neighbour(params, after, after.state.head, onward))
    is_hungry = membership(state.hunger, 0, state.room)
    down, right = way_between(params, board, state.head, food)
    ahead, aside = in_frame_of(heading, down, right)
    is_off_course = membership(abs(math.atan2(aside, ahead)), 0.0, math.pi)
    # Hunger makes it careless of room, and restless: otherwise it would repeat one loop for ever.
    return (
        loses_tail * (0.8 + 0.15 * is_cramped + 0.01 * ways_on / state.length),
        0.7 * membership(cut_off, 0, 2) * (1 - is_hungry),
        0.5 * is_off_course + 0.25 * is_hungry * noise(board, heading),
    )


class Fuzzy(Planner):
    """The move that least threatens its way to the tail, its room, and its course to food."""

    decide = fuzzy_action

    def new_state(self, boards: Board) -> PlannerState:
        tools = Tools(
            new_targets(boards.foods.shape[1]), new_scratch(boards), np.zeros(1, np.uint8)
        )
        return PlannerState(new_chases(len(boards.state), (1, 0.2, 0.2)), tools)

    def draw_thoughts(self, scene: Scene) -> None:
        board, (chase, tools) = pick(self.batch.boards, 0), self.planner_state
        foods = self.batch.view(0).positions(board.foods[: board.state["food_count"]])
        draw_appeals(scene, chase.notes, tools.targets, centres_of(foods))

    def sliders(self) -> dict[str, np.ndarray]:
        return weight_sliders(self.planner_state.memory.notes)
