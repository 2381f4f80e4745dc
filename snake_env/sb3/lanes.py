"""Parts of a `GameVecEnv` that threads step side by side, none waiting for another."""

from typing import NamedTuple

import numpy as np

from snake_env.engine.batch import Batch


class Ends(NamedTuple):
    """The episodes that ended on one step, with an entry for each."""

    time: int
    #: Records, as in `Batch.episodes`.
    episodes: np.ndarray
    scores: np.ndarray
    successes: np.ndarray


class Cut(NamedTuple):
    """The episodes that a time limit ended on one step."""

    time: int
    envs: np.ndarray
    last_observations: np.ndarray


class Lane:
    """Steps some of the envs as the `VecEnv` does, but keeps arrays in place of infos."""

    def __init__(self, batch: Batch, span: slice, first_info: NamedTuple) -> None:
        """Resets report to `first_info`, which has an entry for each board of the whole batch."""
        self.batch = part = batch.part(span)
        self._first, self._time = span.start, 0
        #: Each step overwrites them.
        self.observations, self._outcome = part.new_results()
        own_info = first_info._make(array[span] for array in first_info)
        self._reset_outcome = part.new_outcome()._replace(info=own_info)
        self.ends: list[Ends] = []
        self.cuts: list[Cut] = []

    def step(self, actions: np.ndarray, rewards: np.ndarray, dones: np.ndarray) -> None:
        """Step, reset the boards that have ended, and fill in `rewards` and `dones`."""
        batch, outcome, observations = self.batch, self._outcome, self.observations
        batch.step(actions, outcome, observations=observations)
        rewards[:] = outcome.rewards
        ended = np.logical_or(outcome.terminated, outcome.truncated, dones).nonzero()[0]
        if len(ended):
            scores, successes = outcome.info.score[ended], outcome.info.is_success[ended]
            self.ends.append(Ends(self._time, batch.episodes.take(ended), scores, successes))
            if np.count_nonzero(outcome.terminated) < len(ended):
                cut = ended[~outcome.terminated[ended]]
                self.cuts.append(Cut(self._time, self._first + cut, observations[cut]))
            batch.reset_ended(observations, dones, self._reset_outcome)
        self._time += 1
