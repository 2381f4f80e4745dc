"""Any game as a native Stable-Baselines3 `VecEnv`."""

import time
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from snake_env.adapters.batched import ShowsBoards
from snake_env.adapters.crowd import open_game
from snake_env.engine import checks
from snake_env.engine.batch import Batch
from snake_env.engine.registry import find_id, make_game
from snake_env.engine.snapshots import State
from snake_env.rendering.renderer import Renderer
from snake_env.sb3.all_seats import AllSeatsVecEnv
from snake_env.sb3.infos import LazyInfos, as_dicts


def make_vec_env(
    env_id: str,
    n_envs: int = 1,
    seed: int | None = None,
    *,
    max_episode_steps: int | None = None,
    render_mode: str | None = "rgb_array",
    threads: int | None = None,
    seats: str = "one",
    **options: object,
) -> "GameVecEnv | AllSeatsVecEnv":
    """`n_envs` boards of a game with these options. Board i plays as one env seeded `seed + i`.

    With `seats="all"`, every player on those boards is an env, so that one policy plays them all.
    """
    spec = gym.spec(find_id(env_id))
    env: GameVecEnv | AllSeatsVecEnv
    if checks.choice("seats", seats, ("one", "all")) == "one":
        batch = Batch(make_game(env_id, **options), n_envs, max_episode_steps, threads)
        env = GameVecEnv(batch, spec, render_mode)
    else:
        game = open_game(env_id, options)
        batch = Batch(game, n_envs, max_episode_steps, threads, game.most_players)
        env = AllSeatsVecEnv(game, batch, spec, render_mode)
    if seed is not None:
        env.seed(seed)
    return env


class GameVecEnv(ShowsBoards, VecEnv):
    """Reports episodes as SB3's `Monitor` does, so it needs no `VecMonitor`."""

    #: The fast algorithms set it while they learn: `infos` is then like a list, but not one.
    has_lazy_infos = False

    def __init__(self, batch: Batch, spec: object, render_mode: str | None) -> None:
        self.batch, self.spec, self.render_mode = batch, spec, render_mode
        self.renderer = Renderer(batch, render_mode)
        self._members = [_Member(self, index) for index in range(batch.count)]
        super().__init__(batch.count, batch.game.observation_space, batch.game.action_space)
        self.metadata |= {"render_fps": batch.game.fps}  # type: ignore[dict-item]
        self._started_at = time.time()
        self._actions: Any = None
        self._outcome = batch.new_outcome()

    def reset(self) -> np.ndarray:
        # Boards with equal options are dealt together.
        groups: dict[str, list[int]] = {}
        for index, options in enumerate(self._options):
            groups.setdefault(repr(options), []).append(index)
        if len(groups) > 1:
            for indices in groups.values():
                self.batch.game.params_for_reset(self._options[indices[0]])  # refuse before dealing
            if not self.batch.started:
                self.batch.reset()
        for indices in groups.values():
            chosen = np.zeros(self.num_envs, np.bool_)
            chosen[indices] = True
            observations, outcome = self.batch.reset(self._seeds, self._options[indices[0]], chosen)
        self._first_info = outcome.info
        self._reset_seeds()
        self._reset_options()
        self.renderer.show(self.batch.game.fps)
        return observations

    @property
    def reset_infos(self) -> list[dict[str, Any]]:
        """Made on demand: SB3 itself never reads them."""
        return as_dicts(self._first_info._asdict(), {})

    @reset_infos.setter
    def reset_infos(self, infos: list[dict[str, Any]]) -> None:
        self._first_info = self.batch.new_outcome().info  # VecEnv.__init__ sets blank ones
        for array in self._first_info:
            array.fill(0)

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict]]:
        outcome = self._outcome
        observations = self.batch.step(self._actions, outcome)
        rewards = outcome.rewards.astype(np.float32)
        kind: Any = LazyInfos if self.has_lazy_infos else as_dicts
        infos = kind(outcome.info._asdict(), {"TimeLimit.truncated": False})
        dones = outcome.terminated | outcome.truncated
        ended = dones.nonzero()[0]
        if len(ended):
            self._report_ends(ended, observations, infos)
            first = self.batch.reset_ended(observations, dones, outcome).info
            for old, new in zip(self._first_info, first, strict=True):
                np.copyto(old, new, where=dones)
        if self.render_mode == "human":
            self.renderer.show(self.batch.game.fps)
        return observations, rewards, dones, infos

    def _report_ends(self, ended: np.ndarray, observations: np.ndarray, infos: list[dict]) -> None:
        seconds = round(time.time() - self._started_at, 6)
        episodes = self.batch.world.episodes.take(ended).tolist()
        for index, observation, episode in zip(
            ended.tolist(), observations[ended], episodes, strict=True
        ):
            _, steps, total_reward, cause, _ = episode
            info = infos[index]
            info["terminal_observation"] = observation
            info["episode"] = {"r": total_reward, "l": steps, "t": seconds}
            if cause:
                info["cause"] = self.batch.game.causes[cause]
            if not cause or cause == self.batch.game.logic.time_cause:
                info["TimeLimit.truncated"] = True

    def action_masks(self) -> np.ndarray:
        return self.batch.action_masks()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self._members[i], attr_name) for i in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: object, indices: VecEnvIndices = None) -> None:
        raise AttributeError(
            f"cannot set {attr_name!r}: a game's options are fixed once it is made"
        )

    def env_method(
        self, method_name: str, *method_args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name == "action_masks":  # MaskablePPO asks on every step
            return list(self.action_masks()[list(self._get_indices(indices))])
        return [method(*method_args, **kwargs) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Any]:
        return self.env_method("render")

    def close(self) -> None:
        self.renderer.close()
        self.batch.close()


class _Member:
    """One board, as `get_attr` and `env_method` see it."""

    def __init__(self, env: GameVecEnv, index: int) -> None:
        self._env, self._index = env, index

    def __getattr__(self, name: str) -> Any:
        if name in ("spec", "render_mode", "metadata", "observation_space", "action_space"):
            return getattr(self._env, name)
        raise AttributeError(f"the envs of a native VecEnv have no attribute {name!r}")

    @property
    def board(self) -> Any:
        return self._env.batch.view(self._index)

    def action_masks(self) -> np.ndarray:
        return self._env.action_masks()[self._index]

    def get_state(self) -> State:
        return self._env.batch.get_state(self._index)

    def set_state(self, state: State, seed: int | None = None) -> Any:
        self._env.batch.set_states([self._index], [state], None if seed is None else [seed])
        return self._env.batch.observe()[0][self._index]

    def render(self) -> Any:
        return self._env.renderer.frame(self._index)
