"""What a class's tournament or marking costs besides its games."""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from bench.measure import Row, in_fresh_processes
from snake_agents import evaluate
from snake_agents.evaluation.tournaments.schedule import draw_tables
from snake_agents.play.games import rollouts
from snake_agents.play.rollout import one_a_seat
from snake_agents.sources.parse import parse_agent
from snake_agents.sources.source import AgentSource

_PROCESSES = 5
_CIRCLES = 'def act(board):\n    return "left"\n'
#: By game, a file that hardly thinks, and the number of games to time.
_FILES = {
    "arena": (_CIRCLES, 2),
    "battle": (_CIRCLES, 10),
    "colony": (
        'def act(board):\n    return ("left", "up", "right", "down")[board.steps % 4]\n',
        3,
    ),
}


def _play(source: AgentSource, games: int, when_warm: Callable[[], object]) -> None:
    """Play in all four seats, as a tournament does. One game comes before `when_warm`."""
    for (number,), rollout in rollouts(one_a_seat([source] * 4), {}, 0, range(1 + games), True):
        rollout.run()
        assert not any(side.failures for side in rollout.sides)
        if number == 0:
            when_warm()


def _microseconds_a_move(game: str, code: str, games: int) -> float:
    began, moves, names = list[float](), list[object](), dict[str, Callable]()
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "quick.py")).write_text(code)
        _play(parse_agent(file, game, 1), games, lambda: began.append(time.perf_counter()))
        seconds = time.perf_counter() - began[0]

    def counted(board: object) -> object:
        moves.append(move := names["act"](board))
        return move

    exec(code, names)  # the same games in this process, to count their moves
    _play(parse_agent(counted, game), games, moves.clear)
    return 1e6 * seconds / len(moves)


def _moves() -> list[float]:
    return [_microseconds_a_move(game, *file) for game, file in _FILES.items()]


def _seconds_of(call: Callable[[], object]) -> float:
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def _seconds_a_table(entrants: int) -> float:
    tables = list[tuple]()
    seconds = _seconds_of(lambda: tables.extend(draw_tables(map(str, range(entrants)), 4)))
    return seconds / len(tables)


def _seconds_a_level(count: int) -> float:
    walls = np.random.default_rng(count).random((count, 12, 12)) < 0.05
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.txt") for number in range(count)]
        for file, level in zip(files, np.where(walls, "#", "."), strict=True):
            file.write_text("\n".join(map("".join, level)))
        return _seconds_of(lambda: evaluate("random", "grid", 1, level=files)) / count


def _growth() -> list[float]:
    _seconds_a_level(2)  # loads the kernels
    return [*map(_seconds_a_table, (30, 300)), *map(_seconds_a_level, (100, 1000))]


def seats() -> Iterator[Row]:
    for game, times in zip(_FILES, in_fresh_processes(_moves, _PROCESSES), strict=True):
        what, median = f"A file's move in the {game}, µs", float(np.median(times))
        yield Row(what, f"{median:.0f} µs", f"worst {times.max():.0f} µs", median, 40, False)


def growth() -> Iterator[Row]:
    times = 1e6 * in_fresh_processes(_growth, _PROCESSES).reshape(2, 2, -1)
    cases = (("a table among 300 entrants", "among 30"), ("a level in a list of 1,000", "of 100"))
    for (what, smaller), (few, many) in zip(cases, times, strict=True):
        ours = f"{np.median(many):.0f} µs, worst {many.max():.0f}"
        beside = f"{smaller}, {np.median(few):.0f} µs"
        yield Row(f"Cost of {what}", ours, beside, float(np.median(many / few)), 2, False)
