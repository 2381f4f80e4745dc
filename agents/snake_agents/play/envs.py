"""The env that a learner is scored in, and how many boards are played at once."""

import math

import gymnasium as gym
from gymnasium.vector import AutoresetMode

from snake_agents.core.agent import Env
from snake_agents.sources.source import AgentSource, Input
from snake_agents.support.options import Options
from snake_env.engine.game import Game

_MOST_BOARDS, _MOST_BYTES = 512, 2**26


def learner_env(env_id: str, options: Options, takes: Input, boards: int = 1) -> Env:
    """A vector env for an agent that takes batches, and else one env that has been reset."""
    if takes == "batch":
        return gym.make_vec(env_id, boards, autoreset_mode=AutoresetMode.DISABLED, **options)
    env = gym.make(env_id, disable_env_checker=True, **options)
    env.reset(seed=0)  # so that the agent can step a copy of it
    return env


def boards_at_once(game: Game) -> int:
    board_bytes = sum(array.nbytes for array in game.new_boards(game.params, 1))
    each = board_bytes + 4 * math.prod(game.observation_space.shape or ())
    return max(min(_MOST_BOARDS, _MOST_BYTES // each), 1)


def needs_own_games(source: AgentSource) -> bool:
    """Whether its games are kept apart: a file's globals would mix them, and a fault end all."""
    return bool(source.move_timeout) or source.is_code_file
