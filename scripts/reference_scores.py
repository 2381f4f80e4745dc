"""Remakes the figures that scale the suite's scores: for all tasks, or for those that are named."""

import json
import sys

from snake_agents.evaluation.episodes import play_episodes
from snake_agents.evaluation.suite.tasks import REFERENCE_SCORES, SETTINGS, SUITE
from snake_agents.evaluation.workers import run_tasks
from snake_agents.profiles.registry import profile_of
from snake_agents.sources.parse import parse_agent

#: No bench has so many seeds, so none plays these episodes.
EPISODES, SEED = 200, 10**6
#: The colony's one scripted agent is too weak to be a yardstick. A search takes seconds a game.
SEARCHES, SEARCH_EPISODES = {"colony": ["mcts"]}, 50


def scripted_agents(task: str) -> list[str]:
    names = profile_of(SUITE[task].task.env_id).agents
    return [name for name in names if name not in ("ppo", "neural")] + SEARCHES.get(task, [])


def mean_score(task: str, setting: str, agent: str) -> float:
    """They read the board on every task, also where an entrant may not."""
    env_id, options = SUITE[task].task.env_id, SUITE[task].options(setting)
    episodes = range(SEARCH_EPISODES if agent in SEARCHES.get(task, []) else EPISODES)
    return round(play_episodes(parse_agent(agent, env_id), episodes, SEED, options).mean_score, 3)


if __name__ == "__main__":
    tasks = sys.argv[1:] or list(SUITE)
    keys = [
        (task, setting, agent)
        for task in tasks
        for setting in SETTINGS
        for agent in scripted_agents(task)
    ]
    scores = dict(run_tasks(mean_score, {key: key for key in keys}, None, None))
    figures = json.loads(REFERENCE_SCORES.read_bytes()) if sys.argv[1:] else {}
    figures |= {task: {setting: {} for setting in SETTINGS} for task in tasks}
    for task, setting, agent in keys:
        figures[task][setting][agent] = scores[task, setting, agent]
    REFERENCE_SCORES.write_text(json.dumps(figures, indent=1) + "\n")
