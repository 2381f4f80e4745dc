"""Whether this process serves a notebook, and an output there that changes in place."""

import sys
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from IPython.core.interactiveshell import ExecutionResult
    from IPython.display import DisplayHandle

#: One output in each of its forms, by MIME type.
MimeBundle = Mapping[str, str | bytes]


def running_shell() -> Any:
    """IPython's shell, or None. It never imports IPython."""
    get_ipython = getattr(sys.modules.get("IPython"), "get_ipython", None)
    return get_ipython() if get_ipython else None


def in_notebook() -> bool:
    """Whether IPython is loaded, and its running shell belongs to a Jupyter kernel.

    That holds in Jupyter, Colab, Kaggle and VS Code, which all run `ipykernel`, and not in
    IPython's terminal. Spyder's kernel is left out, since it serves a console beside real windows.
    """
    has_kernel = getattr(running_shell(), "kernel", None) is not None
    return has_kernel and "spyder_kernels" not in sys.modules


class LiveOutput:
    """An output of the running cell, which each `show` replaces. A later cell gets a new one.

    Updates are at least `pause` seconds apart, but the last is always sent before the cell ends.
    The output is emptied if the cell ends in a value that passes `is_shown_by`.
    """

    def __init__(
        self, pause: float, is_shown_by: Callable[[object], bool] = lambda value: False
    ) -> None:
        self._pause, self._is_shown_by = pause, is_shown_by
        self._handle: DisplayHandle | None = None
        self._unsent: Callable[[], MimeBundle] | None = None
        self._sent_at = 0.0

    def show(self, draw: Callable[[], MimeBundle]) -> None:
        """`draw` is called only if its output is sent."""
        self._unsent = draw
        if self._handle is None or time.monotonic() - self._sent_at >= self._pause:
            self.flush()

    def flush(self) -> None:
        from IPython.display import display

        if self._unsent is None:
            return
        bundle, self._unsent = self._unsent(), None
        if self._handle is None:
            self._handle = display(bundle, raw=True, display_id=True)
            running_shell().events.register("post_run_cell", self._end_cell)
        else:
            self._handle.update(bundle, raw=True)
        self._sent_at = time.monotonic()

    def _end_cell(self, cell: "ExecutionResult | None") -> None:
        running_shell().events.unregister("post_run_cell", self._end_cell)
        if cell and self._is_shown_by(cell.result):
            self._unsent = lambda: {"text/plain": ""}
        self.flush()
        self._handle = None
