"""The arena's fuzzy agent that eats. It has four rules, and neither searches nor predicts.

Each rule gives each move a threat from 0 to 1, and the move whose greatest threat is least is
played. Among memberships, AND is `min`, OR is `max`, and NOT x is 1 - x.

The default settings are from a random search against the default opponents, rounded.
"""

import math
from typing import NamedTuple

import numpy as np

from snake_agents.core.planner import PlannerState
from snake_agents.core.thoughts import Bars
from snake_agents.games.arena.reflexes import draw_sectors, is_near
from snake_agents.kit.chooser import draw_appeals, slider_weights, weight_sliders
from snake_agents.kit.fuzzy_planner import Bounds, FuzzyPlanner, threat_bars
from snake_env.arena.board import TURNS, Board, Params, heads_of, in_frame_of, pellets_of, wall_gap
from snake_env.arena.sectors import sense
from snake_env.compiler.jit import inlined
from snake_env.engine.scene import Scene
from snake_env.kit.chase import Chase, Targets, follow_marks, new_chases, new_targets, pick_target
from snake_env.kit.fuzzy import Chooser, least_danger, membership
from snake_env.kit.spatial_index import NONE, nearest, new_ranks, rank_nearest, ranked

THREATS = ("snake", "wall", "head-on", "off course")
#: It chooses among this many of the nearest pellets.
PELLETS = 6
#: The degrees from the middle of one sector to the middle of the next.
SECTOR = 60.0
#: In sensor radii.
DETOUR = 2.0


class Settings(NamedTuple):
    """The agent's options. Distances are in sensor radii, and angles in degrees."""

    snake_weight: float = 1.0
    wall_weight: float = 1.0
    head_weight: float = 0.55
    course_weight: float = 0.3
    #: A rival that crosses our way counts as this share of a sector farther to that side.
    crossing_weight: float = 0.75
    #: A pellet by a wall counts as this share of `DETOUR` farther off.
    edge_weight: float = 0.85
    #: The distance to the nearest bone, and to the wall, in the move's sector.
    snake_bounds: Bounds = (1.0, 0.1)
    wall_bounds: Bounds = (0.77, 0.05)
    #: The distance to the nearest rival's head.
    head_bounds: Bounds = (1.45, 0.45)
    #: The angle between that rival's heading and its way to us.
    facing_bounds: Bounds = (175.0, 90.0)
    #: The angle between that head and the middle of the move's sector.
    in_way_bounds: Bounds = (145.0, 0.0)
    #: The angle of the pellet to one side.
    aside_bounds: Bounds = (3.0, 16.0)
    #: The distance from a pellet to the nearest wall.
    edge_bounds: Bounds = (1.1, 0.4)
    # The chooser's. `devotion` is in steps.
    distance: float = 1.0
    angle: float = 0.35
    time: float = 0.02
    reach: float = 15.0
    spread: float = 180.0
    devotion: float = 10.0


class Tools(NamedTuple):
    settings: Settings
    targets: Targets
    #: The nearest pellets, as `rank_nearest` lists them.
    pellets: np.ndarray
    #: A row for each move.
    threats: np.ndarray


@inlined
def forage(params: Params, board: Board, chase: Chase, tools: Tools, is_new: bool) -> int:
    settings, threats = tools.settings, tools.threats
    is_off_course = off_course(settings, choose_pellet(params, board, chase, tools, is_new))
    is_coming, head_angle = nearest_head(params, board, settings)
    for move, (snake, _, wall, _) in enumerate(sense(params, board, params.player)):
        is_in_way = membership(abs(head_angle - SECTOR * TURNS[move]), *settings.in_way_bounds)
        threats[move, 0] = settings.snake_weight * is_near(snake, settings.snake_bounds)
        threats[move, 1] = settings.wall_weight * is_near(wall, settings.wall_bounds)
        threats[move, 2] = settings.head_weight * min(is_coming, is_in_way)
        threats[move, 3] = settings.course_weight * is_off_course[move]
    return least_danger(threats)[0]


@inlined
def off_course(settings: Settings, pellet_angle: float) -> tuple[float, float, float]:
    """How true it is that going forward, left and right miss the pellet."""
    is_left = membership(-pellet_angle, *settings.aside_bounds)
    is_right = membership(pellet_angle, *settings.aside_bounds)
    return max(is_left, is_right), 1 - is_left, 1 - is_right


@inlined
def nearest_head(params: Params, board: Board, settings: Settings) -> tuple[float, float]:
    """How true it is that the nearest rival is close AND faces us; and its angle to our right."""
    me = board.snakes[params.player]
    seat = nearest(heads_of(params, board), me.x, me.y, params.player)[1]
    if seat == NONE:
        return 0.0, 0.0
    rival = board.snakes[seat]
    distance, angle = way_to(params, me, rival)
    is_close = membership(distance, *settings.head_bounds)
    faces_us = membership(abs(way_to(params, rival, me)[1]), *settings.facing_bounds)
    # The side that it is heading for is the worse one, so we pass behind it.
    goes_right = math.sin(rival.angle - me.angle)
    return min(is_close, faces_us), angle + settings.crossing_weight * SECTOR * goes_right


@inlined
def choose_pellet(params: Params, board: Board, chase: Chase, tools: Tools, is_new: bool) -> float:
    """The angle of the best pellet to our right; with none in reach, of the nearest."""
    me, count = board.snakes[params.player], min(params.food, PELLETS)
    settings, targets, pellets, _ = tools
    rank_nearest(pellets_of(params, board), me.x, me.y, NONE, pellets, max(count, 1))
    for slot in range(count):
        pellet = board.pellets[ranked(pellets, slot)]
        distance, angle = way_to(params, me, pellet)
        to_wall = wall_gap(params, pellet.x, pellet.y) / params.sensor_radius
        is_by_a_wall = membership(to_wall, *settings.edge_bounds)
        targets.distances[slot] = distance + settings.edge_weight * DETOUR * is_by_a_wall
        targets.angles[slot], targets.marks[slot] = angle, pellet.x
    chooser = Chooser(
        1.0, 1.0, 1.0, settings.reach, settings.devotion, math.inf, math.inf, settings.spread
    )
    follow_marks(chase.notes, targets, count, is_new)
    slot = pick_target(chooser, chase.notes, targets, count, board.state.steps, is_new)
    return targets.angles[max(slot, 0)] if count else 0.0


@inlined
def way_to(params: Params, snake: np.record, thing: np.record) -> tuple[float, float]:
    """A thing's distance from the snake's head, and its angle to the right of the heading."""
    ahead, right = in_frame_of(snake, thing.x, thing.y)
    distance = math.sqrt(ahead * ahead + right * right)
    return distance / params.sensor_radius, math.degrees(math.atan2(right, ahead))


class Forager(FuzzyPlanner):
    """Fuzzy rules that steer for a pellet, and away from bones, walls and oncoming heads."""

    decide = forage
    defaults = Settings()

    def new_state(self, boards: Board) -> PlannerState:
        settings = self.settings
        weights = slider_weights(settings.distance, settings.angle, settings.time)
        tools = Tools(settings, new_targets(PELLETS), new_ranks(), np.zeros((3, len(THREATS))))
        return PlannerState(new_chases(len(boards.state), weights), tools)

    def draw_thoughts(self, scene: Scene) -> list[Bars]:
        if not draw_sectors(self, scene):
            return []
        food, (chase, tools) = self.batch.view(0).food, self.planner_state
        listed = [ranked(tools.pellets, slot) for slot in range(min(PELLETS, len(food)))]
        draw_appeals(scene, chase.notes, tools.targets, food[listed])
        return threat_bars(THREATS, tools.threats)

    def sliders(self) -> dict[str, np.ndarray]:
        return weight_sliders(self.planner_state.memory.notes)
