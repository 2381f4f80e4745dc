"""The tank that laps the field."""

import math
from typing import NamedTuple

import numpy as np

from snake_agents.core.planner import PlannerState
from snake_agents.games.pursuit.steering import TankPlanner, steer
from snake_env.compiler.jit import inlined
from snake_env.pursuit.board import TANK_SPEED, Board, Params

_MARGIN = 60.0
_UP, _RIGHT, _DOWN, _LEFT = range(4)


class Course(NamedTuple):
    #: The side of the lap that it is on, in entry 0.
    leg: np.ndarray
    continuous_action: np.ndarray


@inlined
def has_room(params: Params, tank: np.record, leg: int) -> bool:
    if leg == _UP:
        return tank.y > _MARGIN
    if leg == _RIGHT:
        return tank.x < params.width - _MARGIN
    if leg == _DOWN:
        return tank.y < params.height - _MARGIN
    return tank.x > _MARGIN


@inlined
def patrol(params: Params, board: Board, course: Course, tools: None, is_new: bool) -> int:
    tank, leg = board.entities[params.player], _UP if is_new else course.leg[0]
    while not has_room(params, tank, leg):  # a field is wider than its two margins
        leg = (leg + 1) % 4
    course.leg[0], wanted = leg, (leg - _RIGHT) * math.pi / 2
    turn = (wanted - tank.angle + math.pi) % math.tau - math.pi
    return steer(board, turn, TANK_SPEED, course.continuous_action)


class Patrol(TankPlanner):
    """Clockwise laps: up, right, down and left in turn, each as far as a margin."""

    decide = patrol

    def new_state(self, boards: Board) -> PlannerState:
        count = len(boards.state)
        legs, actions = np.zeros((count, 1), np.int64), np.zeros((count, 2), np.float32)
        return PlannerState(Course(legs, actions))
