"""How the grid's agents draw what they think."""

import numpy as np

from snake_agents.core.planner import Planner
from snake_agents.kit.chooser import draw_appeals
from snake_env.compiler.intrinsics import pick
from snake_env.engine.scene import PLAYERS, WHITE, Scene, centres_of
from snake_env.grid.level import STEPS


def draw_search(agent: Planner, scene: Scene) -> None:
    """The cells that the last search explored, and the plan."""
    seen, view = agent.planner_state.tools.space.seen, agent.batch.view(0)
    cells = np.unique(seen["cell"][seen["search"] > agent.planner_state.memory.notes["earlier"][0]])
    scene.floor().tiles(centres_of(view.positions(cells)), PLAYERS[1], 0.22)
    draw_plan(agent, scene)


def draw_lanes(agent: Planner, scene: Scene) -> None:
    """The ways out of each cell, and the plan."""
    route, view = agent.planner_state.memory, agent.batch.view(0)
    for heading, step in enumerate(STEPS if route.notes["whole_lanes"][0] else ()):
        cells = centres_of(view.positions(np.flatnonzero(route.exits[0] >> heading & 1)))
        ahead = np.array(step[::-1])
        for side in (ahead[::-1], -ahead[::-1]):  # an arrowhead between the two cells
            tips, backs = cells + 0.56 * ahead, cells + 0.44 * ahead + 0.11 * side
            scene.floor().lines(tips, backs, 0.025, (96, 108, 130))
    draw_plan(agent, scene)


def draw_plan(agent: Planner, scene: Scene) -> None:
    plan, view = agent.planner_state.memory, agent.batch.view(0)
    steps = np.array(STEPS)[plan.headings[0, plan.notes["done"][0] : plan.notes["steps"][0]]]
    ends = centres_of((view.head + steps.cumsum(axis=0)) % view.size)
    starts = ends - steps[:, ::-1]
    starts[:1] += 0.4 * steps[:1, ::-1]  # clear of the eyes
    scene.lines(starts, ends, 0.05, WHITE)


def draw_foods(agent: Planner, scene: Scene) -> None:
    board = pick(agent.batch.boards, 0)
    foods = agent.batch.view(0).positions(board.foods[: board.state["food_count"]])
    draw_appeals(
        scene,
        agent.planner_state.memory.notes,
        agent.planner_state.tools.targets,
        centres_of(foods),
    )
