"""Sets a scored episode up again on one board, for a caller who steps it."""

import functools
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Self

import numpy as np

from snake_agents.core.agent import batch_of
from snake_agents.play.controller import Controller, LocalController, Place
from snake_agents.play.envs import learner_env
from snake_agents.play.failures import Failure
from snake_agents.play.guard.guard import Guard
from snake_agents.play.guard.inside import MakeHandler
from snake_agents.play.guard.seats import (
    GuardedRunner,
    mirror_of_learner,
    position_size,
    with_own_actions,
)
from snake_agents.play.rollout import Rollout, Sides
from snake_agents.play.runner import Runner
from snake_agents.play.scorer import Scorer, table_size
from snake_agents.play.scoring import BLOCK, score_guarded, score_here
from snake_agents.play.seeds import episode_seeds
from snake_agents.play.stopwatch import Stopwatch
from snake_agents.sources.source import AgentSource, Input
from snake_agents.support.options import Options
from snake_env.engine.batch import Batch
from snake_env.engine.multiplayer import MultiplayerGame
from snake_env.engine.registry import make_game
from snake_env.support import checks
from snake_env.support.waits import notice, waiting_for
from snake_env.teams.team import LonePlayer, Team


class Replay:
    """After `reset`, its caller lets the rollout's `movers` steer, and then steps the batch."""

    def __init__(
        self, rollout: Rollout, seed: int, catch_up: Callable[[range], None] | None = None
    ) -> None:
        """`catch_up` loads the learner anew, and lets it play some episodes unseen."""
        self.rollout, self.batch, self.game = rollout, rollout.batch, rollout.batch.game
        self._seed, self._catch_up = checks.seed(seed), catch_up
        self._episode = -1
        #: By seat, but for those that the game steers itself. The learner's comes before any other.
        self.controllers = {
            seat: controller
            for controller in reversed(rollout.controllers)
            for place in controller.places
            for seat in place.team.seats
        }

    @classmethod
    def of_sides(cls, sides: Sides, game: MultiplayerGame, options: Options, seed: int) -> Self:
        """As `match` and `tournament` play it."""
        return cls(Rollout.of_sides(sides, game, 1, options), seed)

    @classmethod
    def of_learner(cls, source: AgentSource, options: Options, seed: int) -> Self:
        """As `evaluate` plays it. A failure of seat 0 ends the episode before the step."""
        if source.move_timeout:
            return cls._of_guarded_learner(source, options, seed)
        loaded = source.load_to_play(options).for_judging()
        env = learner_env(source.env_id, loaded.options, loaded.takes)
        learner = LocalController.of_learner(loaded, env, Stopwatch())
        rollout = Rollout(batch_of(env), learner)

        def catch_up(earlier: range) -> None:
            learner.use(fresh := source.load_to_play(options).for_judging())
            if earlier:
                score_here(fresh, source.env_id, earlier, seed, rollout.limit)

        _note_if_inexact(source, loaded.takes)
        return cls(rollout, seed, catch_up if loaded.file and loaded.takes != "batch" else None)

    @classmethod
    def _of_guarded_learner(cls, source: AgentSource, options: Options, seed: int) -> Self:
        env_id, game = source.env_id, make_game(source.env_id, **options)
        handlers: dict[str, MakeHandler] = {
            "seat": functools.partial(mirror_of_learner, env_id),
            "scorer": functools.partial(Scorer, env_id, game.step_limit),
        }
        with closing(Batch(game, 1)) as sample:
            shared = max(position_size(sample), table_size(BLOCK))
        guard = Guard(source, options, handlers, shared)
        batch = Batch(make_game(env_id, **with_own_actions(options, guard)), 1)
        learner = Controller(source.name, batch)
        runner = GuardedRunner(guard, LonePlayer(batch), learner.failures, reloads=False)
        learner.places.append(Place(runner))
        takes = guard.description.takes

        def catch_up(earlier: range) -> None:
            guard.close()
            guard.pardon()
            if earlier and takes != "batch":
                score_guarded(guard, env_id, earlier, seed)
                guard.pardon()

        _note_if_inexact(source, takes)
        return cls(Rollout(batch, learner), seed, catch_up)

    @classmethod
    def of_moves(
        cls, env_id: str, options: Options, seed: int, moves: np.ndarray, failure: Failure | None
    ) -> Self:
        """As `evaluate` played it, from the learner's moves and the failure that followed them."""
        batch = Batch(make_game(env_id, **options), 1)
        learner = Controller("", batch)
        runner = _RecordedRunner(LonePlayer(batch), moves, failure, learner.failures)
        learner.places.append(Place(runner))
        return cls(Rollout(batch, learner), seed)

    def reset(self, episode: int) -> None:
        """Begin an episode. A file first plays the earlier ones of its block, unless it just has.

        Nothing less would tell what it keeps in its globals by then.
        """
        episode = checks.whole("episode", episode, 0, 2**32 - 1)
        earlier = range(episode - episode % BLOCK, episode)
        is_next = episode == self._episode + 1
        is_in_step = is_next and (episode == 0 or (earlier and self.batch.ended()[0]))
        if self._catch_up and not is_in_step:
            with waiting_for("playing the earlier episodes"):
                self._catch_up(earlier)
        self._episode = episode
        self.rollout.reset(episode_seeds(self._seed, [episode]))

    def close(self) -> None:
        self.rollout.close()


class _RecordedRunner(Runner):
    """Plays a list of moves. After the last it reports the `failure`, if there was one."""

    def __init__(
        self, team: Team, moves: np.ndarray, failure: Failure | None, failures: dict[int, Failure]
    ) -> None:
        self.team, self._moves, self._failure, self._failures = team, moves, failure, failures

    def play(self, starts: np.ndarray) -> np.ndarray:
        step = self.team.batch.episodes["steps"][0]
        if step < len(self._moves):
            return self._moves[step : step + 1]
        if self._failure:
            self._failures[0] = self._failure
        return self.team.zero_actions()

    def learn_from(self, rewards: np.ndarray, dones: np.ndarray) -> None:
        pass

    def seed(self, boards: Sequence[int], seeds: Sequence[int]) -> None:
        pass

    def restart(self) -> None:
        pass


def _note_if_inexact(source: AgentSource, takes: Input) -> None:
    if source.is_hand_written and takes == "batch":
        notice(
            f"{source} plays one board here, and was scored on a batch; "
            "if it draws random numbers, they are others"
        )
