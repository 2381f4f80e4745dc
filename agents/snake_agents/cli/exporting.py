"""`snake export`."""

from pathlib import Path
from typing import Annotated

import typer

from snake_agents.cli.arguments import Settings, Trust, examples
from snake_agents.support.options import parse_settings
from snake_env.support import checks

app = typer.Typer()


@app.command(epilog=examples("snake export runs/first --out first.npz"))
def export(
    run: Annotated[Path, typer.Argument(help="A run's folder, or a zip that SB3 saved.")],
    out: Annotated[
        Path, typer.Option(help="The file to write: .onnx for ONNX, or .npz for plain weights.")
    ],
    game: Annotated[
        str | None, typer.Option(help="Which game a zip plays. A run knows its own.")
    ] = None,
    settings: Settings = None,
    trust: Trust = False,
) -> None:
    """Save a trained policy as a file that needs no torch."""
    from snake_agents.training.exporting import export

    options = parse_settings(settings or [])
    if taken := options.keys() & {"model", "out", "env_id", "trust"}:
        raise checks.BadValue(f"{min(taken)} is no option of a game")
    typer.echo(f"Wrote {export(run, out, game, trust=trust, **options)}")
