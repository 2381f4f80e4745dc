"""`snake serve` and `snake join`."""

from typing import Annotated

import typer

from snake_agents.base.server import Server, ServerSettings
from snake_agents.cli.arguments import (
    AGENT_HELP,
    MOVE_TIMEOUT,
    MoveTimeout,
    Settings,
    Trust,
    default_agents,
    examples,
    game_options,
)
from snake_agents.support.options import split_setting
from snake_agents.support.trust import trusting
from snake_env.support.checks import BadValue

app = typer.Typer()

_GAME_HELP = "The game, which is colony or battle. By default it is colony."


def _server_of(game: str | None) -> tuple[str, Server]:
    from snake_agents.profiles.registry import profile_of, servers

    game = game or next(name for name, server in servers().items() if server.is_default)
    if (server := profile_of(game).server) is None:
        raise BadValue(f"{game} has no server; these games have one: {', '.join(servers())}")
    return game, server


@app.command(epilog=examples("snake serve --agent greedy", "snake serve battle --agent minimax"))
def serve(
    game: Annotated[str | None, typer.Argument(help=_GAME_HELP)] = None,
    port: Annotated[
        int, typer.Option(help="The port to listen on. With 0 it takes a free one.")
    ] = 8000,
    host: Annotated[
        str, typer.Option(help="The address to listen on. 0.0.0.0 lets other machines connect.")
    ] = "127.0.0.1",
    agents: Annotated[
        list[str] | None,
        typer.Option(
            "--agent",
            "--house",
            metavar="AGENT",
            help="In the battle, the agent to serve. In the colony, a player on the server itself; "
            f"repeat it for more. {AGENT_HELP}",
        ),
    ] = None,
    tick: Annotated[
        float | None, typer.Option(help="In the colony, the seconds between steps.")
    ] = None,
    per_address: Annotated[
        int | None,
        typer.Option(help="In the colony, how many bots may join from one other machine."),
    ] = None,
    margin: Annotated[
        float | None,
        typer.Option(
            metavar="SECONDS",
            help="In the battle, how long before a game's timeout the bot answers at the latest.",
        ),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(help="In the battle, how many moves the bot thinks about at once.")
    ] = None,
    about: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=TEXT",
            help="In the battle, what the bot says of itself, such as author=me.",
        ),
    ] = None,
    seed: Annotated[
        int | None,
        typer.Option(help="The same seed gives the same game. By default it is new each time."),
    ] = None,
    settings: Settings = None,
    move_timeout: MoveTimeout = MOVE_TIMEOUT,
    trust: Trust = False,
) -> None:
    """Run a colony server, or a Battlesnake bot.

    People play on a colony server in their browsers, and programs join it over HTTP.
    """
    from snake_agents.evaluation.config import config_for
    from snake_agents.sources.parse import parse_agent

    game, server = _server_of(game)
    with trusting(trust):
        house = [parse_agent(agent, game, move_timeout) for agent in agents or ()]
    options = game_options(game, settings)
    said = dict(map(split_setting, about)) if about else None
    chosen = ServerSettings(
        host, port, house, seed, options, tick, per_address, margin, workers, said
    )
    for name in ServerSettings._field_defaults:
        if getattr(chosen, name) is not None and name not in server.takes:
            raise BadValue(f"the {game} server takes no --{name.replace('_', '-')}")
    with trusting(trust):
        if server.follows_runs:
            chosen = chosen._replace(options=config_for(game, house, options, open_seats=True))
        server.serve(chosen, typer.echo)


@app.command(epilog=examples("snake join http://127.0.0.1:8000 --agent neural --name Ada"))
def join(
    url: Annotated[str, typer.Argument(help="The address that `snake serve` printed.")],
    agent: Annotated[str | None, typer.Option(help=f"The agent that plays. {AGENT_HELP}")] = None,
    name: Annotated[str | None, typer.Option(help="The name to play under.")] = None,
    ticks: Annotated[int | None, typer.Option(min=1, help="Leave after this many steps.")] = None,
    game: Annotated[
        str | None, typer.Option(help="The server's game. By default it is colony.")
    ] = None,
    move_timeout: MoveTimeout = MOVE_TIMEOUT,
    trust: Trust = False,
) -> None:
    """Let an agent play on a colony server."""
    from snake_agents.sources.parse import parse_agent

    game, server = _server_of(game)
    with trusting(trust):
        player = parse_agent(agent or default_agents(game)[0], game, move_timeout)
        for line in server.join(url, player, name, ticks):
            typer.echo(line)
