"""Who reaches which cells first: the searcher, or any of its rivals."""

from typing import NamedTuple

from numpy import uintp

from snake_agents.games.battle.search.cell_sets import Cells, count, read, write
from snake_agents.games.battle.search.tree import FAR, ME, Tree
from snake_env.battle.board import Params
from snake_env.compiler.jit import inlined

#: The sides: the searcher, and all its rivals.
MINE, THEIRS = range(2)


class Land(NamedTuple):
    """What one side reaches first."""

    side: int
    cells: Cells
    #: The turns to the nearest food in it.
    to_food: int
    #: The last row of `tree.reach` that holds it.
    turns: int


@inlined
def spread(params: Params, tree: Tree, cells: Cells) -> Cells:
    """The neighbours of these cells, and perhaps some bits past the last cell."""
    state, width = tree.state[0], params.width & 63  # the mask makes for quicker shifts
    left, right = read(state.left_side), read(state.right_side)
    beside = (cells & ~right) << 1 | (cells & ~left) >> 1 | cells << width | cells >> width
    if params.wrap:
        across, top = (width - 1) & 63, len(tree.cells) - width
        beside |= (cells & left) << across | (cells & right) >> across | cells << top | cells >> top
    return beside


@inlined
def divide(params: Params, tree: Tree, ply: int, lead: int) -> tuple[Land, Land]:
    """Return the searcher's land and its rivals'. Both sides spread a cell a turn, while tails
    free their cells. The sign of `lead` says who gets a cell that both reach at once."""
    state, now, snakes = tree.state[0], tree.plies[uintp(ply)], tree.snakes[uintp(ply)]
    food = read(now.food)
    free = read(state.field) & ~read(now.bodies) & ~(read(state.deadly) & ~food)
    nothing = free & ~free
    mine, theirs, longest = read(tree.cells[uintp(snakes[ME].head)].alone), nothing, 0
    for place in range(state.snakes):
        if snakes[place].health:
            longest = max(longest, snakes[place].length)
            if place != ME:
                theirs |= read(tree.cells[uintp(snakes[place].head)].alone)
    turn, my_food, their_food, am_shut, are_shut = 0, 1, 1, False, False
    while True:
        for place in range(0 if params.constrictor else state.snakes):
            snake = snakes[place]
            if snake.health and snake.stacked <= turn < snake.length:
                cell = tree.trails[place, uintp(snake.tail + turn - snake.stacked)]
                free |= read(tree.cells[uintp(cell)].alone)
        turn += 1
        my_new = nothing if am_shut else spread(params, tree, mine) & free
        their_new = nothing if are_shut else spread(params, tree, theirs) & free
        free &= ~(my_new | their_new)
        if lead > 0:
            their_new &= ~my_new
        elif lead < 0:
            my_new &= ~their_new
        mine |= my_new
        theirs |= their_new
        write(tree.reach[uintp(min(turn, FAR)), MINE].cells, mine)
        write(tree.reach[uintp(min(turn, FAR)), THEIRS].cells, theirs)
        my_food += not mine & food
        their_food += not theirs & food
        # A snake can wait for a way out to open for about as many turns as it has cells.
        if not my_new:
            am_shut = am_shut or count(mine) <= turn
        if not their_new:
            are_shut = are_shut or count(theirs) <= turn
        if not my_new | their_new and (turn >= longest or params.constrictor):
            break
    return _land(MINE, mine, food, my_food, turn), _land(THEIRS, theirs, food, their_food, turn)


@inlined
def _land(side: int, cells: Cells, food: Cells, to_food: int, turns: int) -> Land:
    return Land(side, cells, min(to_food, FAR) if cells & food else FAR, min(turns, FAR))


@inlined
def within(tree: Tree, land: Land, turns: int) -> Cells:
    """The part of the land that is reached in this many turns, from 1 on."""
    return read(tree.reach[uintp(min(turns, land.turns)), uintp(land.side)].cells)


@inlined
def turns_to(tree: Tree, land: Land, targets: Cells) -> int:
    """The turns to the nearest of these cells in the land, from 1 to `FAR`."""
    if not land.cells & targets:
        return FAR
    turns = 1
    while not within(tree, land, turns) & targets:
        turns += 1
    return turns
