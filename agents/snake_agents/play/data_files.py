"""Finds the data that an agent's file reads from its folder, by watching it under a guard."""

import contextlib
import dataclasses
import functools

from snake_agents.play.failures import Failed
from snake_agents.play.guard.guard import Guard
from snake_agents.play.scorer import Scorer, table_size
from snake_agents.play.seeds import episode_seeds
from snake_agents.play.stopwatch import Shared, Stopwatch
from snake_agents.sources.source import AgentSource, LoadedAgent
from snake_agents.storage.bundle import Packed
from snake_agents.support.options import Options
from snake_env.support.waits import notice
from snake_env.user_files.opened_files import OpenedFiles

_MOVES = 8
#: The move timeout of an agent that has none of its own.
_TIMEOUT = 10.0


def files_with_data(source: AgentSource, options: Options, plays: bool) -> Packed:
    """`source.files`, with what it reads as it loads and, if it `plays`, in its first moves."""
    options = {key: value for key, value in options.items() if key != "opponents"}
    timeout = source.move_timeout or _TIMEOUT
    guarded = dataclasses.replace(source, move_timeout=timeout, most_printed=0)
    handlers = {"watcher": functools.partial(_Watcher, source, options)}
    # A fault in the agent is met again, and reported, when it is scored.
    with contextlib.closing(Guard(guarded, options, handlers, table_size(1))) as guard:
        if plays:
            with contextlib.suppress(Failed):
                guard.call("watcher.play")
        try:
            return guard.call("watcher.files")
        except Failed as failed:
            if not guard.given_up:  # it loads, but has too much data
                notice(f"{source} is sent without its data: {failed.failure.message}")
    return source.files(options)


class _Watcher:
    """The handler in the guarded process."""

    def __init__(
        self,
        source: AgentSource,
        options: Options,
        loaded: LoadedAgent,
        watch: Stopwatch,
        table: Shared,
    ) -> None:
        self._source, self._options, self._opened = source, options, OpenedFiles()
        self._scorer = Scorer(source.env_id, _MOVES, loaded, watch, table)

    def play(self) -> None:
        with self._opened:
            self._scorer.play(range(1), episode_seeds(0, range(1)), 0, None)

    def files(self) -> Packed:
        with self._opened:  # `files` loads the agent anew
            return self._source.files(self._options, self._opened)
