"""The `snake` command."""

import sys

from snake_agents.cli.commands import app


def main() -> None:
    try:
        app(prog_name="snake")
    except (ValueError, TypeError, OSError, ModuleNotFoundError) as error:
        sys.exit(f"snake: {' '.join(str(error).split())}")
