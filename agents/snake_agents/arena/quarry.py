"""Which pellet the hunter goes for. Distances here are in steps, turns included."""

import math

from snake_agents.arena.forecast import Point, Pose
from snake_env.arena.board import Board, Rules, first_pellet, in_frame_of
from snake_env.core.chase import Chase, Targets, pick_target
from snake_env.core.fuzzy import Chooser
from snake_env.core.jit import compiled, inlined

# A rival heads for a pellet if the cosine of its bearing is above this.
_HEADS_FOR = 0.97
_LEAD_TO_WIN, _LOST_RACE, _WON_RACE = 4.0, 44.0, -8.0
_LONGEST_DETOUR, _DISCOUNT, _CLOSE_CALL = 25.0, 0.6, 2.0


@compiled
def choose_pellet(
    rules: Rules, board: Board, chase: Chase, targets: Targets, is_new: bool
) -> Point:
    """With no pellets, the middle of the field."""
    me, nearest = board.snakes[rules.seat], math.inf
    for slot in range(rules.food):
        pellet = board.things[first_pellet(rules) + slot]
        ahead, right = in_frame_of(me, pellet.x, pellet.y)
        steps = steps_to(rules, Pose(me.x, me.y, me.dx, me.dy), (pellet.x, pellet.y))
        targets.distances[slot] = steps + race(rules, board, (pellet.x, pellet.y), steps)
        targets.angles[slot], targets.marks[slot] = math.degrees(math.atan2(right, ahead)), pellet.x
        nearest = min(nearest, targets.distances[slot])
    for slot in range(rules.food):
        if targets.distances[slot] < nearest + _LONGEST_DETOUR:
            targets.distances[slot] += steps_onward(rules, board, first_pellet(rules) + slot)
        else:
            targets.distances[slot] = math.inf
    across = math.hypot(rules.width, rules.height) / rules.speed + math.tau / rules.turn_rate
    reach = 2 * across + _LOST_RACE
    chooser = Chooser(reach, _CLOSE_CALL, _CLOSE_CALL, reach, 10.0, math.inf, math.inf)
    target = pick_target(chooser, chase.notes, targets, rules.food, board.state.steps, is_new)
    if target < 0:
        return rules.width / 2, rules.height / 2
    pellet = board.things[first_pellet(rules) + target]
    return pellet.x, pellet.y


@inlined
def race(rules: Rules, board: Board, pellet: Point, steps: float) -> float:
    """What it adds to the way that a rival heads for this pellet too."""
    extra = 0.0
    for seat, rival in enumerate(board.snakes):
        x, y = pellet[0] - rival.x, pellet[1] - rival.y
        gap = math.hypot(x, y)
        if rival.alive and seat != rules.seat and x * rival.dx + y * rival.dy > _HEADS_FOR * gap:
            loses = gap - 2 * rules.radius < (steps + _LEAD_TO_WIN) * rules.speed
            extra = _LOST_RACE if loses else extra or _WON_RACE
    return extra


@inlined
def steps_onward(rules: Rules, board: Board, index: int) -> float:
    """From this pellet to the nearest, and from there to the next. Later steps count for less."""
    me, before, total, weight = board.snakes[rules.seat], index, 0.0, 1.0
    x, y = me.x, me.y
    for _ in range(min(2, rules.food - 1)):
        pellet, least, onward = board.things[index], math.inf, index
        gap = max(math.hypot(pellet.x - x, pellet.y - y), 1e-9)
        pose = Pose(pellet.x, pellet.y, (pellet.x - x) / gap, (pellet.y - y) / gap)
        for other in range(first_pellet(rules), first_pellet(rules) + rules.food):
            steps = steps_to(rules, pose, (board.things[other].x, board.things[other].y))
            if steps < least and other != index and other != before:
                least, onward = steps, other
        x, y, before, index, weight = pellet.x, pellet.y, index, onward, weight * _DISCOUNT
        total += weight * least
    return total


@inlined
def steps_to(rules: Rules, pose: Pose, pellet: Point) -> float:
    x, y = pellet[0] - pose.x, pellet[1] - pose.y
    ahead, aside = x * pose.dx + y * pose.dy, abs(y * pose.dx - x * pose.dy)
    angle, circle = math.atan2(aside, ahead), rules.speed / rules.turn_rate
    if math.hypot(ahead, aside - circle) < circle - 1.5 * rules.radius:
        return math.tau / rules.turn_rate  # inside the turning circle: it must come round again
    return (math.hypot(x, y) - 2 * rules.radius) / rules.speed + (
        angle - math.sin(angle)
    ) / rules.turn_rate
