"""The subcommands. Each imports what it needs when it runs, so that --help is quick."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from snake_agents.settings import parse_settings

app = typer.Typer(
    help="Snake games for reinforcement learning.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Game = Annotated[str, typer.Argument(help="A game's ID or short name, such as grid.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A game option, such as size=20. Repeatable."),
]
Seed = Annotated[int, typer.Option(help="Decides the games played.")]
Episodes = Annotated[int, typer.Option(help="Episodes that each agent plays for the table.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, and nothing else, on stdout.")]

_BASELINES_BESIDE_A_RUN = {
    "grid": ("astar", "greedy", "random"),
    "arena": ("hunter", "fuzzy", "random"),
}


@app.command("list")
def list_games(
    game: Annotated[str | None, typer.Argument(help="Only this game.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show the games with their options and agents."""
    from snake_agents.cli.catalogue import describe_games, print_games

    games = describe_games(game)
    if as_json:
        _print_json(games)
    else:
        print_games(games)


@app.command("eval")
def evaluate(
    game: Game,
    runs: Annotated[
        list[str] | None,
        typer.Argument(help="Saved runs, to rank beside the baselines.", show_default=False),
    ] = None,
    agents: Annotated[
        list[str] | None,
        typer.Option(
            "--agent",
            metavar="AGENT",
            help="A name (astar, astar:heuristic=euclidean), a run's folder or an SB3 zip. "
            "Repeatable; by default every baseline. Runs and zips are unpickled: "
            "load only what you trust.",
        ),
    ] = None,
    episodes: Episodes = 100,
    seed: Seed = 0,
    settings: Settings = None,
    search: Annotated[
        bool, typer.Option("--search", help="Also show nodes, path length and time of searches.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Rank agents on the same starts."""
    from snake_agents.cli.tables import print_ranking, print_searches
    from snake_agents.ranking import baselines, rank

    entrants = [*(runs or []), *(agents or baselines(game))]
    ranking = rank(game, entrants, episodes, seed, parse_settings(settings or []))
    if as_json:
        _print_json(ranking.as_data())
        return
    print_ranking(ranking)
    if search:
        print_searches(ranking)


@app.command()
def train(
    game: Game,
    algo: Annotated[str, typer.Option(help="ppo, dqn, or in the arena sac.")] = "ppo",
    steps: Annotated[int | None, typer.Option(help="Train for this many steps.")] = None,
    minutes: Annotated[float | None, typer.Option(help="Or train for this long.")] = None,
    out: Annotated[
        Path | None, typer.Option(help="The run's folder; by default a new one under runs/.")
    ] = None,
    episodes: Episodes = 100,
    seed: Seed = 0,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Train a policy, save it as a run, and rank it beside baselines."""
    from snake_agents.cli.tables import print_ranking
    from snake_agents.evaluation import check_episodes
    from snake_agents.ranking import check_game_options, rank
    from snake_agents.training import trainer
    from snake_env.core.registry import game_type

    options = parse_settings(settings or [])
    check_game_options(game, options)
    check_episodes(episodes)
    folder = trainer.train(game, algo, steps=steps, minutes=minutes, seed=seed, out=out, **options)
    typer.echo(f"Saved the run in {folder}", err=True)
    ranking = rank(
        game, [folder, *_BASELINES_BESIDE_A_RUN[game_type(game).name]], episodes, seed, {}
    )
    if as_json:
        _print_json({"run": str(folder), **ranking.as_data()})
    else:
        print_ranking(ranking)


def _print_json(data: Any) -> None:
    typer.echo(json.dumps(data, indent=1))
