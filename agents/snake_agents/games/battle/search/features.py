"""The numbers by which a position is judged.

There are two sides: the searcher, and its rivals. A side's land is the cells that it reaches first.
Where a feature needs one snake, the nearest rival stands for all.
"""

from typing import NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy import uintp

from snake_agents.games.battle.search.cell_sets import count, read
from snake_agents.games.battle.search.territory import Land, divide, turns_to, within
from snake_agents.games.battle.search.tree import FAR, ME, Tree
from snake_env.battle.board import FULL_HEALTH, Params, distance, point_of
from snake_env.compiler.jit import inlined
from snake_env.compiler.numba_internals import BaseContext, Signature, TypingContext


class Traits(NamedTuple):
    """A side's main features, or a weight for each."""

    #: Its land as a share of the board; then only the part in hazards.
    land: float = 0.0
    hazard_land: float = 0.0
    #: Near 1, until its land is a matter of a few cells.
    room: float = 0.0
    #: How much longer the searcher is than its longest rival; for the rivals, the reverse.
    lead: float = 0.0
    near_food: float = 0.0
    health: float = 0.0
    #: It rises toward 1 as the health that it would have left at its nearest food runs out.
    hunger: float = 0.0
    #: How many snakes it is.
    snakes: float = 0.0


class View(NamedTuple):
    """What one flood fill tells of a position."""

    #: The nearest rival's place.
    rival: int
    my_land: Land
    their_land: Land
    my_traits: Traits
    their_traits: Traits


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
def view_of(params: Params, tree: Tree, ply: int) -> View:
    snakes, longest = tree.snakes[uintp(ply)], 0
    for place in range(1, tree.state[0].snakes):
        longest = max(longest, snakes[place].length if snakes[place].health else 0)
    nearest = nearest_rival(params, tree, ply)
    me, rival = snakes[ME], snakes[uintp(nearest)]
    mine, theirs = divide(params, tree, ply, me.length - rival.length)
    lead = me.length - longest
    my_traits = _traits(tree, mine, me, lead, 1)
    their_traits = _traits(tree, theirs, rival, -lead, tree.plies[uintp(ply)].rivals)
    return View(nearest, mine, theirs, my_traits, their_traits)


@inlined
def _traits(tree: Tree, land: Land, snake: np.record, lead: int, snakes: int) -> Traits:
    cells, share = count(land.cells), 1 / len(tree.cells)
    return Traits(
        share * cells,
        share * count(land.cells & read(tree.state[0].hazards)),
        cells / (cells + 8),
        1.0 * lead,
        4 / (3 + land.to_food),
        snake.health * (1 / FULL_HEALTH),
        10 / (10 + max(snake.health - land.to_food, 0)),
        1.0 * snakes,
    )


@inlined
def features_of(params: Params, tree: Tree, ply: int, view: View) -> tuple:
    """A network's inputs. Their scales do not matter, since training takes care of those."""
    me, rival = tree.snakes[uintp(ply), ME], tree.snakes[uintp(ply), uintp(view.rival)]
    return _joined(
        (
            view.my_traits,
            view.their_traits,
            _space(params, tree, ply, view.my_land, ME),
            _space(params, tree, ply, view.their_land, view.rival),
            _hazards(params, tree, ply, view.my_land, me),
            _hazards(params, tree, ply, view.their_land, rival),
            _rivalry(params, tree, ply, me, rival),
            _setting(params, tree, ply),
        )
    )


@intrinsic
def _joined(typing_context: TypingContext, groups: types.Type) -> tuple:
    """Tuples of numbers of any types, as one tuple of float32."""
    floats = types.UniTuple(types.float32, sum(map(len, groups)))

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: list[ir.Value]
    ) -> ir.Value:
        numbers = [
            context.cast(builder, builder.extract_value(args[0], [at, place]), kind, types.float32)
            for at, group in enumerate(groups)
            for place, kind in enumerate(group)
        ]
        return context.make_tuple(builder, floats, numbers)

    return floats(groups), emit


@inlined
def _level(number: int, half: int) -> np.float32:
    """The number squashed to between -1 and 1, so that `half` gives 0.5."""
    return np.float32(number) / np.float32(abs(number) + half)


@inlined
def _space(params: Params, tree: Tree, ply: int, land: Land, place: int) -> tuple:
    """The shape of a side's land, what is in it, and where the snake stands."""
    state, now, share = tree.state[0], tree.plies[uintp(ply)], 1 / len(tree.cells)
    snake = tree.snakes[uintp(ply), uintp(place)]
    empty, food = land.cells & ~read(now.bodies), read(now.food)
    near, further = within(tree, land, 4), within(tree, land, 8)
    tail = read(tree.cells[uintp(tree.trails[uintp(place), uintp(snake.tail)])].alone)
    x, y = point_of(params, snake.head)
    across = abs(2 * x - state.middle_x) * (not params.wrap) / params.width
    up = abs(2 * y - state.middle_y) * (not params.wrap) / params.height
    return (
        share * count(empty),
        share * count(land.cells & read(state.rim)),
        share * count(empty & empty << 1 & empty << (params.width & 63)),  # not in corridors
        _level(count(empty), snake.length),
        count(within(tree, land, 1)),
        count(within(tree, land, 2)),
        count(near),
        count(further),
        _level(count(further), 12),
        _level(count(land.cells) - count(empty) - 1, 3),  # ways out, through bodies that move on
        bool(near & tail) + bool(further & tail) + bool(land.cells & tail),
        _level(count(land.cells & food), 2),
        _level(count(near & food), 2),
        share * snake.length,
        across + up,
        max(across, up),
        bool(read(tree.cells[uintp(snake.head)].alone) & read(state.rim)),
    )


@inlined
def _hazards(params: Params, tree: Tree, ply: int, land: Land, snake: np.record) -> tuple:
    """How a side stands with the hazards: all 0 if there are none."""
    hazards = read(tree.state[0].hazards)
    if not hazards:
        return 0.0, 0.0, 0.0, 0.0, 0.0
    to_safety = turns_to(tree, land, ~hazards) - 1
    to_safe_food = turns_to(tree, land, read(tree.plies[uintp(ply)].food) & ~hazards)
    spare_health = snake.health - min(to_safety, land.to_food - 1) * (params.hazard_damage + 1)
    return (
        1.0 * (tree.cells[uintp(snake.head)].damage > 0),
        1 / (1 + to_safety),
        4 / (3 + to_safe_food),
        10 / (10 + max(spare_health, 0)),
        1.0 * count(within(tree, land, 4) & hazards),
    )


@inlined
def _rivalry(params: Params, tree: Tree, ply: int, me: np.record, nearest: np.record) -> tuple:
    """Who would win a meeting of heads, and how near they are."""
    threat = prey = 0.0
    leads: float | np.floating = 0.0
    best_lead, least_health = -1 << 30, FULL_HEALTH
    for place in range(1, tree.state[0].snakes):
        rival = tree.snakes[uintp(ply), place]
        if rival.health:
            lead, nearness = me.length - rival.length, 1 / distance(params, me.head, rival.head)
            threat += nearness * (lead <= 0)
            prey += nearness * (lead > 0)
            leads += _level(lead, 2)
            best_lead, least_health = max(best_lead, lead), min(least_health, rival.health)
    lead, apart = me.length - nearest.length, distance(params, me.head, nearest.head)
    rivals = tree.plies[uintp(ply)].rivals
    return (
        threat,
        prey,
        leads / rivals,
        _level(best_lead, 6),
        least_health,
        min(max(lead, -1), 1),
        _level(apart, 6),
        apart & 1,  # at an odd distance, two heads can never meet
        1 / rivals,
    )


@inlined
def _setting(params: Params, tree: Tree, ply: int) -> tuple:
    """The kind of board, and how far its hazards have come."""
    state, share = tree.state[0], 1 / len(tree.cells)
    to_shrink = FAR
    if params.royale:
        to_shrink = min(params.shrink_every - (state.turn + ply) % params.shrink_every, FAR)
    return (
        min(max(share, 1 / 19**2), 1 / 7**2),  # clipped to the sizes in training
        params.wrap,
        _level(count(read(tree.plies[uintp(ply)].food)), 4),
        share * count(read(state.hazards)),
        _level(to_shrink, 8),
    )
