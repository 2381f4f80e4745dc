"""Several agents on one game, best first."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from snake_agents.evaluation.config import config_for, describe_config, options_in_effect
from snake_agents.evaluation.csv_files import write_csv
from snake_agents.evaluation.episodes import check_episodes, play_episodes
from snake_agents.evaluation.report import Report, join_reports
from snake_agents.evaluation.shipping import Payload, with_files_read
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

#: Plays some of an agent's episodes in a worker, and returns their report and anything else. It
#: takes the agent's name, and then what `play_episodes` takes.
Play = Callable[[str, AgentSource, range, int, Options], tuple[Report, object]]


class Ranking(NamedTuple):
    env_id: str
    #: The options that were given or taken from runs, as plain data.
    options: Options
    episodes: int
    seed: int
    reports: dict[str, Report]
    board: str
    #: By name, what its `Play` returned beside each part of the report.
    extras: dict[str, list[Any]]

    def as_data(self) -> dict[str, Any]:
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
    sources, boards = parse_agents(agents, game, move_timeout), [(options, play_plainly)]
    return rank_on_boards(sources, episodes, seed, boards, workers, ray, move_timeout)[0]


def rank_on_boards(
    agents: Sequence[AgentSource],
    episodes: int,
    seed: int,
    boards: Sequence[tuple[Options, Play]],
    workers: int | None = 1,
    ray: str | None = None,
    move_timeout: float | None = None,
) -> list[Ranking]:
    """As `rank`, for each of several sets of options, with the function that plays them."""
    env_id, episodes, seed = agents[0].env_id, check_episodes(episodes), checks.seed(seed)
    sources = {source.name: source for source in agents}
    settled = [config_for(env_id, sources.values(), options) for options, _ in boards]
    as_read = [with_files_read(env_id, options) for options in settled]
    guarded = [guard_opponents(options, env_id, move_timeout) for options in as_read]
    for options in guarded:
        game = make_game(env_id, **options)
        if "opponents" in options:  # a mistake there is no agent's fault
            Batch(game, 1).close()
    # Among full equals, the user's own agents are listed first.
    queue = sorted(sources, key=baselines(env_id).__contains__)
    shares, tasks = None if ray else count_workers(workers), {}
    for name in _longest_first(queue, env_id):
        for board, (options, (_, play)) in enumerate(zip(guarded, boards, strict=True)):
            payload = Payload.of([sources[name]], options, ray is not None, plays=True)
            for part in _parts(episodes, sources[name], shares):
                tasks[board, name, part] = (play, name, payload, part, seed)
    played = {}
    for key, result in run_tasks(_play_part, tasks, 1 if len(tasks) == 1 else workers, ray):
        if isinstance(result, Exception):
            raise result
        played[key] = result
    results: list[dict[str, list]] = [{name: [] for name in queue} for _ in boards]
    for board, name, part in tasks:
        results[board][name].append(played[board, name, part])
    return [_ranking(env_id, *board, seed) for board in zip(settled, as_read, results, strict=True)]


def _ranking(
    env_id: str,
    options: Options,
    as_read: Options,
    results: Mapping[str, list[tuple[Report, Any]]],
    seed: int,
) -> Ranking:
    board, checked = describe_config(env_id, as_read), make_game(env_id, **as_read).options()
    shown = {
        key: value if isinstance(value, str | list) else checked[key]
        for key, value in options_in_effect(env_id, options).items()
    }
    reports, extras = {}, {}
    for name, parts in results.items():
        report = join_reports([report for report, _ in parts])
        reports[name] = dataclasses.replace(report, board=board, agent=name)
        extras[name] = [extra for _, extra in parts]
    ranked = dict(sorted(reports.items(), key=lambda item: standing(item[1])))
    return Ranking(env_id, shown, len(report.scores), seed, ranked, board, extras)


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
    play: Play, name: str, payload: Payload, numbers: range, seed: int
) -> tuple[Report, object]:
    with payload.opened() as ((source,), options):
        return play(name, source, numbers, seed, options)


def play_plainly(
    name: str, source: AgentSource, numbers: range, seed: int, options: Options
) -> tuple[Report, None]:
    """The `Play` that returns only the report."""
    return play_episodes(source, numbers, seed, options), None


def standing(report: Report) -> tuple[float, ...]:
    """The key to sort by: the score, then the absence of failures, then the fewest steps."""
    return -report.mean_score, report.failure is not None, report.unplayed, report.steps.mean()
