"""The built-in opponent, `fuzzy`: it goes where the greatest threat is least."""

from snake_env.arena.board import Board, Rules
from snake_env.arena.sectors import Threats, sense
from snake_env.core.fuzzy import least_danger
from snake_env.core.jit import inlined


@inlined
def fuzzy_action(rules: Rules, board: Board, seat: int, snake_weight: float) -> int:
    forward, left, right = sense(rules, board, seat)
    # Forward comes first, and so wins ties: otherwise the snake would spin in open space.
    return least_danger(
        (weigh(forward, snake_weight), weigh(left, snake_weight), weigh(right, snake_weight))
    )[0]


@inlined
def weigh(threats: Threats, snake_weight: float) -> Threats:
    return snake_weight * threats[0], snake_weight * threats[1], threats[2], threats[3]
