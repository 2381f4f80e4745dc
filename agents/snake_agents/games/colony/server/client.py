"""Plays any colony agent against a server, ours or the original."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException
from typing import Any
from urllib.parse import urlencode, urlsplit
from urllib.request import urlopen

import numpy as np

from snake_agents.games.colony.server.mirror import Mirror, SentData
from snake_agents.sources.source import AgentLike
from snake_env.support.checks import BadValue

#: The original server sends no data within 50 ms of its last reply. Its timer can run late.
PAUSE = 0.055
_TOO_SOON, _MOST_TRIES = "Between request", 20
_TIMEOUT, _MAX_REPLY = 10, 2**24


class Connection:
    def __init__(self, url: str) -> None:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise BadValue(f"a server's URL is like http://127.0.0.1:8000, not {url!r}")
        root = parts.path.rstrip("/").removesuffix("/game")
        self._address, self._free_at = f"{parts.scheme}://{parts.netloc}{root}/game/", 0.0

    def ask(self, wanted: str, **query: str) -> Any:
        """Send the query, again if it came too soon, and return the reply's entry `wanted`."""
        reply = self._get(query)
        for _ in range(_MOST_TRIES):
            if not str(reply.get("answer")).startswith(_TOO_SOON):
                break
            query.pop("move", None)  # it has been stored, and a split must not be made twice
            reply = self._get(query)
        if wanted not in reply:
            answer = str(reply.get("answer"))
            raise BadValue(
                f"the server refused: {answer if answer.isprintable() else ascii(answer)}"
            )
        return reply[wanted]

    def _get(self, query: dict[str, str]) -> dict[str, object]:
        time.sleep(max(self._free_at - time.monotonic(), 0))
        try:
            with urlopen(f"{self._address}?{urlencode(query, safe='/')}", timeout=_TIMEOUT) as sent:
                return dict(json.loads(sent.read(_MAX_REPLY)))
        except (OSError, HTTPException, TypeError, ValueError, RecursionError) as error:
            raise OSError(f"no colony server answers at {self._address}: {error}") from None
        finally:
            self._free_at = time.monotonic() + PAUSE


def play(url: str, agent: AgentLike, name: str) -> Iterator[SentData]:
    """Join the server at `url` and play, yielding the data of each tick."""
    server = Connection(url)
    # A bad agent is named, and a good one compiled, before it joins.
    Mirror(agent, (66, 66)).controller.close()
    key = {"user": name, "session": server.ask("session", user=name), "energe": "exact"}
    data: SentData = server.ask("data", **key)
    with _reading_data():
        width, height = np.shape(data["area"])
    mirror, snakes = Mirror(agent, (width, height)), None
    while True:
        with _reading_data():
            is_new, snakes = data["snakes"] != snakes, data["snakes"]
            if is_new:
                mirror.copy(data)
        played, data = data, server.ask("data", **key, move=mirror.commands() if is_new else "")
        if is_new:
            yield played


@contextmanager
def _reading_data() -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, OverflowError) as error:
        raise BadValue(f"the server's data is not in the bot protocol: {error!r}") from None
