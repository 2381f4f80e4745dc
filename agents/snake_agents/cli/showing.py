"""`snake play` and `snake watch`."""

import secrets
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from snake_agents.cli.arguments import (
    AGENT_HELP,
    MOVE_TIMEOUT,
    Game,
    MoveTimeout,
    Sample,
    Settings,
    Trust,
    default_agents,
    deterministic,
    examples,
    game_options,
    working,
)
from snake_agents.support.options import Options
from snake_agents.support.trust import trusting
from snake_env.engine.registry import find_id
from snake_env.support.checks import BadValue

if TYPE_CHECKING:
    from snake_agents.sources.source import AgentSource
    from snake_agents.viewer.seating import Seating

app = typer.Typer()

HUMAN = "human"
Agents = Annotated[
    list[str] | None,
    typer.Option(
        "--agent",
        metavar="AGENT",
        help=f"The agent in the first seat. Repeat it to fill the next seats. {AGENT_HELP}",
    ),
]
Record = Annotated[
    Path | None, typer.Option(help="Save the first episode as an .html page, a .gif or an .mp4.")
]


def _say(text: str) -> None:
    typer.echo(text, err=True)


@app.command(epilog=examples("snake play grid", "snake play battle --agent human --agent minimax"))
def play(
    game: Game,
    agents: Agents = None,
    seed: Annotated[
        int | None,
        typer.Option(help="The same seed gives the same games. By default it is new each time."),
    ] = None,
    settings: Settings = None,
    record: Record = None,
    move_timeout: MoveTimeout = MOVE_TIMEOUT,
    trust: Trust = False,
) -> None:
    """Play a game yourself, with the keyboard.

    You take the first seat, or that of `--agent human`. The key H lets an agent take over.
    """
    from snake_agents.viewer import window
    from snake_agents.viewer.live_game import LiveGame
    from snake_agents.viewer.recorder import recorder_for
    from snake_agents.viewer.seating import seat_agents

    agents, options = agents or [HUMAN], game_options(game, settings)
    if agents.count(HUMAN) > 1:
        raise BadValue(f"the keyboard steers one seat, so only one agent can be {HUMAN}")
    seat = agents.index(HUMAN) if HUMAN in agents else 0
    agents = [default_agents(game)[0] if agent == HUMAN else agent for agent in agents]
    recorder = recorder_for(record) if record else None
    seed = secrets.randbits(32) if seed is None else seed
    window.require_display()
    with trusting(trust):
        with working("Setting up"):
            seating = seat_agents(agents, game, seed, options, move_timeout)
            show = LiveGame(*seating, keyboard=seat, report=_say)
        with closing(show):
            window.Viewer(show, recorder).run()
    if record:
        _say(f"Saved {record}")


@app.command(
    epilog=examples(
        "snake watch grid --agent astar --thoughts",
        "snake watch grid --agent greedy --worst --record worst.html",
    )
)
def watch(
    game: Game,
    agents: Agents = None,
    seed: Annotated[
        int | None, typer.Option(help="The same seed gives the same games. By default it is 0.")
    ] = None,
    settings: Settings = None,
    episode: Annotated[
        int | None,
        typer.Option(
            min=0, help="Show the episode that has this number in `snake eval`, or in --tournament."
        ),
    ] = None,
    worst: Annotated[
        bool, typer.Option("--worst", help="Show the agent's worst episode in `snake eval`.")
    ] = False,
    episodes: Annotated[
        int | None,
        typer.Option(help="How many episodes --worst looks through. By default it is 100."),
    ] = None,
    tournament: Annotated[
        Path | None,
        typer.Option(help="Show a game from this tournament's folder. --episode says which."),
    ] = None,
    replay: Annotated[
        Path | None,
        typer.Option(
            help="Show the game in this Battlesnake log, with the moves that --agent would make."
        ),
    ] = None,
    differences: Annotated[
        bool,
        typer.Option(
            "--differences",
            help="With --replay, only list the turns where --agent would move otherwise.",
        ),
    ] = False,
    last: Annotated[
        int | None, typer.Option(min=0, help="Start this many moves before the end.")
    ] = None,
    thoughts: Annotated[
        bool, typer.Option("--thoughts", help="Show what the agent weighs at each move.")
    ] = False,
    sample: Sample = None,
    record: Record = None,
    move_timeout: MoveTimeout = MOVE_TIMEOUT,
    trust: Trust = False,
) -> None:
    """Watch agents play, in a window or as a recording.

    With --record it opens no window, and so needs no display.
    """
    from snake_agents.sources.parse import parse_agent
    from snake_agents.viewer.live_game import LiveGame
    from snake_agents.viewer.logged_game import LoggedGame
    from snake_agents.viewer.recorder import recorder_for
    from snake_agents.viewer.seating import seat_agents

    if replay and (tournament or settings or worst or episode is not None):
        raise BadValue("--replay brings its own game and options")
    if differences and (not replay or not agents or record):
        raise BadValue("--differences needs --replay and --agent, and records nothing")
    if tournament and (episode is None or agents or settings or worst or seed is not None):
        raise BadValue("--tournament needs --episode, and brings its own agents, seed and options")
    if sample is not None and (replay or tournament):
        raise BadValue("--sample is for a new game, and not for --replay or --tournament")
    if worst and (episode is not None or len(agents or ()) > 1):
        raise BadValue("--worst picks the episode, and takes one agent; see --set opponents=...")
    if episodes is not None and not worst:
        raise BadValue("--episodes is for --worst; to see one episode, give --episode")
    if not agents:
        agents = [] if replay else [default_agents(game)[0]]
    seed = seed or 0
    options = game_options(game, settings)
    recorder = recorder_for(record) if record else None
    if not (recorder or differences):
        from snake_agents.viewer import window

        window.require_display()
    with trusting(trust):
        with working("Setting up"):
            seated = [] if replay or tournament else agents
            sources = [parse_agent(agent, game).played(deterministic(sample)) for agent in seated]
            if worst:
                episode = _worst(sources[0], game, episodes, seed, options, move_timeout)
            if replay:
                show: LiveGame = LoggedGame(replay, game, agents, seed, move_timeout, report=_say)
            elif tournament and episode is not None:
                seating, episode = _stored_game(tournament, episode, game)
                show = LiveGame(*seating, episode, report=_say)
            else:
                is_evaluated = episode is not None
                seating = seat_agents(sources, game, seed, options, move_timeout, is_evaluated)
                show = LiveGame(*seating, episode or 0, report=_say)
        show.with_thoughts = thoughts
        with closing(show):
            if differences and isinstance(show, LoggedGame):
                for line in show.differences():
                    typer.echo(line)
                return
            if recorder:
                with working("Recording"):
                    recorder.film(show, last)
                _say(f"Saved {record}")
                return
            window.open_on(show, last, goes_on=episode is None and not replay)


def _worst(
    agent: "AgentSource",
    game: str,
    episodes: int | None,
    seed: int,
    options: Options,
    move_timeout: float,
) -> int:
    from snake_agents.evaluation.episodes import evaluate

    episodes = 100 if episodes is None else episodes
    report = evaluate(agent, game, episodes, seed, move_timeout=move_timeout, **options)
    worst = report.worst
    _say(
        f"The worst of {episodes} is episode {worst}: a score of {report.scores[worst]} "
        f"in {report.steps[worst]} steps, ended by {report.causes[worst]}."
    )
    return worst


def _stored_game(folder: Path, number: int, game: str) -> "tuple[Seating, int]":
    from snake_agents.evaluation.tournaments.stored_games import stored_game
    from snake_agents.viewer.seating import seat_sides

    stored = stored_game(folder, number)
    if stored.env_id != find_id(game):
        raise BadValue(f"{folder} is a tournament of {stored.env_id}, not of {game}")
    return seat_sides(stored.sides, stored.seed, stored.options), stored.episode
