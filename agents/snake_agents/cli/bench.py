"""`snake bench`."""

from pathlib import Path
from typing import Annotated

import typer

from snake_agents.cli.arguments import (
    AGENT_HELP,
    MOVE_TIMEOUT,
    AsJson,
    MoveTimeout,
    Ray,
    Resume,
    Trust,
    Workers,
    examples,
    print_json,
    working,
)
from snake_agents.cli.learning import ALGOS, Device
from snake_agents.cli.sweep import Scores, raise_failures, tell_reused, tell_saved
from snake_agents.support.files import check_output
from snake_agents.support.options import parse_settings
from snake_env.support.checks import BadValue

app = typer.Typer()


@app.command(epilog=examples("snake bench --quick --algo ppo --agent astar"))
def bench(
    algos: Annotated[
        list[str] | None,
        typer.Option(
            "--algo",
            help=f"{ALGOS} It can also be your own function that takes a task and returns an "
            "agent, such as mine.py:train. Repeat it to compare several.",
        ),
    ] = None,
    agents: Annotated[
        list[str] | None,
        typer.Option(
            "--agent",
            metavar="AGENT",
            help=f"Score this agent as it is, with no training. Repeat it for more. {AGENT_HELP}",
        ),
    ] = None,
    seeds: Annotated[int, typer.Option(help="How many times to train on each task.")] = 3,
    tasks: Annotated[
        list[str] | None,
        typer.Option("--task", help="Run only this task, such as mazes. Repeat it for more."),
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Make a trial run, with a twentieth of the steps.")
    ] = False,
    episodes: Annotated[
        int | None,
        typer.Option(
            help="How many games score each run. By default it is 100, or 30 with --quick."
        ),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="Change a setting of the training, such as recipe.frames=4. Repeat it for more.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="Keep the results in this folder. By default it is runs/bench."),
    ] = None,
    resume: Resume = False,
    csv: Scores = None,
    workers: Workers = None,
    ray: Ray = None,
    device: Device = "cpu",
    move_timeout: MoveTimeout = MOVE_TIMEOUT,
    trust: Trust = False,
    as_json: AsJson = False,
) -> None:
    """Compare learning methods on a fixed suite of tasks.

    Each method trains on each task, and is then tested in settings that it has not seen.
    """
    from snake_agents.evaluation.csv_files import SCORES
    from snake_agents.evaluation.suite.results import PICTURE
    from snake_agents.support.tables import print_tables
    from snake_agents.training.experiments import benchmark

    options = parse_settings(settings or [])
    recipe = options.pop("recipe", {})
    if options or not isinstance(recipe, dict):
        raise BadValue("a game's options belong to the task; --set takes only recipe.NAME=VALUE")
    if csv:
        check_output(csv, (".csv",))
    if not (algos or agents):
        algos = ["ppo"]
    out = out or benchmark.default_folder(quick)
    with working("Training and scoring"):
        results = benchmark.bench(
            *(algos or []),
            agents=agents or [],
            out=out,
            tasks=tasks,
            seeds=seeds,
            quick=quick,
            episodes=episodes,
            recipe=recipe,
            resume=resume,
            workers=workers,
            ray=ray,
            device=device,
            move_timeout=move_timeout,
            trust=trust,
            on_run=tell_saved,
        )
    files = {"csv": str(csv or out / SCORES), "plot": str(out / PICTURE)}
    if as_json:
        extras = {"failures": results.failures, "reused": results.reused}
        print_json(results.as_data() | files | extras)
    else:
        print_tables(results.tables())
    tell_reused(results.reused, out)
    if csv:
        results.write_csv(csv)
    typer.echo(f"Saved the scores in {files['csv']}, and the plot in {files['plot']}", err=True)
    raise_failures(results.failures)
