"""What plays the snake games: baseline agents, evaluation and training."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from snake_agents.base.agent import Agent
    from snake_agents.base.clauses import ClauseQueue
    from snake_agents.base.deadline import time_left
    from snake_agents.base.keys import Keys
    from snake_agents.base.overlay import Overlay
    from snake_agents.base.planner import Planner
    from snake_agents.base.profile import GameProfile
    from snake_agents.base.recipes import RecipeBook
    from snake_agents.base.registry import make
    from snake_agents.base.thoughts import is_watched, show_bars, show_cells, show_label, show_path
    from snake_agents.base.trust import trusting
    from snake_agents.evaluation.duels import duel
    from snake_agents.evaluation.episodes import evaluate
    from snake_agents.evaluation.matches import match
    from snake_agents.evaluation.report import Report
    from snake_agents.evaluation.suite.tasks import Task
    from snake_agents.evaluation.tournaments import tournament
    from snake_agents.training.benchmark import bench
    from snake_agents.training.exporting import export
    from snake_agents.training.fast_dqn import FastDQN
    from snake_agents.training.fast_ppo import FastMaskablePPO, FastPPO, share_layers
    from snake_agents.training.sweeps import sweep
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
    "Agent": "base.agent",
    "ClauseQueue": "base.clauses",
    "FastDQN": "training.fast_dqn",
    "FastMaskablePPO": "training.fast_ppo",
    "FastPPO": "training.fast_ppo",
    "GameProfile": "base.profile",
    "Keys": "base.keys",
    "Overlay": "base.overlay",
    "Planner": "base.planner",
    "RecipeBook": "base.recipes",
    "Report": "evaluation.report",
    "Task": "evaluation.suite.tasks",
    "bench": "training.benchmark",
    "duel": "evaluation.duels",
    "evaluate": "evaluation.episodes",
    "export": "training.exporting",
    "is_watched": "base.thoughts",
    "make": "base.registry",
    "match": "evaluation.matches",
    "record": "viewer.recorder",
    "resume": "training.trainer",
    "share_layers": "training.fast_ppo",
    "show_bars": "base.thoughts",
    "show_cells": "base.thoughts",
    "show_label": "base.thoughts",
    "show_path": "base.thoughts",
    "sweep": "training.sweeps",
    "time_left": "base.deadline",
    "tournament": "evaluation.tournaments",
    "train": "training.trainer",
    "trusting": "base.trust",
}


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'snake_agents' has no attribute {name!r}")
    return getattr(importlib.import_module(f"snake_agents.{_HOMES[name]}"), name)
