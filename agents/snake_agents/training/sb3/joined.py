"""Several of our VecEnvs as one, for a policy that trains on boards of several kinds."""

import gymnasium as gym
import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from snake_env.sb3 import GameVecEnv
from snake_env.sb3.all_seats import AllSeatsVecEnv


class JoinedVecEnv(VecEnv):
    """Several VecEnvs as one. Before the first reset, add parts with `num_envs` rows in all."""

    #: Otherwise only a row that is done gets an info, since making the rest is slow.
    has_all_infos = False

    def __init__(
        self, num_envs: int, observation_space: gym.Space, action_space: gym.Space
    ) -> None:
        self.parts: list[GameVecEnv | AllSeatsVecEnv] = []
        super().__init__(num_envs, observation_space, action_space)

    def add(self, part: GameVecEnv | AllSeatsVecEnv) -> None:
        part.has_lazy_infos = True
        self.parts.append(part)

    def reset(self) -> np.ndarray:
        seeds = self._seeds
        for part in self.parts:
            part.seed(seeds[0])
            seeds = seeds[part.num_envs :]
        self._reset_seeds()
        return np.concatenate([part.reset() for part in self.parts])

    def step_async(self, actions: np.ndarray) -> None:
        for part in self.parts:
            part.step_async(actions[: part.num_envs])
            actions = actions[part.num_envs :]

    def step_wait(self) -> VecEnvStepReturn:
        results = [part.step_wait() for part in self.parts]
        observations, rewards, dones = map(np.concatenate, list(zip(*results, strict=True))[:3])
        infos: list[dict] = []
        for _, _, done, own in results:
            first = len(infos)
            infos += [{}] * len(done)
            for row in (done | self.has_all_infos).nonzero()[0].tolist():
                infos[first + row] = own[row]
        return observations, rewards, dones, infos

    def action_masks(self) -> np.ndarray:
        return np.concatenate([part.action_masks() for part in self.parts])

    def env_method(
        self,
        method_name: str,
        *method_args: object,
        indices: VecEnvIndices = None,
        **kwargs: object,
    ) -> list[object]:
        results = [
            result
            for part in self.parts
            for result in part.env_method(method_name, *method_args, indices=None, **kwargs)
        ]
        return [results[row] for row in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[object]:
        if attr_name == "render_mode":  # SB3 asks before there are any parts
            return [None for _ in self._get_indices(indices)]
        values = [value for part in self.parts for value in part.get_attr(attr_name)]
        return [values[row] for row in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: object, indices: VecEnvIndices = None) -> None:
        self.parts[0].set_attr(attr_name, value)

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        return self.parts[0].env_is_wrapped(wrapper_class, list(self._get_indices(indices)))

    def close(self) -> None:
        for part in self.parts:
            part.close()
