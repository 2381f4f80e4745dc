"""What the subcommands share."""

import contextlib
import json
import os
import re
import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from snake_agents.support.options import Options, parse_settings
from snake_env.engine.registry import game_type
from snake_env.support.checks import BadValue
from snake_env.support.waits import waiting_for

AGENT_HELP = (
    "A name (astar, astar:heuristic=euclidean), a file (alice.py, bob.py:Planner), "
    "package.module:Name, a run's folder, a saved model or a bot's URL."
)
MOVE_TIMEOUT = 1.0
_NEXT_SETTING = re.compile(r",?\s+(?=[\w.]+\s*=)")

Game = Annotated[str, typer.Argument(help="A game's ID or short name, such as grid.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A game option, such as size=20. Repeatable."),
]
Seed = Annotated[int, typer.Option(help="Decides the games played.")]
Episodes = Annotated[int, typer.Option(help="Episodes that each agent plays for the table.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else, on stdout.")]
Workers = Annotated[int | None, typer.Option(help="Processes; by default one for each core.")]
Resume = Annotated[
    bool,
    typer.Option(
        "--resume",
        help="Continue the last command in --out: reuse its results that involve your code too.",
    ),
]
Ray = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster.")]
MoveTimeout = Annotated[
    float,
    typer.Option(
        min=0,
        metavar="SECONDS",
        help="The time for one move of an agent file. 0 runs files unguarded, as for a debugger.",
    ),
]
Trust = Annotated[
    bool, typer.Option("--trust", help="Let runs and models run the code that they hold or name.")
]


def default_agents(game: str) -> tuple[str, ...]:
    """The baselines that a run is ranked beside. The first is the default agent to watch."""
    from snake_agents.profiles.registry import profile_of

    return profile_of(game).baselines


def game_options(game: str, settings: list[str] | None, *also: str) -> Options:
    """Parse `--set`. Refuses a key, such as `seed`, that is neither an option nor in `also`."""
    options = parse_settings(settings or [])
    game_type(game).check_option_names([key for key in options if key not in also])
    return options


def board_options(game: str, settings: list[str] | None, boards: list[str] | None) -> list[Options]:
    """Parse each `--board`, whose options win over those of `--set`."""
    parsed = list[Options]()
    for board in boards or ["default"]:
        own = [] if board.strip().lower() == "default" else _NEXT_SETTING.split(board.strip())
        if (options := game_options(game, [*(settings or []), *own])) in parsed:
            raise BadValue(f"the board {board!r} is given twice")
        parsed.append(options)
    return parsed


def print_json(data: object) -> None:
    typer.echo(json.dumps(data, indent=1))


@contextlib.contextmanager
def working(what: str) -> Iterator[None]:
    """A spinner, where stderr is a terminal. What users' code prints meanwhile goes to stderr."""
    from rich.console import Console

    results = sys.stdout
    results.flush()
    console = Console(stderr=True)
    with (
        console.status(what) if console.is_terminal else waiting_for(what.lower()),
        contextlib.redirect_stdout(sys.stderr),
    ):
        stdout = os.dup(1)
        os.dup2(2, 1)  # for compiled code and child processes
        try:
            yield
        finally:
            results.flush()
            os.dup2(stdout, 1)
            os.close(stdout)
