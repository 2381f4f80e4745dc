"""Garbage collection for the processes that are ours alone: the command and its workers."""

import atexit
import gc


def collect_seldom() -> None:
    """Collect less often: importing and compiling make millions of objects that stay."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # or the exit would go through them all once more
