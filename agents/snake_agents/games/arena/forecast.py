"""Where bones will be, if every rival goes straight on, and a snake's way among them."""

import math
from typing import NamedTuple

import numpy as np
from numpy import float32

from snake_env.arena.board import (
    NECK,
    PELLET,
    Board,
    Params,
    head_of,
    is_obstacle,
    next_near,
    place_of,
    things_near,
    wall_gap,
)
from snake_env.engine.jit import compiled, inlined

#: Steps that planners look ahead: more than a turning circle at the default rate.
HORIZON = 44
_CAPACITY = 1024
_X, _Y, _RADIUS, _FROM, _UNTIL = range(5)
# A rival may turn, so what is forecast for it is wider, and there sooner, than a bone.
_RIVAL_STEPS, _EARLY, _MOST_SWERVE = 20, 5, 4.0

Point = tuple[float, float]


class Pose(NamedTuple):
    x: float
    y: float
    dx: float
    dy: float


def new_forecast() -> np.ndarray:
    """Discs, in columns: x, y, radius, and the steps from and until which each is there."""
    return np.zeros((5, _CAPACITY), float32)


@inlined
def add_disc(
    discs: np.ndarray, count: int, x: float, y: float, radius: float, start: float, end: float
) -> int:
    if count == discs.shape[1]:
        return count
    discs[_X, count], discs[_Y, count], discs[_RADIUS, count] = x, y, radius
    discs[_FROM, count], discs[_UNTIL, count] = start, end
    return count + 1


@compiled
def forecast(params: Params, board: Board, discs: np.ndarray) -> int:
    """Fill in the discs that this seat's head must keep out of, and return how many."""
    me, count = board.snakes[params.player], 0
    reach = HORIZON * params.speed + 2 * params.radius
    near = things_near(params, board, me.x, me.y, reach + _RIVAL_STEPS * params.speed)
    while near.thing:
        index, thing, near = near.thing, board.things[near.thing], next_near(params, board, near)
        if thing.owner == PELLET:
            continue
        owner = board.snakes[thing.owner]
        if math.hypot(thing.x - me.x, thing.y - me.y) < reach:
            # Three bones to spare, in case its snake eats.
            bones_left = owner.length + owner.growth + 3 - place_of(params, board, index)
            gone = bones_left * params.radius / params.speed
            # Its own neck is harmless until the head has left it behind.
            is_neck = not is_obstacle(params, board, index, params.player)
            start = NECK * params.radius / params.speed if is_neck else -math.inf
            count = add_disc(discs, count, thing.x, thing.y, 2 * params.radius, start, gone)
        if index == head_of(params, thing.owner) and thing.owner != params.player:
            for step in range(2, _RIVAL_STEPS + 1, 2):
                x, y = (
                    thing.x + step * params.speed * owner.dx,
                    thing.y + step * params.speed * owner.dy,
                )
                swerve = min(
                    params.speed * params.turn_rate * step**2 / 2, _MOST_SWERVE * params.radius
                )
                radius = 2 * params.radius + swerve
                count = add_disc(discs, count, x, y, radius, step - _EARLY, math.inf)
    return count


@inlined
def advance(params: Params, pose: Pose, turn: float, cos: float, sin: float) -> Pose:
    """One step; `cos` and `sin` are of the turn rate."""
    dx, dy = pose.dx, pose.dy
    if turn:
        dx, dy = dx * cos - turn * sin * dy, dy * cos + turn * sin * dx
    return Pose(pose.x + params.speed * dx, pose.y + params.speed * dy, dx, dy)


@compiled
def probe(
    params: Params, discs: np.ndarray, count: int, pose: Pose, step: int
) -> tuple[int, int, int]:
    """At this step: the discs and walls hit, those grazed, and the rivals about to pass here."""
    x, y, now, margin = float32(pose.x), float32(pose.y), float32(step), float32(params.radius)
    hit = grazed = crossed = np.int32(0)
    for disc in range(count):
        squared = (discs[_X, disc] - x) ** 2 + (discs[_Y, disc] - y) ** 2
        inside = squared < (discs[_RADIUS, disc] + float32(0.1) * margin) ** 2
        there = (discs[_FROM, disc] <= now) & (now <= discs[_UNTIL, disc])
        hit += np.int32(inside & there)
        grazed += np.int32((squared < (discs[_RADIUS, disc] + margin) ** 2) & there)
        crossed += np.int32(inside & (discs[_FROM, disc] > now) & (discs[_UNTIL, disc] == math.inf))
    gap = wall_gap(params, pose.x, pose.y) / params.radius
    return int(hit) + (gap < 1.1), int(grazed) + (gap < 1.5), int(crossed)
