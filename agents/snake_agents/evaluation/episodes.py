"""Plays any agent on the same starts as every other."""

import copy
import math
from collections.abc import Callable, Iterable
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode

from snake_agents.base.agent import Agent, batch_of
from snake_agents.base.runner import AgentRunner
from snake_agents.base.specs import AgentSpec, resolve_agent
from snake_agents.evaluation.report import Report
from snake_env.engine import checks
from snake_env.engine.game import Game
from snake_env.engine.registry import find_id, make_game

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
    numbers, limits = range(check_episodes(episodes)), (batch_size, max_episode_steps)
    return play_episodes(agent, find_id(env_id), numbers, checks.seed(seed), options, *limits)


def play_episodes(
    agent: Any,
    env_id: str,
    numbers: range,
    seed: int,
    options: dict[str, Any],
    batch_size: int | None = None,
    max_episode_steps: int | None = None,
) -> Report:
    spec = resolve_agent(agent, env_id, options)
    game = make_game(env_id, **spec.options)
    limit = game.step_limit
    if max_episode_steps is not None:
        limit = checks.whole("max_episode_steps", max_episode_steps, 1, 2**62)
    if batch_size is not None:
        size = checks.whole("batch_size", batch_size, 1)
        size = size if as_it_began(agent) is agent else 1
    elif spec.takes_batches:
        size = boards_at_once(game)
    else:
        size = 0

    parts, env = [], None
    for first in range(0, len(numbers), size or 1):
        part = numbers[first : first + (size or 1)]
        if env is None or batch_of(env).count != len(part):
            env = _make_env(env_id, spec, len(part) if size else 0)
        if (fresh := as_it_began(agent)) is not agent:
            spec = resolve_agent(fresh, env_id, options)
        parts.append(_play(env, spec.make, episode_seeds(seed, part), limit))
    return join_reports(parts)


def check_episodes(episodes: Any, name: str = "episodes", most: int = MAX_EPISODES) -> int:
    return checks.whole(name, episodes, 1, most)


def boards_at_once(game: Game) -> int:
    space: Any = game.observation_space
    each = sum(array.nbytes for array in game.new_boards(game.params, 1)) + 4 * math.prod(
        space.shape
    )
    return max(min(_BATCH_BOARDS, _BATCH_BYTES // each), 1)


def as_it_began(agent: Any) -> Any:
    """A copy of a user's object that learns, so that no episode changes the original."""
    is_users_learner = hasattr(agent, "learn_from") and not isinstance(agent, Agent | type)
    return copy.deepcopy(agent) if is_users_learner else agent


def episode_seeds(seed: int, numbers: Iterable[int]) -> np.ndarray:
    """For each episode, the seed of its game and the seed of its agent."""
    sequences = (np.random.SeedSequence([seed, number]) for number in numbers)
    return np.array([sequence.generate_state(2, np.uint64) for sequence in sequences])


def _make_env(env_id: str, spec: AgentSpec, boards: int) -> Any:
    if not boards:
        return gym.make(env_id, **spec.options)
    return gym.make_vec(env_id, boards, autoreset_mode=AutoresetMode.DISABLED, **spec.options)


def _play(env: Any, make_agent: Callable[[Any], Any], seeds: np.ndarray, limit: int) -> Report:
    """Play one episode on each board of `env`."""
    batch, is_single = batch_of(env), isinstance(env, gym.Env)
    env_seeds, agent_seeds = seeds.T.tolist()
    observation, _ = env.reset(seed=env_seeds[0] if is_single else env_seeds)
    runner, starts = AgentRunner(make_agent(env), env.unwrapped), np.ones(batch.count, np.bool_)
    if isinstance(runner.agent, Agent):
        runner.agent.seed(agent_seeds)
    for _ in range(limit):
        observation, rewards, terminated, truncated, info = env.step(
            runner.act(observation, starts)
        )
        starts = np.zeros(batch.count, np.bool_)
        runner.learn_from(rewards, terminated | truncated)
        if np.count_nonzero(terminated | truncated) == batch.count:
            break
    played = batch.world.episodes.copy()
    return Report(
        scores=np.atleast_1d(info["score"]),
        steps=played["steps"],
        returns=played["total_reward"],
        wins=np.atleast_1d(info["is_success"]),
        causes=np.array([batch.game.causes[cause] or "time" for cause in played["cause"]]),
        counts=runner.agent.counts() if isinstance(runner.agent, Agent) else {},
        seconds_per_move=runner.seconds / played["steps"].sum(),
        learns=runner.learns,
    )


def join_reports(parts: list[Report]) -> Report:
    arrays = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in ("scores", "steps", "returns", "wins", "causes")
    }
    counts = {
        name: np.concatenate([part.counts[name] for part in parts]) for name in parts[0].counts
    }
    seconds = sum(part.seconds_per_move * part.steps.sum() for part in parts)
    per_move = float(seconds / arrays["steps"].sum())
    return Report(**arrays, counts=counts, seconds_per_move=per_move, learns=parts[0].learns)
