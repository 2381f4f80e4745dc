"""A game for several players as an SB3 `VecEnv` in which every player is an env."""

import time
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from snake_env.adapters.batched import ShowsBoards
from snake_env.engine.batch import Batch
from snake_env.engine.lineup import Lineup
from snake_env.engine.multiplayer import MultiplayerGame
from snake_env.rendering.renderer import Renderer
from snake_env.sb3.infos import LazyInfos, as_dicts


class AllSeatsVecEnv(ShowsBoards, VecEnv):
    """Row `place * boards + board` is a seat or, where players come and go, a slot.

    A row is done when its player leaves or its game ends. While it has no player it sees zeros and
    earns nothing, and its `info["alive"]` is False.
    """

    #: As in `GameVecEnv`.
    has_lazy_infos = False

    def __init__(
        self, game: MultiplayerGame, batch: Batch, spec: object, render_mode: str | None
    ) -> None:
        self.batch, self.spec, self.render_mode = batch, spec, render_mode
        self._lineup, self._renderer = Lineup(batch), Renderer(batch, render_mode)
        super().__init__(len(self._lineup), game.observation_space, game.action_space)
        self.metadata |= {"render_fps": game.fps}  # type: ignore[dict-item]
        self._returns, self._lengths = np.zeros(self.num_envs), np.zeros(self.num_envs, np.int64)
        self._started_at = time.time()

    def reset(self) -> np.ndarray:
        self.batch.reset(self._seeds[: self.batch.count], self._options[0])
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        return self._lineup.survey().observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict]]:
        batch, lineup = self.batch, self._lineup
        observations, outcome, played, alive, is_over = lineup.step(np.asarray(self._actions))
        self._returns += outcome.rewards
        self._lengths += played
        columns = outcome.info._asdict() | {"alive": alive}
        kind: Any = LazyInfos if self.has_lazy_infos else as_dicts
        infos = kind(columns, {"TimeLimit.truncated": False})
        for row in outcome.causes.nonzero()[0].tolist():
            infos[row]["cause"] = batch.game.causes[outcome.causes[row]]
        ended, has_left = batch.ended(), played & outcome.terminated
        dones = is_over | has_left
        for row in dones.nonzero()[0].tolist():
            infos[row]["terminal_observation"] = observations[row].copy()
            infos[row]["TimeLimit.truncated"] = bool(played[row] and not has_left[row])
            if played[row]:
                total, steps = float(self._returns[row]), int(self._lengths[row])
                infos[row]["episode"] = {
                    "r": total,
                    "l": steps,
                    "t": time.time() - self._started_at,
                }
        self._returns[dones] = self._lengths[dones] = 0
        if ended.any():
            batch.reset_ended(batch.no_observations, ended, batch.steered_outcome)
            observations = lineup.observed_anew(observations, ended)
        observations[has_left & ~is_over] = 0
        self._renderer.show(batch.game.fps)
        return observations, outcome.rewards.astype(np.float32), dones, infos

    def action_masks(self) -> np.ndarray:
        return self._lineup.action_masks()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: object, indices: VecEnvIndices = None) -> None:
        raise AttributeError(
            f"cannot set {attr_name!r}: a game's options are fixed once it is made"
        )

    def env_method(
        self, method_name: str, *args: object, indices: VecEnvIndices = None, **kwargs: object
    ) -> list[Any]:
        if method_name != "action_masks":
            raise AttributeError(f"a seat has no method {method_name!r}")
        return list(self.action_masks()[list(self._get_indices(indices))])

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def get_images(self) -> list[Any]:
        return list(map(self._renderer.frame, range(self.batch.count)))

    def close(self) -> None:
        self._renderer.close()
        self.batch.close()
