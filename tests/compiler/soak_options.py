"""Random options for each game, its agents and the trainers, for the soak."""

import math

import numpy as np

import snake_agents
from snake_env.engine.registry import game_type
from snake_env.grid.config import LAYOUTS
from snake_env.grid.level import shipped_levels
from snake_env.pursuit.config import BEHAVIOURS, MOODS
from tests.helpers import AGENTS, OBSERVATIONS


def grid_options(rng):
    size = rng.choice([2, 3, 4, 6, 7, 12, 62, 65], 2).tolist()
    if min(size) > 12:
        size[rng.integers(2)] = 5
    options = {
        "obs": rng.choice(OBSERVATIONS).item(),
        "size": size,
        "walls": int(rng.integers(size[0] * size[1] // 8)) if min(size) > 3 else 0,
        "food": int(rng.choice([1, 3, 1000])),
        "start_length": int(rng.integers(1, max(4, size[0] * size[1] // 3))),
        "grow": bool(rng.random() < 0.8),
        "wrap": bool(rng.random() < 0.3),
        "actions": str(rng.choice(["relative", "absolute"])),
        "rewards": {"approach": 1, "stray": 1},
        "sticky": float(rng.choice([0, 0, 0.2])),
        "view": int(rng.choice([1, 3, 9])),
        "show_food_every": int(rng.choice([1, 8])),
    }
    if rng.random() < 0.3:  # each observation would be another build
        sizes = {"size": np.maximum(size, 5).tolist(), "size_range": [None, (5, 14)][size[0] % 2]}
        options |= sizes | {"layout": rng.choice(LAYOUTS).item(), "obs": "local"}
        options["start_length"] = min(options["start_length"], 8)
    return options


def arena_options(rng):
    return {
        "obs": rng.choice(["rays", "sectors", "pixels"]).item(),
        "size": rng.integers(500, 700, 2).tolist(),
        "snakes": int(rng.integers(1, 6)),
        "food": int(rng.choice([0, 1, 200])),
        "start_length": int(rng.choice([2, 5])),
        "max_length": int(rng.choice([5, 50])),
        "speed": float(rng.choice([2, 9])),
        "turn_rate": float(rng.choice([12, 45])),
        "sensor_radius": float(rng.choice([18, 60, 900])),
        "respawn": bool(rng.random() < 0.7),
    }


def colony_options(rng):
    size = rng.integers(6, 30, 2).tolist()
    colonies, snakes = int(rng.integers(1, 4)), int(rng.integers(1, 3))
    room = int(0.9 * size[0] * size[1]) - 3 * colonies
    mass = int(rng.integers(3 * colonies * snakes, room + 1))
    return {
        "size": size,
        "colonies": colonies,
        "snakes": snakes,
        "mass": mass,
        "walls": int(rng.integers(room - mass + 1)),
        "max_snakes": int(rng.choice([2, 64])),
        "max_steps": int(rng.choice([7, 1000])),
        "opponents": str(rng.choice(["greedy", "random"])),
    }


def pursuit_options(rng):
    return {
        "size": rng.integers(200, 900, 2).tolist(),
        "mice": int(rng.choice([0, 1, 15, 40])),
        "tanks": int(rng.choice([1, 2, 9])),
        "crowd": bool(rng.random() < 0.5),
        "behaviours": {mood: str(rng.choice(BEHAVIOURS)) for mood in MOODS},
        "max_steps": int(rng.choice([7, 3600])),
        "rewards": {"facing": 1},
    }


def battle_options(rng):
    side = int(rng.choice([3, 7, 8, 11, 12, 25]))
    size = [side, side if rng.random() < 0.5 else int(rng.integers(3, 26))]
    return {
        "obs": rng.choice(["moves", "planes"]).item(),
        "size": size,
        "snakes": int(min(rng.choice([1, 2, 5, 8, 16]), size[0] * size[1] // 2)),
        **{mode: bool(rng.random() < 0.3) for mode in ("wrap", "royale", "constrictor")},
        "min_food": int(rng.choice([0, 1, 1000])),
        "hazard_damage": int(rng.choice([-5, 0, 14])),
        "shrink_every": int(rng.choice([1, 25])),
    }


OPTIONS = {
    "grid": grid_options,
    "arena": arena_options,
    "colony": colony_options,
    "pursuit": pursuit_options,
    "battle": battle_options,
}


def rare_grid_options(rng):
    common = {
        "obs": rng.choice(OBSERVATIONS).item(),
        "win_score": int(rng.choice([1, 50])),
        "patience": [1, "auto", None][rng.integers(3)],
        "view": int(rng.choice([1, 3, 32])),
    }
    levels = {"level": rng.choice(shipped_levels(), rng.integers(1, 4)).tolist()}
    generated = {
        "layout": rng.choice(LAYOUTS).item(),
        "size": rng.choice([5, 6, 13, 63, 66], 2).tolist(),
        "num_levels": int(rng.choice([0, 1, 9])),
        "start_level": int(rng.choice([0, 2**31 - 10])),
    }
    if rng.random() < 0.5:
        levels["level_weights"] = (rng.random(len(levels["level"])) + 0.01).tolist()
        generated |= {"level": [0, 7, 2**31 - 1], "level_weights": [0, 3, 1e-9]}
    short = {"start_length": int(rng.integers(1, 5)), "walls": int(rng.choice([0, 2]))}
    sizes = {"size_range": (int(rng.choice([2, 5])), int(rng.choice([5, 70])))}
    return common | [{}, levels | short, generated | short, sizes | short][rng.integers(4)]


def rare_arena_options(rng):
    return {
        "size": rng.choice([150, 600, 3000], 2).tolist(),
        "snakes": int(rng.choice([1, 2, 7, 60])),
        "bone_radius": float(rng.choice([1.5, 6, 20])),
        "max_steps": int(rng.choice([7, 1000])),
        "debug": bool(rng.random() < 0.5),
    }


def rare_pursuit_options(rng):
    return {"size": rng.choice([200, 5000], 2).tolist(), "mice": int(rng.choice([0, 3, 400]))}


def rare_battle_options(rng):
    return {"food_chance": int(rng.choice([0, 100])), "max_steps": int(rng.choice([3, 5000]))}


RARE_OPTIONS = {
    "grid": rare_grid_options,
    "arena": rare_arena_options,
    "pursuit": rare_pursuit_options,
    "battle": rare_battle_options,
}


def any_options(game, rng):
    """These need more builds than the tests have time for, and may not fit together."""
    options = OPTIONS[game](rng)
    if game in RARE_OPTIONS and rng.random() < 0.6:
        options |= RARE_OPTIONS[game](rng)
    if game != "grid" and rng.random() < 0.5:
        options["opponents"] = rng.choice(list(AGENTS[game])).item()
    return options


def any_changes(game, rng):
    """Some options for `set_options`, which may refuse them."""
    kind, drawn = game_type(game), any_options(game, rng)
    drawn |= {"rewards": dict.fromkeys(kind.config_type().rewards, rng.normal())}
    allowed = (*kind.start_options, *kind.rule_options)
    return {name: drawn[name] for name in drawn if name in allowed and rng.random() < 0.5}


def any_indices(stop, count, rng):
    """`count` indices below `stop`, in one of the forms that a bank takes."""
    indices = rng.integers(stop, size=2 * count)[::-2]
    return [indices, indices.tolist(), indices.astype(np.uint8), indices.astype(">i4")][
        rng.integers(4)
    ]


def wild_estimate(board, row, column):
    """A user's heuristic with values far out of the usual range."""
    return (-1e300, 0.0, 2.5, 1e12, math.inf)[(row + 2 * column + board.score) % 5]


def any_agent_options(game, name, rng):
    choices = [{}]
    if (game, name) == ("grid", "astar"):
        choices += [{"heuristic": wild_estimate, "budget": budget} for budget in (1, 30, None)]
    elif name == "neural":
        choices += [{"trained": False, "memory": "uniform"}, {"explore": 0.5, "rate": 1}]
    elif name == "forager":
        choices += [{"reach": 1e-6}, {"distance": -1, "devotion": 1e6, "edge_bounds": (-9, 9)}]
    elif name == "minimax":
        choices += [{"nodes": 1}, {"ms": 0.5}, {"depth": 2, "nodes": 3000}]
    return rng.choice(choices)


def any_model(envs, rng):
    """A new model of a fast algorithm. Its widths fall on both sides of the sparse products'."""
    from stable_baselines3.common.vec_env import VecNormalize
    from torch import nn

    widths = rng.choice([1, 7, 16, 48, 80, 256], rng.integers(3)).tolist()
    net = {"net_arch": widths, "activation_fn": [nn.ReLU, nn.Tanh][rng.integers(2)]}
    settings = {"batch_size": int(rng.choice([2, 33, 400])), "policy_kwargs": net, "seed": 0}
    name = rng.choice(["FastPPO", "FastMaskablePPO", "FastRecurrentPPO", "FastDQN"])
    if name == "FastDQN":
        settings |= {"learning_starts": 5, "buffer_size": 150, "n_steps": int(rng.choice([1, 3]))}
    else:
        settings |= {"n_steps": int(rng.choice([2, 13])), "n_epochs": 1}
    if name == "FastRecurrentPPO":
        net |= {"lstm_hidden_size": int(rng.choice([1, 12])), "n_lstm_layers": 1 + len(widths) % 2}
    policy = "MlpLstmPolicy" if name == "FastRecurrentPPO" else "MlpPolicy"
    envs = VecNormalize(envs) if rng.random() < 0.3 else envs
    return getattr(snake_agents, name)(policy, envs, **settings)
