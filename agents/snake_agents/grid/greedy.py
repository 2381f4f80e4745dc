"""The agent that looks one step ahead."""

from typing import Any

from snake_agents.planner import Planner
from snake_env.core.jit import inlined
from snake_env.grid.board import NEVER, Board, Rules, food_distance
from snake_env.grid.rules import action_count, cell_after, is_fatal


@inlined
def greedy_action(rules: Rules, board: Board, memory: Any, tools: Any, is_new: bool) -> int:
    best, least = 0, NEVER
    for action in range(action_count(rules)):
        if not is_fatal(rules, board, action):
            distance = food_distance(rules, board, cell_after(rules, board, action))
            if distance < least:
                best, least = action, distance
    return best


class Greedy(Planner):
    """The move nearest to food, of those that do not die at once."""

    decide = greedy_action
