"""Chooses an agent's runner, by its form or else by trying both."""

from collections.abc import Sequence

import numpy as np

from snake_agents.base.agent import Agent
from snake_agents.base.one_board_runner import OneBoardRunner
from snake_agents.base.seat_runners import BatchRunner, SeatRunner
from snake_agents.base.specs import AgentSpec, Same
from snake_agents.base.stopwatch import Stopwatch
from snake_env.engine.team import Team


def runner_for(spec: AgentSpec, team: Team, watch: Stopwatch, one_board_first: bool) -> SeatRunner:
    if spec.form == "batch":
        return BatchRunner(spec, team, watch)
    if spec.form == "act":
        return OneBoardRunner(spec, team, watch)
    return EitherRunner(spec, team, watch, one_board_first)


class EitherRunner(SeatRunner):
    """For a `predict` that does not say what it takes: its first good answer settles that."""

    def __init__(self, spec: AgentSpec, team: Team, watch: Stopwatch, one_board_first: bool):
        self._spec, self.team, self._watch = spec, team, watch
        self._alone = OneBoardRunner(spec, team, watch)
        self._together: BatchRunner | None = None
        self._seeds: dict[int, int] = {}
        self._chosen: SeatRunner | None = None
        self._one_board_first = one_board_first
        if not one_board_first or not isinstance(spec.make, type | Same):
            try:  # a function may well give a built-in agent
                self.agent = self._for_batches().agent
            except Exception:
                self._one_board_first = True
        if isinstance(self.agent, Agent):
            self._choose(self._for_batches())

    def _for_batches(self) -> BatchRunner:
        if self._together is None:
            self._together = BatchRunner(self._spec, self.team, self._watch)
            if self._seeds:
                self._together.seed(list(self._seeds), list(self._seeds.values()))
        return self._together

    def _choose(self, runner: SeatRunner) -> None:
        self._chosen, self.agent, self.learns = runner, runner.agent, runner.learns

    def _runners(self) -> list[SeatRunner]:
        return [self._chosen] if self._chosen else [*filter(None, (self._alone, self._together))]

    def seed(self, boards: Sequence[int], seeds: Sequence[int]) -> None:
        self._seeds.update(zip(boards, seeds, strict=True))
        for runner in self._runners():
            runner.seed(boards, seeds)

    def restart(self) -> None:
        for runner in self._runners():
            runner.restart()

    def play(self, starts: np.ndarray) -> np.ndarray:
        if self._chosen:
            actions = self._chosen.play(starts)
            self._choose(self._chosen)
            return actions
        errors = {}
        for is_alone in (self._one_board_first, not self._one_board_first):
            try:
                runner = self._alone if is_alone else self._for_batches()
                actions = runner.play(starts)
            except Exception as error:
                errors[is_alone] = error
            else:
                if len(actions):
                    self._choose(runner)
                return actions
        errors[True].add_note(f"Called with a batch of observations, it gave {errors[False]!r}")
        raise errors[True]

    def learn_from(self, rewards: np.ndarray, dones: np.ndarray) -> None:
        for runner in self._runners():
            runner.learn_from(rewards, dones)
