"""A turn of the game, from one ply to the next, without what chance adds after it.

It leaves the earlier ply as it was, so the search takes nothing back. A test holds it equal to the
game's own rules, which change a board in place and keep accounts that a search has no time for.
"""

import numpy as np
from numpy import uintp

from snake_agents.games.battle.search.cell_sets import add, has, remove
from snake_agents.games.battle.search.tree import ME, Tree
from snake_env.battle.board import FULL_HEALTH, OFF, Params, grow, neighbour, span
from snake_env.compiler.jit import inlined


@inlined
def begin_turn(tree: Tree, ply: int) -> None:
    """Take the tails that are about to leave out of this ply's bodies, whatever the moves."""
    for place in range(tree.state[0].snakes):
        snake = tree.snakes[uintp(ply), place]
        if snake.health and not snake.stacked:
            remove(tree.plies[uintp(ply)].bodies, tree.trails[place, uintp(snake.tail)])


@inlined
def finish_turn(params: Params, tree: Tree, ply: int) -> None:
    """Write the next ply: each snake makes its `move`."""
    now, then = tree.plies[uintp(ply)], tree.plies[uintp(ply + 1)]
    before, snakes = tree.snakes[uintp(ply)], tree.snakes[uintp(ply + 1)]
    count = tree.state[0].snakes
    for word in range(len(now.food)):
        then.bodies[word], then.food[word] = now.bodies[word], now.food[word]
    for place in range(count):
        old, snake = before[place], snakes[place]
        snake.health = 0
        if old.health:
            _move(params, tree, old, snake, now.food, then.food)
            if not snake.health:
                _clear(tree, place, snake, then.bodies)
    crashed = 0
    for place in range(count):
        if snakes[place].health:
            crashed |= _collides(snakes, count, place, then.bodies) << place
    then.rivals = 0
    for place in range(count):
        snake = snakes[place]
        if crashed >> place & 1:
            snake.health = 0
            _clear(tree, place, snake, then.bodies)
        elif snake.health:
            tree.trails[place, uintp(snake.tail + span(snake) - 1)] = snake.head
            add(then.bodies, snake.head)
            then.rivals += place != ME
            if params.constrictor:
                snake.health = FULL_HEALTH
                if not snake.stacked:
                    grow(snake)


@inlined
def _move(
    params: Params, tree: Tree, old: np.record, snake: np.record, food: np.ndarray, left: np.ndarray
) -> None:
    snake.head = head = neighbour(params, old.head, old.move)
    snake.length, snake.stacked = old.length, max(old.stacked - 1, 0)
    snake.tail = old.tail + (old.stacked == 0)
    if head == OFF:
        return
    if has(food, head):
        remove(left, head)
        snake.health = FULL_HEALTH
        grow(snake)
    else:
        snake.health = max(0, min(old.health - 1 - tree.cells[uintp(head)].damage, FULL_HEALTH))


@inlined
def _collides(snakes: np.ndarray, count: int, place: int, bodies: np.ndarray) -> bool:
    snake = snakes[uintp(place)]
    is_hit = has(bodies, snake.head)
    for other in range(count):
        rival = snakes[other]
        if rival.head == snake.head and other != place:
            is_hit |= rival.health > 0 and rival.length >= snake.length
    return is_hit


@inlined
def _clear(tree: Tree, place: int, snake: np.record, bodies: np.ndarray) -> None:
    """Take a dead snake's cells out of `bodies`. Its head is not yet among them."""
    for step in range(span(snake) - 1):
        remove(bodies, tree.trails[uintp(place), uintp(snake.tail + step)])
