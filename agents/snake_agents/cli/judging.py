"""`snake list`, `eval` and `duel`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from snake_agents.cli import head_start
from snake_agents.cli.arguments import (
    AGENT_HELP,
    MOVE_TIMEOUT,
    AsJson,
    Episodes,
    Game,
    GameForSeveral,
    MoveTimeout,
    Ray,
    Sample,
    Seed,
    Settings,
    Trust,
    Workers,
    board_options,
    deterministic,
    examples,
    game_options,
    print_json,
    working,
)
from snake_agents.support import files
from snake_agents.support.trust import trusting

app = typer.Typer()


@app.command("list", epilog=examples("snake list", "snake list arena --json"))
def list_games(
    game: Annotated[str | None, typer.Argument(help="Show only this game.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show the games, with their options and agents."""
    from snake_agents.cli.catalogue import describe_games, print_games

    games = describe_games(game)
    if as_json:
        print_json(games)
    else:
        print_games(games)


@app.command(
    "eval",
    epilog=examples(
        "snake eval grid --agent astar --agent greedy --set size=8",
        "snake eval grid examples/agents/astar.py",
        "snake eval grid class/ --marks marks.csv --feedback notes/",
    ),
)
def evaluate(
    context: typer.Context,
    game: Game,
    own_agents: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="AGENT",
            help="Your own agents, which are ranked beside the built-in ones. A folder or zip of "
            "students' work stands for all of them.",
            show_default=False,
        ),
    ] = None,
    agents: Annotated[
        list[str] | None,
        typer.Option(
            "--agent",
            metavar="AGENT",
            help=f"Rank this agent in place of the built-in ones. Repeat it for more. {AGENT_HELP}",
        ),
    ] = None,
    episodes: Episodes = 100,
    sample: Sample = None,
    seed: Seed = 0,
    settings: Settings = None,
    boards: Annotated[
        list[str] | None,
        typer.Option(
            "--board",
            metavar="OPTIONS",
            help='Rank on a board with these options, such as "walls=12 food=3" or default. '
            "Repeat it to rank on several in one table.",
        ),
    ] = None,
    move_timeout: MoveTimeout = MOVE_TIMEOUT,
    csv: Annotated[
        Path | None, typer.Option(help="Write a CSV file with a row for each episode.")
    ] = None,
    marks: Annotated[
        Path | None, typer.Option(help="Write a CSV file with a row for each student.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(help="Write a page with the ranking and each worst episode.")
    ] = None,
    feedback: Annotated[
        Path | None, typer.Option(help="Write a page for each student into this folder.")
    ] = None,
    search: Annotated[
        bool, typer.Option("--search", help="Also show how much work each agent's searches took.")
    ] = False,
    workers: Workers = None,
    ray: Ray = None,
    trust: Trust = False,
    as_json: AsJson = False,
) -> None:
    """Score and rank agents, or mark a class.

    Every agent plays the same starting positions, so that luck favours none of them.
    """
    if not ray and (own_agents or len(agents or ()) != 1):
        context.with_resource(head_start.for_ranking(workers))
    from snake_agents.evaluation.ranking import baselines
    from snake_agents.evaluation.report_tables import searches_table
    from snake_agents.marking.marks import Marks
    from snake_agents.marking.outputs import Outputs
    from snake_agents.marking.tables import class_tables
    from snake_agents.sources.submissions.classes import parse_agents
    from snake_agents.support.tables import print_tables

    names = [*(own_agents or []), *(agents or baselines(game))]
    options, outputs = board_options(game, settings, boards), Outputs(csv, marks, html, feedback)
    with working("Playing"), trusting(trust):
        sources = parse_agents(names, game, move_timeout)
        sources = [source.played(deterministic(sample)) for source in sources]
        outputs.check(sources)
        result = Marks.play(
            sources, options, episodes, seed, workers, ray, move_timeout, outputs.has_replays
        )
    if as_json:
        print_json({"boards": result.as_data()} if boards else result.as_data()[0])
    else:
        print_tables(class_tables(result))
        if search:
            print_tables(searches_table(ranking.reports) for ranking in result.rankings)
    for line in outputs.write(result):
        typer.echo(line, err=True)


@app.command(epilog=examples("snake duel battle flood greedy", "snake duel colony greedy random"))
def duel(
    game: GameForSeveral,
    first: Annotated[str, typer.Argument(help=f"One of the two agents. {AGENT_HELP}")],
    second: Annotated[str, typer.Argument(help="The other agent.")],
    seeds: Annotated[
        int,
        typer.Option(
            "--seeds",
            "--episodes",
            help="How many starting positions to play. Each is played from both seats.",
        ),
    ] = 50,
    seed: Seed = 0,
    settings: Settings = None,
    plot: Annotated[
        Path | None,
        typer.Option(
            "--plot",
            "--out",
            help="Where to save the plot of how the games went. By default it is a new duel-N.png.",
        ),
    ] = None,
    move_timeout: MoveTimeout = MOVE_TIMEOUT,
    trust: Trust = False,
    as_json: AsJson = False,
) -> None:
    """Play two agents against each other.

    It prints each one's share of the cells or the score, and whether the lead is just luck.
    """
    from snake_agents.evaluation import duels, plots
    from snake_agents.support.tables import print_tables

    path = files.check_output(plot or files.first_free("duel", ".png"), plots.KINDS)
    options = game_options(game, settings)
    with working("Playing"):
        result = duels.duel(
            first, second, game, seeds, seed, move_timeout=move_timeout, trust=trust, **options
        )
    names = [first, second]
    plots.plot_duel(result, names, result.title, result.standing, path)
    means = result.standings.mean(axis=(0, 1)).tolist()
    winner = None if result.winner is None else names[result.winner]
    if as_json:
        figures = {
            "share": result.share,
            "interval": result.interval,
            f"mean_{result.standing}": means,
            "board": result.board,
            "seed": seed,
            "forfeits": [
                Counter(failure.cause for failure in theirs) for theirs in result.failures
            ],
            "failures": [theirs[0]._asdict() if theirs else None for theirs in result.failures],
        }
        print_json(
            {"agents": names, "seeds": seeds, **figures, "winner": winner, "plot": str(path)}
        )
        return
    print_tables(result.tables())
    typer.echo(f"Saved the plot in {path}", err=True)
