"""The pursuit's rules in plain Python, with points as complex numbers.

A wanderer's drift and a caught mouse's new place are random, so it only checks their limits.
"""

import cmath
import math


def frame_of(entities):
    return [
        (complex(*point), angle)
        for point, angle in zip(entities.positions, entities.angles, strict=True)
    ]


def moved(point, angle, turn, speed, top_turn, size):
    angle += max(-top_turn, min(top_turn, turn))
    point += cmath.rect(speed, angle)
    return complex(min(max(point.real, 0), size[1]), min(max(point.imag, 0), size[0])), angle


def turn_between(angle, wanted):
    return (wanted - angle + math.pi) % math.tau - math.pi


class Referee:
    def __init__(self, board):
        self.size, self.tanks, self.mice = board.size, frame_of(board.tanks), frame_of(board.mice)
        self.scared = [mood == "scared" for mood in board.mice.moods]

    def nearest_tank(self, point):
        return min((abs(tank - point), seat) for seat, (tank, _) in enumerate(self.tanks))

    def check_step(self, orders, board):
        """`orders` holds each tank's turn and throttle. Returns each tank's catches."""
        after, catches = Referee(board), [0] * len(self.tanks)
        for before, (turn, throttle), now in zip(self.tanks, orders, after.tanks, strict=True):
            point, angle = moved(*before, 0.075 * turn, 2 * max(throttle, 0), 0.075, self.size)
            assert abs(point - now[0]) < 1e-9 and abs(turn_between(angle, now[1])) < 1e-9
        for index, (before, now) in enumerate(zip(self.mice, after.mice, strict=True)):
            was_released = board.mice.speeds[index] == 0
            if self.scared[index]:
                away = cmath.phase(before[0] - self.tanks[self.nearest_tank(before[0])[1]][0])
                point, _ = moved(*before, turn_between(before[1], away), 4.25, 0.2, self.size)
            else:
                assert not was_released
                point, _ = moved(*before, turn_between(before[1], now[1]), 4.25 / 4, 0.2, self.size)
            distance, seat = after.nearest_tank(point)
            assert was_released == (distance < 30)
            if was_released:
                catches[seat] += 1
            else:
                assert abs(point - now[0]) < 1e-9
                assert after.scared[index] == (
                    distance < 80 or (self.scared[index] and distance <= 170)
                )
        return catches

    def observation(self, seat, board):
        point, angle = self.tanks[seat]
        turn, values = cmath.rect(1, -angle), []
        for quarter in range(4):
            ray = cmath.rect(1, angle + quarter * math.pi / 2)
            across = ((self.size[1] if ray.real > 0 else 0) - point.real) / ray.real
            down = ((self.size[0] if ray.imag > 0 else 0) - point.imag) / ray.imag
            values.append(200 / (200 + min(across, down)))
        middle = complex(self.size[1], self.size[0]) / 2
        vectors = [(middle - point) * turn / abs(middle)]
        mice = list(zip(self.mice, board.mice.speeds, strict=True))
        rivals = [
            it
            for at, it in enumerate(zip(self.tanks, board.tanks.speeds, strict=True))
            if at != seat
        ]
        for others, count in ((mice, 6), (rivals, 1)):
            nearest = sorted(others, key=lambda it: abs(it[0][0] - point))[:count]
            for (other, heading), speed in nearest:
                vectors += [
                    (other - point) * turn / max(200, abs(other - point)),
                    cmath.rect(speed / 4.25, heading) * turn,
                ]
            vectors += [0j, 0j] * (count - len(nearest))
        return values + [part for vector in vectors for part in (vector.real, vector.imag)]
