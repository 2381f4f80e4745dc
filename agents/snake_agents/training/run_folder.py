"""The path that `train` returns."""

import os
from pathlib import Path, PosixPath, WindowsPath
from typing import TYPE_CHECKING

from snake_agents.storage import runs
from snake_agents.support.files import read_file
from snake_agents.support.tables import (
    Part,
    Picture,
    Table,
    as_html,
    as_text,
    decimals_for,
    percent,
)

if TYPE_CHECKING:
    _LocalPath = Path
else:  # before Python 3.12, `Path` itself can have no subclass
    _LocalPath = WindowsPath if os.name == "nt" else PosixPath


def title_of(record: runs.Record) -> str:
    rival = f", against {record['rival']}" if "rival" in record else ""
    return f"{record['algo'].upper()} on {record['env_id']}{rival}"


class RunFolder(_LocalPath):
    """A `Path` that shows its run's figures and curve when it ends a cell. Its `str` is the path.

    Paths that are made from it have this class too, and show as usual unless they hold a run.
    """

    def tables(self) -> list[Part]:
        """The scores of the last policy and of any better one, on held-out games, and the curve."""
        record = runs.read_record(self)
        points = {"last": record["curve"][-1]} if record["curve"] else {}
        if "best" in record and record["best"] not in points.values():
            points["best"] = record["best"]
        decimals = decimals_for(point["score"] for point in points.values())
        rows = [
            (
                name,
                f"{point['steps']:,.0f}",
                f"{point['score']:.{decimals}f}",
                percent(point["win_rate"]) if "win_rate" in point else "",
            )
            for name, point in points.items()
        ]
        figures = f"{record['steps']:,} steps in {record['seconds']:.0f} s"
        numbers = ("steps", "held-out score", "won")
        title = f"{self}: {title_of(record)}, {figures}"
        parts: list[Part] = [Table(title, ("policy tested", *numbers), rows, numbers)]
        if (self / runs.CURVE).is_file():
            parts.append(Picture(read_file(self / runs.CURVE), "The learning curve"))
        return parts

    def _holds_run(self) -> bool:
        return (self / runs.RECORD).is_file()

    def __repr__(self) -> str:
        return as_text(self.tables()) if self._holds_run() else repr(Path(self))

    def _repr_html_(self) -> str | None:
        return as_html(self.tables()) if self._holds_run() else None
