"""Any game as a native Stable-Baselines3 `VecEnv`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices

from snake_env.adapters.crowd import open_game
from snake_env.engine.batch import Batch
from snake_env.engine.registry import find_id, make_game
from snake_env.engine.snapshots import State
from snake_env.sb3.all_seats import AllSeatsVecEnv
from snake_env.sb3.base import BatchVecEnv
from snake_env.sb3.infos import Info, as_dicts
from snake_env.sb3.lanes import Ends, Lane
from snake_env.support import checks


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
    """A Stable-Baselines3 `VecEnv` that steps many boards of a game in one compiled call.

    It reports episodes as SB3's `Monitor` does, and has the action masks that `MaskablePPO` needs.

    Args:
        env_id: The game's ID, such as "SnakeGrid-v0", or its short name.
        n_envs: The number of boards.
        seed: Board i then plays as a single env would under the seed `seed + i`.
        max_episode_steps: Truncates each episode after this many steps.
        render_mode: "rgb_array", "ansi", "human" or None.
        threads: How many threads share the boards. By default, it depends on the batch's size.
        seats: With "all", every player on every board is an env, so one policy plays them all.
        **options: The game's options, as for `gym.make`.
    """
    spec = gym.spec(find_id(env_id))
    env: GameVecEnv | AllSeatsVecEnv
    if checks.choice("seats", seats, ("one", "all")) == "one":
        batch = Batch(make_game(env_id, **options), n_envs, max_episode_steps, threads)
        env = GameVecEnv(batch, spec, render_mode)
    else:
        game = open_game(env_id, options)
        batch = Batch(game, n_envs, max_episode_steps, threads, game.most_players)
        env = AllSeatsVecEnv(batch, spec, render_mode)
    if seed is not None:
        env.seed(seed)
    return env


class GameVecEnv(BatchVecEnv):
    """Each board is an env, whose learner has the first seat."""

    def __init__(self, batch: Batch, spec: EnvSpec, render_mode: str | None) -> None:
        super().__init__(batch, batch.count, spec, render_mode)
        self._outcome = batch.new_outcome()

    def reset(self) -> np.ndarray:
        # Boards with equal options are reset together.
        groups: dict[str, list[int]] = {}
        for index, options in enumerate(self._options):
            groups.setdefault(repr(options), []).append(index)
        if len(groups) > 1:
            for indices in groups.values():
                self.batch.game.params_for_reset(self._options[indices[0]])  # refuse before a reset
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
        """Each env's info at its last reset. They are made on demand: SB3 never reads them."""
        return as_dicts(self._first_info._asdict(), {})

    @reset_infos.setter
    def reset_infos(self, infos: list[dict[str, Any]]) -> None:
        self._first_info = self.batch.new_outcome().info  # VecEnv.__init__ sets blank ones
        for array in self._first_info:
            array.fill(0)

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict]]:
        outcome = self._outcome
        observations = self.batch.step(self._actions, outcome)
        rewards = outcome.rewards.astype(np.float32)
        infos = self._infos(outcome.info._asdict())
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
        seconds = self._seconds()
        episodes = self.batch.episodes.take(ended).tolist()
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

    @property
    def can_split(self) -> bool:
        """Whether `lanes` play as `step` does: nothing else must run between two steps."""
        is_stock = type(self) is GameVecEnv and not {"step", "step_wait"} & set(vars(self))
        return (
            is_stock
            and not (self.batch.opponents or self.batch.transition)
            and self.render_mode != "human"
        )

    @contextmanager
    def lanes(self, spans: Sequence[slice]) -> Iterator[list[Lane]]:
        """A lane for each span of the envs. The fast algorithms play whole rollouts in them."""
        with self.batch.lock:
            self.batch.hand_out(None)
            yield [Lane(self.batch, span, self._first_info) for span in spans]

    def infos_of(self, ends: Ends) -> list[Info]:
        """What SB3's statistics read in the last infos of these episodes."""
        seconds, pairs = (
            self._seconds(),
            zip(ends.episodes.tolist(), ends.successes.tolist(), strict=True),
        )
        return [
            {"episode": {"r": total_reward, "l": steps, "t": seconds}, "is_success": is_success}
            for (_, steps, total_reward, _, _), is_success in pairs
        ]

    def set_options(self, options: list[dict] | dict | None = None, **changes: object) -> None:
        """Keywords change the game's options. `options` are SB3's, for the next `reset`."""
        if changes:
            self.batch.set_options(**changes)
        if options is not None or not changes:
            super().set_options(options)

    def env_method(
        self, method_name: str, *args: object, indices: VecEnvIndices = None, **kwargs: object
    ) -> list:
        if method_name != "set_options":
            return super().env_method(method_name, *args, indices=indices, **kwargs)
        if indices is not None and set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise checks.BadValue("the envs share their options, so set_options takes no indices")
        self.batch.set_options(*args, **kwargs)
        return [None] * self.num_envs

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        boards = range(self.num_envs)
        return [getattr(_Member(self, boards[i]), attr_name) for i in self._get_indices(indices)]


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
        return self._env.batch.observe_one(self._index)

    def render(self) -> Any:
        return self._env.renderer.frame(self._index)
