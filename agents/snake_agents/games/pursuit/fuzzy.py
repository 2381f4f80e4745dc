"""The tank that picks its mouse with the fuzzy chooser."""

import math
from typing import NamedTuple

import numpy as np

from snake_agents.base.agent import Env
from snake_agents.base.chooser import draw_appeals, weight_sliders
from snake_agents.base.planner import Mind, Planner
from snake_agents.games.pursuit.steering import actions_for
from snake_env.engine import checks
from snake_env.engine.chase import Targets, new_chases, new_targets
from snake_env.engine.fuzzy import Chooser
from snake_env.engine.jit import inlined
from snake_env.engine.scene import WHITE, Scene
from snake_env.pursuit.behaviours import behave
from snake_env.pursuit.board import CHASE_IT, TICKS_A_SECOND, WANDER, Board, Params
from snake_env.pursuit.opponent import RIVAL, pick_mouse


class Hunt(NamedTuple):
    notes: np.record
    #: The turn and the speed that it wants.
    wish: np.ndarray


class Tools(NamedTuple):
    chooser: Chooser
    targets: Targets


@inlined
def hunt(params: Params, board: Board, memory: Hunt, tools: Tools, is_new: bool) -> int:
    mouse = pick_mouse(
        params, board, params.player, tools.chooser, memory.notes, tools.targets, is_new
    )
    tank, behaviour = board.entities[params.player], CHASE_IT if mouse >= 0 else WANDER
    wish = behave(params, behaviour, tank, board.entities[mouse], board.state.steps)
    memory.wish[0], memory.wish[1] = wish
    return 0


@inlined
def hunt_as_dealt(params: Params, board: Board, memory: Hunt, tools: Tools, is_new: bool) -> int:
    if is_new:
        mine, dealt = memory.notes, board.chases[params.player]
        mine.distance, mine.angle, mine.time = dealt.distance, dealt.angle, dealt.time
    return hunt(params, board, memory, tools, is_new)


class Fuzzy(Planner):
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
    ) -> None:
        given = {"distance": distance, "angle": angle, "time": time}
        weights = np.array([checks.number(name, it) for name, it in given.items()])
        self._weights = tuple(weights / (np.abs(weights).max() or 1))
        self._chooser = RIVAL._replace(
            max_angle=_limit("max_angle", max_angle),
            max_time=_limit("max_time", max_time) * TICKS_A_SECOND,
        )
        super().__init__(env)

    def new_mind(self, boards: Board) -> Mind:
        count, targets = len(boards.state), new_targets(self.batch.game.params.mice)
        memory = Hunt(new_chases(count, self._weights).notes, np.zeros((count, 2)))
        return Mind(memory, Tools(self._chooser, targets))

    def as_actions(self, decided: np.ndarray) -> np.ndarray:
        return actions_for(self.batch, *self.mind.memory.wish.T)

    def draw_thoughts(self, scene: Scene) -> None:
        view, tools = self.batch.view(0), self.mind.tools
        tank = view.tanks.positions[self.batch.game.params.player]
        scene.floor().discs([tank], tools.chooser.reach, WHITE, 0.04)
        draw_appeals(scene, self.mind.memory.notes, tools.targets, view.mice.positions)

    def sliders(self) -> dict[str, np.ndarray]:
        return weight_sliders(self.mind.memory.notes)


class Rival(Fuzzy):
    """`fuzzy`, with the random weights that its tank was dealt. The default opponent."""

    decide = hunt_as_dealt

    def __init__(self, env: Env) -> None:
        super().__init__(env)


def _limit(name: str, value: float | None) -> float:
    return math.inf if value is None else checks.number(name, value, 0)
