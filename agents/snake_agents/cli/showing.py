"""`snake play`, `watch`, `serve` and `join`."""

import itertools
import secrets
from pathlib import Path
from typing import Annotated

import typer

from snake_agents.cli.arguments import (
    AGENT_HELP,
    Game,
    Settings,
    game_options,
    usual_agents,
    working,
)

app = typer.Typer()

AnyAgent = Annotated[str | None, typer.Option("--agent", metavar="AGENT", help=AGENT_HELP)]
AnySeed = Annotated[int | None, typer.Option(help="Decides the games; by default a new one.")]
Record = Annotated[Path | None, typer.Option(help="Save the first episode as a .gif or an .mp4.")]
Thoughts = Annotated[bool, typer.Option("--thoughts", help="Show what the agent thinks.")]


def _put_on(
    game: str,
    agent: str | None,
    seed: int,
    settings: list[str] | None,
    path: Path | None,
    thoughts: bool,
    by_hand: bool,
) -> None:
    from snake_agents.evaluation.boards import board_for
    from snake_agents.viewer import recorder, window
    from snake_agents.viewer.live_game import LiveGame
    from snake_env.engine.registry import find_id

    agent, options = agent or usual_agents(game)[0], game_options(game, settings)
    options = board_for(find_id(game), [agent], options)
    if path and not by_hand:
        with working("Recording"):
            recorder.record(agent, game, path, seed, thoughts=thoughts, **options)
    else:
        window.require_display()
        with working("Setting up"):
            show = LiveGame(agent, game, seed, options)
        show.by_hand = by_hand
        window.Viewer(
            show, thoughts, recorder.Recorder(path, show.game.fps) if path else None
        ).run()
    if path:
        typer.echo(f"Saved {path}", err=True)


@app.command()
def play(
    game: Game,
    agent: AnyAgent = None,
    seed: AnySeed = None,
    settings: Settings = None,
    record: Record = None,
) -> None:
    """Play with the arrow keys. H hands over to the agent."""
    _put_on(
        game, agent, secrets.randbits(32) if seed is None else seed, settings, record, False, True
    )


@app.command()
def watch(
    game: Game,
    agent: AnyAgent = None,
    seed: Annotated[int, typer.Option(help="Decides the games played.")] = 0,
    settings: Settings = None,
    record: Record = None,
    thoughts: Thoughts = False,
) -> None:
    """Watch an agent in a window, or with --record, save a video with no display."""
    _put_on(game, agent, seed, settings, record, thoughts, False)


@app.command()
def serve(
    game: Annotated[str, typer.Argument(help="Only colony can be served.")] = "colony",
    port: Annotated[int, typer.Option(help="0 takes a free one.")] = 8000,
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    house: Annotated[
        list[str] | None,
        typer.Option(metavar="AGENT", help=f"A house bot. {AGENT_HELP} Repeatable."),
    ] = None,
    tick: Annotated[float, typer.Option(help="Seconds between ticks.")] = 0.15,
    per_address: Annotated[int, typer.Option(help="Bots that one other machine may have.")] = 20,
    seed: AnySeed = None,
    settings: Settings = None,
) -> None:
    """Serve the colony game to bots, with a live page."""
    from snake_agents.games.colony.server import app as server
    from snake_agents.games.colony.server.host import Host
    from snake_env.engine.registry import game_type

    if game_type(game).name != "colony":
        raise ValueError(f"only colony can be served, not {game}")
    with working("Setting up"):
        hosted = Host(house or (), seed, **game_options(game, settings))
    server.serve(hosted, host, port, tick, per_address, lambda url: typer.echo(f"Serving on {url}"))


@app.command()
def join(
    url: Annotated[str, typer.Argument(help="The server's, such as http://127.0.0.1:8000.")],
    agent: Annotated[str, typer.Option(help=AGENT_HELP)] = "greedy",
    name: Annotated[str | None, typer.Option(help="3 to 16 letters and digits.")] = None,
    ticks: Annotated[int | None, typer.Option(min=1, help="Leave after this many.")] = None,
) -> None:
    """Play a colony agent against a server."""
    from snake_agents.games.colony.server import client
    from snake_agents.games.colony.server.protocol import name_for

    name = name or name_for(agent, secrets.randbelow(10_000))
    for tick, data in enumerate(itertools.islice(client.play(url, agent, name), ticks)):
        if tick % 50 == 0 or tick + 1 == ticks:
            cells = sum(len(snake["body"]) for snake in data["snakes"])
            typer.echo(f"{name}, tick {tick + 1}: {cells} cells in {len(data['snakes'])} snakes")
