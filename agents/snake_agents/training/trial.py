"""Plays a few moves with users' code before a run starts, to see which files it opens."""

import contextlib
from collections.abc import Callable, Mapping

import gymnasium as gym
from gymnasium.vector import VectorEnv

from snake_agents.core.agent import Agent
from snake_agents.sources.parse import map_opponents
from snake_agents.support.options import Options
from snake_env.engine.user_code import UserFunction
from snake_env.user_files.opened_files import OpenedFiles
from snake_env.user_files.packing import file_of, reference_to

_BOARDS, _MOVES = 2, 8
#: From the envs of a trial, and their options, to the agent that plays them.
PlayerMaker = Callable[[VectorEnv, Options], Agent]


def files_opened_by(
    env_id: str, options: Options, player: PlayerMaker | None = None
) -> OpenedFiles:
    """What the code in these options opens as it is loaded, and in the first moves of a game.

    `player` is for an agent whose own code is to be seen too; otherwise the moves are random.
    """
    opened, options = OpenedFiles(), {key: as_references(value) for key, value in options.items()}
    if not (player or _names_a_file(options)):
        return opened
    if "opponents" in options:
        options["opponents"] = map_opponents(_only_files, options["opponents"])
    # A fault in the code is met again, and reported, when it is trained with.
    with (
        contextlib.suppress(Exception),
        opened,
        contextlib.closing(gym.make_vec(env_id, _BOARDS, threads=1, **options)) as envs,
    ):
        observations, _ = envs.reset(seed=0)
        envs.action_space.seed(0)
        agent = player(envs, options) if player else None
        for _ in range(_MOVES):
            actions = agent.predict(observations)[0] if agent else envs.action_space.sample()
            observations = envs.step(actions)[0]
    return opened


def as_references(value: object) -> object:
    """Replace each function and class from a file by its reference, so the file is run anew."""
    if isinstance(value, Mapping):
        return {key: as_references(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(as_references, value))
    reference = value.reference if isinstance(value, UserFunction) else reference_to(value)
    return reference if file_of(reference) else value


def _names_a_file(value: object) -> bool:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return any(map(_names_a_file, value))
    return file_of(value) is not None


def _only_files(opponent: object) -> object:
    """Replace an opponent that is no file by `random`: it might learn, or call a bot."""
    return opponent if file_of(opponent) else "random"
