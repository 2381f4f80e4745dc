"""The arena in slow, plain Python with no spatial index, written from the manual.

It has no generator: it takes each new snake and each new pellet from the env. Points are complex
numbers, x + yj.
"""

import cmath
import math

import numpy as np

NECK = 4


def points(array):
    return [complex(x, y) for x, y in array]


def cross(a, b):
    return a.real * b.imag - a.imag * b.real


def sector_of(point):
    """The middle of the sector that a point is in. A border belongs to the sector more ahead."""
    degrees = round(np.angle(point, deg=True), 6)
    return 0 if abs(degrees) <= 30 else math.copysign(60, degrees) if abs(degrees) <= 90 else None


def clip_to_triangle(start, end, triangle):
    """The part of a segment that lies in a triangle whose corners run clockwise on screen."""
    low, high = 0.0, 1.0
    for corner, following in zip(triangle, [*triangle[1:], triangle[0]], strict=True):
        inside, rate = (
            cross(following - corner, start - corner),
            cross(following - corner, end - start),
        )
        if rate > 0:
            low = max(low, -inside / rate)
        elif rate < 0:
            high = min(high, -inside / rate)
        elif inside < 0:
            return None
    return (low, high) if low <= high else None


class Snake:
    def __init__(self, seen):
        self.head, *self.bones = points(seen.bones)
        self.angle, self.since_bone, self.growth = seen.angle, 0.0, 0

    @property
    def body(self):
        return [self.head, *self.bones]


class Referee:
    def __init__(self, board, config):
        self.config, (self.height, self.width) = config, board.size
        self.snakes, self.scores = [None] * config.snakes, [0] * config.snakes
        self.radius, self.food = config.bone_radius, []
        self.accept(board)

    def accept(self, board):
        """Take over what the generator decided, and check all else."""
        assert set(self.food) <= set(points(board.food)) and len(board.food) == self.config.food
        self.food = points(board.food)
        for seat, seen in enumerate(board.snakes):
            if self.snakes[seat] is None and seen.alive:
                assert len(seen.bones) == self.config.start_length
                self.snakes[seat] = Snake(seen)
            expected = self.snakes[seat].body if self.snakes[seat] else []
            np.testing.assert_allclose(points(seen.bones), expected, atol=1e-7)
            assert seen.score == self.scores[seat]

    def obstacles(self, seat):
        """(point, owner, is a head)"""
        return [
            (point, owner, place == 0)
            for owner, snake in enumerate(self.snakes)
            if snake
            for place, point in enumerate(snake.body)
            if owner != seat or place >= NECK
        ]

    def crawl(self, snake, turn):
        snake.angle += turn * math.radians(self.config.turn_rate)
        ahead = cmath.rect(1, snake.angle)
        snake.head += self.config.speed * ahead
        snake.since_bone += self.config.speed
        while snake.since_bone >= self.radius:
            snake.since_bone -= self.radius
            if snake.growth and len(snake.body) < self.config.max_length:
                snake.growth -= 1
            else:
                snake.bones.pop()
            snake.bones.insert(0, snake.head - snake.since_bone * ahead)

    def step(self, turns):
        """For each living seat: its cause of death or None, its pellets and its kills."""
        living = [seat for seat, snake in enumerate(self.snakes) if snake]
        for seat in living:
            self.crawl(self.snakes[seat], turns[seat])
        causes, eaten, kills = dict.fromkeys(living), {}, dict.fromkeys(living, 0)
        for seat in living:
            head = self.snakes[seat].head
            touched = [it for it in self.obstacles(seat) if abs(it[0] - head) < 2 * self.radius]
            if (
                min(head.real, head.imag, self.width - head.real, self.height - head.imag)
                < self.radius
            ):
                causes[seat] = "wall"
            elif any(is_head for _, _, is_head in touched):
                causes[seat] = "head_on"
            elif touched:
                owner = min(touched, key=lambda it: abs(it[0] - head))[1]
                causes[seat] = "self" if owner == seat else "snake"
                kills[owner] += owner != seat
            reached = [it for it in self.food if abs(it - head) < 2 * self.radius]
            eaten[seat] = [] if causes[seat] else reached
        for seat in living:
            self.food = [it for it in self.food if it not in eaten[seat]]
            self.snakes[seat].growth += 3 * len(eaten[seat])
            self.scores[seat] += len(eaten[seat]) + kills[seat]
            if causes[seat]:
                self.snakes[seat] = None
        return {seat: (causes[seat], len(eaten[seat]), kills[seat]) for seat in living}

    def in_frame(self, seat, point):
        snake = self.snakes[seat]
        return (point - snake.head) / cmath.rect(1, snake.angle)

    def walls(self, seat):
        corners = [0, self.width, complex(self.width, self.height), self.height * 1j]
        corners = [self.in_frame(seat, corner) for corner in corners]
        return list(zip(corners, [*corners[1:], corners[0]], strict=True))

    def sectors(self, seat):
        values, seen = [], [self.in_frame(seat, it[0]) for it in self.obstacles(seat)]
        for middle, scale in ((0, 1.1), (-60, 1), (60, 1)):
            reach = scale * self.config.sensor_radius
            in_reach = [it for it in seen if abs(it) < reach]
            bones = [abs(it) for it in in_reach if sector_of(it) == middle]
            triangle = [0, *(cmath.rect(reach, math.radians(middle + it)) for it in (-30, 30))]
            gaps, corner = [], 0
            for start, end in self.walls(seat):
                if cut := clip_to_triangle(start, end, triangle):
                    foot = (-start / (end - start)).real
                    gaps.append(abs(start + np.clip(foot, *cut) * (end - start)))
                    corner = max(corner, cut[0] == 0)
            values += [
                1 - min(bones, default=reach) / reach,
                min(len(bones) / math.floor(reach**2 / (6 * self.radius**2)), 1),
                1 - min(gaps, default=reach) / reach,
                corner or 0.5 * (len(gaps) > 1),
            ]
        return values

    def rays(self, seat):
        reach, walls, bones = 2 * self.config.sensor_radius, [], []
        seen = np.array([self.in_frame(seat, it[0]) for it in self.obstacles(seat)], complex)
        for degrees in range(-105, 106, 15):
            ray = cmath.rect(1, math.radians(degrees))
            meets = [
                cross(a, b - a) / cross(ray, b - a)
                for a, b in self.walls(seat)
                if cross(ray, b - a) > 0
            ]
            walls.append(max(1 - min(meets) / reach, 0))
            hit = [it for it in seen / ray if it.real > 0 and abs(it.imag) < self.radius]
            depths = [it.real - math.sqrt(self.radius**2 - it.imag**2) for it in hit]
            bones.append(np.clip(1 - min(depths, default=reach) / reach, 0, 1))

        def way(point):
            point, scale = self.in_frame(seat, point), self.config.sensor_radius
            return [point.real / abs(point), point.imag / abs(point), scale / (scale + abs(point))]

        me, pellets, heads = self.snakes[seat], [], []
        for pellet in sorted(self.food, key=lambda it: abs(it - me.head)):
            pellets += way(pellet)
        for rival in sorted(filter(None, self.snakes), key=lambda it: abs(it.head - me.head))[1:]:
            heads += [
                *way(rival.head),
                math.cos(rival.angle - me.angle),
                math.sin(rival.angle - me.angle),
            ]
        length = len(me.body) / self.config.max_length
        return [*walls, *bones, *(pellets + [0] * 9)[:9], *(heads + [0] * 10)[:10], length]
