"""`snake train`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from snake_agents.cli import head_start
from snake_agents.cli.arguments import (
    AsJson,
    Episodes,
    Game,
    Trust,
    default_agents,
    game_options,
    print_json,
    working,
)
from snake_agents.profiles.algorithms import ALGORITHMS
from snake_agents.support.trust import trusting
from snake_env.support.checks import BadValue

app = typer.Typer()

ALGOS = f"One of {', '.join(ALGORITHMS)}; by default ppo."
Algo = Annotated[str | None, typer.Option(help=ALGOS)]
Device = Annotated[str, typer.Option(help="Where torch trains the net, such as cuda.")]
Steps = Annotated[int | None, typer.Option(help="Train for this many steps.")]
Minutes = Annotated[float | None, typer.Option(help="Or train for this long.")]
SelfPlay = Annotated[bool, typer.Option("--self-play", help="Play against its own past versions.")]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="A game option (size=20), or a setting (recipe.learning_rate=0.001). Repeatable.",
    ),
]


@app.command()
def train(
    context: typer.Context,
    game: Game,
    run: Annotated[Path | None, typer.Argument(hidden=True)] = None,
    algo: Algo = None,
    steps: Steps = None,
    minutes: Minutes = None,
    out: Annotated[
        Path | None, typer.Option(help="The run's folder; by default a new one under runs/.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with a run: snake train --resume FOLDER.")
    ] = False,
    self_play: SelfPlay = False,
    tensorboard: Annotated[
        bool, typer.Option("--tensorboard", help="Log to FOLDER/tensorboard.")
    ] = False,
    episodes: Episodes = 100,
    seed: Annotated[int | None, typer.Option(help="Decides the training; by default 0.")] = None,
    settings: Settings = None,
    device: Device = "cpu",
    trust: Trust = False,
    as_json: AsJson = False,
) -> None:
    """Train a policy, save it as a run, and rank it beside baselines."""
    if not resume:
        context.with_resource(head_start.for_training(game))
    from snake_agents.evaluation.episodes import check_episodes
    from snake_agents.evaluation.ranking import rank
    from snake_agents.evaluation.report_tables import ranking_tables
    from snake_agents.sources.parse import parse_agent
    from snake_agents.storage import runs
    from snake_agents.support.tables import print_tables
    from snake_agents.training import plan, trainer
    from snake_agents.training.held_out import BEST

    check_episodes(episodes)
    how: dict[str, Any] = {"steps": steps, "minutes": minutes}
    how |= {"tensorboard": tensorboard, "device": device}
    if run and not resume:
        raise BadValue(
            f"{run} is one argument too many; a run's folder goes with --out or --resume"
        )
    with trusting(trust):
        if resume:
            folder = run or out or Path(game)
            game = game if run or out else runs.read_record(folder)["env_id"]
            options = game_options(game, settings, "recipe")
            plan.check_agrees(folder, game, algo, seed, self_play, options)
            trainer.resume(folder, **how)
        else:
            options = game_options(game, settings, "recipe")
            folder = trainer.train(
                game, algo or "ppo", seed=seed or 0, out=out, self_play=self_play, **how, **options
            )
        typer.echo(f"Saved the run in {folder}", err=True)
        record = runs.read_record(folder)
        with working("Ranking it"):
            source = parse_agent(folder, game)
            ranking = rank(game, [source, *default_agents(game)], episodes, seed or 0, {})
            best, at = str(folder / BEST), record[BEST]["steps"]
            if at < record["steps"]:
                report = rank(game, [folder / BEST], episodes, seed or 0, {}).reports[best]
            else:
                report = ranking.reports[source.name]
    if as_json:
        about_best = {"run": best, "steps": at, **report.summary()}
        print_json({"run": str(folder), BEST: about_best, **ranking.as_data()})
        return
    print_tables(ranking_tables(ranking))
    if at < record["steps"]:
        typer.echo(f"The checkpoint {best}, of step {at:,}, scores {report.mean_score:.1f}.")
