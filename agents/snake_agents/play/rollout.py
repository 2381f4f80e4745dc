"""The one loop in which agents play episodes. It resets, seeds, steps and teaches them."""

from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from snake_agents.core.agent import Env, batch_of
from snake_agents.play.controller import Controller, LocalController, controllers_of, seat_agent
from snake_agents.play.failures import OpponentFailed
from snake_agents.play.stopwatch import Stopwatch
from snake_agents.sources.source import AgentSource, LoadedAgent
from snake_agents.support.options import Options
from snake_env.engine.batch import Batch
from snake_env.engine.multiplayer import MultiplayerGame

#: Each agent with its seats.
Sides = Sequence[tuple[AgentSource, Sequence[int]]]


def one_a_seat(sources: Sequence[AgentSource]) -> Sides:
    """The sides of a game in which these agents sit in order."""
    return [(source, [seat]) for seat, source in enumerate(sources)]


class Rollout:
    """Plays an episode on each board of a batch: `reset`, and then `run`, or `steps` to look on.

    Either one agent is the learner, as in a Gymnasium env, or agents have all the seats.
    """

    def __init__(
        self, batch: Batch, learner: Controller | None = None, limit: int | None = None
    ) -> None:
        """`limit` is the most steps of an episode; by default the game's."""
        self.batch, self.learner, self.limit = batch, learner, limit or batch.game.step_limit
        #: The agents that are judged, in the order in which they were given.
        self.sides = [learner] if learner else controllers_of(batch)
        #: With the learner's opponents.
        self.controllers = [learner, *controllers_of(batch)] if learner else self.sides
        #: All that choose before a step, with a game's plug-ins.
        self.movers = [learner, *batch.opponents] if learner else batch.opponents

    @classmethod
    def of_learner(
        cls, loaded: LoadedAgent, env: Env, watch: Stopwatch | None = None, limit: int | None = None
    ) -> Self:
        """The agent plays `env`, which must have been made with its options."""
        learner = LocalController.of_learner(loaded, env, watch or Stopwatch())
        return cls(batch_of(env), learner, limit)

    @classmethod
    def of_sides(cls, sides: Sides, game: MultiplayerGame, boards: int, options: Options) -> Self:
        """The agents have all the seats of `game`, which was made with `options`."""
        batch = Batch(game.with_open_seats(), boards)
        seated = [seat_agent(source, batch, seats, options, True) for source, seats in sides]
        batch.opponents = [*seated, *batch.opponents]
        return cls(batch)

    def reset(self, seeds: np.ndarray) -> None:
        """Begin new episodes, with agents that remember no others.

        `seeds` has a row for each board: its game's seed and its learner's. The agents in other
        seats are seeded from the game's.
        """
        if self.batch.started:
            for controller in self.controllers:
                controller.restart()
        game_seeds, learner_seeds = seeds.T.tolist()
        self.batch.reset(game_seeds)
        if self.learner:
            self.learner.places[0].runner.seed(range(self.batch.count), learner_seeds)

    def steps(self) -> Iterator[int]:
        """Step until every board has ended, or every side has failed. Yields the steps made."""
        batch, causes = self.batch, self.batch.steered_outcome.causes
        for made in range(1, self.limit + 1):
            for mover in self.movers:
                mover.steer()
            batch.step_steered(ask_opponents=False)
            for controller in self.controllers:
                controller.learn()
            yield made
            if np.count_nonzero(causes) == batch.count:
                break
            if self.sides[0].failures and all(side.failures for side in self.sides):
                break
        for controller in self.controllers:
            controller.finish()

    def run(self) -> None:
        for _ in self.steps():
            pass

    def close(self) -> None:
        if self.learner:
            self.learner.close()
        self.batch.close()


def check_opponents(batch: Batch, episode: int) -> None:
    """Raise if one of a learner's guarded opponents has failed in this episode."""
    for opponent in controllers_of(batch):
        if opponent.failures:
            failure = next(iter(opponent.failures.values()))._replace(episode=episode)
            raise OpponentFailed(f"the opponent {opponent.name} failed: {failure}")
