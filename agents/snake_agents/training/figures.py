"""A run's progress.csv: its curves and losses, with a row for each step that has some."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path

from snake_agents.evaluation.csv_files import write_csv
from snake_agents.storage import runs
from snake_agents.support.files import read_file, reading

_FIRST_COLUMNS = ("steps", "seconds", "score", "win_rate", "rollout/score")


class Figures:
    def __init__(self, resumed: Path | None, steps: int) -> None:
        """A run that is `resumed` at these steps keeps its rows so far."""
        self._rows: dict[int, dict[str, float]] = {}
        if resumed and (path := resumed / runs.PROGRESS).is_file():
            with reading(path, "a table of figures, which a run can do without"):
                for row in csv.DictReader(io.StringIO(read_file(path).decode("utf-8-sig"))):
                    figures = {name: float(cell) for name, cell in row.items() if cell}
                    if figures["steps"] <= steps:
                        self.add(figures["steps"], figures)

    def add(self, steps: float, figures: Mapping[str, float]) -> None:
        self._rows.setdefault(int(steps), {}).update(figures, steps=int(steps))

    def save(self, folder: Path) -> None:
        others = {name for row in self._rows.values() for name in row}.difference(_FIRST_COLUMNS)
        columns, rows = [*_FIRST_COLUMNS, *sorted(others)], sorted(self._rows.items())
        cells = ([row.get(name, "") for name in columns] for _, row in rows)
        write_csv(folder / runs.PROGRESS, columns, cells)
