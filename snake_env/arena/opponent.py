"""The built-in opponent, `fuzzy`: it goes where the greatest threat is least."""

from snake_env.arena.board import Board, Params
from snake_env.arena.sectors import Threats, sense
from snake_env.compiler.jit import inlined
from snake_env.kit.fuzzy import least_danger


@inlined
def fuzzy_action(params: Params, board: Board, seat: int, snake_weight: float) -> int:
    forward, left, right = sense(params, board, seat)
    # Forward comes first, and so wins ties: otherwise the snake would spin in open space.
    return least_danger(
        (weigh(forward, snake_weight), weigh(left, snake_weight), weigh(right, snake_weight))
    )[0]


@inlined
def weigh(threats: Threats, snake_weight: float) -> Threats:
    return snake_weight * threats[0], snake_weight * threats[1], threats[2], threats[3]
