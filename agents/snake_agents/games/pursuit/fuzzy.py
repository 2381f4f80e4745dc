"""The tank that picks its mouse with the fuzzy chooser."""

import math
from typing import NamedTuple

import numpy as np

from snake_agents.core.agent import Env
from snake_agents.core.planner import PlannerState
from snake_agents.games.pursuit.steering import TankPlanner, steer
from snake_agents.kit.chooser import draw_appeals, slider_weights, weight_sliders
from snake_agents.kit.fuzzy_planner import checked_extent
from snake_env.compiler.jit import inlined
from snake_env.engine.scene import WHITE, Scene
from snake_env.kit.chase import Targets, new_chases, new_targets
from snake_env.kit.fuzzy import Chooser
from snake_env.kit.spatial_index import NONE
from snake_env.pursuit.behaviours import behave
from snake_env.pursuit.board import CHASE_IT, TICKS_A_SECOND, WANDER, Board, Params
from snake_env.pursuit.opponent import RIVAL, marked, pick_mouse
from snake_env.support import checks

_DEVOTION = RIVAL.devotion / TICKS_A_SECOND


class Hunt(NamedTuple):
    notes: np.record
    continuous_action: np.ndarray


class Tools(NamedTuple):
    chooser: Chooser
    targets: Targets
    #: For `draw_thoughts`: how many of the targets are filled in.
    listed: np.ndarray


@inlined
def hunt(params: Params, board: Board, memory: Hunt, tools: Tools, is_new: bool) -> int:
    mouse, tools.listed[0] = pick_mouse(
        params, board, params.player, tools.chooser, memory.notes, tools.targets, is_new
    )
    tank, behaviour = board.entities[params.player], WANDER if mouse == NONE else CHASE_IT
    turn, speed = behave(params, behaviour, tank, board.entities[mouse], board.state.steps)
    return steer(board, turn, speed, memory.continuous_action)


@inlined
def hunt_as_rival(params: Params, board: Board, memory: Hunt, tools: Tools, is_new: bool) -> int:
    if is_new:
        mine, drawn = memory.notes, board.chases[params.player]
        mine.distance, mine.angle, mine.time = drawn.distance, drawn.angle, drawn.time
    return hunt(params, board, memory, tools, is_new)


class Fuzzy(TankPlanner):
    """Chases the mouse with the best weighted sum of nearness, angle and time spent on it."""

    decide = hunt

    def __init__(
        self,
        env: Env,
        distance: float = 1.0,
        angle: float = 1.0,
        time: float = 1.0,
        max_angle: float | None = None,
        max_time: float | None = None,
        reach: float = RIVAL.reach,
        spread: float = RIVAL.spread,
        devotion: float = _DEVOTION,
    ) -> None:
        given = {"distance": distance, "angle": angle, "time": time}
        self._weights = slider_weights(*map(checks.number, given, given.values()))
        self._chooser = RIVAL._replace(
            max_angle=_limit("max_angle", max_angle),
            max_time=_limit("max_time", max_time) * TICKS_A_SECOND,
            reach=checked_extent("reach", reach),
            spread=checked_extent("spread", spread),
            devotion=checked_extent("devotion", devotion) * TICKS_A_SECOND,
        )
        super().__init__(env)

    def new_state(self, boards: Board) -> PlannerState:
        count, targets = len(boards.state), new_targets(self.batch.game.params.mice)
        memory = Hunt(new_chases(count, self._weights).notes, np.zeros((count, 2), np.float32))
        return PlannerState(memory, Tools(self._chooser, targets, np.zeros(1, np.int64)))

    def draw_thoughts(self, scene: Scene) -> None:
        view, tools = self.batch.view(0), self.planner_state.tools
        tank = view.tanks.positions[self.batch.game.params.player]
        scene.floor().discs([tank], tools.chooser.reach, WHITE, 0.04)
        points = np.concatenate([view.tanks.positions, view.mice.positions])
        listed = [marked(mark, len(points)) for mark in tools.targets.marks[: tools.listed[0]]]
        draw_appeals(scene, self.planner_state.memory.notes, tools.targets, points[listed])

    def sliders(self) -> dict[str, np.ndarray]:
        return weight_sliders(self.planner_state.memory.notes)


class Rival(Fuzzy):
    """`fuzzy`, with the random weights that its tank was dealt. The default opponent."""

    decide = hunt_as_rival

    def __init__(
        self,
        env: Env,
        reach: float = RIVAL.reach,
        spread: float = RIVAL.spread,
        devotion: float = _DEVOTION,
    ) -> None:
        super().__init__(env, reach=reach, spread=spread, devotion=devotion)


def _limit(name: str, value: float | None) -> float:
    return math.inf if value is None else checks.number(name, value, 0)
