"""A* over short runs of turns."""

import math
from typing import NamedTuple

import numpy as np

from snake_agents.core.agent import Env
from snake_agents.core.planner import Planner, PlannerState
from snake_agents.games.arena.forecast import (
    HORIZON,
    Forecast,
    Pose,
    advance,
    length_of,
    make_forecast,
    new_forecast,
    probe,
)
from snake_agents.kit.heap import heap_pop, heap_push
from snake_env.arena.board import TURNS, Board, Params, pellets_of
from snake_env.arena.opponent import fuzzy_action
from snake_env.compiler.jit import inlined
from snake_env.engine.scene import PLAYERS, WHITE, Scene
from snake_env.kit.spatial_index import nearest
from snake_env.support import checks

_RUN = 4
_NODE = np.dtype(
    [
        *[(name, float) for name in Pose._fields],
        *[(name, int) for name in ("steps", "first", "parent")],
    ]
)
_INDEX_BITS, _PRECISION = 20, 64


class Tools(NamedTuple):
    forecast: Forecast
    nodes: np.ndarray
    queue: np.ndarray
    #: For `draw_thoughts`: the number of nodes made, and the last one expanded.
    reached: np.ndarray


@inlined
def search_turns(params: Params, board: Board, memory: None, tools: Tools, is_new: bool) -> int:
    """The first action toward the nearest pellet. A path that outlasts the forecast has arrived."""
    forecast, nodes, queue, reached = tools
    make_forecast(params, board, forecast)
    me, goal = board.snakes[params.player], (params.width / 2, params.height / 2)
    if params.food:
        pellet = board.pellets[nearest(pellets_of(params, board), me.x, me.y)[1]]
        goal = (pellet.x, pellet.y)
    cos, sin = math.cos(params.turn_rate), math.sin(params.turn_rate)
    root = nodes[0]
    root.x, root.y, root.dx, root.dy, root.steps = me.x, me.y, me.dx, me.dy, 0
    made, queued, deepest = 1, heap_push(queue, 0, 0), 0
    while queued and made + len(TURNS) <= len(nodes):
        reached[0], reached[1] = made, heap_pop(queue, queued) & (2**_INDEX_BITS - 1)
        node, queued = nodes[reached[1]], queued - 1
        if node.steps >= HORIZON:
            return node.first
        for action in range(len(TURNS)):
            pose = Pose(node.x, node.y, node.dx, node.dy)
            first = node.first if node.steps else action
            for step in range(node.steps + 1, node.steps + _RUN + 1):
                pose = advance(params, pose, TURNS[action], cos, sin)
                if step & 1 == 0 and probe(params, forecast, pose, step)[0]:
                    break
                to_go = length_of(goal[0] - pose.x, goal[1] - pose.y) - 1.8 * params.radius
                if to_go < 0:
                    return first
            else:
                child = nodes[made]
                child.x, child.y, child.dx, child.dy = pose
                child.steps, child.first, child.parent = node.steps + _RUN, first, reached[1]
                deepest = made if child.steps > nodes[deepest].steps else deepest
                cost = int((child.steps + to_go / params.speed) * _PRECISION)
                queued, made = heap_push(queue, queued, (cost << _INDEX_BITS) + made), made + 1
    return nodes[deepest].first if deepest else fuzzy_action(params, board, params.player)


class AStar(Planner):
    """A* over short runs of turns toward the nearest pellet, around forecast bones."""

    decide = search_turns

    def __init__(self, env: Env, budget: int = 100) -> None:
        self.budget = checks.whole("budget", budget, 1, 100_000)
        super().__init__(env)

    def new_state(self, boards: Board) -> PlannerState:
        nodes = len(TURNS) * self.budget + 1
        queue, reached = np.zeros(nodes, np.int64), np.zeros(2, np.int64)
        return PlannerState(None, Tools(new_forecast(), np.zeros(nodes, _NODE), queue, reached))

    def draw_thoughts(self, scene: Scene) -> None:
        made, last = self.planner_state.tools.reached
        nodes, path = self.planner_state.tools.nodes[:made], [last]
        points = np.column_stack([nodes["x"], nodes["y"]])
        scene.floor().lines(points[1:], points[nodes["parent"][1:]], scene.pixel / 2, PLAYERS[1])
        while path[-1]:
            path.append(nodes["parent"][path[-1]])
        scene.floor().path(points[path], scene.pixel, WHITE)
