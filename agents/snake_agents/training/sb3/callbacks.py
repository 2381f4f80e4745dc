"""Users' callbacks, and the logger to which they and the algorithm write."""

from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback, CallbackList, ConvertCallback
from stable_baselines3.common.logger import Logger

from snake_agents.training.fast.whole_rollouts import RolloutCallback
from snake_env.support.checks import BadType

#: What SB3's `learn` takes: a callback, a function of its locals and globals, or a list of them.
Callbacks = BaseCallback | Callable[[dict, dict], bool] | Sequence[BaseCallback]


class BetweenRollouts(RolloutCallback):
    """An SB3 callback that acts only in `_on_rollout_start` and `_on_rollout_end`.

    Fast PPO then need not stop after each step, and is about twice as quick as with another
    callback. Its `locals` may lack a step's values, and it must not change the observations.
    """

    def _on_step(self) -> bool:
        return True

    def can_skip(self, steps: int) -> bool:
        return type(self)._on_step is BetweenRollouts._on_step

    def on_steps(self, steps: int, scores: list[int]) -> bool:
        self.num_timesteps = self.model.num_timesteps
        return True


class _RolloutCallbacks(CallbackList, RolloutCallback):
    def __init__(self, callbacks: list[RolloutCallback]) -> None:
        super().__init__([*callbacks])
        self._members = callbacks

    def can_skip(self, steps: int) -> bool:
        return all(callback.can_skip(steps) for callback in self._members)

    def on_steps(self, steps: int, scores: list[int]) -> bool:
        answers = [callback.on_steps(steps, scores) for callback in self._members]
        return all(answers)


def joined(callbacks: list[BaseCallback]) -> BaseCallback:
    """One callback for them all, which needs each step only if one of them does."""
    quick = [callback for callback in callbacks if isinstance(callback, RolloutCallback)]
    return _RolloutCallbacks(quick) if len(quick) == len(callbacks) else CallbackList(callbacks)


def listed(callback: Callbacks | None) -> list[BaseCallback]:
    if callback is None:
        return []
    if isinstance(callback, BaseCallback):
        return [callback]
    if isinstance(callback, list | tuple):
        return [one for part in callback for one in listed(part)]
    if isinstance(callback, type) or not callable(callback):
        raise BadType(
            "callback must be an instance of SB3's BaseCallback, a function of its locals and "
            f"globals, or a list of them, not {callback!r}"
        )
    return [ConvertCallback(callback)]


class KeepingLogger(Logger):
    """Keeps the latest of each number, even after a `dump`. It makes no files."""

    def __init__(self) -> None:
        super().__init__(None, [])
        self._dumped: dict[str, Any] = {}

    def dump(self, step: int = 0) -> None:
        self._dumped |= self.name_to_value
        super().dump(step)

    def numbers(self) -> dict[str, float]:
        latest = self._dumped | self.name_to_value
        return {name: float(value) for name, value in latest.items() if isinstance(value, Real)}
