"""Rollouts in which each thread plays its own envs to the end, since nobody watches the steps."""

from abc import abstractmethod
from itertools import groupby

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback, ConvertCallback
from stable_baselines3.common.vec_env import VecEnv, VecTransposeImage

from snake_agents.training.fast.nets import Pass
from snake_agents.training.fast.sampler import Sampler
from snake_env.sb3 import GameVecEnv
from snake_env.sb3.lanes import Cut, Ends, Lane


class RolloutCallback(BaseCallback):
    """A callback that can take a whole rollout at once, and never looks at its observations."""

    @abstractmethod
    def can_skip(self, steps: int) -> bool:
        """Whether the next `steps` steps, summed over the envs, may pass without `on_step`."""

    @abstractmethod
    def on_steps(self, steps: int, scores: list[int]) -> bool:
        """Takes its place, with the scores of the games that ended. Returns whether to go on."""


def is_absent(callback: BaseCallback) -> bool:
    """Whether it is what SB3 makes of no callback."""
    return type(callback) is ConvertCallback and callback.callback is None


def games_under(env: VecEnv) -> GameVecEnv | None:
    """The env as one that can be played in lanes, if it is one."""
    env = env.venv if type(env) is VecTransposeImage else env
    return env if isinstance(env, GameVecEnv) and env.can_split else None


class WholeRollout:
    """Fills the sampler's buffer. `play` each of its passes, on any thread."""

    def __init__(
        self,
        sampler: Sampler,
        lanes: list[Lane],
        env: VecEnv,
        observations: np.ndarray,
        log_std: np.ndarray,
        use_masking: bool,
    ) -> None:
        self._sampler, self._lanes = sampler, dict(zip(sampler.passes, lanes, strict=True))
        self._log_std, self._use_masking = log_std, use_masking
        self._transposes = isinstance(env, VecTransposeImage) and not env.skip
        #: At first those before the rollout, and in the end those after it.
        self.observations = observations.copy("K")
        #: By step and env.
        self.dones = np.empty(sampler.buffer.rewards.shape, np.bool_)
        self.next_values = np.empty(env.num_envs, np.float32)
        self._has_failed = False

    def play(self, part: Pass) -> None:
        try:
            self._play(part)
        except BaseException:
            self._has_failed = True  # so that Ctrl-C need not wait for the other threads' rollouts
            raise

    def _play(self, part: Pass) -> None:
        sampler, lane, span = self._sampler, self._lanes[part], part.span
        buffer, seen = sampler.buffer, self.observations[span]
        shown = lane.observations.transpose(0, 3, 1, 2) if self._transposes else lane.observations
        for step, dones in enumerate(self.dones[:, span]):
            if self._has_failed:
                return
            if self._use_masking:
                sampler.masks[step, span] = lane.batch.action_masks()
            sampler.act(part, step, seen, self._log_std)
            lane.step(sampler.taken(step, span), buffer.rewards[step, span], dones)
            if step + 1 < buffer.buffer_size:
                buffer.episode_starts[step + 1, span] = dones
            seen = shown
        self.observations[span] = seen
        self.next_values[span] = sampler.next_values(part, self.observations[span], dones)

    def cuts(self) -> list[Cut]:
        """The episodes that a time limit ended, step by step, with what the model sees of them."""
        cuts = sorted((cut for lane in self._lanes.values() for cut in lane.cuts), key=_time)
        joined = []
        for time, group in groupby(cuts, _time):
            _, envs, shown = zip(*group, strict=True)
            seen = np.concatenate(shown)
            seen = seen.transpose(0, 3, 1, 2) if self._transposes else seen
            joined.append(Cut(time, np.concatenate(envs), seen))
        return joined

    def ends(self) -> list[Ends]:
        """The episodes that ended, in the order in which the env would have reported them."""
        return sorted((ends for lane in self._lanes.values() for ends in lane.ends), key=_time)


def _time(event: Cut | Ends) -> int:
    return event.time
