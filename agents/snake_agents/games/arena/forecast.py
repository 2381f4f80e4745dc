"""Where bones will be, if every rival goes straight on, and a snake's way among them."""

import math
from typing import NamedTuple

import numpy as np
from numpy import float32, uintp

from snake_env.arena.board import NECK, Board, Params, in_frame_of, wall_gap
from snake_env.arena.stretches import Look, next_stretch, stretches_near
from snake_env.compiler.jit import compiled, inlined
from snake_env.kit.spatial_index import NONE, squared_gap

#: Steps that planners look ahead: more than a turning circle at the default rate.
HORIZON = 44
_CAPACITY = 1024
# A probe takes this many discs at once, in vector instructions.
_AT_ONCE = 8
_X, _Y, _RADIUS, _FROM, _UNTIL, _SOONEST = range(6)
# A rival may turn, so what is forecast for it is wider, and there sooner, than a bone.
_RIVAL_STEPS, _EARLY, _MOST_SWERVE = 20, 5, 4.0

Point = tuple[float, float]


class Pose(NamedTuple):
    x: float
    y: float
    dx: float
    dy: float


class Forecast(NamedTuple):
    """The discs that a head must keep out of."""

    #: In columns: x, y, radius, the steps from and until which a disc is there, and the soonest
    #: step at which the head could graze it. They are sorted by that step.
    discs: np.ndarray
    unsorted: np.ndarray
    #: For each step, how many discs the head could have reached.
    in_reach: np.ndarray


def new_forecast() -> Forecast:
    discs, unsorted = np.zeros((2, _SOONEST + 1, _CAPACITY + _AT_ONCE), float32)
    return Forecast(discs, unsorted, np.zeros(HORIZON + 2, np.int64))


@inlined
def length_of(x: float, y: float) -> float:
    """As `math.hypot`, which takes several times as long."""
    return math.sqrt(x * x + y * y)


@compiled
def make_forecast(params: Params, board: Board, forecast: Forecast) -> None:
    me, discs, count = board.snakes[params.player], forecast.unsorted, 0
    reach = HORIZON * params.speed + 2 * params.radius
    rivals_way = _RIVAL_STEPS * params.speed + (_MOST_SWERVE + 1) * params.radius
    look = Look(me.x, me.y, reach + rivals_way, NONE)
    stretch = stretches_near(params, board, look)
    while stretch.owner != NONE:
        owner, is_mine = board.snakes[stretch.owner], stretch.owner == params.player
        for at in range(stretch.start, stretch.stop):
            bone, place = board.bones[at], stretch.head - np.int64(at)
            if squared_gap(bone, me.x, me.y) < reach**2:
                # Three bones to spare, in case its snake eats.
                gone = (owner.length + owner.growth + 3 - place) * params.radius / params.speed
                # Its own neck is harmless until the head has left it behind.
                is_neck = is_mine and place < NECK
                start = NECK * params.radius / params.speed if is_neck else -math.inf
                disc = (bone.x, bone.y, 2 * params.radius, start, gone)
                count = add_disc(params, me, discs, count, disc)
            if place == 0 and not is_mine:
                count = add_way_ahead(params, me, owner, discs, count)
        stretch = next_stretch(params, board, look, stretch.rest)
    sort_discs(forecast, count)


@inlined
def add_way_ahead(
    params: Params, me: np.record, rival: np.record, discs: np.ndarray, count: int
) -> int:
    for step in range(2, _RIVAL_STEPS + 1, 2):
        x, y = rival.x + step * params.speed * rival.dx, rival.y + step * params.speed * rival.dy
        swerve = min(params.speed * params.turn_rate * step**2 / 2, _MOST_SWERVE * params.radius)
        disc = (x, y, 2 * params.radius + swerve, float(step - _EARLY), math.inf)
        count = add_disc(params, me, discs, count, disc)
    return count


@inlined
def add_disc(
    params: Params, me: np.record, discs: np.ndarray, count: int, disc: tuple[float, ...]
) -> int:
    """Add the disc unless the head cannot get there in time, and return the new count."""
    ahead, right = in_frame_of(me, disc[_X], disc[_Y])
    grazed_at = disc[_RADIUS] + 1.1 * params.radius
    soonest = max(length_of(ahead, right) - grazed_at, 0.0) / params.speed
    if ahead < -grazed_at:  # it takes half a circle to get behind where the head is now
        half_circle = math.pi / params.turn_rate - 2
        soonest = max(soonest, half_circle - (ahead + grazed_at) / params.speed)
    if soonest > min(disc[_UNTIL], HORIZON) or count == _CAPACITY:
        return count
    for row in range(_SOONEST):
        discs[row, uintp(count)] = disc[row]
    discs[_SOONEST, uintp(count)] = soonest
    return count + 1


@inlined
def sort_discs(forecast: Forecast, count: int) -> None:
    """Sort the discs by their soonest step, with a counting sort."""
    discs, unsorted, in_reach = forecast
    for step in range(len(in_reach)):
        in_reach[step] = 0
    for disc in range(count):
        in_reach[uintp(unsorted[_SOONEST, disc]) + uintp(1)] += 1
    for step in range(1, len(in_reach)):
        in_reach[step] += in_reach[step - 1]
    for disc in range(count):
        soonest = uintp(unsorted[_SOONEST, disc])
        for row in range(_SOONEST):
            discs[row, uintp(in_reach[soonest])] = unsorted[row, disc]
        in_reach[soonest] += 1
    for spare in range(count, count + _AT_ONCE):
        discs[_UNTIL, spare] = -1  # long gone


@inlined
def advance(params: Params, pose: Pose, turn: float, cos: float, sin: float) -> Pose:
    """The pose after one step. `cos` and `sin` are those of the turn rate."""
    dx, dy = pose.dx, pose.dy
    if turn:
        dx, dy = dx * cos - turn * sin * dy, dy * cos + turn * sin * dx
    return Pose(pose.x + params.speed * dx, pose.y + params.speed * dy, dx, dy)


@inlined
def probe(params: Params, forecast: Forecast, pose: Pose, step: int) -> tuple[bool, bool, bool]:
    """Whether a head here at this step hits something, grazes it, or is in a rival's way."""
    x, y, now, margin = float32(pose.x), float32(pose.y), float32(step), float32(params.radius)
    hit = grazed = crossed = False
    discs, count = forecast.discs, forecast.in_reach[uintp(step)]
    for disc in range((count + _AT_ONCE - 1) & -_AT_ONCE):
        squared = (discs[_X, disc] - x) ** 2 + (discs[_Y, disc] - y) ** 2
        inside = squared < (discs[_RADIUS, disc] + float32(0.1) * margin) ** 2
        there = (discs[_FROM, disc] <= now) & (now <= discs[_UNTIL, disc])
        hit |= inside & there
        grazed |= (squared < (discs[_RADIUS, disc] + margin) ** 2) & there
        crossed |= inside & (discs[_FROM, disc] > now) & (discs[_UNTIL, disc] == float32(math.inf))
    gap = wall_gap(params, pose.x, pose.y)
    return hit | (gap < 1.1 * params.radius), grazed | (gap < 1.5 * params.radius), crossed
