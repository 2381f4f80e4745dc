"""Plays any agent on the same starts as every other."""

import dataclasses
from typing import NamedTuple

import numpy as np

from snake_agents.evaluation.config import config_for, describe_config
from snake_agents.evaluation.report import Report, join_reports
from snake_agents.evaluation.shipping import with_files_read
from snake_agents.play.scorer import CAUSE, RETURN, SCORE, SECONDS, STEPS, WIN
from snake_agents.play.scoring import Scores, cause_names, score_episodes
from snake_agents.play.tape import Played, worst_of
from snake_agents.sources.parse import guard_opponents, parse_agent
from snake_agents.sources.source import AgentLike, AgentSource
from snake_agents.support.options import Options
from snake_agents.support.trust import trusting
from snake_env.engine.game import Game
from snake_env.engine.registry import make_game
from snake_env.support import checks

MAX_EPISODES = 10_000_000


def evaluate(
    agent: AgentLike,
    env_id: str,
    episodes: int = 100,
    seed: int = 0,
    *,
    deterministic: bool | None = None,
    batch_size: int | None = None,
    max_episode_steps: int | None = None,
    move_timeout: float | None = None,
    trust: bool = False,
    **options: object,
) -> Report:
    """Play `episodes` whole episodes of the game `env_id`, with these options.

    `agent` is an agent's name (with options, as in "astar:heuristic=euclidean"), a run's folder, a
    saved or live model, "file.py", "file.py:Name", "package.module:Name", a class or object with
    `act` or `predict`, or a function. A function gets what its first parameter names: `obs`, the
    `env` (and returns an agent), or else the board. A run plays the board that it trained on, but
    for the options given here. `trust` lets it run the code that it holds.

    With `deterministic=False` a policy samples its moves, and with True it makes the likeliest. By
    default a run plays as it did better in training, and any other policy makes the likeliest.

    Built-in agents, models and agents with `takes_batches` play batches. Any other that takes
    observations plays one env from `gym.make`, unless `batch_size` is given.

    What a hand-written agent raises reaches the caller. With `move_timeout`, in seconds, it plays
    in a process of its own instead, and a failure ends just that episode.
    """
    numbers, seed = range(check_episodes(episodes)), checks.seed(seed)
    with trusting(trust):
        source = parse_agent(agent, env_id, move_timeout).played(deterministic)
        options = with_files_read(env_id, config_for(env_id, [source], options))
        board = describe_config(env_id, options)
        options = guard_opponents(options, env_id, move_timeout)
        report = play_episodes(source, numbers, seed, options, batch_size, max_episode_steps)
    return dataclasses.replace(report, board=board, agent=source.name)


class Evidence(NamedTuple):
    """What is kept of an agent's play, to show to its author."""

    #: The worst episode, with its moves.
    worst: Played | None
    #: Under a guard, the start of what it printed.
    printed: str


def play_episodes(
    source: AgentSource,
    numbers: range,
    seed: int,
    options: Options,
    batch_size: int | None = None,
    max_episode_steps: int | None = None,
) -> Report:
    """Play the episodes of `seed` that have these `numbers`, with exactly these `options`."""
    return play_with_evidence(source, numbers, seed, options, batch_size, max_episode_steps)[0]


def play_with_evidence(
    source: AgentSource,
    numbers: range,
    seed: int,
    options: Options,
    batch_size: int | None = None,
    max_episode_steps: int | None = None,
    keeps_moves: bool = False,
) -> tuple[Report, Evidence]:
    game = make_game(source.env_id, **options)
    if batch_size is not None:
        batch_size = checks.whole("batch_size", batch_size, 1)
    limit = game.step_limit
    if max_episode_steps is not None:
        limit = checks.whole("max_episode_steps", max_episode_steps, 1, 2**62)
    causes = np.array(cause_names(source.env_id))
    reports, evidence = [], Evidence(None, "")
    for scores in score_episodes(source, options, numbers, seed, limit, batch_size, keeps_moves):
        reports.append(_report(game, causes, scores))
        evidence = Evidence(worst_of(filter(None, (evidence.worst, scores.worst))), scores.printed)
    return join_reports(reports), evidence


def check_episodes(episodes: int, name: str = "episodes", most: int = MAX_EPISODES) -> int:
    return checks.whole(name, episodes, 1, most)


def _report(game: Game, causes: np.ndarray, scores: Scores) -> Report:
    rows, parts, usual = scores.rows, scores.notes.counts, game.options()
    names = parts[0] if parts else ()
    counts = {name: np.concatenate([part[name] for part in parts]) for name in names}
    return Report(
        scores=rows[:, SCORE].astype(game.new_outcome(1).info.score.dtype),
        steps=rows[:, STEPS].astype(np.int64),
        returns=rows[:, RETURN].copy(),
        wins=rows[:, WIN] != 0,
        causes=causes[rows[:, CAUSE].astype(int)],
        seeds=scores.game_seeds,
        counts={name: values for name, values in counts.items() if len(values) == len(rows)},
        seconds_per_move=float(rows[:, SECONDS].sum() / max(rows[:, STEPS].sum(), 1)),
        learns=scores.notes.learns,
        sampled=scores.notes.sampled,
        agent_options={key: own for key, own in scores.agent_options.items() if own != usual[key]},
        failure=scores.failure,
        unplayed=scores.unplayed,
    )
