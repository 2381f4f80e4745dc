"""What a snake plays when no move leads to its tail: it coils until its body opens."""

from typing import NamedTuple

from snake_agents.games.grid.escape import NO_WAY, Escape, new_escape, way_out
from snake_agents.games.grid.moves import action_toward
from snake_agents.games.grid.search import Workspace, new_workspace
from snake_agents.games.grid.survival import longest_survival
from snake_env.compiler.jit import inlined
from snake_env.grid.board import Board, Params


class Tools(NamedTuple):
    escape: Escape
    space: Workspace


def new_tools(boards: Board) -> Tools:
    cells = boards.cells.shape[1]
    return Tools(new_escape(cells), new_workspace(cells, cells))


@inlined
def coiling_action(params: Params, board: Board, memory: object, tools: Tools, is_new: bool) -> int:
    heading = way_out(params, board, tools.escape)
    if heading == NO_WAY:
        heading = longest_survival(params, board, tools.space, board.state.frame)
    return action_toward(params, board, heading)
