"""What a callback that reweighs the levels after every rollout costs `FastPPO`."""

import time
from collections.abc import Iterator

import numpy as np

from bench.measure import Row, in_fresh_processes, per_second

_LEVELS, _BOARDS, _ROLLOUT_STEPS, _ROLLOUTS, _ROUNDS = 200, 512, 32, 10, 5


def _rates() -> list[float]:
    """Steps a second with no callback, one between rollouts, and one that sees every step."""
    from stable_baselines3.common.callbacks import BaseCallback

    from snake_agents import BetweenRollouts, FastPPO
    from snake_env.sb3 import make_vec_env

    envs = make_vec_env("grid", _BOARDS, layout="maze", num_levels=_LEVELS)
    model = FastPPO("MlpPolicy", envs, n_steps=_ROLLOUT_STEPS, batch_size=1024, n_epochs=1, seed=0)
    generator = np.random.default_rng(0)

    class EveryStep(BaseCallback):
        def _on_rollout_start(self) -> None:
            envs.env_method("set_options", level_weights=generator.random(_LEVELS))

        def _on_step(self) -> bool:
            return True

    class Between(BetweenRollouts):
        _on_rollout_start = EveryStep._on_rollout_start

    def rate(callback: BaseCallback | None) -> float:
        steps, began = _ROLLOUTS * _ROLLOUT_STEPS * _BOARDS, time.perf_counter()
        model.learn(steps, callback, log_interval=None, reset_num_timesteps=False)
        return steps / (time.perf_counter() - began)

    callbacks = (None, Between(), EveryStep())
    _, *rounds = ([rate(callback) for callback in callbacks] for _ in range(1 + _ROUNDS))
    return np.median(rounds, axis=0).tolist()


def costs() -> Iterator[Row]:
    plain, between, every_step = in_fresh_processes(_rates, 1)[:, 0]
    beside = f"none {per_second(plain)}"
    for what, ours, target in (("between rollouts", between, 1.1), ("on each step", every_step, 2)):
        yield Row(
            f"Cost of a callback {what}", per_second(ours), beside, plain / ours, target, False
        )
