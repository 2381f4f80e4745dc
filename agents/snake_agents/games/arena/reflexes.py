"""The two agents of Serpent's Madness, which react to what is near and predict nothing."""

from typing import NamedTuple

import numpy as np

from snake_agents.core.planner import Planner, PlannerState
from snake_agents.core.thoughts import Bars
from snake_agents.kit.fuzzy_planner import Bounds, FuzzyPlanner, threat_bars
from snake_env.arena.board import Board, Params, in_frame_of, wall_gap
from snake_env.arena.draw import draw_sensor
from snake_env.arena.sectors import FORWARD, LEFT, RIGHT, sense
from snake_env.arena.stretches import Look, next_stretch, stretches_near
from snake_env.compiler.jit import inlined
from snake_env.engine.scene import Scene
from snake_env.kit.fuzzy import least_danger, membership
from snake_env.kit.spatial_index import NONE

THREATS = ("snake", "density", "wall", "corner")
_WALL_COUNTS_AS = 100


def draw_sectors(agent: Planner, scene: Scene) -> bool:
    """Draw the sectors of the agent's snake on the first board. Return whether it is alive."""
    params, snakes = agent.batch.game.params, agent.batch.view(0).snakes
    if snakes[params.player].alive:
        draw_sensor(scene, params, snakes[params.player], snakes)
    return snakes[params.player].alive


@inlined
def count_bones(
    params: Params, board: Board, memory: None, counts: np.ndarray, is_new: bool
) -> int:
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
    counts[0], counts[1] = left, right
    return FORWARD if left == right == 0 else LEFT if left <= right else RIGHT


class Counting(Planner):
    """Turns to the side with fewer rival bones, where a near wall counts as 100."""

    decide = count_bones

    def new_state(self, boards: Board) -> PlannerState:
        return PlannerState(None, np.zeros(2))

    def draw_thoughts(self, scene: Scene) -> Bars | None:
        counts = Bars.of("Bones counted", ("left", "right"), self.planner_state.tools)
        return counts if draw_sectors(self, scene) else None


class Settings(NamedTuple):
    """The options of `fuzzy`. With these defaults, its threats are just the sensor's."""

    snake_weight: float = 1.0
    density_weight: float = 1.0
    wall_weight: float = 1.0
    corner_weight: float = 1.0
    #: The distance to the nearest bone, or wall, as a share of the sector's radius.
    snake_bounds: Bounds = (1.0, 0.0)
    wall_bounds: Bounds = (1.0, 0.0)
    #: The bones in the sector, as a share of those that fill it.
    density_bounds: Bounds = (0.0, 1.0)


class Tools(NamedTuple):
    settings: Settings
    #: A row for each move.
    threats: np.ndarray


@inlined
def is_near(nearness: float, bounds: Bounds) -> float:
    """The membership of a distance, which the sensor gives as `nearness` = 1 - distance."""
    return membership(nearness, 1 - bounds[0], 1 - bounds[1]) if nearness else 0.0


@inlined
def avoid_threats(params: Params, board: Board, memory: None, tools: Tools, is_new: bool) -> int:
    settings, threats = tools
    for move, (snake, density, wall, corner) in enumerate(sense(params, board, params.player)):
        is_dense = membership(density, *settings.density_bounds)
        threats[move, 0] = settings.snake_weight * is_near(snake, settings.snake_bounds)
        threats[move, 1] = settings.snake_weight * settings.density_weight * is_dense
        threats[move, 2] = settings.wall_weight * is_near(wall, settings.wall_bounds)
        threats[move, 3] = settings.corner_weight * corner
    return least_danger(threats)[0]


class Fuzzy(FuzzyPlanner):
    """Goes to the sector whose greatest threat is least. The default opponent."""

    decide = avoid_threats
    defaults = Settings()

    def new_state(self, boards: Board) -> PlannerState:
        return PlannerState(None, Tools(self.settings, np.zeros((3, len(THREATS)))))

    def draw_thoughts(self, scene: Scene) -> list[Bars]:
        is_alive = draw_sectors(self, scene)
        return threat_bars(THREATS, self.planner_state.tools.threats) if is_alive else []
