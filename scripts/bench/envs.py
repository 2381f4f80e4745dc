"""The speed of each adapter, with observations made and autoreset on."""

import multiprocessing
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np

import snake_agents
import snake_env
from bench.measure import Row, batch_rate, best_rate, per_second, rate, single_rate
from snake_agents.core.agent import batch_of
from snake_env.grid.config import LAYOUTS

GRID = "SnakeGrid-v0"
BATCHES = (256, 1024, 2048, 4096, 8192, 16384)


def jumanji_rate(size: int) -> float:
    import jax
    import jumanji
    from jumanji.wrappers import AutoResetWrapper, VmapWrapper

    env = VmapWrapper(AutoResetWrapper(jumanji.make("Snake-v1")))
    state, first = env.reset(jax.random.split(jax.random.PRNGKey(0), size))
    actions = jax.random.randint(jax.random.PRNGKey(1), (max(200_000 // size, 16), size), 0, 4)

    def step(carried: Any, action: Any) -> Any:
        state, timestep = env.step(carried[0], action)
        return (state, timestep.observation), None

    scan = jax.jit(lambda carried: jax.lax.scan(step, carried, actions)[0])

    def run() -> int:
        jax.block_until_ready(scan((state, first.observation)))
        return actions.size

    return rate(run)


def best_jumanji_rate() -> tuple[float, str]:
    return best_rate(jumanji_rate, BATCHES)


def native_batch() -> Iterator[Row]:
    # In a process of its own, so that JAX's threads are gone when ours are timed.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        peer, peer_text = pool.apply(best_jumanji_rate)

    def ours(obs: str, copy: bool = True) -> tuple[float, str]:
        def rate_at(size: int) -> float:
            return batch_rate(gym.make_vec(GRID, size, obs=obs, copy=copy), 3)

        return best_rate(rate_at, BATCHES)

    for obs, copy in (("grid", False), ("grid", True), ("ego", True)):
        steps, text = ours(obs, copy)
        what = f"Native batch, `{obs}`" + ("" if copy else ", `copy=False`")
        yield Row(what, text, f"Jumanji {peer_text}", steps / peer, 20)
    slower, slower_text = ours("lookahead")
    yield Row("Cost of `lookahead`", slower_text, f"`ego` {text}", steps / slower, 5, False)


def generated_levels() -> Iterator[Row]:
    """Random play ends an episode in a maze in two or three steps, so this times the generators."""
    for size in (12, 24):
        plain = batch_rate(gym.make_vec(GRID, 4096, size=size), 3)
        for layout in LAYOUTS:
            steps = batch_rate(gym.make_vec(GRID, 4096, size=size, layout=layout), 3)
            beside = f"open board {per_second(plain)}"
            yield Row(f"`{layout}`, {size}x{size}", per_second(steps), beside, steps / plain, 0.333)


def single_env() -> Iterator[Row]:
    ours, peer = single_rate(gym.make(GRID)), single_rate(gym.make("CartPole-v1"))
    yield Row("`gym.make`", per_second(ours), f"CartPole {per_second(peer)}", ours / peer, 3)


def sb3_vec_env() -> Iterator[Row]:
    from stable_baselines3.common.env_util import make_vec_env

    ours = batch_rate(snake_env.sb3.make_vec_env(GRID, 256), 3)
    peer = batch_rate(make_vec_env("CartPole-v1", 256), 2)
    yield Row(
        "SB3 VecEnv of 256", per_second(ours), f"CartPole {per_second(peer)}", ours / peer, 30
    )


def long_snake_rate(boards: int, size: int, share: float) -> float:
    """Snakes that fill this share of the board, kept alive by replaying `zigzag`'s moves."""
    length = int(share * size * size)
    envs = gym.make_vec(GRID, boards, size=size, start_length=length, grow=False, win_score=10**9)
    observations, _ = envs.reset(seed=0)
    agent, lap = snake_agents.make("zigzag", envs), []
    for _ in range(size * size):
        lap.append(agent.predict(observations)[0])
        observations = envs.step(lap[-1])[0]

    def run() -> int:
        for actions in lap:
            terminated = envs.step(actions)[2]
        assert not np.any(terminated)
        return len(lap) * envs.num_envs

    return rate(run)


def board_size() -> Iterator[Row]:
    for boards in (256, 1024):
        sizes = (12, 128)
        rates = {
            "random moves": [
                batch_rate(gym.make_vec(GRID, boards, size=size), 3) for size in sizes
            ],
            "99% snake": [long_snake_rate(boards, size, 0.99) for size in sizes],
        }
        for play, (small, large) in rates.items():
            what, beside = f"Cost of 128x128, batch {boards}, {play}", f"12x12 {per_second(small)}"
            yield Row(what, per_second(large), beside, small / large, 2, False)
    kernel_args = batch_of(gym.make(GRID)).kernel_args
    state = sum(array.nbytes for array in (*kernel_args.boards, kernel_args.episodes))
    yield Row("State of a 12x12 board, kB", f"{state} bytes", "", state / 1000, 3, False)
