"""From a request of Battlesnake's web API to a game's options and a board to start from.

Kernels trust every cell of a board, so all that the rules could not bring about is refused here.
"""

import reprlib
from collections import Counter
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from snake_env.battle.board import FULL_HEALTH, UP, Params
from snake_env.battle.config import MAX_SIDE, MAX_SNAKES, MIN_SIDE
from snake_env.support import checks
from snake_env.support.checks import BadType, BadValue

#: By name: whether it has `wrap`, and `constrictor`.
RULESETS = {
    "standard": (False, False),
    "solo": (False, False),
    "royale": (False, False),
    "wrapped": (True, False),
    "constrictor": (False, True),
    "wrapped_constrictor": (True, True),
    "wrapped-constrictor": (True, True),
}
#: The API's name for each option among a ruleset's settings.
SETTINGS = {
    "min_food": "minimumFood",
    "food_chance": "foodSpawnChance",
    "hazard_damage": "hazardDamagePerTurn",
}
#: A board counts no further. Far fewer already take, or give, all of a snake's health.
_MOST_STACKED = 255
_NEEDED = object()


def options_of(request: object) -> dict[str, Any]:
    """The options of the game that a request is from, as far as it names them."""
    board = _entry(request, "the request", "board")
    sides = [_whole(board, "board", side, MIN_SIDE, MAX_SIDE) for side in ("height", "width")]
    options = {"size": tuple(sides), "snakes": len(_snakes(board))}
    game = _entry(request, "the request", "game", {})
    ruleset = _entry(game, "game", "ruleset", {})
    if (name := _entry(ruleset, "game.ruleset", "name", None)) is not None:
        name = checks.choice("game.ruleset.name", name, RULESETS)
        options["wrap"], options["constrictor"] = RULESETS[name]
    options["royale"] = "royale" in (name, _entry(game, "game", "map", None))
    settings, where = _entry(ruleset, "game.ruleset", "settings", {}), "game.ruleset.settings"
    for option, key in SETTINGS.items():
        if _entry(settings, where, key, None) is not None:
            options[option] = _whole(settings, where, key, -checks.LARGEST, checks.LARGEST)
    royale, where = _entry(settings, where, "royale", {}), f"{where}.royale"
    if _entry(royale, where, "shrinkEveryNTurns", 0) != 0:  # games of other kinds send 0
        options["shrink_every"] = _whole(royale, where, "shrinkEveryNTurns", 1, checks.LARGEST)
    return options


def seat_of(request: object) -> int:
    """The seat of the snake that is asked."""
    asked = _entry(_entry(request, "the request", "you"), "you", "id")
    snakes = _snakes(_entry(request, "the request", "board"))
    seats = [seat for seat, snake in enumerate(snakes) if _entry(snake, "a snake", "id") == asked]
    if len(seats) != 1:
        raise BadValue(f"board.snakes must have the id of `you` once, not {len(seats)} times")
    return seats[0]


def packed(request: object, params: Params, seats: object = None) -> np.ndarray:
    """The request's board, for `reset.unpack`. `seats` has one for each snake that it lists."""
    _check_fits(options_of(request), params)
    board = _entry(request, "the request", "board")
    turn = checks.whole("turn", _entry(request, "the request", "turn", 0), 0)
    food = _cells(params, _entry(board, "board", "food", []), "board.food")
    hazards = _hazards(request, params)
    snakes, taken = [], list(food)
    for place, seat in enumerate(_seats(params, seats, len(_snakes(board)))):
        snake, where = _snakes(board)[place], f"board.snakes[{place}]"
        health = _whole(snake, where, "health", 1, FULL_HEALTH)
        squares, stacked = _body(params, snake, where)
        heading = _heading(params, squares, where)
        snakes += [seat, health, heading, stacked, len(squares), *reversed(squares)]
        taken += squares
    if len(set(taken)) < len(taken):
        y, x = divmod(Counter(taken).most_common(1)[0][0], params.width)
        raise BadValue(f"snakes or food lie on ({x}, {y}) more than once")
    safe = params.links[hazards == 0, 4:]
    edges = [*safe.min(axis=0), *safe.max(axis=0)] if len(safe) else [1, 1, 0, 0]
    first = [turn, len(_snakes(board)), *edges, len(food), *food]
    return np.concatenate([first, hazards, snakes], dtype=np.int64)


def _check_fits(options: Mapping[str, Any], params: Params) -> None:
    """Refuse a request for another kind of board. Options for later turns may differ."""
    ours = {
        "size": (params.height, params.width),
        "wrap": params.wrap,
        "constrictor": params.constrictor,
    }
    for name, value in ours.items():
        if options.get(name, value) != value:
            raise BadValue(f"this position needs an env with {name}={options[name]}, not {value}")
    if options["snakes"] > (seats := len(params.built_in)):
        raise BadValue(f"this position needs an env with snakes={options['snakes']}, not {seats}")


def _seats(params: Params, seats: object, count: int) -> list[int]:
    given = range(count) if seats is None else _listed(seats, "seats", count, count)
    checked = [checks.whole("a seat", seat, 0, len(params.built_in) - 1) for seat in given]
    if len(set(checked)) < count:
        raise BadValue(f"each snake needs a seat of its own, not {checked}")
    if params.solo and params.player not in checked:
        raise BadValue(f"seats must include the learner's, {params.player}")
    return checked


def _entry(parent: object, where: str, key: str, default: object = _NEEDED) -> Any:
    """A key's value in part of a request. A null counts as left out."""
    if not isinstance(parent, Mapping):
        raise BadType(f"{where} must be a JSON object, not {reprlib.repr(parent)}")
    if (value := parent.get(key)) is None and default is _NEEDED:
        raise BadValue(f"{where} has no {key!r}")
    return default if value is None else value


def _whole(parent: object, where: str, key: str, low: int, high: int) -> int:
    return checks.whole(f"{where}.{key}", _entry(parent, where, key), low, high)


def _listed(items: object, where: str, least: int, most: int) -> list | tuple:
    if not isinstance(items, list | tuple):
        raise BadType(f"{where} must be a list, not {reprlib.repr(items)}")
    if not least <= len(items) <= most:
        raise BadValue(f"{where} must have {least} to {most} entries, not {len(items)}")
    return items


def _snakes(board: object) -> list | tuple:
    return _listed(_entry(board, "board", "snakes"), "board.snakes", 1, MAX_SNAKES)


def _cell(params: Params, point: Any, where: str) -> int:
    x, y = (point.get("x"), point.get("y")) if type(point) is dict else (None, None)
    if not (type(x) is type(y) is int and 0 <= x < params.width and 0 <= y < params.height):
        where = f"a point in {where}"  # the slow way, which knows what to say
        x = checks.whole(f"the x of {where}", _entry(point, where, "x"), 0, params.width - 1)
        y = checks.whole(f"the y of {where}", _entry(point, where, "y"), 0, params.height - 1)
    return y * params.width + x


def _cells(params: Params, points: object, where: str, least: int = 0) -> list[int]:
    most = len(params.links) + 3  # a snake that fills the board may have a stacked tail
    return [_cell(params, point, where) for point in _listed(points, where, least, most)]


def _hazards(request: Any, params: Params) -> np.ndarray:
    where = "board.hazards"
    points = _listed(_entry(request["board"], "board", "hazards", []), where, 0, checks.LARGEST)
    if _entry(_entry(request, "the request", "game", {}), "game", "map", None) == "snail_mode":
        # That map keeps notes of its own as hazards above the board.
        points = [
            point
            for point in points
            if _whole(point, where, "y", 0, checks.LARGEST) < params.height
        ]
    cells = np.array([_cell(params, point, where) for point in points], np.int64)
    return np.minimum(np.bincount(cells, minlength=len(params.links)), _MOST_STACKED)


def _body(params: Params, snake: object, where: str) -> tuple[list[int], int]:
    """Its cells without the further copies of the last, and the number of those."""
    body = _cells(params, _entry(snake, where, "body"), f"{where}.body", 1)
    length, head = len(body), _entry(snake, where, "head", None)
    if head is not None and _cell(params, head, f"{where}.head") != body[0]:
        raise BadValue(f"{where}.head is not the first cell of its body")
    if _entry(snake, where, "length", length) != length:
        raise BadValue(f"{where}.length is not that of its body, {length}")
    while len(body) > 1 and body[-1] == body[-2]:
        body.pop()
    return body, length - len(body)


def _heading(params: Params, squares: list[int], where: str) -> int:
    """A body's heading. It also checks that each square is beside the next."""
    links = params.links[squares, :4].tolist()
    for place, (square, _) in enumerate(pairwise(squares), 1):
        if square not in links[place]:
            raise BadValue(f"{where}.body[{place}] is not beside the cell before it")
    return links[1].index(squares[0]) if len(squares) > 1 else UP
