"""Several agents on one game, best first."""

import dataclasses
import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from snake_agents.evaluation.config import config_for, describe_config, options_in_effect
from snake_agents.evaluation.csv_files import write_csv
from snake_agents.evaluation.episodes import Evidence, check_episodes, play_with_evidence
from snake_agents.evaluation.report import Report, join_reports
from snake_agents.evaluation.shipping import Payload
from snake_agents.evaluation.workers import count_workers, run_tasks
from snake_agents.play.scoring import BLOCK
from snake_agents.profiles.registry import profile_of
from snake_agents.sources.parse import guard_opponents
from snake_agents.sources.source import AgentLike, AgentSource
from snake_agents.sources.submissions.classes import parse_agents
from snake_agents.support.options import Options
from snake_env.compiler.code_graph import code_size
from snake_env.engine.batch import Batch
from snake_env.engine.registry import make_game
from snake_env.support import checks


class Ranking(NamedTuple):
    env_id: str
    #: The options that were given or taken from runs, as plain data.
    options: Options
    episodes: int
    seed: int
    reports: dict[str, Report]
    board: str
    #: The options as the agents got them, and by name what is kept of each agent's play.
    played_options: Options
    evidence: dict[str, Evidence]

    def as_data(self) -> dict[str, object]:
        rows, reports = [], list(self.reports.items())
        for place, (name, report) in enumerate(reports, 1):
            gaps = [(other, report.gap_to(theirs)) for other, theirs in reports[place:]]
            lead = None
            if gaps:
                other, gap = gaps[0]
                lead = {"over": other, **gap._asdict(), "is_real": gap.is_real}
            beats = [other for other, gap in gaps if gap.is_real]
            rows.append({"agent": name, **report.summary(), "lead": lead, "beats": beats})
        return {
            "env_id": self.env_id,
            "options": self.options,
            "board": self.board,
            "episodes": self.episodes,
            "seed": self.seed,
            "agents": rows,
            "seeds": reports[0][1].seeds.tolist(),
        }

    def episode_rows(self) -> Iterator[tuple[object, ...]]:
        for name, report in self.reports.items():
            figures = (report.seeds, report.scores, report.steps, report.returns)
            columns = [
                array.tolist() for array in (*figures, report.wins.astype(int), report.causes)
            ]
            for episode, row in enumerate(zip(*columns, strict=True)):
                yield name, episode, *row, self.board


def write_episodes(rankings: Sequence[Ranking], path: Path) -> None:
    header = ("agent", "episode", "seed", "score", "steps", "return", "won", "cause", "board")
    write_csv(path, header, (row for ranking in rankings for row in ranking.episode_rows()))


def baselines(game: str) -> list[str]:
    return list(profile_of(game).agents)


def rank(
    game: str,
    agents: Sequence[AgentLike],
    episodes: int,
    seed: int,
    options: Options,
    workers: int | None = 1,
    ray: str | None = None,
    move_timeout: float | None = None,
) -> Ranking:
    """Play the same episodes with each agent. Options that are not given come from the runs."""
    sources = parse_agents(agents, game, move_timeout)
    return rank_on_boards(sources, episodes, seed, [options], workers, ray, move_timeout)[0]


def rank_on_boards(
    agents: Sequence[AgentSource],
    episodes: int,
    seed: int,
    boards: Sequence[Options],
    workers: int | None = 1,
    ray: str | None = None,
    move_timeout: float | None = None,
    keep_moves_of: Collection[str] = (),
) -> list[Ranking]:
    """As `rank`, for each of several sets of options. `keep_moves_of` has names of agents."""
    env_id, episodes, seed = agents[0].env_id, check_episodes(episodes), checks.seed(seed)
    sources = {source.name: source for source in agents}
    rankings = [_unplayed(sources, options, episodes, seed, move_timeout) for options in boards]
    # Among full equals, the user's own agents are listed first.
    queue = sorted(sources, key=baselines(env_id).__contains__)
    shares, tasks = None if ray else count_workers(workers), {}
    for name in _longest_first(queue, env_id):
        for board, ranking in enumerate(rankings):
            payload = Payload.of([sources[name]], ranking.played_options, is_remote=ray is not None)
            for part in _parts(episodes, sources[name], shares):
                tasks[board, name, part] = (payload, part, seed, name in keep_moves_of)
    played = {}
    for key, result in run_tasks(_play_part, tasks, 1 if len(tasks) == 1 else workers, ray):
        if isinstance(result, Exception):
            raise result
        played[key] = result
    parts = defaultdict[tuple[int, str], list[tuple[Report, Evidence]]](list)
    for key in tasks:
        parts[key[:2]].append(played[key])
    return [
        _with_results(ranking, {name: parts[board, name] for name in queue})
        for board, ranking in enumerate(rankings)
    ]


def _unplayed(
    sources: Mapping[str, AgentSource],
    options: Options,
    episodes: int,
    seed: int,
    move_timeout: float | None,
) -> Ranking:
    """A ranking with its options settled and checked, and no results yet."""
    env_id = next(iter(sources.values())).env_id
    options = config_for(env_id, sources.values(), options)
    board, checked = describe_config(env_id, options), make_game(env_id, **options).options()
    shown = {
        key: value if isinstance(value, str | list) else checked[key]
        for key, value in options_in_effect(env_id, options).items()
    }
    options = guard_opponents(options, env_id, move_timeout)
    if "opponents" in options:  # a mistake there is no agent's fault
        Batch(make_game(env_id, **options), 1).close()
    return Ranking(env_id, shown, episodes, seed, {}, board, options, {})


def _with_results(ranking: Ranking, parts: Mapping[str, list[tuple[Report, Evidence]]]) -> Ranking:
    reports, evidence = {}, {}
    for name, own in parts.items():
        report = join_reports([report for report, _ in own])
        reports[name] = dataclasses.replace(report, board=ranking.board, agent=name)
        # Not the worst of all parts, since those after it was given up do not count.
        kept = (seen.worst for _, seen in own if seen.worst and seen.worst.episode == report.worst)
        evidence[name] = Evidence(next(kept, None), own[0][1].printed)
    ranked = dict(sorted(reports.items(), key=lambda item: _standing(item[1])))
    return ranking._replace(reports=ranked, evidence=evidence)


def _longest_first(names: list[str], env_id: str) -> list[str]:
    """Planners by the code that they must compile, after all other agents, which may be wrong.

    One that shares its kernel with an earlier one goes last, or a worker would only wait for it.
    """
    agents, sizes, seen = profile_of(env_id).agents, {}, set()
    for name in names:
        if decide := getattr(agents.get(name), "decide", None):
            sizes[name] = 0 if decide in seen else code_size(decide)
            seen.add(decide)
    return sorted(names, key=lambda name: -sizes.get(name, math.inf))


def _parts(episodes: int, source: AgentSource, workers: int | None) -> list[range]:
    """Split the episodes into tasks of whole blocks.

    A guarded agent gets only one task a worker, since each task loads it anew.
    """
    parts = (workers or 64) * (1 if source.move_timeout else 8)
    size = BLOCK * math.ceil(episodes / parts / BLOCK)
    return [range(episodes)[first : first + size] for first in range(0, episodes, size)]


def _play_part(
    payload: Payload, numbers: range, seed: int, keeps_moves: bool
) -> tuple[Report, Evidence]:
    with payload.opened() as ((source,), options):
        return play_with_evidence(source, numbers, seed, options, keeps_moves=keeps_moves)


def _standing(report: Report) -> tuple[float, ...]:
    """The key to sort by: the score, then the absence of failures, then the fewest steps."""
    return -report.mean_score, report.failure is not None, report.unplayed, report.steps.mean()
