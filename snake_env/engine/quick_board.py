"""Steps one board for a caller that needs no `info`, and perhaps no observation."""

from typing import Any

import numpy as np

from snake_env.engine import loop
from snake_env.engine.batch import Batch


class QuickBoard:
    """One board that plays the games that `gym.make` would, with the least Python in a step.

    It takes no lock, so only one thread may use it and its `batch`. It checks no action.
    """

    def __init__(self, batch: Batch, observes: bool) -> None:
        """`batch` has one board, and has been reset. Without `observes`, it only steps."""
        self.batch, self._observations = batch, batch.new_observations(int(observes))
        #: The live view of the board.
        self.view = batch.view(0)
        self._outcome = outcome = batch.new_outcome()
        self._run_pass, self._generators = batch.run_pass, batch.episodes["rng"]
        results = (self._observations, outcome, batch.scratches[0], 0, 1)
        self._stepping = (batch.kernel_args, loop.STEP, *results)
        self._resetting = (batch.kernel_args, loop.RESET_CHOSEN, *results)
        # A memoryview reads and writes Python's numbers several times faster than an array does.
        actions = batch.kernel_args.actions
        self._actions: Any = actions.data if batch.is_discrete else actions
        self._rewards, self._causes = outcome.rewards.data, outcome.causes.data
        self._scores, self._wins = outcome.info.score.data, outcome.info.is_success.data

    def reset(self, seed: int, state: int) -> None:
        """Start the episode of `seed`. `state` is that seed's entry in `rng.states_from`."""
        if self.batch.opponents:
            observations = self.batch.reset([seed])[0]
            self._observations[:] = observations[: len(self._observations)]
        else:  # the same game, in a twentieth of the time
            self._generators[0] = state
            self._run_pass(*self._resetting)

    def step(self, action: int | np.ndarray) -> tuple[float, float, int]:
        """Play an action that the caller has checked.

        Returns the reward, the score, and the index in the game's `causes`: 0 while it goes on.
        """
        self._actions[0] = action
        if self.batch.opponents:  # spares most games a call
            self.batch.steer_opponents()
        try:
            self._run_pass(*self._stepping)
        except Exception as error:
            raise self.batch.explained(error, self._outcome) from None
        return self._rewards[0], self._scores[0], self._causes[0]

    def observation(self) -> np.ndarray:
        """A new array of what the board shows, if it `observes`."""
        return self.batch.hand_out(self._observations[0].copy())

    @property
    def is_success(self) -> bool:
        """Whether the last step won the game."""
        return self._wins[0]
