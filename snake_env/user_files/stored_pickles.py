"""Opens the pickles that runs hold, which name our code by the modules that it was in then."""

import importlib
import io
import pickle
from typing import Any

_PACKAGES = ("snake_env", "snake_agents")
#: Where a name is looked for if it has moved. Between them they hold every public name, and all
#: that a built-in agent needs in order to be made for another env.
_HOMES = (
    "snake_agents",
    "snake_agents.fuzzy",
    "snake_agents.general.neural",
    "snake_agents.general.random",
    "snake_env",
    "snake_env.authoring",
)


class _Discarded:
    """Stands for a private part of an agent's old env, which goes once it is given a new one."""

    def __new__(cls, *arguments: object) -> "_Discarded":
        return super().__new__(cls)

    def __setstate__(self, state: object) -> None:
        pass


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        try:
            return super().find_class(module, name)
        except (ImportError, AttributeError):
            if module.partition(".")[0] not in _PACKAGES:
                raise
        for home in map(importlib.import_module, _HOMES):
            if hasattr(home, name):
                return getattr(home, name)
        return _Discarded


def load_pickle(content: bytes) -> Any:
    """As `pickle.loads`, which runs any code: the caller must have checked for trust."""
    return _Unpickler(io.BytesIO(content)).load()
