"""Trains the policies that ship as the agents `ppo` and `neural`, and stores their weights.

python scripts/policies.py [open] [boards] [walls] [arena] [colony] [pursuit] [battle] [duel]
                           [neural-grid] [neural-arena] and so on

Each is saved under runs/ as it trains, so one that is interrupted goes on where it stopped.
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from snake_agents import evaluate, export, resume, train
from snake_agents.policies.net import load_net, save_net
from snake_agents.profiles.recipes import PpoRecipe
from snake_agents.storage import runs
from snake_agents.storage.sb3.zips import load_model, save_model
from snake_agents.training.sb3.joined import JoinedVecEnv
from snake_agents.training.sb3.models import anneal, make_model
from snake_env.sb3 import make_vec_env

FOLDER = Path(__file__).parents[1] / "agents" / "snake_agents" / "games"
_LARGE = {"envs": 1024, "batch_size": 4096, "rollout_steps": 32, "learning_rate": 2e-3}
#: The policies that `snake train` makes: each one's file, game and arguments.
RUNS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "arena": (
        "arena/ppo.npz",
        "arena",
        {
            "steps": 80_000_000,
            "rewards": {"death": -1.5},
            "recipe": _LARGE
            | {"layers": (128, 64), "gae_lambda": 0.88, "entropy": (0.005, 0), "shared": False}
            | {"gamma": (0.98, 0.993), "soap_scale": 0, "value_weight": 0.5},
        },
    ),
    "colony": ("colony/ppo.npz", "colony", {}),
    "pursuit": ("pursuit/ppo.npz", "pursuit", {}),
    "battle": ("battle/ppo.npz", "battle", {"self_play": True}),
    "duel": ("battle/duel.npz", "battle", {"self_play": True, "steps": 30_000_000, "snakes": 2}),
}
#: The games whose `neural` is made by `snake train GAME --algo neural`. Each has the rate at which
#: the shipped net goes on learning as it plays, which is 0 where that does not help it.
NEURAL_RATES = dict.fromkeys(["grid", "walls", "arena", "battle", "pursuit"], 0.0) | {"colony": 0.1}
for game in NEURAL_RATES:
    file = "grid/neural-walls.npz" if game == "walls" else f"{game}/neural.npz"
    RUNS[f"neural-{game}"] = (file, game, {"algo": "neural"})


class Mixed(NamedTuple):
    """A policy that trains on several kinds of grid at once."""

    file: str
    #: The number of envs of each kind, and its options.
    boards: Sequence[tuple[int, dict[str, Any]]]
    recipe: PpoRecipe
    #: The training that this one goes on from.
    after: "Mixed | None" = None


_MIXED_PPO = PpoRecipe(
    steps=75_000_000,
    envs=1024,
    layers=(128, 128),
    shared=True,
    learning_rate=2.5e-3,
    soap_scale=3,
    rollout_steps=32,
    batch_size=4096,
    gae_lambda=0.9,
    entropy=(0.1, -0.003),
    value_weight=1.0,
    gamma=(0.99, 0.999),
)
#: The harder a level is, the more often it is listed.
_LEVELS = 7 * ["maze"] + 3 * ["hourglass", "comb"] + 2 * ["cross", "rooms"]
_LEVELS += ["corridors", "pillars", "pocket", "ring", "spiral"]


def _open(envs_by_side: dict[int, int], food: float, after: Mixed | None, **settings: Any) -> Mixed:
    rewards = {"food": food, "death": -3.0, "win": 2.0}
    boards = [(envs, {"size": side, "rewards": rewards}) for side, envs in envs_by_side.items()]
    recipe = replace(_MIXED_PPO, envs=512, layers=(64, 64), rollout_steps=64, gae_lambda=0.98)
    return Mixed("grid/open.npz", boards, replace(recipe, **settings), after)


#: Small boards have many endgames, so it learns to win there first.
_ON_SMALL_BOARDS = _open(
    {6: 256, 8: 256},
    food=0.1,
    after=None,
    steps=15_000_000,
    learning_rate=3e-3,
    batch_size=2048,
    entropy=(0.035, -0.01),
    gamma=(0.995, 0.9987),
)
_ON_ALL_SIZES = _open(
    {6: 64, 8: 64, 12: 192, 16: 96, 20: 96},
    food=0.1,
    after=_ON_SMALL_BOARDS,
    steps=20_000_000,
    learning_rate=1e-3,
    batch_size=2048,
    entropy=(0.01, -0.01),
    gamma=(0.998, 0.999),
)
MIXED = {
    # With food worth almost nothing, it stops taking small risks for a quicker meal.
    "open": _open(
        {8: 96, 10: 128, 12: 192, 16: 48, 20: 48},
        food=0.02,
        after=_ON_ALL_SIZES,
        steps=32_000_000,
        learning_rate=1.5e-3,
        entropy=(0.01, -0.005),
        gamma=(0.999, 0.9995),
    ),
    "boards": Mixed(
        "grid/boards.npz",
        [
            (768, {"level": _LEVELS}),
            (40, {"layout": "maze"}),
            (40, {"layout": "rooms"}),
            (64, {"size_range": (5, 15)}),
            (64, {"wrap": True}),
            (48, {"wrap": True, "size": (9, 12), "walls": 8}),
        ],
        _MIXED_PPO,
    ),
    "walls": Mixed(
        "grid/walls.npz",
        [
            (704, {"walls": 12, "food": 3}),
            (96, {"walls": 24}),
            (96, {"walls": 6}),
            (80, {"size": 16, "walls": 20}),
            (48, {"size": (7, 9), "walls": 5}),
        ],
        replace(_MIXED_PPO, gae_lambda=0.93, entropy=(0.07, -0.003), gamma=(0.995, 0.9995)),
    ),
}
#: A death costs little more than the food that it forgoes, since few of these boards can be won.
_GRID: dict[str, Any] = {"obs": "lookahead", "rewards": {"food": 0.15, "death": -0.7}}
_SAVES = 100


def train_mixed(name: str, mixed: Mixed) -> Path:
    _, boards, recipe, after = mixed
    saved = Path("runs", f"shipped-{name}.zip")
    saved.parent.mkdir(exist_ok=True)
    parts = [make_vec_env("grid", envs, **_GRID | options) for envs, options in boards]
    env = JoinedVecEnv(recipe.envs, parts[0].observation_space, parts[0].action_space)
    for part in parts:
        env.add(part)
    model = make_model("ppo", recipe, env, seed=0)
    if saved.exists():
        load_model(saved).restore(model)
        model.set_random_seed(model.num_timesteps)
    elif after:
        load_model(train_mixed(f"{name}-before", after)).restore(model)
        model.num_timesteps = 0
    while model.num_timesteps < recipe.steps:
        anneal(model, recipe, model.num_timesteps / recipe.steps)
        model.learn(recipe.steps // _SAVES, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        save_model(model, saved)
    return saved


def train_run(name: str) -> Path:
    _, game, arguments = RUNS[name]
    run = Path("runs", f"shipped-{name}")
    if not run.exists():
        train(game, out=run, **arguments)
    elif not runs.is_finished(runs.read_record(run)):
        resume(run)
    return run


if __name__ == "__main__":
    for name in sys.argv[1:] or [*RUNS, *MIXED]:
        if name in MIXED:
            saved = train_mixed(name, MIXED[name])
            export(saved, FOLDER / MIXED[name].file, "grid", obs=_GRID["obs"])
        elif name.startswith("neural-"):
            file, game, _ = RUNS[name]
            net, about = load_net(train_run(name) / runs.NET)
            save_net(FOLDER / file, net, about | {"rate": NEURAL_RATES[game]})
            print(name, evaluate("neural", game, 200))
        else:
            export(train_run(name), FOLDER / RUNS[name][0])
            print(name, evaluate("ppo", RUNS[name][1], 100))
