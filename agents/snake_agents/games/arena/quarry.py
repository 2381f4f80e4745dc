"""Which pellet the hunter goes for. Distances here are in steps, turns included."""

import math

from snake_agents.games.arena.forecast import Point, Pose
from snake_env.arena.board import Board, Params, first_pellet, in_frame_of
from snake_env.engine.chase import Chase, Targets, pick_target
from snake_env.engine.fuzzy import Chooser
from snake_env.engine.jit import compiled, inlined

# A rival heads for a pellet if the cosine of its bearing is above this.
_HEADS_FOR = 0.97
_LEAD_TO_WIN, _LOST_RACE, _WON_RACE = 4.0, 44.0, -8.0
_LONGEST_DETOUR, _DISCOUNT, _CLOSE_CALL = 25.0, 0.6, 2.0


@compiled
def choose_pellet(
    params: Params, board: Board, chase: Chase, targets: Targets, is_new: bool
) -> Point:
    """With no pellets, the middle of the field."""
    me, nearest = board.snakes[params.player], math.inf
    for slot in range(params.food):
        pellet = board.things[first_pellet(params) + slot]
        ahead, right = in_frame_of(me, pellet.x, pellet.y)
        steps = steps_to(params, Pose(me.x, me.y, me.dx, me.dy), (pellet.x, pellet.y))
        targets.distances[slot] = steps + race(params, board, (pellet.x, pellet.y), steps)
        targets.angles[slot], targets.marks[slot] = math.degrees(math.atan2(right, ahead)), pellet.x
        nearest = min(nearest, targets.distances[slot])
    for slot in range(params.food):
        if targets.distances[slot] < nearest + _LONGEST_DETOUR:
            targets.distances[slot] += steps_onward(params, board, first_pellet(params) + slot)
        else:
            targets.distances[slot] = math.inf
    across = math.hypot(params.width, params.height) / params.speed + math.tau / params.turn_rate
    reach = 2 * across + _LOST_RACE
    chooser = Chooser(reach, _CLOSE_CALL, _CLOSE_CALL, reach, 10.0, math.inf, math.inf)
    target = pick_target(chooser, chase.notes, targets, params.food, board.state.steps, is_new)
    if target < 0:
        return params.width / 2, params.height / 2
    pellet = board.things[first_pellet(params) + target]
    return pellet.x, pellet.y


@inlined
def race(params: Params, board: Board, pellet: Point, steps: float) -> float:
    """What it adds to the way that a rival heads for this pellet too."""
    extra = 0.0
    for seat, rival in enumerate(board.snakes):
        x, y = pellet[0] - rival.x, pellet[1] - rival.y
        gap = math.hypot(x, y)
        if rival.alive and seat != params.player and x * rival.dx + y * rival.dy > _HEADS_FOR * gap:
            loses = gap - 2 * params.radius < (steps + _LEAD_TO_WIN) * params.speed
            extra = _LOST_RACE if loses else extra or _WON_RACE
    return extra


@inlined
def steps_onward(params: Params, board: Board, index: int) -> float:
    """From this pellet to the nearest, and from there to the next. Later steps count for less."""
    me, before, total, weight = board.snakes[params.player], index, 0.0, 1.0
    x, y = me.x, me.y
    for _ in range(min(2, params.food - 1)):
        pellet, least, onward = board.things[index], math.inf, index
        gap = max(math.hypot(pellet.x - x, pellet.y - y), 1e-9)
        pose = Pose(pellet.x, pellet.y, (pellet.x - x) / gap, (pellet.y - y) / gap)
        for other in range(first_pellet(params), first_pellet(params) + params.food):
            steps = steps_to(params, pose, (board.things[other].x, board.things[other].y))
            if steps < least and other != index and other != before:
                least, onward = steps, other
        x, y, before, index, weight = pellet.x, pellet.y, index, onward, weight * _DISCOUNT
        total += weight * least
    return total


@inlined
def steps_to(params: Params, pose: Pose, pellet: Point) -> float:
    x, y = pellet[0] - pose.x, pellet[1] - pose.y
    ahead, aside = x * pose.dx + y * pose.dy, abs(y * pose.dx - x * pose.dy)
    angle, circle = math.atan2(aside, ahead), params.speed / params.turn_rate
    if math.hypot(ahead, aside - circle) < circle - 1.5 * params.radius:
        return math.tau / params.turn_rate  # inside the turning circle: it must come round again
    return (math.hypot(x, y) - 2 * params.radius) / params.speed + (
        angle - math.sin(angle)
    ) / params.turn_rate
