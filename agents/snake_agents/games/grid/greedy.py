"""The agent that looks one step ahead."""

from snake_agents.core.planner import Planner
from snake_env.compiler.jit import inlined
from snake_env.grid.board import NEVER, Board, Params, food_distance
from snake_env.grid.rules import action_count, cell_after, is_fatal


@inlined
def greedy_action(params: Params, board: Board, memory: None, tools: None, is_new: bool) -> int:
    best, least = 0, NEVER
    for action in range(action_count(params)):
        if not is_fatal(params, board, action):
            distance = food_distance(params, board, cell_after(params, board, action))
            if distance < least:
                best, least = action, distance
    return best


class Greedy(Planner):
    """The move nearest to food, of those that do not die at once."""

    decide = greedy_action
