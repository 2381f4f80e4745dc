"""Reads what `battlesnake play -o` writes: the game, a request for each turn, and the result."""

import functools
import io
import itertools
import json
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from snake_agents.base.game_log import GameLog, Turn
from snake_agents.games.battle.web.mirror import Request, ids_of, lay_out, move_of, rules_of
from snake_agents.games.battle.web.odd_requests import tidied
from snake_agents.support.files import read_file, reading
from snake_env.battle.board import DIRECTIONS, Params
from snake_env.battle.game import Battle
from snake_env.battle.position import packed
from snake_env.engine.batch import Batch
from snake_env.support.checks import BadInput, BadValue

MOST_BYTES = 2**27
_LONGEST_NAME, _LONGEST_LINE, _MOST_LINES = 40, 2**20, 2**20


def read_log(path: Path) -> GameLog:
    if path.is_file() and path.stat().st_size > MOST_BYTES:
        raise BadValue(f"{path} is larger than a log may be, {MOST_BYTES // 2**20} MiB")
    lines, heads = list[str](), list[dict[int, int]]()
    for number, line, request in _requests_in(path):
        try:
            if not lines:
                options, ids = rules_of(request), ids_of(request)
                params, first = Battle(**options).params, request.get("turn") or 0
                names = list(map(_name_of, request["board"]["snakes"]))
                seats = {snake_id: seat for seat, snake_id in enumerate(ids)}
            if request["board"].get("snakes") == []:  # all went out at once
                heads.append({})
                lines.append(json.dumps(json.loads(lines[-1]) | {"turn": first + len(lines)}))
                break
            packed(request, params)
            if not seats.keys() >= {*ids_of(request)}:
                raise BadValue("it has a snake that the first turn lacks; a log is of one game")
            if (request.get("turn") or 0) != first + len(lines):
                raise BadValue(f"it should be turn {first + len(lines)}; a log is of one game")
        except BadInput as error:
            raise BadValue(f"{path}, line {number}: {error}") from None
        lines.append(line)
        heads.append(_heads(request, params, seats))
    if not lines:
        raise BadValue(f"{path} has no turn; it should be a log from `battlesnake play -o`")
    moves = [_moves(params, now, then) for now, then in itertools.pairwise([*heads, {}])]
    turns = [
        Turn(functools.partial(_show, seats, line, turn == 0), moves[turn])
        for turn, line in enumerate(lines)
    ]
    return GameLog(options, names, turns, move_of)


def _requests_in(path: Path) -> Iterator[tuple[int, str, Request]]:
    """Yield each turn's line number, text and request. The text is far smaller to keep."""
    with reading(path, "text in UTF-8"):
        content = read_file(path)
        if content.decode("utf-8-sig").count("\n") > _MOST_LINES:
            raise BadValue(f"{path} has more lines than a log may have, {_MOST_LINES:,}")
    others = 0
    for number, line in enumerate(io.TextIOWrapper(io.BytesIO(content), "utf-8-sig"), 1):
        if line.isspace():
            continue
        if len(line) > _LONGEST_LINE:  # parsed, it could take thirty times its size
            raise BadValue(f"{path}, line {number}, has more than {_LONGEST_LINE:,} characters")
        with reading(Path(f"{path}, line {number},"), "JSON"):
            entry = json.loads(line)
        if isinstance(entry, dict) and isinstance(entry.get("board"), dict):
            yield number, line, tidied(entry)
        elif not isinstance(entry, dict) or not entry.keys() & {"ruleset", "isDraw"}:
            raise BadValue(f"{path}, line {number}, is no game, turn or result")
        elif (others := others + 1) > 2:
            raise BadValue(f"{path}, line {number}: another game starts; a log is of one game")


def _name_of(snake: Request) -> str:
    name = str(snake.get("name") or snake["id"])[:_LONGEST_NAME]
    return "".join(letter if letter.isprintable() else "?" for letter in name)


def _heads(request: Request, params: Params, seats: Mapping[str, int]) -> dict[int, int]:
    points = {seats[snake["id"]]: snake["body"][0] for snake in request["board"]["snakes"]}
    return {seat: point["y"] * params.width + point["x"] for seat, point in points.items()}


def _moves(params: Params, now: dict[int, int], then: dict[int, int]) -> dict[int, str | None]:
    """Each seat's move between two turns' heads. It is None for a snake that went out."""
    moves = {}
    for seat, head in now.items():
        ways = np.flatnonzero(params.links[head, :4] == then.get(seat, -2))
        moves[seat] = DIRECTIONS[ways[0]] if len(ways) else None
    return moves


def _show(seats: Mapping[str, int], line: str, is_new: bool, batch: Batch) -> None:
    lay_out(batch, tidied(json.loads(line)), seats, is_new)
