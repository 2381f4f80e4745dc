"""The battle's built-in opponent, as an agent."""

from snake_agents.core.planner import Planner
from snake_env.battle.board import Board, Params, own_snake
from snake_env.battle.opponent import greedy_direction
from snake_env.battle.steer import action_toward
from snake_env.compiler.jit import inlined


@inlined
def greedy_action(params: Params, board: Board, memory: None, tools: None, is_new: bool) -> int:
    direction = greedy_direction(params, board, params.player)
    return action_toward(params, own_snake(params, board), direction)


class Greedy(Planner):
    """Toward the nearest food, by a move that looks safe for one turn. The default opponent."""

    decide = greedy_action
