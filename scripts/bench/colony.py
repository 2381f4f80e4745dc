"""The colony's speed with a view made for every snake, and its server under load."""

import asyncio
import json
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np

import snake_env
from bench.measure import Row, batch_rate, best_rate, per_second, rate

_BOTS, _POLL, _SECONDS, _TICK = 100, 0.05, 20, 0.15


def snake_rate(boards: int) -> float:
    """Only living snakes count. Random ones die out, so 80 start, and about 40 are alive."""
    crowd = snake_env.crowd_env("SnakeColony-v0", boards, threads=1, snakes=20)
    actions, rows = np.random.default_rng(0).integers(5, size=2**18), len(crowd.reset(seed=0)[0])

    def run() -> int:
        nonlocal rows
        steps = 0
        for start in range(0, 2**17, 2**8):
            views, _, terminated, _, _ = crowd.step(actions[start : start + rows])
            rows = len(views)
            steps += rows - int(np.count_nonzero(terminated))
        return steps

    return rate(run)


def speeds() -> Iterator[Row]:
    ours, text = best_rate(snake_rate, (32, 48, 64, 128))
    peer = batch_rate(gym.make_vec("CartPole-v1", 1024), 2)
    yield Row(
        "Colony, `crowd_env`, one core",
        text,
        f"1,024 CartPoles {per_second(peer)}",
        ours / peer,
        1.7,
    )


async def _get(connection: Any, path: str) -> bytes:
    reader, writer = connection
    writer.write(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
    length: Any = re.search(rb"content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))
    return await reader.readexactly(int(length[1]))


async def _bot(port: int, number: int, reconnects: bool, waits: list[float]) -> None:
    connection = await asyncio.open_connection("127.0.0.1", port)
    path = f"/game/?user=Bot{number}"
    path += "&session=" + json.loads(await _get(connection, path))["session"]
    began = time.perf_counter()
    for poll in range(round(_SECONDS / _POLL)):
        await asyncio.sleep(began + poll * _POLL - time.perf_counter())
        asked = time.perf_counter()
        if reconnects:
            connection[1].close()
            connection = await asyncio.open_connection("127.0.0.1", port)
        reply = await _get(connection, f"{path}&move={'urdl/'[(number + poll // 9) % 5] * 4}")
        assert reply.startswith(b'{"answer":"Sent game data."')
        waits.append(time.perf_counter() - asked)
    connection[1].close()


async def _load(port: int, reconnects: bool) -> Row:
    waits: list[float] = []
    began = time.perf_counter()
    await asyncio.gather(*(_bot(port, number, reconnects, waits) for number in range(_BOTS)))
    polls = len(waits) / (time.perf_counter() - began)
    connection = await asyncio.open_connection("127.0.0.1", port)
    delay = json.loads(await _get(connection, "/board"))["worst_delay"]
    connection[1].close()
    how = ", a connection a poll" if reconnects else ""
    what = f"Server, {_BOTS} bots{how}: latest tick, in ticks"
    beside = (
        f"{polls:,.0f} polls/s, 99% within {1e3 * statistics.quantiles(waits, n=100)[-1]:.0f} ms"
    )
    return Row(what, f"{1e3 * delay:.1f} ms", beside, delay / _TICK, 0.1, False)


def server_load() -> Iterator[Row]:
    command = [sys.executable, "-m", "snake_agents", "serve", "--port", "0"]
    for reconnects in (False, True):
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                port = int(server.stdout.readline().strip("/\n").rpartition(":")[2])
                yield asyncio.run(_load(port, reconnects))
            finally:
                server.terminate()
