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
    "An agent is a built-in one's name (greedy), a Python file (alice.py), a class or function in "
    "a file or module (bob.py:Planner), a run's folder, a saved model or a bot's URL."
)
MOVE_TIMEOUT = 1.0
_NEXT_SETTING = re.compile(r",?\s+(?=[\w.]+\s*=)")

Game = Annotated[
    str,
    typer.Argument(help="The game: grid, walls, battle, arena, colony, pursuit, or its ID."),
]
GameForSeveral = Annotated[
    str, typer.Argument(help="A game for several players: battle, arena, colony or pursuit.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Set an option of the game; `snake list` shows them. Repeat it to set several.",
    ),
]
Seed = Annotated[int, typer.Option(help="The same seed plays the same games.")]
Episodes = Annotated[int, typer.Option(help="How many games each agent plays for its score.")]
Sample = Annotated[
    bool | None,
    typer.Option(
        "--sample/--no-sample",
        help="Let policies draw each move from their odds, or make the likeliest one. By default "
        "a run plays in the way that did better in its training.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON, for a program.")]
Workers = Annotated[
    int | None,
    typer.Option(help="How many processes share the work. By default there is one for each core."),
]
Resume = Annotated[
    bool,
    typer.Option(
        "--resume",
        help="Go on with the last command in --out. Results that came from your own code are then "
        "reused too, unless its files have changed.",
    ),
]
Ray = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Do the work on the Ray cluster at ADDRESS.")
]
MoveTimeout = Annotated[
    float,
    typer.Option(
        min=0,
        metavar="SECONDS",
        help="How long an agent file may think about one move. With 0 there is no limit and no "
        "guard, so that a debugger works.",
    ),
]
Trust = Annotated[
    bool,
    typer.Option(
        "--trust",
        help="Run the code in someone else's run or model, which can do all that you can.",
    ),
]


def examples(*commands: str) -> str:
    """The end of a command's help. The backspace keeps Typer from joining the lines."""
    return "\n  ".join(["\b\nExamples:", *commands])


def deterministic(sample: bool | None) -> bool | None:
    return None if sample is None else not sample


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
