"""How `flood` and `minimax` draw what they think."""

import numpy as np

from snake_agents.core.planner import Planner
from snake_agents.core.thoughts import Bars
from snake_agents.games.battle.search.cell_sets import read
from snake_agents.games.battle.search.features import nearest_rival
from snake_agents.games.battle.search.territory import divide
from snake_agents.games.battle.search.tree import ME, Tree, plant
from snake_env.battle.board import Board, Params
from snake_env.battle.draw import centres
from snake_env.compiler.intrinsics import pick
from snake_env.compiler.jit import kernel
from snake_env.engine.scene import Scene, colour_of


def draw_land(agent: Planner, scene: Scene) -> Bars | None:
    """Shade the cells that it reaches first, and tell how deep its search went."""
    params, boards, tree = agent.batch.game.params, agent.batch.boards, agent.planner_state.tools
    if not boards.snakes["alive"][0, params.player]:
        return None
    is_mine = np.zeros(len(tree.cells), np.bool_)
    arguments = (params, boards, tree, is_mine)
    with agent.batch.lock:
        kernel(_mark_land, *arguments)(*arguments)
    points = centres(params.height, params.links[is_mine, 4:])
    scene.floor().tiles(points, colour_of(params.player), 0.2)
    state = tree.state[0]
    return Bars.of("Search", ("depth", "value"), (state["depth"], state["value"]))


def _mark_land(params: Params, boards: Board, tree: Tree, is_mine: np.ndarray) -> None:
    plant(params, pick(boards, 0), tree)
    lead = tree.snakes[0, ME].length - tree.snakes[0, nearest_rival(params, tree, 0)].length
    mine = divide(params, tree, 0, lead)[0].cells
    for cell in range(len(is_mine)):
        is_mine[cell] = bool(mine & read(tree.cells[cell].alone))
