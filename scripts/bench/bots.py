"""How long a served Battlesnake bot takes to reply, with several games at once."""

import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import gymnasium as gym

from bench.measure import Row
from snake_agents.games.battle.web.client import Client
from snake_env.battle.board import DIRECTIONS

_GAMES, _TIMEOUT_MS, _SECONDS = 8, 200, 15


def _play(client: Client, seed: int) -> list[float]:
    """One game after another against `greedy`. It gives the seconds of each reply."""
    env: Any = gym.make("SnakeBattle-v0", actions="absolute")
    env.reset(seed=seed)
    waits, games, until = [], 0, time.perf_counter() + _SECONDS
    while time.perf_counter() < until:
        request = env.unwrapped.board.request(0, f"{seed}-{games}", _TIMEOUT_MS)
        reply = client.send("move", request, 10).result()
        waits.append(reply.seconds)
        if any(env.step(DIRECTIONS.index(reply.data["move"]))[2:4]):
            games += 1
            env.reset()
    return waits


def served() -> Iterator[Row]:
    gym.make("SnakeBattle-v0").reset()  # compiled before the clock runs
    for agent in ("flood", "minimax"):
        line = f"-m snake_agents serve battle --agent {agent} --port 0"
        with subprocess.Popen([sys.executable, *line.split()], stdout=subprocess.PIPE) as server:
            try:
                assert server.stdout
                client = Client(server.stdout.readline().split()[-1].decode(), _GAMES)
                with ThreadPoolExecutor(_GAMES) as pool:
                    games = pool.map(_play, [client] * _GAMES, range(_GAMES))
                    waits = [1000 * seconds for game in games for seconds in game]
                client.hang_up()
            finally:
                server.terminate()
        what = f"`{agent}` as a bot, {_GAMES} games at once: slowest reply, in timeouts"
        beside = (
            f"timeout {_TIMEOUT_MS} ms; median {statistics.median(waits):.1f} ms of {len(waits):,}"
        )
        yield Row(what, f"{max(waits):.0f} ms", beside, max(waits) / _TIMEOUT_MS, 1, False)
