"""Plays any colony agent against a server."""

import json
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode, urlsplit
from urllib.request import urlopen

import numpy as np

from snake_agents.base.opponents import Controller
from snake_agents.games.colony.server.protocol import COMMANDS, CONTENTS, walled_field
from snake_env.colony.board import FOOD, PATIENCE, cell_at
from snake_env.colony.game import Colony
from snake_env.engine.batch import Batch
from snake_env.engine.intrinsics import pick

_POLL, _TIMEOUT, _MAX_REPLY = 0.05, 10, 2**24


class Mirror:
    """A local board that copies the server's, so that an agent plays as it does in any game."""

    def __init__(self, agent: Any, shape: tuple[int, ...]) -> None:
        height, width = shape[1] - 2, shape[0] - 2
        most = max(height * width // 2, 3)
        game = Colony(
            size=(height, width), walls=0, colonies=1, snakes=1, mass=most, max_snakes=most
        )
        self._batch = Batch(game.with_open_seats(), 1)
        self._controller = Controller(agent, self._batch, [0])
        self._batch.reset([0])
        self._params, self._board = game.params, pick(self._batch.world.boards, 0)
        self._board.state["listed"] = 0
        self._controller.steer()
        self._snakes: list[dict] = []

    def commands_for(self, data: dict[str, Any]) -> str:
        board, snakes = self._board, data["snakes"][: self._params.slots]
        field = walled_field(self._params, board)
        field[1:-1, 1:-1] = CONTENTS[np.array(data["area"])[1:-1, 1:-1]]
        slots = self._note_results(snakes, field)
        self._controller.learn()
        # A snake keeps its slot, since that is where an agent keeps its memory of it.
        used = set(slots.values())
        spare = (slot for slot in range(self._params.slots) if slot not in used)
        for place, snake in enumerate(snakes):
            x, y = _head(snake)
            if not (0 < x < len(field) - 1 and 0 < y < field.shape[1] - 1):
                raise ValueError(f"a head is at {x}, {y}, off the board")
            board.roster[place] = slots[place] if place in slots else next(spare)
            record = board.snakes[board.roster[place]]
            if place not in slots:
                record["id"], board.state["births"] = (
                    board.state["births"],
                    board.state["births"] + 1,
                )
            record["head"] = record["tail"] = cell_at(self._params, y - 1, x - 1)
            record["length"], record["hunger"] = len(snake["body"]), PATIENCE - snake["energe"]
        board.state["listed"], self._snakes = len(snakes), snakes
        self._controller.steer()
        return "".join(COMMANDS[it] for it in board.snakes["action"][board.roster[: len(snakes)]])

    def _note_results(self, snakes: list[dict], field: np.ndarray) -> dict[int, int]:
        """Note what each snake's last move brought. Return the slots of those still listed."""
        slots: dict[int, int] = {}
        for slot, before in zip(self._board.roster.tolist(), self._snakes, strict=False):
            record, place = self._board.snakes[slot], len(slots)
            # The list keeps its order: the dead drop out, and the new come last.
            body = [(it["x"], it["y"]) for it in snakes[place]["body"]] if snakes[place:] else []
            lives = bool(body) and np.abs(np.subtract(body[0], _head(before))).sum() <= 1
            # The dead become food where they end up.
            stayed = body[0] == _head(before) if lives else field[_head(before)] == FOOD
            record["length"], record["stuck"] = len(body) * lives, stayed
            record["ate"] = lives and len(body) > len(before["body"])
            record["lost"] = before["energe"] == 1 and not record["ate"]
            if lives:
                slots[place] = slot
        return slots


def _head(snake: dict) -> tuple[int, int]:
    return int(snake["body"][0]["x"]), int(snake["body"][0]["y"])


def play(url: str, agent: Any, name: str) -> Iterator[dict[str, Any]]:
    """Join the server at `url`, and play for as long as the ticks that this yields are taken."""
    parts = urlsplit(url if "://" in url else f"http://{url}")
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError(f"a server's URL is like http://127.0.0.1:8000, not {url!r}")
    root = parts.path.rstrip("/").removesuffix("/game")
    address = f"{parts.scheme}://{parts.netloc}{root}/game/"

    def ask(wanted: str, **query: str) -> Any:
        try:
            with urlopen(f"{address}?{urlencode(query, safe='/')}", timeout=_TIMEOUT) as response:
                reply = dict(json.loads(response.read(_MAX_REPLY)))
        except (OSError, TypeError, ValueError) as error:
            raise OSError(f"no colony server answers at {address}: {error}") from None
        if wanted not in reply:
            raise ValueError(f"the server refused: {reply.get('answer')!r}")
        return reply[wanted]

    Mirror(agent, (66, 66))  # a bad agent is named, and a good one compiled, before it joins
    key = {"user": name, "session": ask("session", user=name)}
    mirror, snakes = None, None
    while True:
        data = ask("data", **key)
        try:
            if data["snakes"] != snakes:
                mirror, snakes = mirror or Mirror(agent, np.shape(data["area"])), data["snakes"]
                commands = mirror.commands_for(data)
            else:
                commands = None
        except (LookupError, TypeError, OverflowError) as error:
            raise ValueError(f"the server's data is not in the bot protocol: {error!r}") from None
        if commands is not None:
            ask("data", **key, move=commands)
            yield data
        time.sleep(_POLL)
