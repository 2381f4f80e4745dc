"""All the things that `evaluate` takes for an agent, brought to one form."""

import functools
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from snake_agents.base import registry
from snake_agents.base.agent import Agent
from snake_agents.base.saved import is_sb3_model, open_model, open_saved
from snake_agents.base.settings import parse_settings


class AgentSpec(NamedTuple):
    #: From an env to the agent that plays it.
    make: Callable[[Any], Any]
    #: The env's options, with those that the agent brings.
    options: dict[str, Any]
    takes_batches: bool


def resolve_agent(agent: Any, env_id: str, options: dict[str, Any]) -> AgentSpec:
    if (
        isinstance(agent, str)
        and (name := agent.partition(":")[0]) in registry.profile_of(env_id).agents
    ):
        settings = parse_settings(
            filter(None, re.split(r",(?=\s*[\w.]+\s*=|$)", agent.partition(":")[2]))
        )
        return AgentSpec(functools.partial(registry.make, name, **settings), options, True)
    if isinstance(agent, str | os.PathLike):
        if not Path(agent).exists():
            names = ", ".join(registry.profile_of(env_id).agents)
            raise ValueError(f"{agent} is no saved run or model, and none of the agents: {names}")
        return AgentSpec(*open_saved(Path(agent), env_id, options), True)
    if isinstance(agent, Agent):
        return AgentSpec(agent.remade_for, options, True)
    if is_sb3_model(agent):
        return AgentSpec(*open_model(agent, env_id, options), True)
    if hasattr(agent, "predict") and not isinstance(agent, type):
        return AgentSpec(lambda env: agent, options, False)
    if callable(agent):
        return AgentSpec(agent, options, False)
    raise TypeError(
        "an agent must be a name, a saved run, an object with predict, "
        f"or a function from env to agent, not {agent!r}"
    )
