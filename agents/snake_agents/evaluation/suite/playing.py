"""Plays an agent on a task, under the task's rules."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

from snake_agents.core.agent import Env
from snake_agents.evaluation.episodes import play_episodes
from snake_agents.evaluation.report import Report
from snake_agents.evaluation.suite.tasks import SuiteTask
from snake_agents.sources.source import (
    AgentLike,
    AgentSource,
    HasPredict,
    LoadedAgent,
    SharedInstance,
)
from snake_agents.support.options import Options
from snake_env.support.checks import BadValue

_NO_BOARD = "it reads the board, and this task gives only the observation"
_SPACES = ("observation_space", "action_space")
_SHOWN = (*_SPACES, *(f"single_{space}" for space in _SPACES), "num_envs")


def play(
    source: AgentSource, suite_task: SuiteTask, setting: str, episodes: int, seed: int
) -> Report:
    """Play one setting of a task. Raises `BadInput` if the agent cannot play it."""
    entrant = _OnTask(
        source.env_id, source.name, source, suite_task, move_timeout=source.move_timeout
    )
    report = play_episodes(entrant, range(episodes), seed, suite_task.options(setting))
    if report.failure and report.failure.step is None:
        raise BadValue(report.failure.message)
    return report


@dataclass(frozen=True, eq=False)
class _OnTask(AgentSource):
    """Another source, held to a task's rules in whichever process loads it."""

    source: AgentSource
    suite_task: SuiteTask

    @classmethod
    def parse(cls, agent: AgentLike, env_id: str) -> None:
        """No user gives one."""

    def load(self, options: Options) -> LoadedAgent:
        loaded, hides_board = self.source.load(options), self.suite_task.hides_board
        if loaded.takes == "board":
            if hides_board:
                raise BadValue(_NO_BOARD)
            return loaded
        if loaded.options["obs"] != (obs := self.suite_task.task.options["obs"]):
            raise BadValue(f"it brings an observation of its own, and this task's is {obs}")
        if not hides_board or isinstance(loaded.make, SharedInstance):
            return loaded
        return loaded._replace(
            make=functools.partial(_without_board, loaded.make, loaded.is_hand_written)
        )


def _without_board(make: Callable, is_hand_written: bool, env: Env) -> HasPredict:
    """Make an agent that may not read the board.

    A user's gets only the env's spaces. Ours need the real env, and say whether they read it.
    """
    agent = make(_Spaces(env) if is_hand_written else env)
    if getattr(agent, "reads_the_board", False):
        raise BadValue(_NO_BOARD)
    return agent


class _Spaces:
    """Stands in for an env, and tells only what its observations and actions look like."""

    def __init__(self, env: Env) -> None:
        vars(self).update({name: getattr(env, name) for name in _SHOWN if hasattr(env, name)})
        self.unwrapped = self

    def _refuse(self) -> NoReturn:
        raise BadValue(_NO_BOARD)

    board: Any = property(_refuse)
    boards = batch = get_state = board
