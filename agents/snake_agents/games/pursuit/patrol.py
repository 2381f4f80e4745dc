"""The tank that laps the field."""

import functools

import numpy as np

from snake_agents.base.clauses import ClauseQueue
from snake_agents.base.planner import Mind, Planner
from snake_agents.games.pursuit.steering import actions_for
from snake_env.engine.jit import inlined
from snake_env.pursuit.board import TANK_SPEED, Board, Params

_MARGIN = 60.0
#: Up, right, down, left: the coordinate that each changes, which way, and its angle.
_LEGS = (("y", -1, -np.pi / 2), ("x", 1, 0.0), ("y", 1, np.pi / 2), ("x", -1, np.pi))


@inlined
def is_a_new_game(params: Params, board: Board, memory: None, tools: None, is_new: bool) -> int:
    """The queue chooses the action, so this returns `is_new` in its place."""
    return int(is_new)


def _is_short_of(axis: str, sign: int, line: float, tanks: np.ndarray) -> np.ndarray:
    return sign * (line - tanks[axis]) > 0


def _turn_to(angle: float, tanks: np.ndarray) -> np.ndarray:
    return (angle - tanks["angle"] + np.pi) % (2 * np.pi) - np.pi


class Patrol(Planner):
    """Clockwise laps from a clause queue: up, right, down and left, each as far as a margin."""

    decide = is_a_new_game

    def new_mind(self, boards: Board) -> Mind:
        params = self.batch.game.params
        lines = (_MARGIN, params.width - _MARGIN, params.height - _MARGIN, _MARGIN)
        self._queue = ClauseQueue(
            (functools.partial(_is_short_of, axis, sign, line), functools.partial(_turn_to, angle))
            for (axis, sign, angle), line in zip(_LEGS, lines, strict=True)
        )
        return Mind()

    def as_actions(self, decided: np.ndarray) -> np.ndarray:
        self._queue.reset(decided)
        tanks = self.batch.world.boards.entities[:, self.batch.game.params.player]
        turns = self._queue.first(tanks, idle=0.0)
        return actions_for(self.batch, turns, np.full(len(turns), TANK_SPEED))
