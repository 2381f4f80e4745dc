"""`snake export`."""

from pathlib import Path
from typing import Annotated

import typer

from snake_agents.cli.arguments import Settings, Trust
from snake_agents.support.options import parse_settings
from snake_env.support import checks

app = typer.Typer()


@app.command()
def export(
    run: Annotated[Path, typer.Argument(help="A run's folder, or an SB3 zip.")],
    out: Annotated[Path, typer.Option(help="A file that ends in .onnx or .npz.")],
    game: Annotated[str | None, typer.Option(help="The game of a zip that is in no run.")] = None,
    settings: Settings = None,
    trust: Trust = False,
) -> None:
    """Write a trained policy as ONNX, or as plain weights that play without torch."""
    from snake_agents.training.exporting import export

    options = parse_settings(settings or [])
    if taken := options.keys() & {"model", "out", "env_id", "trust"}:
        raise checks.BadValue(f"{min(taken)} is no option of a game")
    typer.echo(f"Wrote {export(run, out, game, trust=trust, **options)}")
