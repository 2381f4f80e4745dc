"""The results of the suite. Scores are kept as they were played, and scaled when they are read."""

import dataclasses
import functools
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from snake_agents.evaluation import statistics
from snake_agents.evaluation.csv_files import SCORES, write_csv
from snake_agents.evaluation.statistics import Estimate
from snake_agents.evaluation.suite.tables import suite_tables
from snake_agents.evaluation.suite.tasks import SETTINGS, VERSION, Scale, scale_of
from snake_agents.storage.runs import Point
from snake_agents.support.files import read_file, reading, write_files
from snake_agents.support.tables import Table, shown_as_tables
from snake_env.support.checks import BadValue, choice

INDEX, PICTURE = "bench.json", "bench.png"


class Entry(NamedTuple):
    """How one seed of one agent did on one task."""

    agent: str
    task: str
    seed: int
    #: The mean score in each setting. If it did not play there is none, and it counts as 0.
    scores: dict[str, float]
    #: Why it did not play, or what else a reader should know.
    note: str = ""
    #: The steps that it trained for, where that is known.
    steps: int | None = None
    #: The scores of its training games.
    curve: tuple[Point, ...] = ()
    #: The version of the suite that it played.
    suite: int = VERSION

    def scaled(self, setting: str) -> float:
        scale = scale_of(self.task, setting, self.suite)
        return scale.of(self.scores[setting]) if self.scores else 0.0


@shown_as_tables
@dataclass(frozen=True)
class Results:
    """What `bench` returns. Every agent has an entry for each task and each of its seeds."""

    entries: list[Entry]
    quick: bool
    episodes: int
    #: By folder, why a run did not finish.
    failures: dict[str, str]
    #: How many results the folder already held.
    reused: int = 0

    @property
    def suite(self) -> int:
        return self.entries[0].suite

    def scale(self, task: str, setting: str) -> Scale:
        return scale_of(task, setting, self.suite)

    @property
    def tasks(self) -> list[str]:
        return list(dict.fromkeys(entry.task for entry in self.entries))

    @property
    def seeds(self) -> list[int]:
        return sorted({entry.seed for entry in self.entries})

    @functools.cached_property
    def agents(self) -> list[str]:
        """The agents' names, best first."""
        names = dict.fromkeys(entry.agent for entry in self.entries)
        return sorted(names, key=lambda name: -self.iqm(name).value)

    @property
    def title(self) -> str:
        counts = sorted({len(self.scores(agent)) for agent in self.agents})
        noun = "seeds" if counts[-1] > 1 else "seed"
        suite = f"Suite v{self.suite}, quick" if self.quick else f"Suite v{self.suite}"
        return f"{suite}, {' or '.join(map(str, counts))} {noun}, {self.episodes} episodes"

    @functools.cached_property
    def _grouped(self) -> dict[tuple[str, str], list[Entry]]:
        groups: dict[tuple[str, str], list[Entry]] = {}
        for entry in self.entries:
            groups.setdefault((entry.agent, entry.task), []).append(entry)
        return groups

    def entries_of(self, agent: str, task: str) -> list[Entry]:
        return self._grouped.get((agent, task), [])

    def scores(self, agent: str, setting: str = "test") -> np.ndarray:
        """An agent's scaled scores, with a row for each seed and a column for each task."""
        columns = (self.entries_of(agent, task) for task in self.tasks)
        return np.array([[entry.scaled(setting) for entry in column] for column in columns]).T

    def iqm(self, agent: str, setting: str = "test") -> Estimate:
        """The interquartile mean of its scaled scores, in the setting "test" or "train"."""
        if (key := (agent, setting)) not in self._iqms:
            self._iqms[key] = statistics.interquartile_mean(self.scores(*key))
        return self._iqms[key]

    @functools.cached_property
    def _iqms(self) -> dict[tuple[str, str], Estimate]:
        """A cache, since the order, the table and the plot all need these."""
        return {}

    def gap(self, agent: str, task: str | None = None) -> Estimate:
        """Its IQM in the training setting, less that in the test: on one task, or over all."""
        tasks = [choice("task", task, self.tasks)] if task else self.tasks
        columns = list(map(self.tasks.index, tasks))
        return statistics.gap(*(self.scores(agent, setting)[:, columns] for setting in SETTINGS))

    def beats(self, agent: str, other: str) -> Estimate:
        """The chance that a run of `agent` tests better than one of `other`, on a random task."""
        return statistics.probability_of_improvement(self.scores(agent), self.scores(other))

    def as_data(self) -> dict[str, Any]:
        scales = {
            task: {setting: self.scale(task, setting)._asdict() for setting in SETTINGS}
            for task in self.tasks
        }
        about = {"suite": self.suite, "quick": self.quick, "episodes": self.episodes}
        agents = list(map(self._about, self.agents))
        return about | {"seeds": self.seeds, "tasks": scales, "agents": agents}

    def _about(self, agent: str) -> dict[str, Any]:
        iqm, gap, tasks = self.iqm(agent), self.gap(agent), {}
        for task in self.tasks:
            entries, task_gap = self.entries_of(agent, task), self.gap(agent, task)
            tasks[task] = {
                setting: {
                    "scores": [entry.scores.get(setting) for entry in entries],
                    "scaled": [entry.scaled(setting) for entry in entries],
                }
                for setting in SETTINGS
            } | {
                "gap": task_gap.value,
                "gap_interval": task_gap.interval,
                "note": next((entry.note for entry in entries if entry.note), ""),
            }
        chances = {
            other: self.beats(agent, other)._asdict() for other in self.agents if other != agent
        }
        return {
            "agent": agent,
            "iqm": iqm.value,
            "interval": iqm.interval,
            "train_iqm": self.iqm(agent, "train").value,
            "gap": gap.value,
            "gap_interval": gap.interval,
            "probability_of_improvement": chances,
            "tasks": tasks,
        }

    def write_csv(self, path: Path) -> None:
        header = ("suite", "quick", "agent", "task", "seed", "steps", "setting", "episodes")
        write_csv(path, (*header, "score", "scaled", "note"), self._rows())

    def _rows(self) -> Iterator[tuple[object, ...]]:
        for entry in self.entries:
            run = (entry.suite, int(self.quick), entry.agent, entry.task, entry.seed, entry.steps)
            for setting in SETTINGS:
                figures = (entry.scores.get(setting), entry.scaled(setting))
                yield *run, setting, self.episodes, *figures, entry.note

    def save(self, folder: Path) -> None:
        data = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        data |= {"suite": self.suite, "entries": [entry._asdict() for entry in self.entries]}
        write_files(folder, {INDEX: json.dumps(data).encode()})
        self.write_csv(folder / SCORES)

    @classmethod
    def load(cls, *folders: Path) -> Self:
        """Read and join these folders' results. A name that is taken gets its folder added."""
        parts = list(map(cls._read, folders))
        first, entries = parts[0], list[Entry]()
        for folder, part in zip(folders, parts, strict=True):
            if part.suite != first.suite:
                raise BadValue(
                    f"{folder} is of suite v{part.suite}, and {folders[0]} of v{first.suite}; "
                    "plot them apart"
                )
            if (part.quick, part.episodes, part.tasks) != (
                first.quick,
                first.episodes,
                first.tasks,
            ):
                raise BadValue(
                    f"{folder} has other tasks, episodes or budgets than {folders[0]}; "
                    "plot them apart"
                )
            names = {entry.agent: f"{entry.agent} ({folder})" for entry in entries}
            for entry in part.entries:
                entries.append(entry._replace(agent=names.get(entry.agent, entry.agent)))
        return dataclasses.replace(first, entries=entries)

    @classmethod
    def _read(cls, folder: Path) -> Self:
        with reading(folder / INDEX, "the results of a bench"):
            data = json.loads(read_file(folder / INDEX))
            if (version := data.pop("suite")) not in range(1, VERSION + 1):
                raise ValueError(f"it is of suite v{version}, and this package has v{VERSION}")
            entries = [Entry(**entry | {"suite": version}) for entry in data["entries"]]
            results = cls(**data | {"entries": entries})
            _ = results.agents[0]  # so that a damaged file fails here
        return results

    def tables(self) -> list[Table]:
        return suite_tables(self)
