"""Several agents on one game, best first."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from snake_agents.base import runs
from snake_agents.base.registry import profile_of
from snake_agents.evaluation.episodes import check_episodes, join_reports, play_episodes
from snake_agents.evaluation.report import Report
from snake_agents.evaluation.workers import run_tasks
from snake_env.engine import checks
from snake_env.engine.game import AGENT_OPTIONS
from snake_env.engine.registry import find_id, make_game

_EPISODES_A_TASK = 512


class Ranking(NamedTuple):
    env_id: str
    #: The options that differ from the game's defaults.
    options: dict[str, Any]
    episodes: int
    seed: int
    reports: dict[str, Report]

    def as_data(self) -> dict[str, Any]:
        rows = [{"agent": name, **report.summary()} for name, report in self.reports.items()]
        return {
            "env_id": self.env_id,
            "options": self.options,
            "episodes": self.episodes,
            "seed": self.seed,
            "agents": rows,
        }


def baselines(game: str) -> list[str]:
    return list(profile_of(game).agents)


def rank(
    game: str,
    agents: Sequence[str],
    episodes: int,
    seed: int,
    options: dict[str, Any],
    workers: int | None = 1,
    ray: str | None = None,
) -> Ranking:
    """Runs bring the options that they trained with, where `options` does not say otherwise."""
    env_id, episodes, seed = find_id(game), check_episodes(episodes), checks.seed(seed)
    options = options_of_runs(env_id, agents, options) | options
    # Levels go as text and runs as bytes, since a worker on another machine shares no disk.
    checked = make_game(env_id, **options).options()
    sent = {key: checked[key] for key in options}
    files = {it: _files_of(Path(it)) if ray and it not in baselines(game) else {} for it in agents}
    parts = [
        range(episodes)[at : at + _EPISODES_A_TASK] for at in range(0, episodes, _EPISODES_A_TASK)
    ]
    # Names that are not baselines are the likeliest to be wrong, so they go first.
    queue = sorted(files, key=baselines(game).__contains__)
    tasks = {
        (it, part): (it, files[it], env_id, part, seed, sent) for it in queue for part in parts
    }
    played = {}
    for key, report in run_tasks(_play_part, tasks, 1 if len(tasks) == 1 else workers, ray):
        if isinstance(report, Exception):
            raise report
        played[key] = report
    reports = {agent: join_reports([played[agent, part] for part in parts]) for agent in files}
    order = sorted(reports, key=lambda it: (-reports[it].mean_score, reports[it].steps.mean()))
    return Ranking(env_id, options, episodes, seed, {agent: reports[agent] for agent in order})


def _files_of(path: Path) -> dict[str, bytes]:
    paths = (
        [path / name for name in (runs.RECORD, runs.MODEL, runs.NET)] if path.is_dir() else [path]
    )
    return {it.name: it.read_bytes() for it in paths if it.is_file()}


def _play_part(
    agent: str, files: dict[str, bytes], env_id: str, numbers: range, seed: int, options: dict
) -> Report:
    if not files:
        return play_episodes(agent, env_id, numbers, seed, options)
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        copy = Path(folder) if runs.RECORD in files else Path(folder, *files)
        return play_episodes(copy, env_id, numbers, seed, options)


def options_of_runs(
    env_id: str, agents: Sequence[str], given: dict[str, Any], advice: str | None = None
) -> dict[str, Any]:
    """The game's options, where the runs among the agents trained with other than the defaults."""
    folders = [Path(it) for it in agents if it not in baselines(env_id) and Path(it).is_dir()]
    records = [record for record in map(runs.read_record, folders) if record["env_id"] == env_id]
    if not records:
        return {}
    settled = {*AGENT_OPTIONS, *given, *(("level",) if "size" in given else ())}
    trained = [make_game(env_id, **record["options"]).options() for record in records]
    shared = {}
    for key, default in make_game(env_id).options().items():
        values = [options[key] for options in trained]
        if key in settled:
            continue
        if any(value != values[0] for value in values):
            advice = advice or f"choose with --set {key}=..."
            raise ValueError(f"these runs trained with different {key}; {advice}")
        if values[0] != default:
            shared[key] = values[0]
    return shared
