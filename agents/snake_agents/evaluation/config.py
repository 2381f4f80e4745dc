"""Decides a game's options when saved agents come with their own, and describes them."""

import contextlib
from collections.abc import Iterable

from snake_agents.sources.parse import name_of
from snake_agents.sources.source import AgentSource
from snake_agents.storage import runs
from snake_agents.support.options import Options
from snake_env.engine.game import AGENT_OPTIONS
from snake_env.engine.registry import find_game, find_id, game_type, make_game
from snake_env.support.caller import phrased
from snake_env.support.checks import BadInput, BadValue


class DifferentConfigs(BadValue):
    """Runs that are to be compared trained with different options."""


def config_for(
    env_id: str,
    sources: Iterable[AgentSource],
    given: Options,
    advice: str | None = None,
    open_seats: bool = False,
) -> Options:
    """The options to play with: `given`, and the rest as the saved agents in `sources` trained.

    A given option displaces the stored ones that conflict with it. With `open_seats` the agents
    take all the seats, so their stored opponents are ignored. If the agents disagree on an option,
    it raises `DifferentConfigs`, whose message ends in `advice`.
    """
    env_id, given = find_id(env_id), dict(given)
    all_stored = (source.stored_options() for source in sources)
    records = [stored for stored in all_stored if stored and stored.env_id == env_id]
    if not records:
        return given
    defaults, settled = make_game(env_id).options(), {*AGENT_OPTIONS, *given}
    settled.update(other for key, other in game_type(env_id).companions.items() if key in given)
    if open_seats:
        settled.add("opponents")
    overrides = game_type(env_id).overrides_under(records[0].recorded | given)
    for option, overridden in overrides.items():
        if given.get(option) is not None:
            settled.update(overridden)
        elif given.keys() & overridden:
            settled.add(option)
    # Checked first, since a record may be anyone's.
    trained = [stored.usable(skip=settled) for stored in records]
    shared = {}
    for key in defaults:
        if key in settled:
            continue
        values = [_comparable(stored.recorded.get(key, defaults[key])) for stored in records]
        if any(value != values[0] for value in values):
            choice = phrased(command=f"--set {key}=...", python=f"{key}=...")
            advice = advice or f"choose with {choice}"
            raise DifferentConfigs(f"these runs trained with different {key}; {advice}")
        if values[0] != _comparable(defaults[key]):
            shared[key] = trained[0][key]
    played = _merge_fitting(env_id, shared, given)
    checked = make_game(env_id, **played).options()
    plain = {key: checked[key] for key in played if not runs.names_object(checked[key])}
    return played | plain | given


def _comparable(value: object) -> object:
    """The value with lists in place of tuples, as it would come back from JSON."""
    return list(map(_comparable, value)) if isinstance(value, list | tuple) else value


def _merge_fitting(env_id: str, trained: Options, given: Options) -> Options:
    """Merge the two. If the game refuses that, drop one trained option, or else all of them.

    So a run's 40 walls give way to `size=4`, and its three opponents to `snakes=2`.
    """
    if not given:
        return trained
    without_one = ({key: value for key, value in trained.items() if key != out} for out in trained)
    for kept in (trained, *without_one, {}):
        with contextlib.suppress(BadInput):
            make_game(env_id, **kept | given)
            return kept | given
    return trained | given


def options_in_effect(env_id: str, options: Options) -> Options:
    """The options, without those that another option overrides."""
    chosen, overridden = {**find_game(env_id).presets, **options}, set[str]()
    for key, others in game_type(env_id).overrides_under(chosen).items():
        if chosen.get(key) is not None:
            overridden.update(others)
    return {key: value for key, value in options.items() if key not in overridden}


def describe_config(env_id: str, options: Options) -> str:
    """The game's ID with its changed options, such as "SnakeGrid-v0, level=rooms, food=2"."""
    game = make_game(env_id, **options)
    checked, defaults = game.options(), make_game(env_id).options()
    words = [find_id(env_id)]
    for key, value in options_in_effect(env_id, options).items():
        if checked[key] == defaults[key]:
            continue
        if key == "opponents":
            seats = value if isinstance(value, list | tuple) else [value]
            words.append(f"{key}={','.join(name_of(opponent, env_id) for opponent in seats)}")
        elif isinstance(value, dict):
            words += [
                f"{key}.{name}={checked[key][name]}" for name in checked[key] if name in value
            ]
        elif isinstance(value, int | float):
            words.append(f"{key}={value}")
        else:
            words.append(f"{key}={game.option_text(key)}")
    return ", ".join(words)
