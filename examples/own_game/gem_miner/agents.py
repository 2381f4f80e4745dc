"""The game's own baseline."""

from gem_miner.game import STEPS, Board, Params, is_fatal
from snake_agents import GameProfile, Planner


def toward_gem(params: Params, board: Board, memory: None, tools: None, is_new: bool) -> int:
    state, best, least = board.state, 0, 2 * params.size
    for action, (down, right) in enumerate(STEPS):
        way = abs(state.row + down - state.gem_row) + abs(state.column + right - state.gem_column)
        if way < least and not is_fatal(params, board, action):
            best, least = action, way
    return best


class Greedy(Planner):
    """The safe move that leads nearest to the gem."""

    decide = toward_gem


PROFILE = GameProfile(agents={"greedy": Greedy}, baselines=("greedy", "random"))
