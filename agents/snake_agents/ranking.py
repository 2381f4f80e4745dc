"""Several agents on one game, best first."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from snake_agents import runs
from snake_agents.entrants import enter
from snake_agents.evaluation import evaluate
from snake_agents.registry import AGENTS
from snake_agents.report import Report
from snake_env.core.game import AGENT_OPTIONS
from snake_env.core.registry import find_id, game_type, make_game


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
    return list(AGENTS[game_type(game).name])


def check_game_options(game: str, options: dict[str, Any]) -> None:
    """Refuse a key such as `seed` before it is taken for an argument of the function called."""
    game_type(game).check_option_names(options)


def rank(
    game: str, agents: Sequence[str | Path], episodes: int, seed: int, options: dict[str, Any]
) -> Ranking:
    """Runs bring the options that they trained with, where `options` does not say otherwise."""
    env_id = find_id(game)
    check_game_options(game, options)
    folders = [Path(it) for it in agents if it not in baselines(game) and Path(it).is_dir()]
    options = _options_of_runs(env_id, folders, options) | options
    for agent in agents:
        enter(agent, env_id, options)  # names a bad one before any other plays
    reports = {str(agent): evaluate(agent, env_id, episodes, seed, **options) for agent in agents}
    order = sorted(reports, key=lambda it: (-reports[it].mean_score, reports[it].steps.mean()))
    return Ranking(env_id, options, episodes, seed, {agent: reports[agent] for agent in order})


def _options_of_runs(env_id: str, folders: list[Path], given: dict[str, Any]) -> dict[str, Any]:
    """The game's options, where the runs of this game trained with other than the defaults."""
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
            raise ValueError(
                f"these runs trained with different {key}; choose with --set {key}=..."
            )
        if values[0] != default:
            shared[key] = values[0]
    return shared
