"""Plays any agent on the same starts as every other."""

import contextlib
import dataclasses
import functools
import math

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode

from snake_agents.base.agent import Agent, batch_of
from snake_agents.base.guard import Guarded, guarded, guarding_opponents
from snake_agents.base.opponents import Controller, check_opponents, controllers_of
from snake_agents.base.random_streams import RandomStreams
from snake_agents.base.runner import AgentRunner
from snake_agents.base.specs import (
    AgentSpec,
    Options,
    as_it_began,
    is_hand_written,
    names_code,
    resolve_agent,
)
from snake_agents.base.trust import trusting
from snake_agents.evaluation.boards import board_for, describe_board
from snake_agents.evaluation.one_by_one import play_guarded, play_here
from snake_agents.evaluation.report import Report, join_reports
from snake_agents.evaluation.seeds import episode_seeds
from snake_env.engine import checks
from snake_env.engine.batch import Batch
from snake_env.engine.game import Game
from snake_env.engine.registry import find_id, make_game

MAX_EPISODES = 10_000_000
_BATCH_BOARDS, _BATCH_BYTES = 512, 2**26


def evaluate(
    agent: object,
    env_id: str,
    episodes: int = 100,
    seed: int = 0,
    *,
    batch_size: int | None = None,
    max_episode_steps: int | None = None,
    move_timeout: float | None = None,
    trust: bool = False,
    **options: object,
) -> Report:
    """Play `episodes` whole episodes of the game `env_id`, with these options.

    `agent` is an agent's name (with options, as in "astar:heuristic=euclidean"), a run's folder,
    an SB3 zip or model, "file.py", "file.py:Name", "package.module:Name", a function `act(board)`,
    a class or object with `act` or `predict`, or a function from env to agent. A run plays the
    board that it trained on, but for the options given here. `trust` lets it run the code it holds.

    Built-in agents and models play batches. An agent with `predict` plays one env from `gym.make`,
    unless `batch_size` is given. Results do not depend on it.

    What a hand-written agent raises reaches the caller. With `move_timeout`, in seconds, it plays
    in a process of its own instead, and a failure ends just that episode.
    """
    env_id, numbers, seed = find_id(env_id), range(check_episodes(episodes)), checks.seed(seed)
    with trusting(trust):
        options = board_for(env_id, [agent], options)
        board, limits = describe_board(env_id, options), (batch_size, max_episode_steps)
        agent, options = guarded(agent, move_timeout), guarding_opponents(options, move_timeout)
        report = play_episodes(agent, env_id, numbers, seed, options, *limits)
    return dataclasses.replace(report, board=board)


def play_episodes(
    agent: object,
    env_id: str,
    numbers: range,
    seed: int,
    options: Options,
    batch_size: int | None = None,
    max_episode_steps: int | None = None,
) -> Report:
    if batch_size is not None:
        batch_size = checks.whole("batch_size", batch_size, 1)
    if max_episode_steps is None:
        limit = make_game(env_id, **options).step_limit
    else:
        limit = checks.whole("max_episode_steps", max_episode_steps, 1, 2**62)
    if isinstance(agent, Guarded):
        return play_guarded(agent, env_id, numbers, seed, options, limit)
    spec = resolve_agent(agent, env_id, options)
    if spec.form == "act" or (spec.form == "predict" and batch_size is None):
        return play_here(spec, env_id, numbers, seed, limit)

    game = make_game(env_id, **spec.options)
    size = batch_size or boards_at_once(game)
    if as_it_began(spec) is not spec or any(map(plays_alone, game.outside_opponents().values())):
        size = 1
    parts, env = [], None
    for first in range(0, len(numbers), size):
        part = numbers[first : first + size]
        if env is None or env.num_envs != len(part):
            mode = AutoresetMode.DISABLED
            env = gym.make_vec(env_id, len(part), autoreset_mode=mode, **spec.options)
        seeds = episode_seeds(seed, part)
        with spec.imports(), contextlib.ExitStack() as stack:
            if is_hand_written(agent):
                stack.enter_context(RandomStreams()).start(int(seeds[0, 1]))
            parts.append(_play(env, as_it_began(spec), seeds, limit))
        check_opponents(batch_of(env), part[0])
    return join_reports(parts)


def check_episodes(episodes: object, name: str = "episodes", most: int = MAX_EPISODES) -> int:
    return checks.whole(name, episodes, 1, most)


def boards_at_once(game: Game) -> int:
    boards = sum(array.nbytes for array in game.new_boards(game.params, 1))
    each = boards + 4 * math.prod(game.observation_space.shape or ())
    return max(min(_BATCH_BOARDS, _BATCH_BYTES // each), 1)


def plays_alone(agent: object) -> bool:
    """Whether its games must be played one at a time: a file may keep memory in its globals."""
    return isinstance(agent, Guarded) or names_code(agent)


def _play(env: gym.vector.VectorEnv, spec: AgentSpec, seeds: np.ndarray, limit: int) -> Report:
    """Play one episode on each board of `env`."""
    batch, (env_seeds, agent_seeds) = batch_of(env), seeds.T.tolist()
    for controller in controllers_of(batch):
        controller.restart()
    observation, _ = env.reset(seed=env_seeds)
    runner = AgentRunner(spec.make(env), batch)
    if isinstance(runner.agent, Agent):
        runner.agent.seed(agent_seeds)
    if isinstance(runner.agent, Agent) and runner.agent.reads_the_board and not runner.learns:
        scores, wins = _step_unobserved(batch, runner, limit)
    else:
        scores, wins = _step_observed(env, observation, runner, limit)
    for player in (runner.agent, *controllers_of(batch)):
        if isinstance(player, Agent | Controller):
            player.finish()
    played = batch.world.episodes.copy()
    return Report(
        scores=scores,
        steps=played["steps"],
        returns=played["total_reward"],
        wins=wins,
        causes=np.array(["time", *batch.game.causes[1:]])[played["cause"]],
        seeds=seeds[:, 0],
        counts=runner.agent.counts() if isinstance(runner.agent, Agent) else {},
        seconds_per_move=runner.watch.seconds / played["steps"].sum(),
        learns=runner.learns,
    )


def _step_observed(
    env: gym.vector.VectorEnv, observation: object, runner: AgentRunner, limit: int
) -> tuple[np.ndarray, np.ndarray]:
    """Step until every board has ended. Gives the scores and the wins."""
    starts = np.ones(env.num_envs, np.bool_)
    for _ in range(limit):
        actions = runner.act(observation, starts)
        observation, rewards, terminated, truncated, info = env.step(actions)
        starts, dones = np.zeros(env.num_envs, np.bool_), terminated | truncated
        runner.learn_from(rewards, dones)
        if np.count_nonzero(dones) == env.num_envs:
            break
    return info["score"], info["is_success"]


def _step_unobserved(
    batch: Batch, runner: AgentRunner, limit: int
) -> tuple[np.ndarray, np.ndarray]:
    """The same, without the observations and infos that take most of a quick planner's time."""
    act, outcome = functools.partial(runner.agent.act, count=batch.count), batch.steered_outcome
    for _ in range(limit):
        batch.take_actions(runner.watch.move(act, batch.latest))
        batch.step_steered()
        if np.count_nonzero(outcome.terminated | outcome.truncated) == batch.count:
            break
    return outcome.info.score.copy(), outcome.info.is_success.copy()
