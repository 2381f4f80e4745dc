"""sb3-contrib's recurrent PPO, with `FastPPO`'s rollout and update round a compiled LSTM."""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib import RecurrentPPO
from sb3_contrib.common.recurrent.buffers import RecurrentRolloutBuffer
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from sb3_contrib.common.recurrent.type_aliases import RNNStates
from stable_baselines3.common.vec_env import VecEnv

from snake_agents.training.fast import losses as losses
from snake_agents.training.fast import lstm_kernels as lstm_kernels
from snake_agents.training.fast.lstm import LstmNetwork, LstmPass, can_compile_lstm, one_step, pack
from snake_agents.training.fast.nets import Network
from snake_agents.training.fast.ppo import BaseFastPpo


class FastRecurrentPPO(BaseFastPpo, RecurrentPPO):
    """sb3-contrib's `RecurrentPPO`, many times as fast. `RecurrentPPO.load` opens what it saves."""

    policy: RecurrentActorCriticPolicy
    rollout_buffer: RecurrentRolloutBuffer
    _last_lstm_states: Any
    _next_lstm_states: RNNStates | None = None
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

    def _stored_states(self) -> list[list[np.ndarray]]:
        """The buffer's memory before each step, by LSTM and kind of state."""
        buffer = self.rollout_buffer
        return [
            [buffer.hidden_states_pi, buffer.cell_states_pi],
            [buffer.hidden_states_vf, buffer.cell_states_vf],
        ]

    def _play(
        self, net: Network, env: VecEnv, step: int, masks: np.ndarray, noise: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, tuple[Any, ...]]:
        memory = self._as_memory(self._last_lstm_states)
        for stored, states in zip(self._stored_states(), memory, strict=True):
            stored[0][step], stored[1][step] = states
        part = _begin_one_step(net, memory, self._last_episode_starts)
        played = super()._play(net, env, step, masks, noise)
        # A critic without an LSTM of its own has the actor's state.
        self._next_memory = memory = part.after[[0, -1]]
        tensors = tuple(map(torch.from_numpy, memory.reshape(4, *memory.shape[2:])))
        self._next_lstm_states = RNNStates(tensors[:2], tensors[2:])
        return played

    def _as_memory(self, states: RNNStates) -> np.ndarray:
        if states is self._next_lstm_states:  # its tensors are views of that array
            return self._next_memory
        return np.array([[part.numpy(force=True) for part in lstm] for lstm in states])

    def _more_locals(self) -> dict[str, object]:
        starts = torch.from_numpy(np.array(self._last_episode_starts, np.float32))
        return {"lstm_states": self._next_lstm_states, "episode_starts": starts}

    def _end_step(self, new_obs: np.ndarray, dones: np.ndarray) -> None:
        super()._end_step(new_obs, dones)
        self._last_lstm_states = self._next_lstm_states

    def _values_of(
        self, net: Network, observations: np.ndarray, cut: list[int] | None = None
    ) -> np.ndarray:
        memory = self._next_memory
        if cut:
            _begin_one_step(net, memory[..., cut, :], np.zeros(len(cut)))
        else:
            _begin_one_step(net, memory, self._last_episode_starts)
        return super()._values_of(net, observations)

    def _shuffled(self, steps: int) -> np.ndarray:
        """The steps stay in order, from a random one on."""
        return np.roll(np.arange(steps), -np.random.randint(steps))

    def _find_gradient(
        self,
        net: Network,
        inputs: np.ndarray,
        rollout: losses.Rollout,
        batch: np.ndarray,
        settings: losses.PpoSettings,
    ) -> np.ndarray:
        assert isinstance(net, LstmNetwork)
        times, envs = np.divmod(batch, self.n_envs)
        starts = self.rollout_buffer.episode_starts[times, envs]
        is_first = (starts != 0) | (times == 0)
        is_first[0] = True
        firsts = times[is_first], slice(None), envs[is_first]
        memory = np.array([[part[firsts] for part in lstm] for lstm in self._stored_states()])
        order, sequences = pack(is_first)
        net.begin(sequences, memory.swapaxes(2, 3), starts[is_first], learning=True)
        return super()._find_gradient(net, inputs, rollout, batch[order], settings)

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_next_lstm_states", "_next_memory"]


def _begin_one_step(net: Network, memory: np.ndarray, episode_starts: Any) -> LstmPass:
    assert isinstance(net, LstmNetwork)
    return net.begin(one_step(len(episode_starts)), memory, episode_starts, learning=False)
