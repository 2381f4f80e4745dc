"""The pursuit's speed."""

from collections.abc import Iterator

import gymnasium as gym

from bench.measure import Row, batch_rate, best_rate, per_second, single_rate, vmas_rate

PURSUIT, ENTITIES = "snake_env:TankPursuit-v0", 16


def speeds() -> Iterator[Row]:
    ours, peer = single_rate(gym.make(PURSUIT)), single_rate(gym.make("CartPole-v1"))
    yield Row(
        "Pursuit, `gym.make`", per_second(ours), f"CartPole {per_second(peer)}", ours / peer, 1
    )
    ours, text = best_rate(
        lambda size: ENTITIES * batch_rate(gym.make_vec(PURSUIT, size), 3), (256, 1024, 4096)
    )
    tag = {"num_adversaries": 1, "num_good_agents": ENTITIES - 1, "num_landmarks": 1}
    peer, peer_text = best_rate(
        lambda size: vmas_rate("simple_tag", size, **tag), (1024, 4096, 16384)
    )
    yield Row("Pursuit, native batch", text, f"VMAS {peer_text}", ours / peer, 10)
