"""Finds the bones near a point, a stretch of one snake at a time.

A search begins with `stretches_near`, and goes on with `next_stretch` until the owner is NONE.
"""

from typing import NamedTuple

import numpy as np
from numpy import uintp

from snake_env.arena.board import BONES_A_SECTION, NECK, Board, Params, sections_of
from snake_env.compiler.jit import inlined
from snake_env.kit.spatial_index import NONE, Near, next_near, squared_gap, things_near


class Look(NamedTuple):
    """A search for all bones within `reach` of a point. It also finds some beyond."""

    x: float
    y: float
    reach: float
    #: The snake whose head and neck are left out, or NONE.
    seat: int


class Stretch(NamedTuple):
    """The places in `bones` of some of one snake's bones, oldest first."""

    owner: int
    start: np.uintp
    stop: np.uintp
    #: The place of that snake's head.
    head: int
    #: The sections that are still to be looked at, for `next_stretch`.
    rest: Near


@inlined
def stretches_near(params: Params, board: Board, look: Look) -> Stretch:
    reach = look.reach + BONES_A_SECTION / 2 * params.radius
    near = things_near(sections_of(params, board), look.x, look.y, reach)
    return next_stretch(params, board, look, near)


@inlined
def next_stretch(params: Params, board: Board, look: Look, near: Near) -> Stretch:
    while near.thing != NONE:
        section = board.sections[uintp(near.thing)]
        near = next_near(sections_of(params, board), near)
        if squared_gap(section, look.x, look.y) <= (look.reach + section.reach) ** 2:
            head = board.snakes[uintp(section.owner)].head
            start = head + 1 - section.first - section.count
            stop = head + 1 - max(section.first, NECK * (section.owner == look.seat))
            return Stretch(section.owner, uintp(start), uintp(max(stop, start)), head, near)
    return Stretch(NONE, uintp(0), uintp(0), 0, near)
