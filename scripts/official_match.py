"""Plays games between Battlesnake bots with the official `battlesnake` command, and counts them.

    python scripts/official_match.py http://127.0.0.1:8000 http://127.0.0.1:8001 --games 200

Give the URL of a running bot for each snake. What follows `--` goes to `battlesnake play`.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple


class Game(NamedTuple):
    #: A bot's place among the URLs; None after a draw.
    winner: int | None
    turns: int
    #: For each bot, the milliseconds of its replies, but for that of its last move.
    latencies: list[list[int]]
    #: How often the engine got a late or bad reply, or none.
    complaints: int


def play(command: list[str], urls: list[str], seed: int, folder: Path) -> Game:
    log = folder / f"{seed}.jsonl"
    seats = [word for place, url in enumerate(urls) for word in ("-n", str(place), "-u", url)]
    ran = subprocess.run(
        [*command, *seats, "-r", str(seed), "-o", log], capture_output=True, text=True
    )
    if ran.returncode:
        sys.exit(ran.stderr)
    _, *turns, result = map(json.loads, log.read_text("utf-8").splitlines())
    latencies: list[list[int]] = [[] for _ in urls]
    for turn in turns[1:]:
        for snake in turn["board"]["snakes"]:
            latencies[int(snake["name"])].append(int(snake["latency"]))
    winner = int(result["winnerName"]) if result["winnerName"] else None
    return Game(winner, turns[-1]["turn"], latencies, ran.stderr.count("WARN"))


def report(games: list[Game], urls: list[str], timeout: int) -> None:
    wins = Counter(game.winner for game in games)
    print("\n| Bot | Wins | Replies | Median ms | Late |\n|---|---|---|---|---|")
    for place, url in enumerate(urls):
        times = sorted(latency for game in games for latency in game.latencies[place])
        median, late = (
            times[len(times) // 2] if times else "",
            sum(latency >= timeout for latency in times),
        )
        print(f"| {url} | {wins[place]} | {len(times)} | {median} | {late} |")
    turns, complaints = sum(game.turns for game in games), sum(game.complaints for game in games)
    print(f"\n{len(games)} games, {wins[None]} draws, {turns / len(games):.0f} turns a game")
    print(f"{complaints} warnings from the engine")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("urls", nargs="+", metavar="URL")
    parser.add_argument("--games", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1, help="that of the first game")
    parser.add_argument("--timeout", type=int, default=500, help="milliseconds for a move")
    parser.add_argument("--at-once", type=int, default=1, help="games that run side by side")
    parser.add_argument("--engine", default="battlesnake", help="the official command")
    parser.add_argument("--logs", type=Path, help="a folder in which to keep each game's log")
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    given = parser.parse_args(sys.argv[1:split])
    if min(given.games, given.at_once) < 1:
        parser.error("--games and --at-once must be at least 1")
    command = [given.engine, "play", "-t", str(given.timeout), *sys.argv[split + 1 :]]
    seeds, games = range(given.seed, given.seed + given.games), []
    with tempfile.TemporaryDirectory() as spare, ThreadPoolExecutor(given.at_once) as pool:
        folder = given.logs or Path(spare)
        folder.mkdir(parents=True, exist_ok=True)
        played = pool.map(lambda seed: play(command, given.urls, seed, folder), seeds)
        for seed, game in zip(seeds, played, strict=True):
            result = "a draw" if game.winner is None else f"{given.urls[game.winner]} won"
            print(
                f"seed {seed}: {result} on turn {game.turns}, {game.complaints} warnings",
                flush=True,
            )
            games.append(game)
    report(games, given.urls, given.timeout)


if __name__ == "__main__":
    main()
