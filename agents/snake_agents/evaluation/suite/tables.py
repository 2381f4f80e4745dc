"""The results of the suite as tables."""

import itertools
from statistics import fmean
from typing import TYPE_CHECKING

from snake_agents.evaluation.statistics import Estimate
from snake_agents.evaluation.suite.tasks import SUITE, VERSION
from snake_agents.support.tables import Table, decimals_for

if TYPE_CHECKING:
    from snake_agents.evaluation.suite.results import Results


def suite_tables(results: "Results") -> list[Table]:
    tables = [_by_task(results), _over_all_tasks(results)]
    if len(results.seeds) > 1:
        tables.insert(1, _gaps(results))
    notes = {(entry.agent, entry.task): entry.note for entry in results.entries if entry.note}
    if notes:
        title = "Notes. A task that was not played (-) counts as 0"
        rows = [(*key, note) for key, note in notes.items()]
        tables.append(Table(title, ("agent", "task", "note"), rows))
    return tables


def _by_task(results: "Results") -> Table:
    known = SUITE if results.suite == VERSION else {}  # an earlier task of that name differed
    hidden = [task for task in results.tasks if task in known and known[task].hides_board]
    rows = [
        [
            task,
            known[task].tests if known else "",
            *(_scores(results, agent, task) for agent in results.agents),
            results.scale(task, "test").best_agent + "*" * (task in hidden),
        ]
        for task in results.tasks
    ]
    title = "test (training) scores, from random (0) to the best scripted agent (1)"
    headings = _headings(results)
    notes = ["* reads the board, which this task hides from the others"] if hidden else []
    columns = ("task", "tests", *headings, "1 is")
    return Table(f"{results.title}: {title}", columns, rows, headings, notes)


def _gaps(results: "Results") -> Table:
    def cell(agent: str, task: str) -> str:
        has_played = any(entry.scores for entry in results.entries_of(agent, task))
        return _figure(results.gap(agent, task), 2) if has_played else "-"

    rows = [[task, *(cell(agent, task) for agent in results.agents)] for task in results.tasks]
    title, headings = "Gaps: training less test, with 95% intervals", _headings(results)
    return Table(title, ("task", *headings), rows, headings)


def _headings(results: "Results") -> list[str]:
    """The space keeps an agent's name apart from those of the other columns."""
    return [f" {agent}" for agent in results.agents]


def _scores(results: "Results", agent: str, task: str) -> str:
    entries = results.entries_of(agent, task)
    if not any(entry.scores for entry in entries):
        return "-"
    test = fmean(entry.scaled("test") for entry in entries)
    train = fmean(entry.scaled("train") for entry in entries)
    return f"{test:z.2f} ({train:z.2f})"


def _over_all_tasks(results: "Results") -> Table:
    agents = results.agents
    decimals = max(decimals_for(results.iqm(agent).value for agent in agents), 2)
    chances = [results.beats(*pair) for pair in itertools.pairwise(agents)]
    rows = [
        [
            agent,
            _figure(results.iqm(agent), decimals),
            f"{results.iqm(agent, 'train').value:z.{decimals}f}",
            _figure(results.gap(agent), decimals),
            _figure(chance, 2) if chance else "",
        ]
        for agent, chance in itertools.zip_longest(agents, chances)
    ]
    numbers = ("test IQM", "training", "gap", "chance to beat the next")
    return Table("Over all tasks, with 95% intervals", ("agent", *numbers), rows, numbers)


def _figure(estimate: Estimate, decimals: int) -> str:
    value, *ends = (f"{x:z.{decimals}f}" for x in (estimate.value, *(estimate.interval or ())))
    return f"{value} [{', '.join(ends)}]" if ends else value
