"""`snake train`, `sweep` and `plot`."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from snake_agents.cli import head_start
from snake_agents.cli.arguments import (
    AsJson,
    Episodes,
    Game,
    Ray,
    Seed,
    Trust,
    Workers,
    game_options,
    print_json,
    usual_agents,
    working,
)

app = typer.Typer()

ALGOS = "ppo (the default), maskable-ppo, recurrent-ppo, a2c, dqn, qr-dqn, sac or neural."
Algo = Annotated[str | None, typer.Option(help=ALGOS)]
Scores = Annotated[
    Path | None, typer.Option("--csv", help="Also write the table scores.csv to this file.")
]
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
        context.with_resource(head_start.for_training(game, algo or "ppo"))
    from snake_agents.base import runs
    from snake_agents.base.trust import trusting
    from snake_agents.cli.tables import print_ranking
    from snake_agents.evaluation.episodes import check_episodes
    from snake_agents.evaluation.ranking import rank
    from snake_agents.training import plan, trainer
    from snake_agents.training.held_out import BEST
    from snake_env.engine.checks import BadValue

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
            ranking = rank(game, [str(folder), *usual_agents(game)], episodes, seed or 0, {})
            best, at = str(folder / BEST), record[BEST]["steps"]
            if at < record["steps"]:
                report = rank(game, [best], episodes, seed or 0, {}).reports[best]
            else:
                report = ranking.reports[str(folder)]
    if as_json:
        about_best = {"run": best, "steps": at, **report.summary()}
        print_json({"run": str(folder), BEST: about_best, **ranking.as_data()})
        return
    print_ranking(ranking)
    if at < record["steps"]:
        typer.echo(f"The checkpoint {best}, of step {at:,}, scores {report.mean_score:.1f}.")


@contextlib.contextmanager
def keeping_runs(out: Path) -> Iterator[Callable[[str], None]]:
    """It gives the function that reports each run. What users' code prints goes to stderr."""
    try:
        with working("Training and scoring"):
            yield lambda folder: print(f"Saved {folder}")
    except KeyboardInterrupt:
        advice = "The same command trains the rest"
        typer.echo(f"Interrupted. The runs that finished are in {out}. {advice}.", err=True)
        raise


def raise_failures(failures: dict[str, str]) -> None:
    for folder, why in failures.items():
        raise OSError(f"{len(failures)} runs failed, and a rerun tries them again; {folder}: {why}")


@app.command()
def sweep(
    game: Game,
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=A,B,...", help="Values to try for algo, or for a key of --set. Repeatable."
        ),
    ] = None,
    seeds: Annotated[int, typer.Option(help="Runs for each combination.")] = 3,
    algo: Algo = None,
    steps: Steps = None,
    minutes: Minutes = None,
    self_play: SelfPlay = False,
    out: Annotated[
        Path | None,
        typer.Option(help="By default runs/sweep-GAME. The runs that it holds are not made again."),
    ] = None,
    csv: Scores = None,
    episodes: Episodes = 100,
    seed: Seed = 0,
    settings: Settings = None,
    workers: Workers = None,
    ray: Ray = None,
    device: Device = "cpu",
    trust: Trust = False,
    as_json: AsJson = False,
) -> None:
    """Train every combination of settings on several seeds, and rank the combinations."""
    from snake_agents.base.files import check_output
    from snake_agents.base.settings import parse_grid
    from snake_agents.cli.tables import print_sweep
    from snake_agents.training import sweeps
    from snake_env.engine.registry import find_game, find_id

    fixed = {"algo": algo or "ppo", "steps": steps, "minutes": minutes, "self_play": self_play}
    out = out or Path("runs", f"sweep-{find_game(game).name}")
    csv = csv and check_output(csv, (".csv",))
    with keeping_runs(out) as on_run:
        result = sweeps.sweep(
            game,
            parse_grid(vary or []),
            out,
            fixed=fixed | game_options(game, settings, "recipe"),
            seeds=seeds,
            seed=seed,
            episodes=episodes,
            workers=workers,
            ray=ray,
            device=device,
            trust=trust,
            on_run=on_run,
        )
    if csv:
        result.write_csv(csv)
    if as_json:
        print_json({"rows": [row.as_data() for row in result.rows], "failures": result.failures})
    else:
        print_sweep(result, f"{find_id(game)}, {episodes} episodes a run")
    raise_failures(result.failures)


@app.command()
def plot(
    runs: Annotated[
        list[Path], typer.Argument(help="The folders of runs and sweeps, or of benches.")
    ],
    out: Annotated[
        Path | None, typer.Option(help="A .png, .svg or .pdf file; by default curves-N.png.")
    ] = None,
    agents: Annotated[
        list[str] | None,
        typer.Option("--agent", metavar="AGENT", help="A baseline to draw as a line. Repeatable."),
    ] = None,
    episodes: Episodes = 100,
    trust: Trust = False,
) -> None:
    """Draw learning curves, with a band over the seeds of each setting and baselines as lines."""
    from snake_agents.base import files
    from snake_agents.base.trust import trusting
    from snake_agents.evaluation.plots import KINDS
    from snake_agents.evaluation.suite.picture import plot_results
    from snake_agents.evaluation.suite.results import INDEX, Results
    from snake_env.engine.checks import BadValue

    path = files.check_output(out or files.first_free("curves", ".png"), KINDS)
    benches = [it for it in runs if (it / INDEX).is_file()]
    if not benches:
        with trusting(trust):
            _plot_runs(runs, agents, episodes, path)
    elif agents or benches != runs:
        raise BadValue(f"{benches[0]} is a bench, which is plotted only with other benches")
    else:
        plot_results(Results.load(*dict.fromkeys(benches)), path)
    typer.echo(f"Saved the plot in {path}", err=True)


def _plot_runs(folders: list[Path], agents: list[str] | None, episodes: int, path: Path) -> None:
    from snake_agents.base.runs import read_record
    from snake_agents.evaluation.boards import DifferentBoards, board_for
    from snake_agents.evaluation.plots import curves_of, plot_curves
    from snake_agents.evaluation.ranking import rank
    from snake_agents.training import sweeps
    from snake_agents.training.plan import differences
    from snake_env.engine.checks import BadValue

    alone = [it for it in folders if not (it / sweeps.INDEX).is_file()]
    groups = {
        " ".join([str(run), *(f"{key}={it}" for key, it in own.items())]): [run]
        for run, own in zip(alone, differences(list(map(read_record, alone))), strict=True)
    }
    for folder in (it for it in folders if it not in alone):
        prefix = f"{folder}: " * (len(folders) > 1)
        groups |= {prefix + name: it for name, it in sweeps.finished_runs(folder).items()}
    records = {run: read_record(run) for group in groups.values() for run in group}
    env_id, *others = sorted({record["env_id"] for record in records.values()})
    if others:
        raise BadValue(f"these runs are of different games, {env_id} and {others[0]}")
    try:
        options = board_for(env_id, [it[0] for it in groups.values()], {}, "plot them apart")
        with working("Playing the baselines"):
            reports = rank(env_id, agents or usual_agents(env_id), episodes, 0, options).reports
    except DifferentBoards:
        if alone or agents:
            raise
        reports = {}  # the sweep varies the board, so no baseline has one score
    curves = curves_of({name: [records[run] for run in group] for name, group in groups.items()})
    plot_curves(curves, {name: it.mean_score for name, it in reports.items()}, env_id, path)
