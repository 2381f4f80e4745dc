"""How the grid's planners draw their plans. Both functions draw the first board's."""

import numpy as np

from snake_agents.games.grid.plan import LanePlan, Plan
from snake_env.engine.scene import WHITE, Scene, centres_of
from snake_env.grid.level import STEPS
from snake_env.grid.view import GridView


def draw_lanes(scene: Scene, plan: LanePlan, view: GridView) -> None:
    """An arrowhead for each way out of each cell."""
    for heading, step in enumerate(STEPS):
        cells = centres_of(view.positions(np.flatnonzero(plan.exits[0] >> heading & 1)))
        ahead = np.array(step[::-1])
        for side in (ahead[::-1], -ahead[::-1]):
            tips, backs = cells + 0.56 * ahead, cells + 0.44 * ahead + 0.11 * side
            scene.floor().lines(tips, backs, 0.025, (96, 108, 130))


def draw_plan(scene: Scene, plan: Plan | LanePlan, view: GridView) -> None:
    steps = np.array(STEPS)[plan.headings[0, plan.notes["done"][0] : plan.notes["steps"][0]]]
    ends = centres_of((view.head + steps.cumsum(axis=0)) % view.size)
    starts = ends - steps[:, ::-1]
    starts[:1] += 0.4 * steps[:1, ::-1]  # clear of the eyes
    scene.lines(starts, ends, 0.05, WHITE)
