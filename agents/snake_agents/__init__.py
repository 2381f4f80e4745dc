"""What plays the snake games: baseline agents, evaluation and training."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from snake_agents.clauses import ClauseQueue
    from snake_agents.duels import duel
    from snake_agents.evaluation import evaluate
    from snake_agents.matches import match
    from snake_agents.registry import make
    from snake_agents.report import Report
    from snake_agents.sweeps import sweep
    from snake_agents.theatre.film import record
    from snake_agents.training.trainer import resume, train

__all__ = [
    "ClauseQueue",
    "Report",
    "duel",
    "evaluate",
    "make",
    "match",
    "record",
    "resume",
    "sweep",
    "train",
]

# Loaded on first use, so that `snake --help` needs neither Numba nor torch.
_HOMES = {
    "ClauseQueue": "clauses",
    "Report": "report",
    "duel": "duels",
    "evaluate": "evaluation",
    "make": "registry",
    "match": "matches",
    "record": "theatre.film",
    "resume": "training.trainer",
    "sweep": "sweeps",
    "train": "training.trainer",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'snake_agents' has no attribute {name!r}")
    return getattr(importlib.import_module(f"snake_agents.{_HOMES[name]}"), name)
