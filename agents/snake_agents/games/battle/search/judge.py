"""How good a position is for the searcher: a weighted sum of its traits, less its rivals'."""

import math
from typing import NamedTuple

import numpy as np
from numpy import uintp

from snake_agents.games.battle.search.cell_sets import count, read
from snake_agents.games.battle.search.territory import Land, divide
from snake_agents.games.battle.search.tree import ME, Tree
from snake_env.battle.board import FULL_HEALTH, Params, distance, point_of
from snake_env.compiler.jit import inlined


class Traits(NamedTuple):
    """One side's features, or the weight of each. Its land is the cells that it reaches first."""

    #: Its land as a share of the board; then only the parts with no body, by a wall, in hazards.
    land: float = 0.0
    empty_land: float = 0.0
    rim_land: float = 0.0
    hazard_land: float = 0.0
    #: Near 1, until its land is a matter of a few cells.
    room: float = 0.0
    #: How much longer it is: in cells, and then levelling off toward 1.
    length: float = 0.0
    lead: float = 0.0
    #: Land and lead, times the share of the board that the two snakes cover.
    late_land: float = 0.0
    late_lead: float = 0.0
    #: The food in its land, which counts most between snakes of about one length.
    food: float = 0.0
    near_food: float = 0.0
    health: float = 0.0
    #: It rises toward 1 as the health that it would have left at its nearest food runs out.
    hunger: float = 0.0
    #: From 0 in the centre to nearly 1 in a corner.
    off_centre: float = 0.0
    #: How many snakes it is.
    snakes: float = 0.0


@inlined
def nearest_rival(params: Params, tree: Tree, ply: int) -> int:
    """The place of the nearest living rival; with none, the searcher's own."""
    snakes, nearest, least = tree.snakes[uintp(ply)], ME, 1 << 30
    for place in range(1, tree.state[0].snakes):
        if snakes[place].health:
            apart = distance(params, snakes[ME].head, snakes[place].head)
            if apart < least:
                nearest, least = place, apart
    return nearest


@inlined
def traits_of(params: Params, tree: Tree, ply: int) -> tuple[Traits, Traits]:
    """The searcher's traits and its rivals'. The nearest stands for all, except in length."""
    snakes, longest = tree.snakes[uintp(ply)], 0
    for place in range(1, tree.state[0].snakes):
        longest = max(longest, snakes[place].length if snakes[place].health else 0)
    me, rival = snakes[ME], snakes[uintp(nearest_rival(params, tree, ply))]
    mine, theirs = divide(params, tree, ply, me.length - rival.length)
    lead, covered = me.length - longest, me.length + rival.length
    return (
        _traits(params, tree, ply, mine, me, lead, covered, 1),
        _traits(params, tree, ply, theirs, rival, -lead, covered, tree.plies[uintp(ply)].rivals),
    )


@inlined
def _traits(
    params: Params,
    tree: Tree,
    ply: int,
    land: Land,
    snake: np.record,
    lead: int,
    covered: int,
    snakes: int,
) -> Traits:
    state, now, share = tree.state[0], tree.plies[uintp(ply)], 1 / len(tree.cells)
    cells, level_lead = count(land.cells), lead / (abs(lead) + 3)
    (x, y), height, width = point_of(params, snake.head), params.height, params.width
    off_centre = (abs(2 * x + 1 - width) + abs(2 * y + 1 - height)) / (width + height)
    return Traits(
        share * cells,
        share * count(land.cells & ~read(now.bodies)),
        share * count(land.cells & read(state.rim)),
        share * count(land.cells & read(state.hazards)),
        cells / (cells + 8),
        1.0 * lead,
        level_lead,
        share * covered * share * cells,
        share * covered * level_lead,
        math.sqrt(count(land.cells & read(now.food))) / (abs(lead) + 2),
        4 / (3 + land.to_food),
        snake.health * (1 / FULL_HEALTH),
        10 / (10 + max(snake.health - land.to_food, 0)),
        0.0 if params.wrap else off_centre,
        1.0 * snakes,
    )


@inlined
def judge(params: Params, tree: Tree, ply: int) -> float:
    mine, theirs = traits_of(params, tree, ply)
    if not tree.plies[uintp(ply)].rivals:  # alone, it lasts longest if it eats only when it must
        return 20 * mine.room + 2 * mine.land - 3 * mine.hunger - mine.length
    value = 0.0
    for place in range(len(mine)):
        value += tree.weights[place] * (mine[place] - theirs[place])
    return value
