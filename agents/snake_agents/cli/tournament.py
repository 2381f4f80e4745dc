"""`snake tournament`."""

import math
import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from snake_agents.cli.arguments import (
    AGENT_HELP,
    MOVE_TIMEOUT,
    AsJson,
    Game,
    MoveTimeout,
    Ray,
    Resume,
    Seed,
    Settings,
    Trust,
    Workers,
    game_options,
    print_json,
    working,
)
from snake_agents.support import files

if TYPE_CHECKING:
    from snake_agents.evaluation.tournaments.results import Standing, Tournament

app = typer.Typer()


@app.command()
def tournament(
    game: Game,
    agents: Annotated[list[str], typer.Argument(metavar="AGENT...", help=AGENT_HELP)],
    seeds: Annotated[
        int,
        typer.Option(
            "--seeds",
            "--episodes",
            help="Starting positions. Every agent plays each one from every seat.",
        ),
    ] = 5,
    seed: Seed = 0,
    settings: Settings = None,
    out: Annotated[Path | None, typer.Option(help="Keep the results in this folder.")] = None,
    resume: Resume = False,
    plot: Annotated[
        Path | None,
        typer.Option(help="The cross table's picture; by default in --out, or tournament-N.png."),
    ] = None,
    csv: Annotated[
        Path | None, typer.Option(help="Save a row for each seat of each game here.")
    ] = None,
    move_timeout: MoveTimeout = MOVE_TIMEOUT,
    workers: Workers = None,
    ray: Ray = None,
    trust: Trust = False,
    as_json: AsJson = False,
) -> None:
    """Let every agent meet every other, and rate them."""
    from snake_agents.evaluation import plots, tournaments

    if plot or not out:
        files.check_output(plot or files.first_free("tournament", ".png"), plots.KINDS)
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
        _print_standings(result)
        _print_cross_table(result)
        _print_failures(result)
    if plot or not out:
        tournaments.plot_tournament(result, picture)
    if csv:
        result.write_csv(csv)
    if as_json:
        return
    counts = f"Played {result.played:,} of {len(result.games):,} games and reused {result.reused:,}"
    typer.echo(f"\n{counts}; the picture is {picture}")
    if out and result.games:
        # Forward slashes need no quotes, and Windows takes them too.
        watch = f"snake watch {game} --tournament {shlex.quote(out.as_posix())} --episode 0"
        typer.echo(f"{out / tournaments.LISTING} lists the games. To see game 0: {watch}")


class _ProgressPrinter:
    """Prints a line after each tenth of a long tournament."""

    tenths = 0

    def __call__(self, done: int, total: int) -> None:
        if total >= 200 and 10 * done // total > self.tenths:
            self.tenths = 10 * done // total
            print(f"Played {done:,} of {total:,} games", file=sys.stderr)


def _print_standings(result: "Tournament") -> None:
    from snake_agents.cli.tables import print_table

    rows = []
    for place, standing in enumerate(result.agents, 1):
        below = result.agents[place] if place < len(result.agents) else None
        rows.append(
            (
                str(place),
                standing.agent,
                f"{standing.rating:.0f}",
                f"±{standing.interval[1] - standing.rating:.0f}" if standing.interval else "",
                _lead(standing, below),
                "" if standing.share is None else f"{standing.share:.0%}",
                "" if standing.mean_score is None else f"{standing.mean_score:.1f}",
                str(standing.games),
                _forfeits(standing),
            )
        )
    numbers = ("rating", "95%", "lead", "points", "score", "games")
    print_table(result.title, ("#", "agent", *numbers, "forfeits"), rows, ("#", *numbers))
    if any(row[4].endswith("?") for row in rows):
        typer.echo(" ? this lead over the next agent may be chance\n")


def _lead(standing: "Standing", below: "Standing | None") -> str:
    if below is None or standing.withdrawn:
        return ""
    mark = " " if below.agent in standing.beats else "?"
    return f"{abs(standing.rating - below.rating):.0f}{mark}"


def _forfeits(standing: "Standing") -> str:
    if standing.withdrawn:
        return f"all: {', '.join(standing.causes)}"
    return ", ".join(f"{cause} {count}" for cause, count in standing.causes.items())


def _print_cross_table(result: "Tournament") -> None:
    """Print it in as many blocks of columns as the terminal needs."""
    from snake_agents.cli.tables import print_table

    if not result.games:
        return
    seated = [standing.agent for standing in result.agents if not standing.withdrawn]
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else 200
    longest = max(map(len, seated), default=0)
    fitting = max((width - min(longest, width // 2) - 10) // 5, 1)
    title = "The percentage of points that each row took from each column"
    for first in range(0, len(seated), fitting):
        columns = range(len(seated))[first : first + fitting]
        rows = (
            (str(row + 1), name, *(_cell(result.cross_table[row, column]) for column in columns))
            for row, name in enumerate(seated)
        )
        places = [str(column + 1) for column in columns]
        print_table(title, ("#", "agent", *places), rows, ("#", *places))


def _cell(share: float) -> str:
    return "-" if math.isnan(share) else f"{100 * share:.0f}"


def _print_failures(result: "Tournament") -> None:
    from snake_agents.cli.tables import print_failures

    for standing in result.agents:
        where = "" if standing.failed_in is None else f", game {standing.failed_in}"
        print_failures({standing.agent + where: standing.failure})
