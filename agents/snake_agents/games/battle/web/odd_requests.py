"""Requests that the battle's rules do not cover, from other engines and other modes."""

from typing import Any

from snake_env.battle.board import DIRECTIONS, STEPS

_STEPS = dict(zip(DIRECTIONS, STEPS, strict=True))
_MALFORMED = (AttributeError, LookupError, TypeError, ArithmeticError)


def tidied(request: Any) -> Any:
    """Return the request without the dead snakes that some engines list, and `squad` as standard.

    A malformed request comes back as it is, for the checks that can name its fault.
    """
    try:
        board = request["board"] | {"snakes": _living(request)}
        if _ruleset_of(request) == "squad":
            ruleset = request["game"]["ruleset"] | {"name": "standard"}
            request = request | {"game": request["game"] | {"ruleset": ruleset}}
        return request | {"board": board}
    except _MALFORMED:
        return request


def simple_move(request: Any) -> str | None:
    """A move that avoids the edge, bodies and hazards if it can. None if those cannot be read."""
    try:
        board, (x, y) = request["board"], _cell(request["you"]["body"][0])
        width, height, wraps = board["width"], board["height"], "wrapped" in _ruleset_of(request)
        bodies = [request["you"]["body"], *(snake["body"] for snake in _living(request))]
        taken = {_cell(point) for body in bodies for point in body[:-1]}  # tails move on
        hazards = set(map(_cell, board.get("hazards") or ()))

        def danger(move: str) -> tuple[bool, bool]:
            cell = x + _STEPS[move][0], y + _STEPS[move][1]
            if wraps:
                cell = cell[0] % width, cell[1] % height
            is_inside = 0 <= cell[0] < width and 0 <= cell[1] < height
            return not is_inside or cell in taken, cell in hazards

        return min(_STEPS, key=danger)
    except _MALFORMED:
        return None


def _living(request: Any) -> list:
    return [snake for snake in request["board"]["snakes"] if not _is_dead(snake.get("health"))]


def _is_dead(health: object) -> bool:
    return isinstance(health, int) and health <= 0


def _ruleset_of(request: Any) -> str:
    return str(((request.get("game") or {}).get("ruleset") or {}).get("name"))


def _cell(point: Any) -> tuple[int, int]:
    return point["x"], point["y"]
