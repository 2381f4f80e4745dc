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
    examples,
    game_options,
    print_json,
    working,
)
from snake_agents.profiles.algorithms import ALGORITHMS
from snake_agents.support.trust import trusting
from snake_env.support.checks import BadValue

app = typer.Typer()

ALGOS = f"The algorithm is one of {', '.join(ALGORITHMS)}. By default it is ppo."
Algo = Annotated[str | None, typer.Option(help=ALGOS)]
Device = Annotated[str, typer.Option(help="The device on which torch trains, such as cuda.")]
Steps = Annotated[int | None, typer.Option(help="Train for this many steps of the game.")]
Minutes = Annotated[
    float | None, typer.Option(help="Train for this many minutes, in place of --steps.")
]
SelfPlay = Annotated[
    bool, typer.Option("--self-play", help="Train against the policy's own earlier versions.")
]
Settings = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Set an option of the game, or a setting of the training such as "
        "recipe.learning_rate=0.001. Repeat it to set several.",
    ),
]


@app.command(
    epilog=examples(
        "snake train grid --out runs/first",
        "snake train grid --algo dqn --steps 500000 --set size=8",
    )
)
def train(
    context: typer.Context,
    game: Game,
    run: Annotated[Path | None, typer.Argument(hidden=True)] = None,
    algo: Algo = None,
    init: Annotated[
        str | None,
        typer.Option(
            metavar="POLICY",
            help="Start from the weights of this run, .zip or .npz, or of the shipped ppo. Its "
            "algorithm and options are then the defaults.",
        ),
    ] = None,
    steps: Steps = None,
    minutes: Minutes = None,
    out: Annotated[
        Path | None,
        typer.Option(help="Save the run in this folder. By default it is a new one under runs/."),
    ] = None,
    resume: Annotated[
        bool,
        typer.Option(
            "--resume", help="Go on with an earlier run. Give its folder in place of the game."
        ),
    ] = False,
    self_play: SelfPlay = False,
    pool: Annotated[
        list[str] | None,
        typer.Option(
            metavar="AGENT",
            help="Train against this agent in some of the episodes. Repeat it for more.",
        ),
    ] = None,
    tensorboard: Annotated[
        bool,
        typer.Option("--tensorboard", help="Write logs for TensorBoard into the run's folder."),
    ] = False,
    episodes: Episodes = 100,
    seed: Annotated[
        int | None, typer.Option(help="The same seed trains the same policy. By default it is 0.")
    ] = None,
    settings: Settings = None,
    device: Device = "cpu",
    trust: Trust = False,
    as_json: AsJson = False,
) -> None:
    """Train a policy and rank it beside built-in agents.

    The policy is saved with its learning curve in a folder, called a run, which other commands take
    as an agent. Ctrl-C saves it too.
    """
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
            options = plan.with_pool(game, game_options(game, settings, "recipe"), pool or None)
            asked = {"algo": algo, "seed": seed, "self_play": self_play or None, "init": init}
            plan.check_agrees(folder, game, asked, options)
            trainer.resume(folder, **how)
        else:
            options = game_options(game, settings, "recipe") | {"pool": pool or None}
            folder = trainer.train(
                game,
                algo,
                init=init,
                seed=seed or 0,
                out=out,
                self_play=self_play,
                **how,
                **options,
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
