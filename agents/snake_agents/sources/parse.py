"""From what a user gave as an agent to its `AgentSource`. Only here is its kind found out."""

import dataclasses
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar, cast

from snake_agents.profiles.registry import is_built_in
from snake_agents.sources.source import AgentLike, AgentSource
from snake_agents.storage.runs import HeldCopy
from snake_agents.support.options import Options
from snake_env.engine.registry import find_id, game_type
from snake_env.support import checks

#: In the order in which they are asked.
KINDS = (
    "guided:GuidedSource",
    "built_in:BuiltInSource",
    "url:UrlSource",
    "code:CodeSource",
    "submissions.source:SubmissionSource",
    "onnx_file:OnnxSource",
    "saved:SavedSource",
    "made_agent:MadeSource",
    "sb3_model:ModelSource",
    "python_object:ObjectSource",
)
POOL_KEY = "pool"
Result = TypeVar("Result")


def parse_agent(agent: AgentLike, env_id: str, move_timeout: float | None = None) -> AgentSource:
    """The source of `agent`, for the game `env_id`. A source is returned as it is.

    With a `move_timeout` above 0, a hand-written agent will play in a guarded process.
    """
    source = agent if isinstance(agent, AgentSource) else _first_kind(agent, find_id(env_id))
    if move_timeout is None or not checks.number("move_timeout", move_timeout, 0, 1e6):
        return source
    if source.is_hand_written and source.move_timeout is None:
        return dataclasses.replace(source, move_timeout=float(move_timeout))
    return source


def _first_kind(agent: AgentLike, env_id: str) -> AgentSource:
    for kind in KINDS:
        if source := pkgutil.resolve_name(f"{__package__}.{kind}").parse(agent, env_id):
            return source
    raise checks.BadType(
        "an agent must be a name, a file, a saved run, a function act(board), a class or "
        f"object with act or predict, or a function from env to agent, not {agent!r}"
    )


def pool_in(opponent: object) -> Sequence[AgentLike] | None:
    """The agents of an opponent that is a pool, as in `{"pool": ["flood", "greedy"]}`."""
    if not isinstance(opponent, Mapping):
        return None
    members = opponent.get(POOL_KEY)
    members = members if isinstance(members, list | tuple) else [members]
    if list(opponent) != [POOL_KEY] or not members or members[0] is None:
        raise checks.BadValue(f"a pool must be {{'pool': [agent, ...]}}, not {opponent!r}")
    return members


def map_opponents(change: Callable[[AgentLike], Result], opponents: object) -> Result | list | dict:
    """Apply `change` to each agent in the option `opponents`: an agent, a pool, or a list."""
    if isinstance(opponents, list | tuple):
        return [map_opponents(change, opponent) for opponent in opponents]
    if members := pool_in(opponents):
        return {POOL_KEY: list(map(change, members))}
    return change(cast(AgentLike, opponents))


def agents_in(opponents: object) -> list[AgentLike]:
    """Every agent in the option `opponents`."""
    agents = list[AgentLike]()
    map_opponents(agents.append, opponents)
    return agents


def name_of(opponent: object, env_id: str) -> str:
    """What tables call an opponent. A run's copy of one has the name that was typed for it."""
    if members := pool_in(opponent):
        return " or ".join(name_of(member, env_id) for member in members)
    if isinstance(opponent, HeldCopy):
        return opponent.typed
    return str(parse_opponent(cast(AgentLike, opponent), env_id) or opponent)


def guard_opponents(options: Options, env_id: str, move_timeout: float | None) -> Options:
    """A game's options, with the files of code among its opponents set to play under a guard."""

    def guard(opponent: AgentLike) -> AgentLike:
        source = parse_opponent(opponent, env_id, move_timeout)
        return source if source and source.move_timeout and source.is_text else opponent

    if "opponents" not in options:
        return options
    return options | {"opponents": map_opponents(guard, options["opponents"])}


def parse_opponent(
    opponent: AgentLike, env_id: str, move_timeout: float | None = None
) -> AgentSource | None:
    """As `parse_agent`, but None for a game's own opponent that is not also one of its agents."""
    is_own = isinstance(opponent, str) and opponent == getattr(
        game_type(env_id), "built_in_opponent", None
    )
    if is_own and not is_built_in(opponent, env_id):
        return None
    return parse_agent(opponent, env_id, move_timeout)
