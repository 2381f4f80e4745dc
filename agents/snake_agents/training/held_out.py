"""Plays checkpoints on games that training never sees: the learning curve, and the best of them."""

import copy
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Final

import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv

from snake_agents.core.agent import Agent, batch_of
from snake_agents.core.seat_streams import drawing_kernel
from snake_agents.play.envs import learner_env
from snake_agents.play.rollout import Rollout
from snake_agents.policies.trained import PolicyAgent
from snake_agents.profiles.recipes import OnPolicyRecipe
from snake_agents.sources.source import LoadedAgent
from snake_agents.storage import runs
from snake_agents.storage.runs import Point
from snake_agents.support.files import Files, files_under, write_files
from snake_agents.training.learner import Learner, RunConfig
from snake_agents.training.monitor import TrainingMonitor
from snake_env.engine.registry import make_game

BEST: Final = "best"
#: Of a point, the scores of which `score` is the better.
BY_WAY = ("deterministic_score", "sampled_score")
#: The games for each point of the curve. They are always the same, and `evaluate` plays none.
GAMES = 32
#: The share of the time that they may take: under a tenth, as the last point's cost is a guess.
_SHARE = 0.085
_MOST_POINTS = 100


class HeldOutGames:
    """Plays the points of a run's curve. Games are long, so it moves between updates."""

    def __init__(
        self,
        config: RunConfig,
        record: runs.Record,
        learner: Learner,
        on_point: Callable[[Point], None],
    ) -> None:
        self._record, self._learner, self._on_point = record, learner, on_point
        record.pop(BEST, None)  # the folder may be gone, or this may be another run's best
        if config.resumed and (config.resumed / BEST / runs.RECORD).is_file():
            for point in runs.read_record(config.resumed / BEST)["curve"][-1:]:
                record[BEST] = point
        # As `evaluate` plays, with the game's own rewards.
        options = {key: value for key, value in config.options.items() if key != "rewards"}
        if "rival" in record:
            options["opponents"] = record["rival"]
        # A policy with odds for discrete moves plays each game twice: the second time it samples.
        is_discrete = isinstance(make_game(config.env_id, **options).action_space, spaces.Discrete)
        self._ways = 2 if is_discrete and isinstance(config.recipe, OnPolicyRecipe) else 1
        boards = self._ways * GAMES
        self._envs = learner_env(config.env_id, options | {"threads": 1}, "batch", boards)
        # Training has the spawn key 1, and `evaluate` has none.
        seeds = np.random.SeedSequence(0, spawn_key=(2,)).generate_state(2 * GAMES, np.uint64)
        self._seeds = np.tile(seeds.reshape(2, -1).T, (self._ways, 1))
        self._playing: Iterator[bool] | None = None
        self._spent = self._spent_on_point = self._costliest = 0.0
        self._next_at = 1 / _MOST_POINTS
        self._unsaved_best: tuple[Files, runs.Record] | None = None
        batch = batch_of(self._envs)
        batch.reset([0] * boards)
        batch.step_steered()  # its opponents are compiled before the clock starts
        if self._ways == 2:
            drawing_kernel()

    def advance(self, monitor: TrainingMonitor) -> None:
        """Play on while the share of the time allows, with some kept back for the last point."""
        progress = monitor.progress
        while self._spent + progress * self._costliest < _SHARE * monitor.elapsed:
            if self._playing is None:
                if progress < self._next_at:
                    return
                self._next_at = progress + 1 / _MOST_POINTS
                self._begin()
            self._move()

    def finish(self, is_interrupted: Callable[[], bool]) -> None:
        """Play the policy as training has left it."""
        self._begin()
        while self._playing and not is_interrupted():
            self._move()

    def save_best(self, folder: Path) -> None:
        """Write a new best checkpoint, if there is one, as a whole run in `folder`/best."""
        if self._unsaved_best:
            checkpoint, record = self._unsaved_best
            write_files(folder / BEST, files_under(folder, runs.HELD) | checkpoint)
            runs.write_record(folder / BEST, record)

    def note_best_saved(self) -> None:
        self._unsaved_best = None

    def close(self) -> None:
        batch_of(self._envs).close()

    def _begin(self) -> None:
        self._playing, self._spent_on_point = self._play(), 0.0

    def _move(self) -> None:
        assert self._playing is not None
        began = time.perf_counter()
        if not next(self._playing, False):
            self._playing = None
        seconds = time.perf_counter() - began
        self._spent += seconds
        self._spent_on_point += seconds
        self._costliest = max(self._costliest, self._spent_on_point)
        total = self._record.get("evaluation_seconds", 0) + seconds
        self._record["evaluation_seconds"] = round(total, 6)

    def _player(self, envs: VectorEnv) -> Agent:
        agent = self._learner.player(envs)
        if self._ways == 2:
            assert isinstance(agent, PolicyAgent)
            agent.set_sampling(True)
            agent.sampled_boards[:GAMES] = False
        return agent

    def _play(self) -> Iterator[bool]:
        learner, record = self._learner, self._record
        if not learner.is_finite():
            return
        steps, seconds = record["steps"], record["seconds"]
        with tempfile.TemporaryDirectory() as folder:
            learner.save_policy(Path(folder))
            checkpoint = files_under(Path(folder))
        rollout = Rollout.of_learner(LoadedAgent(self._player, "batch", {}), self._envs)
        rollout.reset(self._seeds)
        for _ in rollout.steps():
            yield True
        info = rollout.batch.steered_outcome.info
        scores, wins = (
            np.mean(np.split(one, self._ways), 1) for one in (info.score, info.is_success)
        )
        better = int(scores.argmax())
        point: Point = {"steps": steps, "seconds": seconds}
        point |= {
            "score": round(scores.item(better), 2),
            "win_rate": wins.item(better),
            "games": GAMES,
        }
        if self._ways == 2:
            record["sampled"] = better == 1
            point |= dict(zip(BY_WAY, scores.round(2).tolist(), strict=True))
        record["curve"].append(point)
        if point["score"] >= record.get(BEST, point)["score"]:
            record[BEST] = point
            then = record | {"steps": steps, "seconds": seconds}
            self._unsaved_best = checkpoint, copy.deepcopy(then)
        self._on_point(point)
