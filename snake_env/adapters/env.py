"""Any game as a Gymnasium env."""

import functools
from operator import index
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np

from snake_env.engine.actions import unwrapped_number
from snake_env.engine.batch import Batch
from snake_env.engine.game import Game
from snake_env.engine.loop import OBSERVE, RESET_CHOSEN, STEP
from snake_env.engine.registry import load_game
from snake_env.engine.snapshots import State
from snake_env.rendering.renderer import METADATA, Renderer, metadata_for
from snake_env.support import checks
from snake_env.support.checks import BadType, BadValue


class OneBoardEnv:
    """What the Gymnasium and the PettingZoo env share."""

    batch: Batch
    metadata: dict[str, Any]
    _renderer: Renderer

    @property
    def board(self) -> Any:
        """A live, read-only view of what a player can see."""
        return self.batch.view(0)

    def __repr__(self) -> str:
        return str(self)

    def get_state(self) -> State:
        """The whole game as it stands, its generator included."""
        return self.batch.get_state(0)

    def render(self) -> Any:
        self._renderer.show(self.metadata["render_fps"])
        return self._renderer.frame(0)

    def close(self) -> None:
        self._renderer.close()
        self.batch.close()


class GameEnv(OneBoardEnv, gym.Env):
    """A batch of one board. Python's overhead is most of a step, so it calls the kernel itself."""

    metadata = METADATA
    game_type: ClassVar[type[Game]]

    def __init__(
        self,
        render_mode: str | None = None,
        numeric_info: bool = False,
        game: str | type[Game] | None = None,
        **options: object,
    ) -> None:
        made = load_game(game or self.game_type)(**options)
        self.batch = Batch(made, 1)
        self.observation_space, self.action_space = made.observation_space, made.action_space
        self.metadata, self.render_mode = metadata_for(made), render_mode
        self._renderer = Renderer(self.batch, render_mode)
        self._choices = self.batch.choices
        self.causes, self._numeric_info = made.causes, checks.flag("numeric_info", numeric_info)
        self._playing = False
        self._outcome = self.batch.new_outcome()
        self._open_views()

    def _open_views(self) -> None:
        """Gather all that a step needs in one tuple: looking each part up would add a fifth."""
        batch, outcome = self.batch, self._outcome
        # A memoryview reads and writes Python scalars several times faster than an array does.
        entries = [(key, array.data) for key, array in outcome.info._asdict().items()]
        self._actions = batch.kernel_args.actions.data
        seen = np.empty(*batch.observation_layout)
        copy_seen = seen[0].copy if seen.ndim > 1 else functools.partial(seen.__getitem__, 0)
        self._views = (
            *(batch, batch.kernel_args, batch.run_pass),
            *(seen, outcome, batch.scratches[0], copy_seen),
            *(batch.lock.acquire, batch.lock.release, outcome.rewards.data, outcome.causes.data),
            entries,
        )

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_views": None, "_actions": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._open_views()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        if seed is None and options is None and self.batch.started and not self.batch.transition:
            observation, _, _, _, info = self._run(RESET_CHOSEN)
            return observation, info
        observations, outcome = self.batch.reset([seed], options)
        super().reset(seed=None if seed is None else checks.seed(seed))
        info = {key: array.item() for key, array in outcome.info._asdict().items()}
        if self._numeric_info:
            info["cause"] = 0
        self._playing, observation = True, self.batch.hand_out(observations[0])
        if self.render_mode == "human":
            self.render()
        return observation, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if self._choices:
            try:
                choice = index(action)
            except TypeError:
                if type(number := unwrapped_number(action)) is not int:
                    raise BadType(f"an action must be one whole number, not {action!r}") from None
                choice = number
            if not 0 <= choice < self._choices:
                raise BadValue(f"an action must be 0 to {self._choices - 1}, not {choice}")
            self._actions[0] = choice
        else:
            self.batch.take_actions(np.asarray(action)[None])
        if not self._playing:
            self.batch.require_started()
            gym.logger.warn("step() does nothing once the game has ended; call reset()")
        if self.batch.opponents:  # spares most games a call
            self.batch.steer_opponents()
        return self._run(STEP)

    def _run(self, command: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        (batch, args, run_pass, seen, outcome, scratch, copy_seen,
         acquire, release, rewards, causes, entries) = self._views  # fmt: skip
        acquire()
        try:
            if batch.kernel_args is not args:  # a larger board has made it replace its arrays
                self._open_views()
                return self._run(command)
            run_pass(args, command, seen, outcome, scratch, 0, 1)
            batch.latest = observation = copy_seen()  # `hand_out`, without the call
        except Exception as error:
            raise batch.explained(error, outcome) from None
        finally:
            release()
        info: dict[str, Any] = {}
        for key, values in entries:
            info[key] = values[0]
        cause = causes[0]
        terminated = truncated = False
        if cause:
            info["cause"] = batch.game.causes[cause]
            truncated = cause == batch.game.logic.time_cause
            terminated = not truncated
        if self._numeric_info:
            info["cause"] = cause
        self._playing = not cause
        if self.render_mode == "human":
            self.render()
        return observation, rewards[0], terminated, truncated, info

    def set_options(self, **options: object) -> None:
        """Change the game's options from the next episode on. No space can change."""
        self.batch.set_options(**options)

    def action_masks(self) -> np.ndarray:
        """False for each action that dies at once; all True when every action does."""
        return self.batch.action_masks()[0]

    def get_keys_to_action(self) -> dict[tuple[int, ...], Any]:
        """For `gymnasium.utils.play`."""
        import pygame

        game = self.batch.game
        moves = np.array([game.action_names.index(move) for move in game.keys.values()])
        codes = [getattr(pygame, f"K_{key if len(key) == 1 else key.upper()}") for key in game.keys]
        return {(code,): action for code, action in zip(codes, game.as_actions(moves), strict=True)}

    def set_state(self, state: State, seed: int | None = None) -> Any:
        """Go back to `state` and return its observation. A seed gives it another future."""
        self.batch.set_states([0], [state], None if seed is None else [seed])
        return self._run(OBSERVE)[0]
