"""The `snake` command. Each subcommand imports what it needs when it runs, so --help is quick."""

import sys

import typer

from snake_agents.cli import exporting, judging, learning, showing

app = typer.Typer(
    help="Snake games for reinforcement learning.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for group in (judging, learning, exporting, showing):
    app.add_typer(group.app)


def main() -> None:
    try:
        app(prog_name="snake")
    except (ValueError, TypeError, OSError, ModuleNotFoundError) as error:
        sys.exit(f"snake: {' '.join(str(error).split())}")
