"""The two agents of Serpent's Madness, which react to what is near and predict nothing."""

import numpy as np

from snake_agents.core.agent import Env
from snake_agents.core.planner import Planner, PlannerState
from snake_agents.core.thoughts import Bars
from snake_env.arena.board import Board, Params, in_frame_of, wall_gap
from snake_env.arena.draw import draw_sensor
from snake_env.arena.opponent import fuzzy_action
from snake_env.arena.sectors import FORWARD, LEFT, RIGHT, sense
from snake_env.arena.stretches import Look, next_stretch, stretches_near
from snake_env.compiler.intrinsics import pick
from snake_env.compiler.jit import inlined
from snake_env.engine.scene import Scene
from snake_env.kit.spatial_index import NONE
from snake_env.support import checks

_WALL_COUNTS_AS = 100


class Reflex(Planner):
    """An agent that shows its sectors and their threats to those who watch."""

    def draw_thoughts(self, scene: Scene) -> Bars | None:
        game, snakes = self.batch.game, self.batch.view(0).snakes
        if not snakes[game.params.player].alive:
            return None
        draw_sensor(scene, game.params, snakes[game.params.player], snakes)
        records = pick(Board(*(array.view(np.recarray) for array in self.batch.boards)), 0)
        threats = map(max, sense(game.params, records, game.params.player))
        return Bars.of("Greatest threats", game.action_names, threats)


@inlined
def count_bones(params: Params, board: Board, memory: None, tools: None, is_new: bool) -> int:
    snake, reach = board.snakes[params.player], params.sensor_radius
    left = right = 0
    look = Look(snake.x, snake.y, reach, params.player)
    stretch = stretches_near(params, board, look)
    while stretch.owner != NONE:
        for bone in range(stretch.start, stretch.stop):
            ahead, aside = in_frame_of(snake, board.bones[bone].x, board.bones[bone].y)
            if stretch.owner != params.player and ahead >= 0 and ahead**2 + aside**2 < reach**2:
                left, right = left + (aside < 0), right + (aside >= 0)
        stretch = next_stretch(params, board, look, stretch.rest)
    # A feeler half left and one half right. The wall is on the side of the one that is deeper in.
    x, y = reach * snake.dx / 2**0.5, reach * snake.dy / 2**0.5
    left_gap = wall_gap(params, snake.x + x + y, snake.y + y - x)
    right_gap = wall_gap(params, snake.x + x - y, snake.y + y + x)
    if min(left_gap, right_gap) < 0:
        left += _WALL_COUNTS_AS * (left_gap < right_gap)
        right += _WALL_COUNTS_AS * (left_gap >= right_gap)
    return FORWARD if left == right == 0 else LEFT if left <= right else RIGHT


class Counting(Reflex):
    """Turns to the side with fewer rival bones, where a near wall counts as 100."""

    decide = count_bones


@inlined
def avoid_threats(params: Params, board: Board, memory: None, weight: float, is_new: bool) -> int:
    return fuzzy_action(params, board, params.player, weight)


class Fuzzy(Reflex):
    """Goes to the sector whose greatest threat is least. The default opponent."""

    decide = avoid_threats

    def __init__(self, env: Env, snake_weight: float = 1.0) -> None:
        self.snake_weight = checks.number("snake_weight", snake_weight, 0, 1)
        super().__init__(env)

    def new_state(self, boards: Board) -> PlannerState:
        return PlannerState(None, self.snake_weight)
