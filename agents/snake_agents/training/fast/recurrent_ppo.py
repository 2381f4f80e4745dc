"""sb3-contrib's recurrent PPO, with `FastPPO`'s rollout and update round a compiled LSTM."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import RecurrentPPO
from sb3_contrib.common.recurrent.buffers import RecurrentRolloutBuffer
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from sb3_contrib.common.recurrent.type_aliases import RNNStates

from snake_agents.training.fast import losses as losses
from snake_agents.training.fast import lstm_kernels as lstm_kernels
from snake_agents.training.fast.lstm import LstmNetwork, LstmPass, can_compile_lstm, one_step, pack
from snake_agents.training.fast.nets import Network, Pass
from snake_agents.training.fast.ppo import BaseFastPpo
from snake_agents.training.fast.sampler import Sampler

#: The buffer's arrays, by LSTM and kind of state.
_STATES = ("hidden_states_pi", "cell_states_pi"), ("hidden_states_vf", "cell_states_vf")


class _RecurrentSampler(Sampler):
    def __init__(
        self, net: Network, buffer: RecurrentRolloutBuffer, masks: np.ndarray, states: RNNStates
    ) -> None:
        super().__init__(net, buffer, masks)
        steps, *shape = buffer.hidden_state_shape
        # The memory before each step and after the last. The buffer's arrays become views of it.
        memories = np.empty((2, 2, steps + 1, *shape), np.float32)
        for names, lstm in zip(_STATES, memories, strict=True):
            vars(buffer).update(zip(names, lstm[:, :-1], strict=True))
        self._memories = np.moveaxis(memories, 2, 0)
        self._memories[0] = [[state.numpy(force=True) for state in lstm] for lstm in states]

    def act(self, part: Pass, step: int, observations: np.ndarray, log_std: np.ndarray) -> None:
        before, after = self._memories[step : step + 2, ..., part.span, :]
        lstms = _begin_one_step(part, before, self.buffer.episode_starts[step, part.span])
        super().act(part, step, observations, log_std)
        after[:] = lstms.after  # a critic without an LSTM of its own gets the actor's state

    def next_values(self, part: Pass, observations: np.ndarray, dones: np.ndarray) -> np.ndarray:
        _begin_one_step(part, self._memories[-1, ..., part.span, :], dones)
        return super().next_values(part, observations, dones)

    def last_values(self, step: int, envs: np.ndarray, observations: np.ndarray) -> np.ndarray:
        for part in self.net.passes(len(envs), False):
            own = envs[part.span]
            _begin_one_step(part, self._memories[step + 1][..., own, :], np.zeros(len(own)))
        return super().last_values(step, envs, observations)

    def states_after(self, step: int) -> RNNStates:
        memory = self._memories[step + 1]
        return RNNStates(*(tuple(map(torch.from_numpy, lstm)) for lstm in memory))

    def more_locals(self, step: int) -> dict[str, object]:
        starts = torch.from_numpy(self.buffer.episode_starts[step])
        return {"lstm_states": self.states_after(step), "episode_starts": starts}


def _begin_one_step(part: Pass, memory: np.ndarray, episode_starts: np.ndarray) -> LstmPass:
    assert isinstance(part, LstmPass)
    part.begin(one_step(len(episode_starts)), memory, episode_starts)
    return part


class FastRecurrentPPO(BaseFastPpo, RecurrentPPO):
    """sb3-contrib's `RecurrentPPO`, many times as fast. `RecurrentPPO.load` opens what it saves.

    It takes `RecurrentPPO`'s arguments, and finds the same gradients. Set its attribute
    `soap_scale` to learn by SOAP in place of Adam. A narrow LSTM is much quicker than one of 256.

    ```python
    envs = snake_env.sb3.make_vec_env("SnakeGrid-v0", n_envs=128)
    settings = {"n_steps": 16, "batch_size": 1024, "policy_kwargs": {"lstm_hidden_size": 64}}
    snake_agents.FastRecurrentPPO("MlpLstmPolicy", envs, **settings).learn(4096).save("model.zip")
    ```
    """

    policy: RecurrentActorCriticPolicy
    rollout_buffer: RecurrentRolloutBuffer
    _last_lstm_states: Any
    _net_kernels = (*BaseFastPpo._net_kernels, lstm_kernels.forward, lstm_kernels.backward)

    def _new_network(self) -> Network | None:
        if (
            type(self.policy) in RecurrentPPO.policy_aliases.values()
            and type(self.rollout_buffer) is RecurrentRolloutBuffer
            and isinstance(self.action_space, spaces.Discrete | spaces.Box)
            and not self.use_sde
            and can_compile_lstm(self.policy)
        ):
            return LstmNetwork(self.policy, self.policy.optimizer, self._run_passes)
        return None

    def _playing_network(self) -> Network:
        return LstmNetwork(self.policy, None, self._run_passes)

    def _new_sampler(self, net: Network) -> Sampler:
        return _RecurrentSampler(net, self.rollout_buffer, self._masks(), self._last_lstm_states)

    def _end_step(self, sampler: Sampler, step: int, seen: np.ndarray, dones: np.ndarray) -> None:
        assert isinstance(sampler, _RecurrentSampler)
        super()._end_step(sampler, step, seen, dones)
        self._last_lstm_states = sampler.states_after(step)

    def _batches(self, steps: int, size: int) -> list[np.ndarray]:
        """The steps stay in order, from a random one on."""
        return self._cut(np.roll(np.arange(steps), -np.random.randint(steps)), size)

    def _find_gradient(
        self,
        net: Network,
        inputs: np.ndarray,
        rollout: losses.Rollout,
        batch: np.ndarray,
        settings: losses.PpoSettings,
    ) -> np.ndarray:
        (part,) = net.passes(len(batch), True)
        assert isinstance(part, LstmPass)
        times, envs = np.divmod(batch, self.n_envs)
        starts = self.rollout_buffer.episode_starts[times, envs]
        is_first = (starts != 0) | (times == 0)
        is_first[0] = True
        firsts = times[is_first], slice(None), envs[is_first]
        states = [[getattr(self.rollout_buffer, name)[firsts] for name in lstm] for lstm in _STATES]
        order, sequences = pack(is_first)
        part.begin(sequences, np.array(states).swapaxes(2, 3), starts[is_first])
        return super()._find_gradient(net, inputs, rollout, batch[order], settings)
