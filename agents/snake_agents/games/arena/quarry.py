"""Which pellet the hunter goes for. Distances here are in steps, turns included."""

import math
from typing import NamedTuple

import numpy as np

from snake_agents.games.arena.forecast import Point, Pose, length_of
from snake_env.arena.board import Board, Params, heads_of, in_frame_of, pellets_of
from snake_env.compiler.jit import compiled, inlined
from snake_env.kit.chase import Chase, Targets, follow_marks, new_targets, pick_target
from snake_env.kit.fuzzy import Chooser
from snake_env.kit.spatial_index import NONE, new_ranks, rank_nearest, ranked, squared_gap

# It thinks about this many of the nearest, so that a move costs the same on a field of any size.
_PELLETS, _RIVALS = 12, 8
# A rival heads for a pellet if the cosine of its bearing is above this.
_HEADS_FOR = 0.97
_LEAD_TO_WIN, _LOST_RACE, _WON_RACE = 4.0, 44.0, -8.0
_LONGEST_DETOUR, _DISCOUNT, _CLOSE_CALL = 25.0, 0.6, 2.0


class Settings(NamedTuple):
    """The hunter's options, which are those of its chooser. Times are in steps."""

    distance: float = 1.0
    angle: float = 1.0
    time: float = 1.0
    spread: float = 90.0
    devotion: float = 10.0


class Shortlist(NamedTuple):
    targets: Targets
    #: The nearest pellets and rivals, as `rank_nearest` lists them.
    pellets: np.ndarray
    rivals: np.ndarray


def new_shortlist() -> Shortlist:
    return Shortlist(new_targets(_PELLETS), new_ranks(), new_ranks())


@compiled
def choose_pellet(
    params: Params,
    board: Board,
    settings: Settings,
    chase: Chase,
    shortlist: Shortlist,
    is_new: bool,
) -> Point:
    """The position of the pellet to go for; with no pellets, the middle of the field."""
    me, (targets, pellets, rivals) = board.snakes[params.player], shortlist
    count, nearest = min(params.food, _PELLETS), math.inf
    rank_nearest(pellets_of(params, board), me.x, me.y, NONE, pellets, max(count, 1))
    rank_nearest(heads_of(params, board), me.x, me.y, params.player, rivals, _RIVALS)
    for slot in range(count):
        pellet = board.pellets[ranked(pellets, slot)]
        ahead, right = in_frame_of(me, pellet.x, pellet.y)
        steps = steps_to(params, Pose(me.x, me.y, me.dx, me.dy), (pellet.x, pellet.y))
        targets.distances[slot] = steps + race(params, board, rivals, pellet, steps)
        targets.angles[slot], targets.marks[slot] = math.degrees(math.atan2(right, ahead)), pellet.x
        nearest = min(nearest, targets.distances[slot])
    for slot in range(count):
        if targets.distances[slot] < nearest + _LONGEST_DETOUR:
            targets.distances[slot] += steps_onward(params, board, pellets[:count], slot)
        else:
            targets.distances[slot] = math.inf
    across = length_of(params.width, params.height) / params.speed + math.tau / params.turn_rate
    reach = 2 * across + _LOST_RACE
    chooser = Chooser(
        reach,
        _CLOSE_CALL,
        _CLOSE_CALL,
        reach,
        settings.devotion,
        math.inf,
        math.inf,
        settings.spread,
    )
    follow_marks(chase.notes, targets, count, is_new)
    target = pick_target(chooser, chase.notes, targets, count, board.state.steps, is_new)
    if target < 0:
        return params.width / 2, params.height / 2
    pellet = board.pellets[ranked(pellets, target)]
    return pellet.x, pellet.y


@inlined
def race(
    params: Params, board: Board, rivals: np.ndarray, pellet: np.record, steps: float
) -> float:
    """The steps to add to a pellet's distance because rivals head for it too."""
    extra = 0.0
    for place in range(_RIVALS):
        if ranked(rivals, place) == NONE:
            break
        rival = board.snakes[ranked(rivals, place)]
        gap = math.sqrt(squared_gap(rival, pellet.x, pellet.y))
        if in_frame_of(rival, pellet.x, pellet.y)[0] > _HEADS_FOR * gap:
            loses = gap - 2 * params.radius < (steps + _LEAD_TO_WIN) * params.speed
            extra = _LOST_RACE if loses else extra or _WON_RACE
    return extra


@inlined
def steps_onward(params: Params, board: Board, pellets: np.ndarray, slot: int) -> float:
    """The discounted steps from this pellet to the nearest, and from there to the next."""
    me, index = board.snakes[params.player], ranked(pellets, slot)
    x, y, before, total, weight = me.x, me.y, index, 0.0, 1.0
    for _ in range(min(2, len(pellets) - 1)):
        pellet, least, onward = board.pellets[index], math.inf, index
        gap = max(length_of(pellet.x - x, pellet.y - y), 1e-9)
        pose = Pose(pellet.x, pellet.y, (pellet.x - x) / gap, (pellet.y - y) / gap)
        for place in range(len(pellets)):
            other = ranked(pellets, place)
            point = (board.pellets[other].x, board.pellets[other].y)
            if other != index and other != before and straight_steps(params, pose, point) <= least:
                steps = steps_to(params, pose, point)
                if steps < least or (steps == least and other < onward):
                    least, onward = steps, other
        x, y, before, index, weight = pellet.x, pellet.y, index, onward, weight * _DISCOUNT
        total += weight * least
    return total


@inlined
def straight_steps(params: Params, pose: Pose, pellet: Point) -> float:
    """A lower bound of `steps_to` that ignores turning, and is much quicker to work out."""
    return (length_of(pellet[0] - pose.x, pellet[1] - pose.y) - 2 * params.radius) / params.speed


@inlined
def steps_to(params: Params, pose: Pose, pellet: Point) -> float:
    x, y = pellet[0] - pose.x, pellet[1] - pose.y
    ahead, aside = x * pose.dx + y * pose.dy, abs(y * pose.dx - x * pose.dy)
    circle = params.speed / params.turn_rate
    if length_of(ahead, aside - circle) < circle - 1.5 * params.radius:
        return math.tau / params.turn_rate  # inside the turning circle: it must come round again
    angle, straight = math.atan2(aside, ahead), math.hypot(x, y) - 2 * params.radius
    return straight / params.speed + (angle - math.sin(angle)) / params.turn_rate
