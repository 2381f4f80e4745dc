"""The built-in opponent, `fuzzy`: it goes where the greatest threat is least."""

from snake_env.arena.board import Board, Params
from snake_env.arena.sectors import sense
from snake_env.compiler.jit import inlined
from snake_env.kit.fuzzy import least_danger


@inlined
def fuzzy_action(params: Params, board: Board, seat: int) -> int:
    # Forward comes first, and so wins ties: otherwise the snake would spin in open space.
    return least_danger(sense(params, board, seat))[0]
