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
    print_json,
    working,
)
from snake_agents.cli.learning import ALGOS, Device
from snake_agents.cli.sweep import Scores, raise_failures, tell_reused, tell_saved
from snake_agents.support.files import check_output
from snake_agents.support.options import parse_settings
from snake_env.support.checks import BadValue

app = typer.Typer()


@app.command()
def bench(
    algos: Annotated[
        list[str] | None,
        typer.Option(
            "--algo",
            help=f"{ALGOS} Or your function from a task to an agent, as mine.py:train. Repeatable.",
        ),
    ] = None,
    agents: Annotated[
        list[str] | None,
        typer.Option(
            "--agent", metavar="AGENT", help=f"{AGENT_HELP} It is not trained. Repeatable."
        ),
    ] = None,
    seeds: Annotated[int, typer.Option(help="Runs for each task.")] = 3,
    tasks: Annotated[
        list[str] | None,
        typer.Option("--task", help="Only this task, such as mazes. Repeatable."),
    ] = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="A trial, with a twentieth of the steps.")
    ] = False,
    episodes: Annotated[
        int | None, typer.Option(help="For each run and setting; by default 100, or 30 if quick.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="A setting, as recipe.frames=4. Repeatable."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="The folder for the results; by default runs/bench.")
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
    """Train on the suite's tasks, test on settings that are held out, and compare the methods."""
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
