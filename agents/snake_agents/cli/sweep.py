"""`snake sweep`."""

from pathlib import Path
from typing import Annotated

import typer

from snake_agents.cli.arguments import (
    AsJson,
    Episodes,
    Game,
    Ray,
    Resume,
    Trust,
    Workers,
    examples,
    game_options,
    print_json,
    working,
)
from snake_agents.cli.learning import Algo, Device, Minutes, SelfPlay, Settings, Steps
from snake_agents.support.files import check_output
from snake_agents.support.options import parse_grid
from snake_env.engine.registry import find_game

app = typer.Typer()

Scores = Annotated[
    Path | None, typer.Option("--csv", help="Write a copy of the folder's scores.csv to this file.")
]


def tell_saved(folder: str) -> None:
    typer.echo(f"Saved {folder}", err=True)


def tell_reused(reused: int, out: Path) -> None:
    typer.echo(f"Reused {reused:,} {'run' if reused == 1 else 'runs'} from {out}", err=True)


def raise_failures(failures: dict[str, str]) -> None:
    if failures:
        folder, why = next(iter(failures.items()))
        raise OSError(f"{len(failures)} runs failed, and a rerun tries them again; {folder}: {why}")


@app.command(epilog=examples("snake sweep grid --vary algo=ppo,dqn --set size=8"))
def sweep(
    game: Game,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=A,B,...",
            help="Try each of these values for algo, or for a key of --set. Repeat it to try every "
            "combination.",
        ),
    ] = None,
    seeds: Annotated[int, typer.Option(help="How many times to train each combination.")] = 3,
    algo: Algo = None,
    steps: Steps = None,
    minutes: Minutes = None,
    self_play: SelfPlay = False,
    out: Annotated[
        Path | None,
        typer.Option(help="Keep the runs in this folder. By default it is runs/sweep-GAME."),
    ] = None,
    resume: Resume = False,
    csv: Scores = None,
    episodes: Episodes = 100,
    seed: Annotated[
        int,
        typer.Option(help="The seed of the first training, and of the games that score each run."),
    ] = 0,
    settings: Settings = None,
    workers: Workers = None,
    ray: Ray = None,
    device: Device = "cpu",
    trust: Trust = False,
    as_json: AsJson = False,
) -> None:
    """Train with several settings, and rank them.

    Each is trained on several seeds. A later sweep into the same folder reuses finished runs.
    """
    from snake_agents.support.tables import print_tables
    from snake_agents.training.experiments import sweeps

    fixed = {"algo": algo or "ppo", "self_play": self_play}
    out = out or Path("runs", f"sweep-{find_game(game).name}")
    if csv:
        check_output(csv, (".csv",))
    with working("Training and scoring"):
        result = sweeps.sweep(
            game,
            parse_grid(vary or []),
            out,
            steps=steps,
            minutes=minutes,
            fixed=fixed | game_options(game, settings, "recipe"),
            seeds=seeds,
            seed=seed,
            episodes=episodes,
            resume=resume,
            workers=workers,
            ray=ray,
            device=device,
            trust=trust,
            on_run=tell_saved,
        )
    if as_json:
        rows = [row.as_data() for row in result.rows]
        print_json({"rows": rows, "failures": result.failures, "reused": result.reused})
    else:
        print_tables(result.tables())
    tell_reused(result.reused, out)
    if csv and result.rows:
        result.write_csv(csv)
    raise_failures(result.failures)
