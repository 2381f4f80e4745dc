"""What the two native `VecEnv`s share."""

import time

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from snake_env.adapters.batched import ShowsBoards
from snake_env.engine.batch import Batch
from snake_env.rendering.renderer import Renderer
from snake_env.sb3.infos import Info, LazyInfos, as_dicts

_USUAL_INFO = {"TimeLimit.truncated": False}


class BatchVecEnv(ShowsBoards, VecEnv):
    """A `VecEnv` over a batch. It reports episodes as `Monitor` does, and needs no `VecMonitor`."""

    #: The fast algorithms set it while they learn: `infos` is then like a list, but not one.
    has_lazy_infos = False

    def __init__(self, batch: Batch, rows: int, spec: EnvSpec, render_mode: str | None) -> None:
        self.batch, self.spec, self.render_mode = batch, spec, render_mode
        self.renderer = Renderer(batch, render_mode)
        super().__init__(rows, batch.game.observation_space, batch.game.action_space)
        self.metadata |= {"render_fps": batch.game.fps}  # type: ignore[dict-item]
        self._started_at = time.time()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.spec.id}, num_envs={self.num_envs})"

    def _infos(self, columns: dict[str, np.ndarray]) -> list[Info]:
        if self.has_lazy_infos:
            return LazyInfos(columns, _USUAL_INFO)  # type: ignore[return-value]
        return as_dicts(columns, _USUAL_INFO)

    def _seconds(self) -> float:
        """The time since the env was made, for an episode's report."""
        return round(time.time() - self._started_at, 6)

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def action_masks(self) -> np.ndarray:
        """For each env, False for each action that dies at once; all True when every one does."""
        return self.batch.action_masks()

    def env_method(
        self, method_name: str, *args: object, indices: VecEnvIndices = None, **kwargs: object
    ) -> list:
        if method_name != "action_masks":
            return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]
        masks = self.action_masks()  # MaskablePPO asks on every step
        return list(masks if indices is None else masks[list(self._get_indices(indices))])

    def set_attr(self, attr_name: str, value: object, indices: VecEnvIndices = None) -> None:
        raise AttributeError(
            f"cannot set {attr_name!r}; a game's options change by env_method('set_options', ...)"
        )

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def render(self, mode: str | None = None) -> np.ndarray | None:
        if self.render_mode == "human" and mode in (None, "human"):
            self.renderer.show(self.batch.game.fps)
            return None
        return super().render(mode)

    def get_images(self) -> list:
        return list(map(self.renderer.frame, range(self.batch.count)))

    def close(self) -> None:
        self.renderer.close()
        self.batch.close()
