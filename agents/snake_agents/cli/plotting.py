"""`snake plot`."""

from pathlib import Path
from typing import Annotated

import typer

from snake_agents.cli.arguments import Episodes, Trust, default_agents, examples, working
from snake_agents.support import files
from snake_agents.support.trust import trusting
from snake_env.support.checks import BadValue

app = typer.Typer()


@app.command(epilog=examples("snake plot runs/first --agent astar --out curve.png"))
def plot(
    runs: Annotated[
        list[Path], typer.Argument(help="The folders to draw: runs and sweeps, or else benches.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(
            help="The .png, .svg or .pdf file to write. By default it is a new curves-N.png."
        ),
    ] = None,
    agents: Annotated[
        list[str] | None,
        typer.Option(
            "--agent",
            metavar="AGENT",
            help="Draw this agent's score as a level line. Repeat it for more.",
        ),
    ] = None,
    episodes: Episodes = 100,
    trust: Trust = False,
) -> None:
    """Draw the learning curves of runs in one picture.

    The seeds of one setting in a sweep are drawn as one curve, with a band round it.
    """
    from snake_agents.evaluation.plots import KINDS
    from snake_agents.evaluation.suite.picture import plot_results
    from snake_agents.evaluation.suite.results import INDEX, Results

    path = files.check_output(out or files.first_free("curves", ".png"), KINDS)
    benches = [folder for folder in runs if (folder / INDEX).is_file()]
    if not benches:
        with trusting(trust):
            _plot_runs(runs, agents, episodes, path)
    elif agents or benches != runs:
        raise BadValue(f"{benches[0]} is a bench, which is plotted only with other benches")
    else:
        plot_results(Results.load(*dict.fromkeys(benches)), path)
    typer.echo(f"Saved the plot in {path}", err=True)


def _plot_runs(folders: list[Path], agents: list[str] | None, episodes: int, path: Path) -> None:
    from snake_agents.evaluation.config import DifferentConfigs, config_for
    from snake_agents.evaluation.plots import curves_of, plot_curves
    from snake_agents.evaluation.ranking import rank
    from snake_agents.sources.parse import parse_agent
    from snake_agents.storage.runs import read_record
    from snake_agents.training.experiments import sweeps
    from snake_agents.training.plan import differences

    alone = [folder for folder in folders if not (folder / sweeps.INDEX).is_file()]
    groups = {
        " ".join([str(run), *(f"{key}={value}" for key, value in own.items())]): [run]
        for run, own in zip(alone, differences(list(map(read_record, alone))), strict=True)
    }
    for folder in folders:
        if folder not in alone:
            for name, group in sweeps.finished_runs(folder).items():
                groups[f"{folder}: {name}" if len(folders) > 1 else name] = group
    records = {run: read_record(run) for group in groups.values() for run in group}
    env_id, *others = sorted({record["env_id"] for record in records.values()})
    if others:
        raise BadValue(f"these runs are of different games, {env_id} and {others[0]}")
    firsts = [parse_agent(group[0], env_id) for group in groups.values()]
    rival, *other_rivals = {record.get("rival") for record in records.values()}
    if other_rivals:
        raise BadValue("self-play's curves are measured against other opponents; plot them apart")
    try:
        options = config_for(
            env_id, firsts, {"opponents": rival} if rival else {}, "plot them apart"
        )
        with working("Playing the baselines"):
            reports = rank(env_id, agents or default_agents(env_id), episodes, 0, options).reports
    except DifferentConfigs:
        if alone or agents:
            raise
        reports = {}  # the sweep varies the game's options, so no baseline has one score
    curves = curves_of({name: [records[run] for run in group] for name, group in groups.items()})
    plot_curves(curves, {name: report.mean_score for name, report in reports.items()}, env_id, path)
