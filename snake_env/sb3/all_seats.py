"""A game for several players as an SB3 `VecEnv` in which every player is an env."""

from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from snake_env.engine.batch import Batch
from snake_env.sb3.base import BatchVecEnv
from snake_env.support.checks import BadValue
from snake_env.teams.padded import PaddedTeam


class AllSeatsVecEnv(BatchVecEnv):
    """An env for each row of a `PaddedTeam`: a seat or, where players come and go, a slot.

    A row is done when its player leaves or its game ends. While it has no player it sees zeros and
    earns nothing, and its `info["alive"]` is False.
    """

    def __init__(self, batch: Batch, spec: EnvSpec, render_mode: str | None) -> None:
        self._padded = PaddedTeam(batch)
        super().__init__(batch, len(self._padded), spec, render_mode)
        self._returns, self._lengths = np.zeros(self.num_envs), np.zeros(self.num_envs, np.int64)

    def reset(self) -> np.ndarray:
        if any(options != self._options[0] for options in self._options):
            raise BadValue('with seats="all", every env must have the same reset options')
        self.batch.reset(self._seeds[: self.batch.count], self._options[0])
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        self.renderer.show(self.batch.game.fps)
        return self._padded.results().observations

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict]]:
        batch, padded = self.batch, self._padded
        observations, outcome, played, alive, is_over = padded.step(np.asarray(self._actions))
        self._returns += outcome.rewards
        self._lengths += played
        infos = self._infos(outcome.info._asdict() | {"alive": alive})
        for row in outcome.causes.nonzero()[0].tolist():
            infos[row]["cause"] = batch.game.causes[outcome.causes[row]]
        has_left, seconds = played & ~alive, self._seconds()
        dones = is_over | has_left
        for row in dones.nonzero()[0].tolist():
            infos[row]["terminal_observation"] = observations[row].copy()
            infos[row]["TimeLimit.truncated"] = bool(played[row] and not has_left[row])
            if played[row]:
                total, steps = float(self._returns[row]), int(self._lengths[row])
                infos[row]["episode"] = {"r": total, "l": steps, "t": seconds}
        self._returns[dones] = self._lengths[dones] = 0
        if is_over.any():
            ended = batch.ended()
            batch.reset_ended(batch.no_observations, ended, batch.steered_outcome)
            observations = padded.observed_again(observations, ended)
        observations[has_left & ~is_over] = 0
        self.renderer.show(batch.game.fps)
        return observations, outcome.rewards.astype(np.float32), dones, infos

    def action_masks(self) -> np.ndarray:
        return self._padded.action_masks()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def env_method(
        self, method_name: str, *args: object, indices: VecEnvIndices = None, **kwargs: object
    ) -> list:
        if method_name != "action_masks":
            raise AttributeError(f"a seat has no method {method_name!r}")
        return super().env_method(method_name, indices=indices)
