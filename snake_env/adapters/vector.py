"""Any game as a native Gymnasium vector env."""

from typing import Any, ClassVar

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from numpy.typing import ArrayLike

from snake_env.adapters.batched import BatchVectorEnv, Seeds, Step, seeds_for
from snake_env.engine.batch import Batch
from snake_env.engine.game import Game, Outcome
from snake_env.engine.registry import load_game
from snake_env.rendering.renderer import METADATA, Renderer, metadata_for
from snake_env.support import checks
from snake_env.support.checks import BadValue

# Each look-up of an enum's member would add to every step.
_NEXT_STEP, _SAME_STEP = AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP


# skrl looks for `VectorEnv` among a class's direct bases, so each subclass names it again.
class GameVectorEnv(BatchVectorEnv, VectorEnv):
    """Many boards of a game, stepped by one compiled call. `gym.make_vec` makes it.

    With `copy=False`, as in Gymnasium's own vector envs, every call returns the same array of
    observations, which the next call writes over.
    """

    metadata = {**METADATA, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012
    game_type: ClassVar[type[Game]]

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        threads: int | None = None,
        numeric_info: bool = False,
        game: str | type[Game] | None = None,
        copy: bool = True,
        **options: object,
    ) -> None:
        if not isinstance(autoreset_mode, AutoresetMode):
            checks.choice("autoreset_mode", autoreset_mode, [mode.value for mode in AutoresetMode])
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        made = load_game(game or self.game_type)(**options)
        batch = Batch(made, num_envs, max_episode_steps, threads)
        super().__init__(batch, batch.count, numeric_info)
        self.metadata = metadata_for(made) | {"autoreset_mode": self.autoreset_mode}
        self.render_mode = render_mode
        self._renderer = Renderer(self.batch, render_mode)
        self.copy = checks.flag("copy", copy)
        self._reused = None if self.copy else self.batch.new_observations(self.num_envs)

    def reset(
        self,
        *,
        seed: Seeds = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[np.ndarray, dict[str, Any]]:
        chosen = self._everyone
        if isinstance(options, dict) and "reset_mask" in options:
            options = dict(options)
            chosen = np.asarray(options.pop("reset_mask"))
            if chosen.dtype != np.bool_ or chosen.shape != (self.num_envs,):
                raise BadValue(
                    f"reset_mask must be {self.num_envs} booleans, "
                    f"not {chosen.dtype.name} of shape {chosen.shape}"
                )
        observations, outcome = self.batch.reset(seeds_for(seed, self.num_envs), options, chosen)
        if isinstance(seed, int):
            super().reset(seed=seed)
        self._renderer.show(self.metadata["render_fps"])
        return self._handed_out(observations), self._info(outcome, chosen)

    def _handed_out(self, observations: np.ndarray) -> np.ndarray:
        """The observations to return: with `copy=False`, copied into the one array that is kept."""
        if self._reused is None:
            return observations
        self._reused[:] = observations
        return self.batch.hand_out(self._reused)

    def step(self, actions: ArrayLike) -> Step:
        mode = self.autoreset_mode
        outcome = self.batch.new_outcome()
        observations = self.batch.step(actions, outcome, mode is _NEXT_STEP, self._reused)
        if mode is _SAME_STEP:
            info = self._reset_ended(observations, outcome)
        else:
            info = self._info(outcome, self._everyone)
        if self.render_mode == "human":
            self.render()
        return observations, outcome.rewards, outcome.terminated, outcome.truncated, info

    def _reset_ended(self, observations: np.ndarray, outcome: Outcome) -> dict[str, Any]:
        """Same-step mode: reset the ended boards, and put their last step in the info."""
        ended = outcome.terminated | outcome.truncated
        indices = ended.nonzero()[0]
        if not len(indices):
            return self._info(outcome, self._everyone)
        last_observations = np.empty(self.num_envs, object)
        last_observations[indices] = np.fromiter(observations[indices], object, len(indices))
        current = self.batch.reset_ended(observations, ended, self.batch.new_outcome())
        current.causes[:] = 0
        for new, last in zip(current.info, outcome.info, strict=True):
            np.copyto(new, last, where=~ended)
        return self._info(current, self._everyone) | {
            "final_obs": last_observations,
            "_final_obs": ended,
            "final_info": self._info(outcome, ended),
            "_final_info": ended.copy(),
        }

    def set_options(self, **options: object) -> None:
        """Change the game's options from each board's next episode on. No space can change."""
        self.batch.set_options(**options)

    def action_masks(self) -> np.ndarray:
        """For each board, False for each action that dies at once; all True when every one does."""
        return self.batch.action_masks()

    def _observe_restored(self, boards: np.ndarray | None = None) -> np.ndarray:
        if boards is None:
            return self._handed_out(self.batch.observe()[0])
        return self.batch.observe_some(boards)

    def render(self) -> Any:
        self._renderer.show(self.metadata["render_fps"])
        if self.render_mode in (None, "human"):
            return None
        return tuple(map(self._renderer.frame, range(self.num_envs)))

    def close_extras(self, **kwargs: object) -> None:
        self._renderer.close()
        super().close_extras()
