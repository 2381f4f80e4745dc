"""How fast the learners are."""

import functools
import math
import os
import random
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from bench.measure import Row, in_fresh_processes, per_second

# Or each model of SB3's own leaves an empty folder behind.
os.environ.setdefault("SB3_LOGDIR", tempfile.gettempdir())
#: A fresh process for each entry, in this order. Ours are quick, so there are more of them.
_PROCESSES = ["ours", "SBX", "ours", "SB3"] * 3
_ROUNDS = 3


class Case(NamedTuple):
    """A training on `lookahead`, with the settings that every library gets."""

    algo: str
    game: str
    envs: int
    layers: tuple[int, ...]
    activation: str
    settings: dict[str, Any]
    #: The steps of a round.
    steps: int
    #: By peer, how many times as fast we aim to be.
    targets: dict[str, float]

    def __str__(self) -> str:
        net = f"{'-'.join(map(str, self.layers))} {self.activation}"
        sizes = [f"{self.envs} envs", f"batch {self.settings['batch_size']}"]
        if epochs := self.settings.get("n_epochs"):
            sizes[0] += f" x {self.settings['n_steps']} steps"
            sizes.append(f"{epochs} epoch{'s' * (epochs > 1)}")
        return ", ".join([f"`Fast{self.algo}`", self.game, net, *sizes])


def _ppo(
    game: str, layers: tuple[int, ...], activation: str, envs: int, length: int, **update: int
) -> Case:
    rows = min(60_000, 100 * update["batch_size"])  # that a round learns from, at least
    rollouts = math.ceil(rows / (envs * length * update["n_epochs"]))
    settings, steps = {"n_steps": length, **update}, rollouts * envs * length
    return Case("PPO", game, envs, layers, activation, settings, steps, {"SBX": 3, "SB3": 4})


def _drawn_ppo(seed: int) -> Case:
    """Settings that nothing was tuned to."""
    pick = random.Random(seed).choice
    envs, length = pick([32, 48, 64, 96, 128, 192, 256, 384, 512, 768]), pick([8, 16, 32, 64])
    update = {"batch_size": envs * length // pick([2, 4, 8, 16]), "n_epochs": pick([1, 2, 3, 4])}
    layers = tuple(pick([32, 48, 64, 96, 128]) for _ in range(2))
    return _ppo(pick(["grid", "walls"]), layers, pick(["ReLU", "Tanh"]), envs, length, **update)


def _recurrent_ppo(envs: int, length: int, **update: int) -> Case:
    settings, steps = {"n_steps": length, **update}, max(envs * length, 2048)
    return Case("RecurrentPPO", "grid", envs, (64, 64), "ReLU", settings, steps, {"SB3": 15})


_DQN = {"n_steps": 5, "batch_size": 512, "train_freq": 1, "buffer_size": 100_000}
_EXPLORATION = {"exploration_initial_eps": 0.05}
CASES = [
    _ppo("grid", (64, 64), "ReLU", 512, 16, batch_size=1024, n_epochs=1),
    _ppo("grid", (64, 64), "Tanh", 512, 16, batch_size=1024, n_epochs=1),
    _ppo("walls", (96, 48), "ReLU", 384, 16, batch_size=1536, n_epochs=1),
    *map(_drawn_ppo, range(3)),
    # The grid's recipes for 1 M and 5 M steps, and short sequences, which suit sb3-contrib best.
    _recurrent_ppo(32, 32, batch_size=512, n_epochs=2),
    _recurrent_ppo(256, 32, batch_size=1024, n_epochs=1),
    _recurrent_ppo(128, 16, batch_size=1024, n_epochs=2),
    Case("DQN", "grid", 256, (64, 64), "ReLU", _DQN | _EXPLORATION, 25_600, {"SB3": 3}),
]


def _new_model(library: str, case: Case) -> Any:
    if library == "SBX":
        import jax
        import sbx

        kind, function = getattr(sbx, case.algo), getattr(jax.nn, case.activation.lower())
    else:
        import sb3_contrib
        import stable_baselines3
        import torch

        import snake_agents

        stock = getattr(stable_baselines3, case.algo, None) or getattr(sb3_contrib, case.algo)
        kind = stock if library == "SB3" else getattr(snake_agents, f"Fast{case.algo}")
        function = getattr(torch.nn, case.activation)
    from snake_env.sb3 import make_vec_env

    policy, net = "MlpPolicy", {"net_arch": list(case.layers), "activation_fn": function}
    if case.algo == "RecurrentPPO":
        policy, net = "MlpLstmPolicy", net | {"lstm_hidden_size": 64}
    env = make_vec_env(case.game, case.envs, obs="lookahead")
    return kind(policy, env, policy_kwargs=net, seed=0, **case.settings)


def steps_a_second(library: str, case: Case) -> float:
    """The median of the rounds, after one that is not timed."""
    model, rates = _new_model(library, case), []
    for _ in range(1 + _ROUNDS):
        began, before = time.perf_counter(), model.num_timesteps
        model.learn(case.steps, log_interval=None, reset_num_timesteps=False)
        rates.append((model.num_timesteps - before) / (time.perf_counter() - began))
    return statistics.median(rates[1:])


def _cases_of(library: str) -> list[Case]:
    return [case for case in CASES if library in ("ours", *case.targets)]


def _rates_of(library: str) -> list[float]:
    return [steps_a_second(library, case) for case in _cases_of(library)]


def learners() -> Iterator[Row]:
    """The libraries take turns in fresh processes, since their idle threads hinder each other."""
    rates = defaultdict(list)
    for library in _PROCESSES:
        figures = in_fresh_processes(functools.partial(_rates_of, library), 1)
        for case, (rate,) in zip(_cases_of(library), figures, strict=True):
            rates[library, str(case)].append(rate)
    for case in CASES:
        ours, worst = statistics.median(own := rates["ours", str(case)]), min(own)
        for place, (library, target) in enumerate(case.targets.items()):
            peer = statistics.median(rates[library, str(case)])
            beside = f"{library}: {per_second(peer)}; our worst process: {worst / peer:.3g}"
            what = "The same" if place else str(case)
            yield Row(what, per_second(ours), beside, ours / peer, target)
