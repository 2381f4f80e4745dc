"""The speed of a bank of states, and of `mcts` beside DeepMind's mctx."""

import multiprocessing
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import gymnasium as gym
import numpy as np

import snake_agents
import snake_env
from bench.measure import Row, best_rate, rate
from snake_agents.planning.agent import Mcts

GRID = "SnakeGrid-v0"
SIMULATIONS, BATCHES = 32, (64, 256, 1024)
FEATURES, LAYERS = 59, [64, 64]


def bank_microseconds(boards: int, size: int) -> float:
    """To save a board in a random slot, and to load one with a new seed and observe it."""
    envs: Any = gym.make_vec(GRID, boards)
    envs.reset(seed=0)
    bank, everyone = envs.state_bank(size), np.arange(boards)
    bank.save(np.arange(size), 0)
    slots = np.random.default_rng(0).integers(size, size=(50, 2, boards))

    def run() -> int:
        for saved, loaded in slots:
            bank.save(saved, everyone)
            bank.load(loaded, everyone, seed=0)
        return len(slots) * boards

    return 1e6 / rate(run)


def mctx_rate(size: int) -> float:
    """Gumbel search on Jumanji's Snake. Its net is given only as many inputs as ours."""
    import jax
    import jumanji
    import mctx

    env, key = jumanji.make("Snake-v1"), jax.random.PRNGKey(0)
    shapes = list(pairwise([FEATURES, *LAYERS, 4 + 1]))
    layers = [(jax.random.normal(key, shape) / 8, jax.numpy.zeros(shape[1])) for shape in shapes]

    def logits_and_values(layers: list, timestep: Any) -> tuple[Any, Any]:
        units = timestep.observation.grid.reshape(size, -1)[:, :FEATURES]
        for weights, biases in layers[:-1]:
            units = jax.nn.relu(units @ weights + biases)
        outputs = units @ layers[-1][0] + layers[-1][1]
        return outputs[:, :-1], outputs[:, -1]

    def simulate(layers: list, key: Any, actions: Any, states: Any) -> tuple[Any, Any]:
        states, timestep = jax.vmap(env.step)(states, actions)
        logits, values = logits_and_values(layers, timestep)
        output = mctx.RecurrentFnOutput(
            reward=timestep.reward, discount=timestep.discount, prior_logits=logits, value=values
        )
        return output, states

    @jax.jit
    def search(layers: list, key: Any, states: Any, timestep: Any) -> Any:
        logits, values = logits_and_values(layers, timestep)
        root = mctx.RootFnOutput(prior_logits=logits, value=values, embedding=states)
        return mctx.gumbel_muzero_policy(layers, key, root, simulate, SIMULATIONS).action_weights

    start = jax.vmap(env.reset)(jax.random.split(key, size))

    def run() -> int:
        jax.block_until_ready(search(layers, key, *start))
        return size * SIMULATIONS

    return rate(run)


def best_mctx_rate() -> tuple[float, str]:
    return best_rate(mctx_rate, BATCHES)


def our_rate(size: int) -> float:
    """A step on which the net is not asked, as where only one move is safe, does not count."""
    from stable_baselines3 import PPO
    from torch import nn

    net = {"net_arch": LAYERS, "activation_fn": nn.ReLU}
    model = PPO("MlpPolicy", snake_env.sb3.make_vec_env(GRID, 1), policy_kwargs=net, seed=0)
    envs = gym.make_vec(GRID, size)
    envs.reset(seed=0)
    agent = snake_agents.make("mcts", envs, simulations=SIMULATIONS, policy=model)
    assert isinstance(agent, Mcts)

    def run() -> int:
        agent.search()
        assert agent.last_search
        return int(np.minimum(agent.last_search.steps, agent.last_search.passes).sum())

    return rate(run)


def speeds() -> Iterator[Row]:
    for size in (4096, 100_000):
        taken = bank_microseconds(1024, size)
        what = f"Saving and loading a board, bank of {size:,}, µs"
        yield Row(what, f"{taken:.2f} µs (batch 1024)", "", taken, 0.5, False)
    # In a process of its own, so that JAX's threads are gone when ours are timed.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        peer, peer_text = pool.apply(best_mctx_rate)
    ours, text = best_rate(our_rate, BATCHES)
    yield Row("`mcts`, simulations with a 64-64 net", text, f"mctx {peer_text}", ours / peer, 4)
