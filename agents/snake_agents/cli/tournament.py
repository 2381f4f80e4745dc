"""`snake tournament`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from snake_agents.cli.arguments import (
    AGENT_HELP,
    MOVE_TIMEOUT,
    AsJson,
    GameForSeveral,
    MoveTimeout,
    Ray,
    Resume,
    Seed,
    Settings,
    Trust,
    Workers,
    examples,
    game_options,
    print_json,
    working,
)
from snake_agents.support import files
from snake_agents.support.trust import trusting
from snake_env.support.caller import quoted

app = typer.Typer()


@app.command(
    epilog=examples(
        "snake tournament battle flood greedy random",
        "snake tournament arena hunter forager fuzzy --out results --html league.html",
    )
)
def tournament(
    game: GameForSeveral,
    agents: Annotated[
        list[str],
        typer.Argument(
            metavar="AGENT",
            help=f"The agents that take part. {AGENT_HELP} A folder or zip of students' work "
            "stands for all of them.",
        ),
    ],
    seeds: Annotated[
        int,
        typer.Option(
            "--seeds",
            "--episodes",
            help="How many starting positions to play. Agents that meet play each from every seat.",
        ),
    ] = 5,
    seed: Seed = 0,
    settings: Settings = None,
    out: Annotated[
        Path | None, typer.Option(help="Keep the games in this folder, to watch or add to later.")
    ] = None,
    resume: Resume = False,
    plot: Annotated[
        Path | None,
        typer.Option(
            help="Where to save the picture of who beat whom. By default it goes in --out, or in a "
            "new tournament-N.png."
        ),
    ] = None,
    csv: Annotated[
        Path | None, typer.Option(help="Write a CSV file with a row for each seat of each game.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(help="Write a page with the ratings and who beat whom.")
    ] = None,
    move_timeout: MoveTimeout = MOVE_TIMEOUT,
    workers: Workers = None,
    ray: Ray = None,
    trust: Trust = False,
    as_json: AsJson = False,
) -> None:
    """Let every agent meet every other, and rate them."""
    from snake_agents.evaluation import plots, tournaments
    from snake_agents.marking import outputs
    from snake_agents.sources.submissions.classes import is_class
    from snake_agents.support.tables import print_tables

    own_picture = plot or (None if out else files.first_free("tournament", ".png"))
    with trusting(trust):
        classes = [Path(agent) for agent in agents if is_class(agent, game)]
    outputs.check_apart([out, own_picture, csv, html], classes)
    if own_picture:
        files.check_output(own_picture, plots.KINDS)
    if html:
        outputs.check_replaceable(html, ".html")
    if csv:
        files.check_output(csv, (".csv",))
    options = game_options(game, settings)
    with working("Playing"):
        result = tournaments.tournament(
            agents,
            game,
            seeds,
            seed,
            out=out,
            resume=resume,
            move_timeout=move_timeout,
            workers=workers,
            ray=ray,
            trust=trust,
            progress=_ProgressPrinter(),
            **options,
        )
    picture = plot or (out / tournaments.PICTURE if out else files.first_free("tournament", ".png"))
    # The tables come first, so that a file that cannot be written does not lose them.
    if as_json:
        print_json(result.as_data() | {"plot": str(picture)})
    else:
        print_tables(result.tables())
    if plot or not out:
        tournaments.plot_tournament(result, picture)
    if csv:
        result.write_csv(csv)
    if html:
        from snake_agents.marking.pages import tournament_page

        outputs.write_page(html, tournament_page(result))
        typer.echo(f"Saved the tables in {html}", err=True)
    if as_json:
        return
    counts = f"Played {result.played:,} of {len(result.games):,} games and reused {result.reused:,}"
    typer.echo(f"\n{counts}; the picture is {picture}")
    if out and result.games:
        # Forward slashes need no quotes, and Windows takes them too.
        watch = f"snake watch {game} --tournament {quoted(out.as_posix())} --episode 0"
        typer.echo(f"{out / tournaments.LISTING} lists the games. To see game 0: {watch}")


class _ProgressPrinter:
    """Prints a line after each tenth of a long tournament."""

    tenths = 0

    def __call__(self, done: int, total: int) -> None:
        if total >= 200 and 10 * done // total > self.tenths:
            self.tenths = 10 * done // total
            print(f"Played {done:,} of {total:,} games", file=sys.stderr)
