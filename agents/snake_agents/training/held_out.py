"""Plays checkpoints on games that training never sees: the learning curve, and the best of them."""

import copy
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Final, cast

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode

from snake_agents.base import runs
from snake_agents.base.agent import batch_of
from snake_agents.base.files import Files, write_files
from snake_agents.base.runs import Point
from snake_agents.training.learner import Learner, RunConfig
from snake_agents.training.monitor import TrainingMonitor
from snake_env.adapters.vector import GameVectorEnv

BEST: Final = "best"
#: For each point of the curve. They are the same each time, and none that `evaluate` plays.
GAMES = 32
#: Of the time. It is short of a tenth, since the cost of the last point can only be guessed.
_SHARE = 0.085
_MOST_POINTS = 100


class HeldOutGames:
    """A good policy's games are long, so they are played a few moves at a time, between updates."""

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
        options = {key: it for key, it in config.options.items() if key != "rewards"}
        mode = AutoresetMode.DISABLED
        envs = gym.make_vec(config.env_id, GAMES, autoreset_mode=mode, threads=1, **options)
        self._envs = cast(GameVectorEnv, envs)
        # Training has the spawn key 1, and `evaluate` has none.
        seeds = np.random.SeedSequence(0, spawn_key=(2,)).generate_state(2 * GAMES, np.uint64)
        self._game_seeds, self._agent_seeds = seeds.reshape(2, -1).tolist()
        self._playing: Iterator[bool] | None = None
        self._spent = self._spent_on_point = self._costliest = 0.0
        self._next_at = 1 / _MOST_POINTS
        self._unsaved_best: tuple[Files, runs.Record] | None = None
        self._envs.reset(seed=self._game_seeds)
        self._envs.step(self._envs.action_space.sample())  # compiled before the clock starts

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
        """It is a whole run, so it plays, exports and trains on as any other."""
        if self._unsaved_best:
            (checkpoint, record), self._unsaved_best = self._unsaved_best, None
            write_files(folder / BEST, runs.held_files(folder) | checkpoint)
            runs.write_record(folder / BEST, record)

    def close(self) -> None:
        self._envs.close()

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

    def _play(self) -> Iterator[bool]:
        envs, learner, record = self._envs, self._learner, self._record
        if not learner.is_finite():
            return
        steps, seconds = record["steps"], record["seconds"]
        with tempfile.TemporaryDirectory() as folder:
            learner.save_policy(Path(folder))
            checkpoint = {it.name: it.read_bytes() for it in Path(folder).iterdir()}
        observations, info = envs.reset(seed=self._game_seeds)
        agent = learner.player(envs)
        agent.keep_boards_apart()
        agent.seed(self._agent_seeds)
        for _ in range(batch_of(envs).game.step_limit):
            observations, rewards, *ends, info = envs.step(agent.predict(observations)[0])
            dones = np.logical_or(*ends)
            if hasattr(agent, "learn_from"):
                agent.learn_from(rewards, dones)
            if dones.all():
                break
            yield True
        score, won = (float(info[key].mean()) for key in ("score", "is_success"))
        point: Point = {"steps": steps, "seconds": seconds}
        point |= {"score": round(score, 2), "win_rate": won, "games": GAMES}
        record["curve"].append(point)
        if point["score"] >= record.get(BEST, point)["score"]:
            record[BEST] = point
            then = record | {"steps": steps, "seconds": seconds}
            self._unsaved_best = checkpoint, copy.deepcopy(then)
        self._on_point(point)
