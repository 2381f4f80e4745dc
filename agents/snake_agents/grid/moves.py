"""Planners think in headings; these turn them into what the env accepts."""

from snake_env.core.jit import inlined
from snake_env.grid.board import Board, Rules


@inlined
def can_reverse(rules: Rules, board: Board) -> bool:
    return rules.absolute and board.state.length == 1


@inlined
def may_head(rules: Rules, board: Board, heading: int) -> bool:
    return heading != board.state.heading ^ 2 or can_reverse(rules, board)


@inlined
def action_toward(rules: Rules, board: Board, heading: int) -> int:
    if rules.absolute:
        return heading
    turn = (heading - board.state.heading) & 3
    return 1 if turn == 3 else 2 if turn == 1 else 0
