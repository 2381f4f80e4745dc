"""Many agents in one game for several players, with ratings."""

import contextlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from snake_agents.evaluation.config import config_for, describe_config
from snake_agents.evaluation.episodes import check_episodes
from snake_agents.evaluation.store import Layout, open_store
from snake_agents.evaluation.tournaments.picture import plot_tournament
from snake_agents.evaluation.tournaments.playing import Entrant, Organizer, Progress
from snake_agents.evaluation.tournaments.records import (
    FORMAT,
    GAMES,
    PLAN,
    TRIALS,
    Log,
    Plan,
    read_plan,
    write_plan,
)
from snake_agents.evaluation.tournaments.results import Tournament, standings_of
from snake_agents.evaluation.tournaments.schedule import MOST_SEEDS, draw_tables, fixtures
from snake_agents.evaluation.versions import (
    version_of_agent,
    version_of_game,
    version_of_options,
)
from snake_agents.evaluation.workers import count_workers
from snake_agents.play.failures import ERROR, Failure
from snake_agents.play.rollout import Rollout
from snake_agents.sources.built_in import BuiltInSource
from snake_agents.sources.parse import parse_agent
from snake_agents.sources.source import AgentLike, AgentSource
from snake_agents.sources.submissions.classes import is_class, parse_agents
from snake_agents.sources.submissions.roster import free_name
from snake_agents.support.files import replacing_files
from snake_agents.support.options import Options
from snake_agents.support.trust import trusting
from snake_env.engine.multiplayer import MultiplayerGame
from snake_env.engine.registry import find_id, make_game
from snake_env.support import checks
from snake_env.support.caller import phrased
from snake_env.support.checks import BadInput, BadType, BadValue

PICTURE, LISTING = "cross-table.png", "games.csv"
#: Agents in a list or by name, or the folder or zip of a class.
Entrants = Iterable[AgentLike] | Mapping[str, AgentLike] | str | os.PathLike
_LAYOUT = Layout("tournament", PLAN, read_plan, (GAMES, TRIALS, LISTING, PICTURE))


def tournament(
    agents: Entrants,
    env_id: str,
    seeds: int = 5,
    seed: int = 0,
    *,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    move_timeout: float | None = 1.0,
    workers: int | None = 1,
    ray: str | None = None,
    trust: bool = False,
    progress: Progress | None = None,
    **options: object,
) -> Tournament:
    """Let every agent meet every other in the game `env_id`, and rate them on the Elo scale.

    Each group of agents plays the same `seeds` starts, in each rotation of the seats.
    `agents` are as `evaluate` takes them, in a list or by name. The folder or zip of a class, alone
    or in the list, stands for each student in it. One that fails forfeits that game; with
    `move_timeout=None` it raises instead. `workers=None` uses all cores.

    The folder `out` keeps each game, and a later call reuses it. A game that involves your own code
    is reused only with `resume`, which continues the latest call.
    """
    with trusting(trust):
        named = _by_name(agents, env_id, move_timeout)
    env_id = find_id(env_id)
    seeds, seed = check_episodes(seeds, "seeds", MOST_SEEDS), checks.seed(seed)
    workers, folder = count_workers(workers), None if out is None else Path(out)
    if checks.flag("resume", resume) and folder is None:
        option = phrased(command="--out", python="out=...")
        raise BadValue(f"a tournament can resume only from a folder; give it with {option}")
    with trusting(trust):
        options = _multiplayer_options(env_id, options)
        entrants, withdrawn = _enter(named, options)
        options = config_for(env_id, [named[name] for name in entrants], options, open_seats=True)
        game = _multiplayer(env_id, options)
        for source in named.values():
            if isinstance(source, BuiltInSource):  # a mistake in its options is the caller's
                Rollout.of_sides([(source, [0])], game, 1, options).close()
        plain = {key: value for key, value in game.options().items() if key in options}
        versions = [version_of_game(env_id), version_of_options(env_id, options)]
        store = open_store(folder, _LAYOUT, resume) if folder else contextlib.nullcontext("")
        with store as attempt:
            earlier = read_plan(folder).tables if folder and (folder / PLAN).exists() else []
            logs = (Log(folder / GAMES), Log(folder / TRIALS)) if folder else (Log(None), Log(None))
            organizer = Organizer(
                env_id, options, versions, game.seats, seed, entrants, attempt, *logs, workers, ray
            )
            withdrawn |= organizer.try_out()
            tables = draw_tables(named.keys() - withdrawn.keys(), game.seats, earlier)
            games, played = organizer.play(fixtures(tables, seeds), progress)
            table = standings_of(list(named), games, withdrawn, seeds, game.seats)
            title = describe_config(env_id, options)
            result = Tournament(env_id, plain, title, seed, seeds, *table, games, played)
            if folder:
                sources = {name: named[name].location for name in entrants}
                digests = {name: entrant.version.digest for name, entrant in entrants.items()}
                plan = Plan(
                    FORMAT, env_id, plain, seed, seeds, move_timeout, sources, digests, tables
                )
                with replacing_files(folder) as drafts:
                    result.write_csv(drafts / LISTING)
                    plot_tournament(result, drafts / PICTURE)
                    write_plan(drafts, plan)
    return result


def _by_name(agents: Entrants, env_id: str, move_timeout: float | None) -> dict[str, AgentSource]:
    if isinstance(agents, str | os.PathLike) and is_class(agents, env_id):
        agents = [agents]
    if isinstance(agents, str | os.PathLike) or not isinstance(agents, Iterable):
        raise BadType(
            f"a tournament takes a list of agents or a class, and then the game, not {agents!r}"
        )
    named = {}
    if isinstance(agents, Mapping):
        named = {str(key): parse_agent(agents[key], env_id, move_timeout) for key in agents}
    else:
        for source in parse_agents(agents, env_id, move_timeout):
            # Two objects can have one name, but the same text is the same agent.
            named[source.name if source.is_text else free_name(source.name, named)] = source
    if len(named) < 2:
        raise BadValue("a tournament needs at least two different agents")
    return named


def _multiplayer_options(env_id: str, options: Options) -> Options:
    """The options for a tournament. A game with one seat by default is set up as for a duel."""
    if "opponents" in options:
        raise BadValue("the entrants take all the seats; enter the opponents as agents")
    game = make_game(env_id, **options)
    if isinstance(game, MultiplayerGame) and game.seats == 1:
        options = game.duel_options | options
    _multiplayer(env_id, options)
    return options


def _multiplayer(env_id: str, options: Options) -> MultiplayerGame:
    game = make_game(env_id, **options)
    if not isinstance(game, MultiplayerGame) or game.seats < 2:
        ranker = phrased(command="snake eval", python="snake_agents.evaluate")
        raise BadValue(
            f"a tournament needs several players, and {describe_config(env_id, options)} has one; "
            f"rank these agents with `{ranker}`"
        )
    return game


def _enter(
    named: Mapping[str, AgentSource], options: Options
) -> tuple[dict[str, Entrant], dict[str, Failure]]:
    """By name: the entrants, and the failures of those whose files cannot be read."""
    entrants, unread = {}, {}
    for name, source in named.items():
        try:
            config_for(source.env_id, [source], options, open_seats=True)
            entrants[name] = Entrant(source, version_of_agent(source, options))
        except (BadInput, OSError) as error:
            if source.path is None:
                raise
            unread[name] = Failure(ERROR, str(error))
    return entrants, unread
