"""Plays any agent on the same starts as every other."""

import time
from collections.abc import Callable, Iterable
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode

from snake_agents.agent import Agent, batch_of
from snake_agents.entrants import Entrant, enter
from snake_agents.report import Report
from snake_env.core import checks
from snake_env.core.registry import find_id, make_game

MAX_EPISODES = 10_000_000
_BATCH_BOARDS, _BATCH_BYTES = 512, 2**26


def evaluate(
    agent: Any,
    env_id: str,
    episodes: int = 100,
    seed: int = 0,
    *,
    batch_size: int | None = None,
    max_episode_steps: int | None = None,
    **options: Any,
) -> Report:
    """Play `episodes` whole episodes of the game `env_id`, with these options.

    `agent` is an agent's name (with options, as in "astar:heuristic=euclidean"), a run's folder,
    an SB3 zip, an object with `predict`, or a function from env to agent. Loading a run or a zip
    unpickles it: load only what you trust.

    Built-in agents and SB3 models play batches. Any other agent plays one env from `gym.make`,
    unless `batch_size` is given. Results do not depend on it.
    """
    env_id = find_id(env_id)
    episodes = check_episodes(episodes)
    seed = checks.seed(seed)
    entrant = enter(agent, env_id, options)
    game = make_game(env_id, **entrant.options)
    limit = game.step_limit
    if max_episode_steps is not None:
        limit = checks.whole("max_episode_steps", max_episode_steps, 1, 2**62)
    if batch_size is not None:
        size = checks.whole("batch_size", batch_size, 1)
    elif entrant.takes_batches:
        board_bytes = sum(array.nbytes for array in game.new_boards(game.rules, 1))
        size = max(min(_BATCH_BOARDS, _BATCH_BYTES // board_bytes), 1)
    else:
        size = 0

    parts, env = [], None
    for first in range(0, episodes, size or 1):
        numbers = range(first, min(first + (size or 1), episodes))
        if env is None or batch_of(env).count != len(numbers):
            env = _make_env(env_id, entrant, len(numbers) if size else 0)
        parts.append(_play(env, entrant.make, episode_seeds(seed, numbers), limit))
    return _join(parts)


def check_episodes(episodes: Any) -> int:
    return checks.whole("episodes", episodes, 1, MAX_EPISODES)


def episode_seeds(seed: int, numbers: Iterable[int]) -> np.ndarray:
    """For each episode, the seed of its game and the seed of its agent."""
    sequences = (np.random.SeedSequence([seed, number]) for number in numbers)
    return np.array([sequence.generate_state(2, np.uint64) for sequence in sequences])


def _make_env(env_id: str, entrant: Entrant, boards: int) -> Any:
    if not boards:
        return gym.make(env_id, **entrant.options)
    return gym.make_vec(env_id, boards, autoreset_mode=AutoresetMode.DISABLED, **entrant.options)


def _play(env: Any, make_agent: Callable[[Any], Any], seeds: np.ndarray, limit: int) -> Report:
    """Play one episode on each board of `env`."""
    batch, is_single = batch_of(env), isinstance(env, gym.Env)
    env_seeds, agent_seeds = seeds.T.tolist()
    observation, _ = env.reset(seed=env_seeds[0] if is_single else env_seeds)
    agent = make_agent(env)
    if not hasattr(agent, "predict"):
        raise TypeError(f"the function must return an agent with predict, not {agent!r}")
    if isinstance(agent, Agent):
        agent.seed(agent_seeds)
        _ = agent.kernel  # compiled now, so that it is not timed
    state, starts, seconds = None, np.ones(batch.count, np.bool_), 0.0
    for _ in range(limit):
        began = time.perf_counter()
        action, state = agent.predict(
            observation, state=state, episode_start=starts, deterministic=True
        )
        seconds += time.perf_counter() - began
        observation, _, terminated, truncated, info = env.step(action)
        starts = np.zeros(batch.count, np.bool_)
        if np.count_nonzero(terminated | truncated) == batch.count:
            break
    played = batch.world.episodes.copy()
    return Report(
        scores=np.atleast_1d(info["score"]),
        steps=played["steps"],
        returns=played["total_reward"],
        wins=np.atleast_1d(info["is_success"]),
        causes=np.array([batch.game.causes[cause] or "time" for cause in played["cause"]]),
        counts=agent.counts() if isinstance(agent, Agent) else {},
        seconds_per_move=seconds / played["steps"].sum(),
    )


def _join(parts: list[Report]) -> Report:
    arrays = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in ("scores", "steps", "returns", "wins", "causes")
    }
    counts = {
        name: np.concatenate([part.counts[name] for part in parts]) for name in parts[0].counts
    }
    seconds = sum(part.seconds_per_move * part.steps.sum() for part in parts)
    return Report(**arrays, counts=counts, seconds_per_move=float(seconds / arrays["steps"].sum()))
