"""The grid's fuzzy agent. It looks one move ahead, and never searches for food."""

import math
from typing import NamedTuple

import numpy as np

from snake_agents.core.planner import PlannerState
from snake_agents.core.thoughts import Bars
from snake_agents.games.grid.moves import action_toward, noise
from snake_agents.games.grid.scratch import Scratch, new_scratch, play_on, reaches_tail
from snake_agents.kit.chooser import draw_appeals, slider_weights, weight_sliders
from snake_agents.kit.fuzzy_planner import Bounds, FuzzyPlanner, threat_bars
from snake_env.compiler.intrinsics import pick
from snake_env.compiler.jit import compiled, inlined
from snake_env.engine.scene import Scene, centres_of
from snake_env.grid.board import Board, Params, in_frame_of, neighbour, way_between
from snake_env.grid.flood import count_unseen
from snake_env.grid.rules import has_won, is_blocked
from snake_env.kit.chase import Chase, Targets, new_chases, new_targets, pick_target
from snake_env.kit.fuzzy import Chooser, least_danger, membership

THREATS = ("trap", "lost room", "off course")
DEGREE = math.pi / 180


class Settings(NamedTuple):
    """The agent's options."""

    trap_weight: float = 0.8
    cramped_weight: float = 0.15
    rim_weight: float = 0.01
    room_weight: float = 0.7
    course_weight: float = 0.5
    restless_weight: float = 0.25
    #: The free cells within reach, in lengths of the snake.
    cramped_bounds: Bounds = (1.0, 0.0)
    #: The cells that the move cuts off.
    room_bounds: Bounds = (0.0, 2.0)
    #: The degrees between the move and the food.
    course_bounds: Bounds = (0.0, 180.0)
    #: The steps since the last meal, as a share of the board's cells.
    hunger_bounds: Bounds = (0.0, 1.0)
    # The chooser's. `reach` and `devotion` are shares of the board's height plus its width.
    distance: float = 1.0
    angle: float = 0.2
    time: float = 0.2
    reach: float = 1.0
    spread: float = 90.0
    devotion: float = 1.0


class Tools(NamedTuple):
    settings: Settings
    targets: Targets
    scratch: Scratch
    move: np.ndarray
    #: A row for each of the moves forward, left and right.
    threats: np.ndarray


@inlined
def fuzzy_action(params: Params, board: Board, chase: Chase, tools: Tools, is_new: bool) -> int:
    food, heading = choose_food(params, board, chase, tools, is_new), board.state.heading
    headings = (heading & 3, (heading + 3) & 3, (heading + 1) & 3)
    for move in range(3):
        for kind, threat in enumerate(threats(params, board, tools, headings[move], food)):
            tools.threats[move, kind] = min(threat, 1.0)
    return action_toward(params, board, headings[least_danger(tools.threats)[0]])


@inlined
def choose_food(params: Params, board: Board, chase: Chase, tools: Tools, is_new: bool) -> int:
    """The cell of the food to go for. With none in reach, it is the head's own."""
    state, targets, settings = board.state, tools.targets, tools.settings
    for slot in range(state.food_count):
        down, right = way_between(params, board, state.head, board.foods[slot])
        ahead, aside = in_frame_of(state.heading, down, right)
        targets.distances[slot], targets.marks[slot] = abs(down) + abs(right), board.foods[slot]
        targets.angles[slot] = math.degrees(math.atan2(aside, ahead))
    across = state.height + state.width
    reach, devotion = settings.reach * across, settings.devotion * across
    chooser = Chooser(1.0, 1.0, 1.0, reach, devotion, math.inf, math.inf, settings.spread)
    slot = pick_target(chooser, chase.notes, targets, state.food_count, state.clock, is_new)
    return board.foods[slot] if slot >= 0 else state.head


@compiled
def threats(
    params: Params, board: Board, tools: Tools, heading: int, food: int
) -> tuple[float, float, float]:
    """The move's three threats: a trap, lost room, and leaving the food. A collision is all."""
    state, settings, after = board.state, tools.settings, pick(tools.scratch.boards, 0)
    if is_blocked(board, neighbour(params, board, state.head, heading)):
        return 1.0, 1.0, 1.0
    tools.move[0] = heading
    play_on(params, board, after, tools.move)
    if has_won(params, after):
        return 0.0, 0.0, 0.0
    loses_tail = not reaches_tail(params, after, tools.scratch.sets)
    cut_off = count_unseen(after, tools.scratch.sets)
    ways_on = 0  # when it is trapped, few are best: along the rim it keeps its pocket whole
    for onward in range(4):
        ways_on += not is_blocked(after, neighbour(params, after, after.state.head, onward))
    down, right = way_between(params, board, state.head, food)
    ahead, aside = in_frame_of(heading, down, right)

    room_left = state.room - state.length - cut_off
    is_cramped = scaled_membership(room_left, settings.cramped_bounds, state.length)
    loses_room = scaled_membership(cut_off, settings.room_bounds, 1)
    is_hungry = scaled_membership(state.hunger, settings.hunger_bounds, state.room)
    is_off_course = scaled_membership(abs(math.atan2(aside, ahead)), settings.course_bounds, DEGREE)

    trap = settings.trap_weight + settings.cramped_weight * is_cramped
    # Hunger makes it careless of room, and restless: otherwise it would repeat one loop for ever.
    restlessness = settings.restless_weight * is_hungry * noise(board, heading)
    return (
        loses_tail * (trap + settings.rim_weight * ways_on / state.length),
        settings.room_weight * loses_room * (1 - is_hungry),
        settings.course_weight * is_off_course + restlessness,
    )


@inlined
def scaled_membership(value: float, bounds: Bounds, unit: float) -> float:
    return membership(value, bounds[0] * unit, bounds[1] * unit)


class Fuzzy(FuzzyPlanner):
    """The move that least threatens its way to the tail, its room, and its course to food."""

    decide = fuzzy_action
    defaults = Settings()

    def new_state(self, boards: Board) -> PlannerState:
        settings, targets = self.settings, new_targets(boards.foods.shape[1])
        move, threats = np.zeros(1, np.uint8), np.zeros((3, len(THREATS)))
        weights = slider_weights(settings.distance, settings.angle, settings.time)
        tools = Tools(settings, targets, new_scratch(boards), move, threats)
        return PlannerState(new_chases(len(boards.state), weights), tools)

    def draw_thoughts(self, scene: Scene) -> list[Bars]:
        board, (chase, tools) = pick(self.batch.boards, 0), self.planner_state
        foods = self.batch.view(0).positions(board.foods[: board.state["food_count"]])
        draw_appeals(scene, chase.notes, tools.targets, centres_of(foods))
        return threat_bars(THREATS, tools.threats)

    def sliders(self) -> dict[str, np.ndarray]:
        return weight_sliders(self.planner_state.memory.notes)
