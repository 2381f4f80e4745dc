"""The arena's speed, with the default observation and the built-in opponents running."""

from collections.abc import Iterator

import gymnasium as gym

from bench.measure import Row, batch_rate, best_rate, crowd_rate, per_second, single_rate, vmas_rate

ARENA = "snake_env:SerpentArena-v0"


def snake_rate(boards: int, snakes: int = 4, threads: int | None = None) -> float:
    """Snake-steps a second, at the default density of snakes and pellets."""
    size = round(300 * snakes**0.5)
    envs = gym.make_vec(ARENA, boards, size=size, snakes=snakes, food=2 * snakes, threads=threads)
    return snakes * batch_rate(envs, 3)


def speeds() -> Iterator[Row]:
    ours, peer = single_rate(gym.make(ARENA)), single_rate(gym.make("CartPole-v1"))
    yield Row("Arena, `gym.make`", per_second(ours), f"CartPole {per_second(peer)}", ours / peer, 1)
    few, many = snake_rate(100, threads=1), snake_rate(1, snakes=400)
    beside = f"100 boards of 4 {per_second(few)}"
    yield Row("Arena, cost among 400 snakes", per_second(many), beside, few / many, 2, False)
    ours, text = best_rate(lambda size: crowd_rate(ARENA, size), (256, 1024, 4096))
    peer, peer_text = best_rate(
        lambda size: vmas_rate("navigation", size, n_agents=4), (1024, 4096, 16384, 65536)
    )
    yield Row("Arena, observations made", text, f"VMAS {peer_text}", ours / peer, 10)
