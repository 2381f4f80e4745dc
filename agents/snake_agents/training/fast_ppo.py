"""SB3's PPO with a faster rollout and update, for discrete actions. It saves as SB3's own class.

The maths is SB3's. What goes is what costs more than a small net does: a Python loop over the
envs, distribution objects, and a shuffle of single steps. Two threads share the rest.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm

_RULED_OUT = -1e8


class _Fast(OnPolicyAlgorithm):
    batch_size: int
    n_epochs: int
    clip_range: Any

    def _log_probabilities(self, features: torch.Tensor, masks: Any) -> torch.Tensor:
        logits = self.policy.action_net(self.policy.mlp_extractor.forward_actor(features))
        if masks is not None:
            logits = logits.masked_fill(torch.as_tensor(masks) == 0, _RULED_OUT)
        # Actions along the first axis: torch is several times slower over a short last one.
        return logits.T.contiguous().log_softmax(0)

    def _features(self, observations: np.ndarray) -> Any:
        return self.policy.extract_features(torch.as_tensor(observations))

    def _values(self, features: torch.Tensor) -> torch.Tensor:
        return self.policy.value_net(self.policy.mlp_extractor.forward_critic(features))[:, 0]

    @torch.no_grad()
    def collect_rollouts(self, env: Any, callback: Any, *_: Any, **__: Any) -> bool:
        buffer: Any = self.rollout_buffer
        callback.on_rollout_start()
        boards, observations = np.arange(env.num_envs), self._last_obs
        assert isinstance(observations, np.ndarray)
        draws = torch.rand(self.n_steps, env.num_envs).numpy()
        with ThreadPoolExecutor(1) as helper:
            valued = []
            for step in range(self.n_steps):
                features, masks = self._features(observations), None
                valued.append(helper.submit(torch.no_grad()(self._values), features))
                if isinstance(self, MaskablePPO):
                    buffer.action_masks[step] = masks = env.unwrapped.action_masks()
                logs = self._log_probabilities(features, masks).numpy()
                shares = np.exp(logs).cumsum(axis=0)
                actions = (draws[step] * shares[-1] >= shares[:-1]).sum(axis=0)
                buffer.observations[step] = observations.reshape(buffer.observations[step].shape)
                buffer.actions[step, :, 0], buffer.log_probs[step] = actions, logs[actions, boards]
                buffer.episode_starts[step] = self._last_episode_starts
                observations, buffer.rewards[step], dones, infos = env.step(actions)
                self._last_obs, self._last_episode_starts = observations, dones
                self.num_timesteps += env.num_envs
                callback.update_locals({"dones": dones, "infos": infos})
                if not callback.on_step():
                    return False
                if cut := [i for i in dones.nonzero()[0] if infos[i]["TimeLimit.truncated"]]:
                    last = self._features(np.array([infos[i]["terminal_observation"] for i in cut]))
                    buffer.rewards[step, cut] += self.gamma * self._values(last).numpy()
            buffer.values[:] = [future.result().numpy() for future in valued]
        buffer.compute_returns_and_advantage(self._values(self._features(observations)), dones)
        callback.on_rollout_end()
        return True

    def train(self) -> None:
        """A minibatch is some random steps of all the envs. Each thread takes half the envs."""
        self._update_learning_rate(self.policy.optimizer)
        weights, half = list(self.policy.parameters()), (self.n_envs + 1) // 2
        batches = max(self.n_steps * self.n_envs // self.batch_size, 1)
        with ThreadPoolExecutor(1) as helper:
            for _ in range(self.n_epochs):
                for steps in np.array_split(torch.randperm(self.n_steps).numpy(), batches):
                    gains = self.rollout_buffer.advantages[steps]
                    gains = (gains - gains.mean()) / (gains.std(ddof=1) + 1e-8)
                    theirs = helper.submit(self._gradients, weights, steps, slice(half), gains)
                    ours = self._gradients(weights, steps, slice(half, None), gains)
                    torch._foreach_add_(ours, theirs.result())
                    for weight, gradient in zip(weights, ours, strict=True):
                        weight.grad = gradient
                    torch.nn.utils.clip_grad_norm_(weights, self.max_grad_norm, foreach=True)
                    self.policy.optimizer.step()
                self._n_updates += 1

    def _gradients(self, weights: list, steps: np.ndarray, envs: slice, gains: np.ndarray) -> Any:
        buffer: Any = self.rollout_buffer

        def part(array: np.ndarray) -> np.ndarray:
            return array[steps, envs].reshape(-1, *array.shape[2:])

        features = self._features(part(buffer.observations))
        masks = part(buffer.action_masks) if isinstance(self, MaskablePPO) else None
        logs, values = self._log_probabilities(features, masks), self._values(features)
        # The loss's slopes are written out: autograd would take as long over them as over the net.
        log_shares, actions = logs.detach().numpy(), part(buffer.actions)[:, 0].astype(np.intp)
        slopes = np.float32(self.ent_coef) * np.exp(log_shares) * (log_shares + 1)
        taken = (actions, np.arange(len(actions)))
        gain, ratio = gains[:, envs].ravel(), np.exp(log_shares[taken] - part(buffer.log_probs))
        clipped = (ratio - 1) * np.sign(gain) > self.clip_range(1)
        slopes[taken] -= gain * ratio * ~clipped
        errors = 2 * self.vf_coef * (values.detach().numpy() - part(buffer.returns))
        pulls = [torch.as_tensor(it / gains.size) for it in (slopes, errors)]
        return torch.autograd.grad([logs, values], weights, pulls)


class FastPPO(_Fast, PPO):
    pass


class FastMaskablePPO(_Fast, MaskablePPO):  # type: ignore[misc]
    pass
