"""The `snake` command. Each subcommand imports what it needs when it runs, so --help is quick."""

import io
import sys
from typing import Annotated

import typer

from snake_agents.cli import (
    bench,
    exporting,
    judging,
    learning,
    plotting,
    serving,
    showing,
    sweep,
    tournament,
)
from snake_agents.cli.arguments import examples
from snake_agents.cli.interrupts import answering_ctrl_c
from snake_agents.cli.repeats import NoRepeats
from snake_agents.cli.waiting import telling_notices, telling_waits
from snake_agents.support.encoding import STAND_INS
from snake_agents.support.garbage import collect_seldom
from snake_env.support import checks
from snake_env.support.caller import running_command

app = typer.Typer(
    cls=NoRepeats,
    epilog=examples("snake list grid", "snake eval --help"),
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    # Typer's tables give each flag a type, which reads as if it took a value.
    rich_markup_mode=None,
)
for group in (judging, tournament, learning, sweep, plotting, bench, exporting, showing, serving):
    app.add_typer(group.app)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        typer.echo(f"snake-gymnasium {version('snake-gymnasium')}")
        raise typer.Exit


@app.callback()
def _snake(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version and exit.")
    ] = False,
) -> None:
    """Play snake games, and train and compare agents that play them."""


def main() -> None:
    """Run the command. Bad input gets one line, and anything else keeps its traceback."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=STAND_INS)
    collect_seldom()
    try:
        with running_command(), answering_ctrl_c(), telling_waits(), telling_notices():
            app(prog_name="snake")
    except Exception as error:
        if not isinstance(error, checks.BadInput | OSError):
            raise
        sys.exit(f"snake: {' '.join(checks.shortened(str(error)).split())}")
