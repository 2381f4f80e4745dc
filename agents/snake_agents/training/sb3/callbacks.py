"""Users' callbacks, and the logger to which they and the algorithm write."""

from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback, ConvertCallback
from stable_baselines3.common.logger import Logger

from snake_env.support.checks import BadType

#: What SB3's `learn` takes: a callback, a function of its locals and globals, or a list of them.
Callbacks = BaseCallback | Callable[[dict, dict], bool] | Sequence[BaseCallback]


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
