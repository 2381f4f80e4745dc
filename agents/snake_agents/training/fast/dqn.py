"""SB3's DQN with faster moves and updates. The maths is SB3's, and so is the saved model."""

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from numpy import float32
from stable_baselines3 import DQN
from stable_baselines3.common.buffers import NStepReplayBuffer, ReplayBuffer
from stable_baselines3.common.noise import ActionNoise
from stable_baselines3.dqn.policies import QNetwork

from snake_agents.training.fast import losses as losses
from snake_agents.training.fast.base import FastAlgorithm
from snake_agents.training.fast.nets import (
    DenseNetwork,
    Layout,
    Network,
    Pass,
    TorchNetwork,
    Tower,
    network_for,
)
from snake_env.support.checks import BadValue

_STOCK_BUFFERS = (ReplayBuffer, NStepReplayBuffer)


class _Sample(NamedTuple):
    """A batch of transitions. Its inputs are `inputs[rows]`, which each thread picks for itself."""

    inputs: np.ndarray
    rows: np.ndarray
    next_inputs: np.ndarray
    next_rows: np.ndarray
    actions: np.ndarray
    returns: np.ndarray
    #: What the next value counts for: 0 after the end of a game.
    discounts: np.ndarray


def _layout(net: QNetwork) -> Layout:
    *hidden, head = net.q_net
    return Layout(net, [net.features_extractor], [Tower(hidden, [head])], net)


class FastDQN(FastAlgorithm, DQN):
    """SB3's `DQN`, several times as fast on dense nets. `DQN.load` opens what it saves.

    It takes `DQN`'s arguments, and does the same maths. Set its attribute `soap_scale` to learn by
    SOAP in place of Adam.

    ```python
    envs = snake_env.sb3.make_vec_env("SnakeGrid-v0", n_envs=256)
    model = snake_agents.FastDQN("MlpPolicy", envs, batch_size=512, buffer_size=100_000)
    model.learn(50_000).save("model.zip")
    ```
    """

    _loss_kernels = (losses.n_step_returns, losses.dqn_loss)

    def _new_network(self) -> Network | None:
        is_stock = type(self.policy) in DQN.policy_aliases.values()
        if not is_stock or isinstance(self.observation_space, spaces.Dict):
            return None
        net = network_for(_layout(self.q_net), self.policy.optimizer)
        kind = DenseNetwork if isinstance(net, DenseNetwork) else TorchNetwork
        self._target: Network = kind(_layout(self.q_net_target), None)
        return net

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_target"]

    def _sample_action(
        self, learning_starts: int, action_noise: ActionNoise | None = None, n_envs: int = 1
    ) -> tuple[np.ndarray, np.ndarray]:
        if not (net := self._network()) or type(self).predict is not DQN.predict:
            return super()._sample_action(learning_starts, action_noise, n_envs)
        assert isinstance(self.action_space, spaces.Discrete)
        assert isinstance(self._last_obs, np.ndarray)
        # As in SB3, all the envs explore at once or none does.
        if self.num_timesteps < learning_starts or np.random.rand() < self.exploration_rate:
            actions = self.action_space.np_random.integers(self.action_space.n, size=n_envs)
            return actions, actions
        inputs, actions = net.inputs(self._last_obs), np.empty(n_envs, int)

        def choose(part: Pass) -> None:
            part.forward(inputs[part.span], 0).argmax(axis=1, out=actions[part.span])

        self._run_passes(choose, net.passes(n_envs, False))
        return actions, actions

    def _store_transition(
        self,
        replay_buffer: ReplayBuffer,
        buffer_action: np.ndarray,
        new_obs: np.ndarray | dict[str, np.ndarray],
        reward: np.ndarray,
        dones: np.ndarray,
        infos: list[dict[str, Any]],
    ) -> None:
        if type(replay_buffer) in _STOCK_BUFFERS:  # they need only the infos of episodes that ended
            given, infos = infos, [{}] * len(dones)
            for env in dones.nonzero()[0].tolist():
                infos[env] = given[env]
        super()._store_transition(replay_buffer, buffer_action, new_obs, reward, dones, infos)

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        if not (net := self._network()):
            return super().train(gradient_steps, batch_size)
        self._set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        loss = sum(self._update(net, self._sample(net, batch_size)) for _ in range(gradient_steps))
        self._n_updates += gradient_steps
        self.logger.record("train/n_updates", self._n_updates, exclude="tensorboard")
        self.logger.record("train/loss", loss / gradient_steps)

    def _update(self, net: Network, sample: _Sample) -> float:
        count = len(sample.rows)
        passes = net.passes(count, True)
        targets = dict(zip(passes, self._target.passes(count, False), strict=True))
        shares = dict.fromkeys(passes, 0.0)

        def work(part: Pass) -> None:
            target = targets[part]
            next_values = target.forward(target.gather(sample.next_inputs, sample.next_rows), 0)
            values = part.forward(part.gather(sample.inputs, sample.rows), 0)
            outcomes = sample.actions, sample.returns, sample.discounts
            shares[part] = losses.dqn_loss(values, next_values, *outcomes, part.span.start)
            part.backward()

        self._run_passes(work, passes)
        self._step(net, count)
        return sum(shares.values())

    def _sample(self, net: Network, count: int) -> _Sample:
        """Draw the same `count` transitions that SB3 would."""
        buffer = self.replay_buffer
        assert buffer
        is_stock = type(buffer) in _STOCK_BUFFERS
        if not is_stock or buffer.optimize_memory_usage or self._vec_normalize_env:
            return self._sample_by_sb3(net, buffer, count)
        rows = np.random.randint(0, buffer.size(), count, np.int64) * buffer.n_envs
        rows += np.random.randint(0, buffer.n_envs, count, np.int64)
        next_rows, (returns, discounts) = np.empty_like(rows), np.empty((2, count), float32)
        horizon = buffer if isinstance(buffer, NStepReplayBuffer) else None
        losses.n_step_returns(
            losses.Replay(buffer.rewards, buffer.dones, buffer.timeouts),
            (buffer.pos - 1) % buffer.buffer_size,
            int(horizon.n_steps) if horizon else 1,
            float((horizon or self).gamma),
            *(rows, next_rows, returns, discounts),
        )
        return _Sample(
            *_inputs_and_rows(net, buffer.observations, rows),
            *_inputs_and_rows(self._target, buffer.next_observations, next_rows),
            self._checked(buffer.actions.take(rows)),
            returns,
            discounts,
        )

    def _sample_by_sb3(self, net: Network, buffer: ReplayBuffer, count: int) -> _Sample:
        drawn = buffer.sample(count, env=self._vec_normalize_env)
        discounts = (1 - drawn.dones) * (self.gamma if drawn.discounts is None else drawn.discounts)
        rows = np.arange(len(drawn.actions))
        return _Sample(
            net.inputs(drawn.observations.numpy(force=True)),
            rows,
            self._target.inputs(drawn.next_observations.numpy(force=True)),
            rows,
            self._checked(drawn.actions.numpy(force=True).ravel()),
            *(tensor.float().numpy(force=True).ravel() for tensor in (drawn.rewards, discounts)),
        )

    def _checked(self, actions: np.ndarray) -> np.ndarray:
        """Refuse actions outside the space, as in a buffer filled by hand. The loss checks none."""
        assert isinstance(self.action_space, spaces.Discrete)
        actions = actions.astype(np.int64, copy=False)
        if actions.view(np.uint64).max() >= self.action_space.n:
            raise BadValue(f"the replay buffer holds actions outside {self.action_space}")
        return actions


def _inputs_and_rows(
    net: Network, stored: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    observations = stored.reshape(-1, *stored.shape[2:])
    if net.takes_observations:
        return net.inputs(observations), rows
    return net.inputs(observations[rows]), np.arange(len(rows))
