"""Trains the policies that ship as the agent `ppo`, and stores their weights.

python scripts/policies.py [grid] [walls] [arena]

Each is a run under runs/, so one that is interrupted goes on where it stopped.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np

from snake_agents import evaluate, resume, train
from snake_agents.base import runs
from snake_agents.base.models import load_model
from snake_agents.base.net import Net, save_net

FOLDER = Path(__file__).parents[1] / "agents" / "snake_agents" / "games"
FILES = {"grid": "grid/open.npz", "walls": "grid/walls.npz", "arena": "arena/ppo.npz"}
_LARGE = {"envs": 1024, "batch_size": 4096, "rollout_steps": 32, "learning_rate": 2e-3}
TRAININGS: dict[str, dict[str, Any]] = {
    "grid": {"steps": 30_000_000, "recipe": {"layers": (128, 64)}},
    "walls": {
        "steps": 40_000_000,
        "rewards": {"death": -1.5},
        "recipe": _LARGE | {"layers": (128, 64), "entropy": (0.01, -0.006), "gamma": (0.99, 0.998)},
    },
    "arena": {
        "steps": 80_000_000,
        "rewards": {"death": -1.5},
        "recipe": _LARGE
        | {"layers": (128, 64), "gae_lambda": 0.88, "entropy": (0.005, 0), "gamma": (0.98, 0.993)},
    },
}


def export(run: Path, path: Path) -> None:
    """The actor alone, as plain weights."""
    record, policy = runs.read_record(run), load_model(run / runs.MODEL).policy
    dense = [*policy.mlp_extractor.policy_net[::2], policy.action_net]
    layers = [
        np.column_stack([it.weight.detach().numpy(), it.bias.detach().numpy()]) for it in dense
    ]
    about = {
        "agent": "ppo",
        "options": {key: record["options"][key] for key in ("obs", "actions")},
        "trained": {key: record[key] for key in ("env_id", "recipe", "seed", "steps", "seconds")},
    }
    save_net(path, Net.of(layers), about)


if __name__ == "__main__":
    for name in sys.argv[1:] or TRAININGS:
        run = Path("runs", f"shipped-{name}")
        if not run.exists():
            train(name, out=run, **TRAININGS[name])
        elif not runs.is_finished(runs.read_record(run)):
            resume(run)
        export(run, FOLDER / FILES[name])
        print(name, evaluate("ppo", name, 1000))
