"""The moves that a search tries, and their order.

A set of choices has a bit for each. The searcher's are its directions. A reply is a direction of
one rival, while the other rivals make their usual moves; so in a duel every reply is tried, and
with more snakes their number grows by the rival rather than threefold.
"""

import numpy as np
from numpy import uint64, uintp

from snake_agents.games.battle.search.cell_sets import has
from snake_agents.games.battle.search.tree import ME, Tree
from snake_env.battle.board import OFF, Params, distance, neighbour
from snake_env.compiler.intrinsics import popcount
from snake_env.compiler.jit import inlined

#: Rivals that are farther than this, but for the nearest, only make their usual moves.
_REACH = 10


@inlined
def size(choices: int) -> int:
    return popcount(uint64(choices))


@inlined
def lowest(choices: int) -> int:
    return size((choices & -choices) - 1)


@inlined
def open_moves(params: Params, bodies: np.ndarray, head: int) -> int:
    moves = 0
    for direction in range(4):
        cell = neighbour(params, head, direction)
        moves |= (cell != OFF and not has(bodies, cell)) << direction
    return moves


@inlined
def list_replies(params: Params, tree: Tree, ply: int, turns: int) -> int:
    """The replies that can matter within about this many turns. It sets the usual moves too."""
    now, snakes = tree.plies[uintp(ply)], tree.snakes[uintp(ply)]
    replies, nearest, least = 0, 1, 1 << 30  # with no rival there is one reply, which is idle
    for place in range(1, tree.state[0].snakes):
        rival = snakes[place]
        if rival.health:
            moves = open_moves(params, now.bodies, rival.head) or 1
            apart = distance(params, rival.head, snakes[ME].head)
            if now.rivals > 1:
                rival.usual = _usual_move(params, tree, ply, place, moves)
                if apart <= min(2 * turns, _REACH):
                    replies |= (moves & ~(1 << rival.usual)) << 4 * (place - 1)
            if apart < least:
                nearest, least = moves << 4 * (place - 1), apart
    return replies | nearest


@inlined
def _usual_move(params: Params, tree: Tree, ply: int, place: int, moves: int) -> int:
    """A rival's default move: out of dead ends, on to food, and else toward the searcher.

    A wary rival also shuns hazards, and cells where it could meet a head that it cannot beat.
    """
    state, now, snakes = tree.state[0], tree.plies[uintp(ply)], tree.snakes[uintp(ply)]
    rival, best, most = snakes[uintp(place)], 0, -1 << 30
    for direction in range(4):
        cell = neighbour(params, rival.head, direction)
        if moves >> direction & 1 and cell != OFF:
            exits = size(open_moves(params, now.bodies, cell))
            appeal = 16 * (exits > 0) + 4 * has(now.food, cell) + exits
            appeal -= distance(params, cell, snakes[ME].head)
            if state.wary_rivals:
                appeal -= 3 * (tree.cells[uintp(cell)].damage > 0)
                for other in range(state.snakes):
                    snake = snakes[other]
                    if other != place and snake.health and snake.length >= rival.length:
                        appeal -= 8 * (distance(params, cell, snake.head) == 1)
            if appeal > most:
                best, most = direction, appeal
    return best


@inlined
def set_moves(tree: Tree, ply: int) -> None:
    """Give each snake its part in the ply's `move` and `reply`."""
    now, snakes = tree.plies[uintp(ply)], tree.snakes[uintp(ply)]
    snakes[ME].move = now.move
    for place in range(1, tree.state[0].snakes):
        snakes[place].move = now.reply & 3 if place == 1 + (now.reply >> 2) else snakes[place].usual


@inlined
def key_after(key: int, choice: int) -> int:
    """The hash of a line of play, extended by one choice."""
    return (key + choice + 1) * 0x9E3779B1 >> 12 & 0x7FFFFFFF


@inlined
def _slot(tree: Tree, key: int) -> np.unsignedinteger:
    return uintp(key >> 8 & (len(tree.hints) - 1))


@inlined
def _mover(tree: Tree, ply: int, side: int, choice: int) -> np.unsignedinteger:
    """The cell from which a choice moves."""
    place = min(side + (choice >> 2), tree.state[0].snakes - 1)
    return uintp(tree.snakes[uintp(ply), uintp(place)].head)


@inlined
def most_promising(tree: Tree, ply: int, side: int, key: int, choices: int) -> int:
    """The choice to try next: the best at the last depth, or else that most often best here."""
    hint = tree.hints[_slot(tree, key)]
    if choices << 1 >> hint & 1:
        return hint - 1
    best, most = 0, -1
    while choices:
        choice = lowest(choices)
        merit = tree.merits[side, _mover(tree, ply, side, choice), choice & 3]
        if merit > most:
            best, most = choice, merit
        choices &= choices - 1
    return best


@inlined
def remember(tree: Tree, ply: int, side: int, key: int, choice: int) -> None:
    tree.hints[_slot(tree, key)] = choice + 1
    tree.merits[side, _mover(tree, ply, side, choice), choice & 3] += 1
