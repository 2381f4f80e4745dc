"""The pursuit's speed."""

from collections.abc import Iterator

import gymnasium as gym

from bench.measure import Row, best_rate, crowd_rate, per_second, single_rate, vmas_rate

PURSUIT, TANKS = "snake_env:TankPursuit-v0", 4


def speeds() -> Iterator[Row]:
    ours, peer = single_rate(gym.make(PURSUIT)), single_rate(gym.make("CartPole-v1"))
    yield Row(
        "Pursuit, `gym.make`", per_second(ours), f"CartPole {per_second(peer)}", ours / peer, 1
    )
    # VMAS observes for every agent, so here every tank is a learner, beside mice that it lacks.
    ours, text = best_rate(lambda size: crowd_rate(PURSUIT, size, tanks=TANKS), (256, 1024, 4096))
    tag = {"num_adversaries": TANKS - 1, "num_good_agents": 1, "num_landmarks": 1}
    peer, peer_text = best_rate(
        lambda size: vmas_rate("simple_tag", size, **tag), (1024, 4096, 16384, 65536)
    )
    yield Row("Pursuit, observations made", text, f"VMAS {peer_text}", ours / peer, 2)
