"""How far a training has come: a bar in a terminal, and a bar and a curve in a notebook."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from html import escape
from pathlib import Path

from rich.console import Console
from rich.progress import Progress, TextColumn, TimeElapsedColumn

from snake_agents.evaluation.plots import run_png
from snake_agents.storage.runs import Record
from snake_agents.training.run_folder import RunFolder, title_of
from snake_env.support.notebook import LiveOutput, MimeBundle, in_notebook

#: Takes the share that is done, from 0 to 1, and a few words on how it stands.
ShowProgress = Callable[[float, str], None]
#: In seconds. To draw the curve takes time from the training.
_BAR_PAUSE, _CURVE_PAUSE = 0.25, 2.0


def progress_of(
    record: Record, folder: Path, is_shown: bool
) -> AbstractContextManager[ShowProgress]:
    """A block in which the run in `folder` is trained, and keeps `record` up to date."""
    if not is_shown:
        return nullcontext(lambda share, note: None)
    return _in_cell(record, folder) if in_notebook() else _in_terminal(record)


@contextmanager
def _in_terminal(record: Record) -> Iterator[ShowProgress]:
    columns = (TimeElapsedColumn(), TextColumn("{task.fields[note]}", markup=False))
    with Progress(*Progress.get_default_columns(), *columns, console=Console(stderr=True)) as bar:
        task = bar.add_task(title_of(record), total=1, note="")
        yield lambda share, note: bar.update(task, completed=share, note=note)


@contextmanager
def _in_cell(record: Record, folder: Path) -> Iterator[ShowProgress]:
    title, bar = title_of(record), LiveOutput(_BAR_PAUSE)
    curve = LiveOutput(_CURVE_PAUSE, lambda value: isinstance(value, RunFolder) and value == folder)

    def draw_bar(share: float, note: str) -> MimeBundle:
        figures = f"{share:.0%}, {record['steps']:,} steps in {record['seconds']:.0f} s"
        line = f"{title}: {figures}, {note}" if note else f"{title}: {figures}"
        html = f'<progress max="1" value="{share:.3f}"></progress> {escape(line)}'
        return {"text/html": html, "text/plain": line}

    def draw_curve() -> MimeBundle:
        png = run_png(record["curve"], record.get("training_curve", []), title)
        return {"image/png": png, "text/plain": "The learning curve"}

    def show(share: float, note: str) -> None:
        bar.show(lambda: draw_bar(share, note))
        if record["curve"] or record.get("training_curve"):
            curve.show(draw_curve)

    try:
        yield show
    finally:
        bar.flush()
        curve.flush()
