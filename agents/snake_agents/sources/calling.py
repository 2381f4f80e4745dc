"""The rule for calling a function, class or object that a user wrote. Nothing is tried.

- An object or class with `predict` gets observations, and else one with `act` gets the board.
- A function named `act` gets the board. Any other goes by the name of its first parameter. With
  `env` in it, the function gets the env and returns an agent. `obs` or `observation` gets the
  observation, and any other name the board.
- `takes_batches = True` asks for arrays of observations.
"""

import ast
import functools
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from snake_agents.core.agent import Agent, Env
from snake_agents.sources.source import FreshCopy, Input, SharedInstance
from snake_env.support.checks import BadType, BadValue
from snake_env.views.view import View


def how_to_call(agent: Any) -> tuple[Callable, Input]:
    """The `make` and the `takes` of a `LoadedAgent`."""
    make, takes = _of_class(agent) if isinstance(agent, type) else _of_object(agent)
    if not getattr(agent, "takes_batches", False):
        return make, takes
    if takes == "board":
        raise BadValue(
            f"{name_of(agent)} has takes_batches, but gets one board; give it a method predict, "
            "or name its first parameter obs or env"
        )
    return make, "batch"


def name_of(agent: object) -> str:
    return getattr(agent, "__name__", type(agent).__name__)


def main_agent_of(module: ModuleType, name: str) -> Callable:
    """The agent that a whole file stands for: its `act`, or else its only class of agent."""
    if callable(getattr(module, "act", None)):
        return module.act
    classes = {
        member
        for member in vars(module).values()
        if isinstance(member, type) and member.__module__ == module.__name__ and method_of(member)
    }
    if len(classes) == 1:
        return classes.pop()
    if not classes and _defines_act_under_main(module):
        raise BadValue(
            f'{name} defines its agent under `if __name__ == "__main__":`, which does not run '
            "when a file is imported. Move it out of that block, to the left margin"
        )
    if not classes:
        raise BadValue(f"{name} has no function act(board), and no class with act or predict")
    names = sorted(kind.__name__ for kind in classes)
    raise BadValue(f"{name} has {' and '.join(names)}; name one, as {name}:{names[0]}")


def _defines_act_under_main(module: ModuleType) -> bool:
    if not (file := getattr(module, "__file__", None)) or not file.lower().endswith(".py"):
        return False
    return any(
        isinstance(node, ast.FunctionDef) and node.name in ("act", "predict")
        for block in ast.parse(Path(file).read_bytes()).body
        if isinstance(block, ast.If) and "__main__" in ast.unparse(block.test)
        for node in ast.walk(block)
    )


def method_of(agent: object) -> Callable | None:
    """Its `predict`, or else its `act`."""
    methods = (getattr(agent, name, None) for name in ("predict", "act"))
    return next(filter(callable, methods), None)


def _of_class(kind: type) -> tuple[Callable, Input]:
    if issubclass(kind, Agent):
        return kind, "batch"
    make = kind if _takes_argument(kind) else functools.partial(_without_argument, kind)
    if hasattr(kind, "predict"):
        return make, "observation"
    if hasattr(kind, "act"):
        return functools.partial(_act_of, make), "board"
    if "env" in _first_parameter(kind):
        return kind, "observation"
    raise BadType(f"the class {kind.__name__} has no method act or predict")


def _of_object(agent: Any) -> tuple[Callable, Input]:
    if isinstance(agent, ModuleType):
        return SharedInstance(agent.act), "board"
    if hasattr(agent, "predict"):
        return SharedInstance(agent), "observation"
    if hasattr(agent, "act"):
        return functools.partial(_act_of, FreshCopy(agent)), "board"
    if "torch" in sys.modules and isinstance(agent, sys.modules["torch"].nn.Module):
        raise BadType(
            f"a {name_of(agent)} gives numbers, and an agent must choose a move from them, as in: "
            "lambda obs: net(torch.as_tensor(obs)).argmax(-1)"
        )
    parameter = "board" if name_of(agent) == "act" else _first_parameter(agent)
    if "env" in parameter:
        return agent, "observation"
    if parameter in ("obs", "observation"):
        return functools.partial(_FunctionAgent, agent), "observation"
    return SharedInstance(agent), "board"


class _FunctionAgent:
    """A function from observation to action, as an agent with `predict`."""

    def __init__(self, function: Callable, env: Env) -> None:
        self._function = function

    def predict(self, observation: object) -> tuple[object, None]:
        return self._function(observation), None


def _without_argument(kind: type, unused: Env | View) -> object:
    return kind()


def _act_of(make: Callable, board: View) -> Callable:
    return make(board).act


def _first_parameter(function: Callable) -> str:
    return next(iter(inspect.signature(function).parameters), "")


def _takes_argument(kind: type) -> bool:
    """Whether its constructor gets the env or the board. `env=None` still asks for it."""
    first = next(iter(inspect.signature(kind).parameters.values()), None)
    if first is None or first.kind in (first.KEYWORD_ONLY, first.VAR_KEYWORD):
        return False
    return first.default is first.empty or first.name == "board" or "env" in first.name
