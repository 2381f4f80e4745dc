"""Finds the `OPTIONS` that a user wrote for an agent: its `obs` and its `actions`."""

import ast
import inspect
import linecache
from collections.abc import Mapping
from types import FunctionType
from typing import Any, NamedTuple

from snake_agents.sources.calling import method_of
from snake_agents.storage.saved import OWN_OPTIONS
from snake_agents.support.options import Options
from snake_env.support import checks


class AgentOptions(NamedTuple):
    #: Those of its class or its file, which win over the caller's.
    fixed: Options
    #: Those of the script or notebook cell in which it was written, over which the caller's win.
    defaults: Options


def options_of(agent: Any) -> AgentOptions:
    """For an agent in Python: its attribute `OPTIONS`, or else the global beside its code."""
    function = _function_of(agent)
    if hasattr(agent, "OPTIONS"):
        return AgentOptions(_if_for_an_agent(agent.OPTIONS), {})
    if function is None or "OPTIONS" not in (scope := function.__globals__):
        return AgentOptions({}, {})
    if "__file__" not in scope:
        return AgentOptions({}, _if_for_an_agent(_options_in_cell(function)))
    if scope["__name__"] in ("__main__", "__mp_main__"):
        return AgentOptions({}, _if_for_an_agent(scope["OPTIONS"]))
    return AgentOptions(_if_for_an_agent(scope["OPTIONS"]), {})


def options_in_file(agent: Any, home: object) -> Options:
    """For an agent that was named by its file. A mistake in them is refused.

    They are its attribute `OPTIONS`, the global beside its code, or that of the module `home`.
    """
    function = _function_of(agent)
    beside = function.__globals__.get("OPTIONS") if function else None
    options = getattr(agent, "OPTIONS", beside or getattr(home, "OPTIONS", {}))
    if not isinstance(options, Mapping):
        raise checks.BadType(f"OPTIONS must be a dict, not {options!r}")
    checks.known_options("an agent's OPTIONS", options, OWN_OPTIONS)
    return dict(options)


def _function_of(agent: Any) -> FunctionType | None:
    """The plain function that makes its moves, if there is one."""
    function = inspect.unwrap(method_of(agent) or getattr(agent, "func", agent))
    function = getattr(function, "__func__", function)
    return function if isinstance(function, FunctionType) else None


def _if_for_an_agent(options: object) -> Options:
    """In a program, a variable of this name that has other keys is about something else."""
    is_for_an_agent = isinstance(options, Mapping) and set(options) <= set(OWN_OPTIONS)
    return dict(options) if is_for_an_agent else {}  # type: ignore[call-overload]


def _options_in_cell(function: FunctionType) -> object:
    """What the notebook cell that defines `function` assigns to `OPTIONS`, if anything.

    All cells share their globals, so the variable itself may be another cell's. Where Python has
    kept no cell, as at its prompt, the variable counts only for a function or method named `act`.
    """
    lines = linecache.getlines(function.__code__.co_filename)
    if not lines:
        return function.__globals__["OPTIONS"] if function.__name__ == "act" else None
    for statement in reversed(ast.parse("".join(lines)).body):
        match statement:
            case (
                ast.Assign(targets=[ast.Name(id="OPTIONS")], value=value)
                | ast.AnnAssign(target=ast.Name(id="OPTIONS"), value=ast.expr() as value)
            ):
                return eval(ast.unparse(value), function.__globals__)
    return None
