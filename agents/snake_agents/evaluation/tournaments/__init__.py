"""Many agents in one game for several players, with ratings."""

import contextlib
import itertools
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from snake_agents.base.failures import ERROR, Failure
from snake_agents.base.guard import guarded
from snake_agents.base.registry import is_built_in
from snake_agents.base.specs import Options, resolve_agent
from snake_agents.base.trust import trusting
from snake_agents.evaluation.boards import board_for, describe_board
from snake_agents.evaluation.episodes import check_episodes
from snake_agents.evaluation.matches import seat_sides
from snake_agents.evaluation.store import Layout, open_store, replacing_tables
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
    path_of,
    version_of_agent,
    version_of_game,
    version_of_options,
)
from snake_agents.evaluation.workers import count_workers
from snake_env.engine import checks
from snake_env.engine.checks import BadInput, BadType, BadValue
from snake_env.engine.multiplayer import MultiplayerGame
from snake_env.engine.registry import find_id, make_game

PICTURE, LISTING = "cross-table.png", "games.csv"
_LAYOUT = Layout("tournament", PLAN, read_plan, (GAMES, TRIALS, LISTING, PICTURE))


def tournament(
    agents: Iterable[object] | Mapping[str, object],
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
    `agents` are as `evaluate` takes them, in a list or by name. One that fails forfeits that game;
    with `move_timeout=None` it raises instead. `workers=None` uses all cores.

    The folder `out` keeps each game, and a later call reuses it. A game that involves your own code
    is reused only with `resume`, which continues the latest call.
    """
    env_id, named = find_id(env_id), _by_name(agents)
    seeds, seed = check_episodes(seeds, "seeds", MOST_SEEDS), checks.seed(seed)
    workers, folder = count_workers(workers), None if out is None else Path(out)
    if checks.flag("resume", resume) and folder is None:
        raise BadValue("a tournament can resume only from a folder; give it with --out (out=)")
    with trusting(trust):
        options = _for_several(env_id, options)
        entrants, withdrawn = _enter(named, env_id, options, move_timeout)
        options = board_for(env_id, [named[it] for it in entrants], options, open_seats=True)
        game = _multiplayer(env_id, options)
        for agent in named.values():
            if is_built_in(agent, env_id):  # a mistake in its options is the caller's
                seat_sides(game, [(agent, [0])], 1).close()
        plain = {key: it for key, it in game.options().items() if key in options}
        board = [version_of_game(env_id), version_of_options(env_id, options)]
        store = open_store(folder, _LAYOUT, resume) if folder else contextlib.nullcontext("")
        with store as attempt:
            earlier = read_plan(folder).tables if folder and (folder / PLAN).exists() else []
            logs = Log(folder and folder / GAMES), Log(folder and folder / TRIALS)
            organizer = Organizer(
                env_id, options, board, game.seats, seed, entrants, attempt, *logs, workers, ray
            )
            withdrawn |= organizer.try_out()
            tables = draw_tables(named.keys() - withdrawn.keys(), game.seats, earlier)
            games, played = organizer.play(fixtures(tables, seeds), progress)
            table = standings_of(list(named), games, withdrawn, seeds, game.seats)
            title = describe_board(env_id, options)
            result = Tournament(env_id, plain, title, seed, seeds, *table, games, played)
            if folder:
                sources = {name: _source(named[name], env_id) for name in entrants}
                digests = {name: entrant.version.digest for name, entrant in entrants.items()}
                plan = Plan(
                    FORMAT, env_id, plain, seed, seeds, move_timeout, sources, digests, tables
                )
                with replacing_tables(folder) as drafts:
                    result.write_csv(drafts / LISTING)
                    plot_tournament(result, drafts / PICTURE)
                    write_plan(drafts, plan)
    return result


def _by_name(agents: Iterable[object] | Mapping[str, object]) -> dict[str, object]:
    if isinstance(agents, str | os.PathLike) or not isinstance(agents, Iterable):
        raise BadType(f"a tournament takes a list of agents, and then the game, not {agents!r}")
    named = {str(name): it for name, it in agents.items()} if isinstance(agents, Mapping) else {}
    for agent in () if isinstance(agents, Mapping) else agents:
        if isinstance(agent, str | os.PathLike):
            named[os.fspath(agent)] = agent
            continue
        name = getattr(agent, "__name__", type(agent).__name__)
        numbered = (f"{name} ({it})" for it in itertools.count(2))
        named[next(it for it in itertools.chain([name], numbered) if it not in named)] = agent
    if len(named) < 2:
        raise BadValue("a tournament needs at least two different agents")
    return named


def _for_several(env_id: str, options: Options) -> Options:
    """A game that has one seat unless it is told otherwise is set up as for a duel."""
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
        raise BadValue(
            f"a tournament needs several players, and {describe_board(env_id, options)} has one; "
            "rank these agents with `snake eval`"
        )
    return game


def _enter(
    named: Mapping[str, object], env_id: str, options: Options, move_timeout: float | None
) -> tuple[dict[str, Entrant], dict[str, Failure]]:
    """The entrants, and the files that cannot be read. A name that stands for nothing is raised."""
    entrants, unread = {}, {}
    for name, agent in named.items():
        player, path = guarded(agent, move_timeout), path_of(agent, env_id)
        if path and not path.exists():
            resolve_agent(agent, env_id, options)
        try:
            board_for(env_id, [agent], options, open_seats=True)
            entrants[name] = Entrant(player, version_of_agent(agent, env_id, options))
        except (BadInput, OSError) as error:
            if path is None:
                raise
            unread[name] = Failure(ERROR, str(error))
    return entrants, unread


def _source(agent: object, env_id: str) -> str | None:
    if not isinstance(agent, str | os.PathLike):
        return None
    return str(Path(agent).expanduser().absolute()) if path_of(agent, env_id) else str(agent)
