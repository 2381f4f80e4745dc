"""The arena's strongest scripted agent."""

import math
from typing import NamedTuple

import numpy as np

from snake_agents.core.planner import PlannerState
from snake_agents.games.arena.forecast import (
    HORIZON,
    Forecast,
    Point,
    Pose,
    advance,
    make_forecast,
    new_forecast,
    probe,
)
from snake_agents.games.arena.quarry import (
    Settings,
    Shortlist,
    choose_pellet,
    new_shortlist,
    steps_to,
)
from snake_agents.kit.chooser import draw_appeals, slider_weights, weight_sliders
from snake_agents.kit.fuzzy_planner import FuzzyPlanner
from snake_env.arena.board import TURNS, Board, Params
from snake_env.arena.opponent import fuzzy_action
from snake_env.compiler.jit import compiled, inlined
from snake_env.engine.scene import Scene
from snake_env.kit.chase import Chase, new_chases
from snake_env.kit.spatial_index import ranked

# A trial has two legs. Each turns for one of these numbers of steps, and then goes straight;
# but after a single step the first leg homes in on the pellet.
_FIRST_TURNS, _SECOND_TURNS = np.array([1, 3, 6, 10, 16]), np.array([5, 10, 17])
_FIRST_LEG = 16
# Costs, in steps.
_PER_STEP_LOST, _PER_GRAZE, _PER_CUT_OFF = 10.0, 0.2, 0.3


class Tools(NamedTuple):
    forecast: Forecast
    shortlist: Shortlist
    settings: Settings


class Leg(NamedTuple):
    end: Pose
    #: The steps of the horizon that a collision loses.
    lost: int
    cost: float
    steps: int
    eats: bool


@inlined
def hunt(params: Params, board: Board, chase: Chase, tools: Tools, is_new: bool) -> int:
    make_forecast(params, board, tools.forecast)
    me = board.snakes[params.player]
    pellet = choose_pellet(params, board, tools.settings, chase, tools.shortlist, is_new)
    start, best, least, best_loss = Pose(me.x, me.y, me.dx, me.dy), 0, math.inf, 0
    for turn_steps in _FIRST_TURNS:
        for action in range(0 if turn_steps <= 1 or turn_steps == _FIRST_LEG else 1, 3):
            leg = fly(params, tools.forecast, start, pellet, 0, TURNS[action], turn_steps)
            cost = leg.cost + leg.steps + (0.0 if leg.eats else steps_to(params, leg.end, pellet))
            if cost >= least:
                continue
            lost = leg.lost or loss_beyond(params, tools.forecast, leg, pellet)
            if cost + _PER_STEP_LOST * lost < least:
                best, least, best_loss = action, cost + _PER_STEP_LOST * lost, lost
    # When the forecast leaves no move at all, it is too pessimistic to help.
    return best if best_loss < HORIZON - 2 else fuzzy_action(params, board, params.player)


@inlined
def loss_beyond(params: Params, forecast: Forecast, first: Leg, pellet: Point) -> int:
    """The least that any second leg loses. It keeps the snake out of closed pockets."""
    lost = fly(params, forecast, first.end, pellet, first.steps, 0.0, HORIZON).lost
    for turn_steps in _SECOND_TURNS:
        for turn in TURNS[1:]:
            if lost:
                leg = fly(params, forecast, first.end, pellet, first.steps, turn, turn_steps)
                lost = min(lost, leg.lost)
    return lost


@compiled
def fly(
    params: Params,
    forecast: Forecast,
    pose: Pose,
    pellet: Point,
    since: int,
    turn: float,
    turn_steps: int,
) -> Leg:
    """Simulate a leg from step `since`. A first leg, from 0, ends early at the pellet."""
    cos, sin, cost = math.cos(params.turn_rate), math.sin(params.turn_rate), 0.0
    end = HORIZON if since else _FIRST_LEG
    for step in range(since + 1, end + 1):
        if step - since > turn_steps:
            turn = homing_turn(pose, pellet, sin) if turn_steps == 1 else 0.0
        pose = advance(params, pose, turn, cos, sin)
        if step <= 2 or step & 1 == 0:
            hit, grazed, crossed = probe(params, forecast, pose, step)
            if hit:
                return Leg(pose, HORIZON + 1 - step, cost, end, False)
            cost += _PER_GRAZE * grazed - _PER_CUT_OFF * crossed
        squared = (pose.x - pellet[0]) ** 2 + (pose.y - pellet[1]) ** 2
        if not since and squared < 4 * params.radius**2:
            return Leg(pose, 0, cost, step, True)
    return Leg(pose, 0, cost, end, False)


@inlined
def homing_turn(pose: Pose, pellet: Point, sin: float) -> float:
    x, y = pellet[0] - pose.x, pellet[1] - pose.y
    right = y * pose.dx - x * pose.dy
    return 0.0 if 2 * abs(right) < sin * (x * pose.dx + y * pose.dy) else math.copysign(1.0, right)


class Hunter(FuzzyPlanner):
    """Flies trial turns among forecast bones, toward the pellet that the fuzzy chooser picks."""

    decide = hunt
    defaults = Settings()

    def new_state(self, boards: Board) -> PlannerState:
        settings = self.settings
        weights = slider_weights(settings.distance, settings.angle, settings.time)
        chases = new_chases(len(boards.state), weights)
        return PlannerState(chases, Tools(new_forecast(), new_shortlist(), settings))

    def draw_thoughts(self, scene: Scene) -> None:
        food, (targets, pellets, _) = self.batch.view(0).food, self.planner_state.tools.shortlist
        listed = [ranked(pellets, slot) for slot in range(min(len(targets.marks), len(food)))]
        draw_appeals(scene, self.planner_state.memory.notes, targets, food[listed])

    def sliders(self) -> dict[str, np.ndarray]:
        return weight_sliders(self.planner_state.memory.notes)
