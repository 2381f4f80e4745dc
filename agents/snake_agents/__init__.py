"""What plays the snake games: baseline agents, evaluation and training."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from snake_agents.core.agent import Agent
    from snake_agents.core.deadline import time_left
    from snake_agents.core.keys import Keys
    from snake_agents.core.overlay import Overlay
    from snake_agents.core.planner import Planner
    from snake_agents.core.thoughts import is_watched, show_bars, show_cells, show_label, show_path
    from snake_agents.evaluation.duels import duel
    from snake_agents.evaluation.episodes import evaluate
    from snake_agents.evaluation.matches import match
    from snake_agents.evaluation.report import Report
    from snake_agents.evaluation.suite.tasks import Task
    from snake_agents.evaluation.tournaments import tournament
    from snake_agents.kit.clauses import ClauseQueue
    from snake_agents.profiles.profile import GameProfile
    from snake_agents.profiles.recipes import RecipeBook
    from snake_agents.profiles.registry import make
    from snake_agents.support.trust import trusting
    from snake_agents.training.experiments.benchmark import bench
    from snake_agents.training.experiments.sweeps import sweep
    from snake_agents.training.exporting import export
    from snake_agents.training.fast.dqn import FastDQN
    from snake_agents.training.fast.ppo import FastMaskablePPO, FastPPO, share_layers
    from snake_agents.training.trainer import resume, train
    from snake_agents.viewer.recorder import record

__all__ = [
    "Agent",
    "ClauseQueue",
    "FastDQN",
    "FastMaskablePPO",
    "FastPPO",
    "GameProfile",
    "Keys",
    "Overlay",
    "Planner",
    "RecipeBook",
    "Report",
    "Task",
    "bench",
    "duel",
    "evaluate",
    "export",
    "is_watched",
    "make",
    "match",
    "record",
    "resume",
    "share_layers",
    "show_bars",
    "show_cells",
    "show_label",
    "show_path",
    "sweep",
    "time_left",
    "tournament",
    "train",
    "trusting",
]

# Loaded on first use, so that `snake --help` needs neither Numba nor torch.
_HOMES = {
    "Agent": "core.agent",
    "ClauseQueue": "kit.clauses",
    "FastDQN": "training.fast.dqn",
    "FastMaskablePPO": "training.fast.ppo",
    "FastPPO": "training.fast.ppo",
    "GameProfile": "profiles.profile",
    "Keys": "core.keys",
    "Overlay": "core.overlay",
    "Planner": "core.planner",
    "RecipeBook": "profiles.recipes",
    "Report": "evaluation.report",
    "Task": "evaluation.suite.tasks",
    "bench": "training.experiments.benchmark",
    "duel": "evaluation.duels",
    "evaluate": "evaluation.episodes",
    "export": "training.exporting",
    "is_watched": "core.thoughts",
    "make": "profiles.registry",
    "match": "evaluation.matches",
    "record": "viewer.recorder",
    "resume": "training.trainer",
    "share_layers": "training.fast.ppo",
    "show_bars": "core.thoughts",
    "show_cells": "core.thoughts",
    "show_label": "core.thoughts",
    "show_path": "core.thoughts",
    "sweep": "training.experiments.sweeps",
    "time_left": "core.deadline",
    "tournament": "evaluation.tournaments",
    "train": "training.trainer",
    "trusting": "support.trust",
}


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'snake_agents' has no attribute {name!r}")
    return getattr(importlib.import_module(f"snake_agents.{_HOMES[name]}"), name)
