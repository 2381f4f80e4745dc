"""SB3's PPO with a faster rollout and update. The maths is SB3's, and so is the saved model."""

import functools
import math
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from numpy import float32
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3 import PPO
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.utils import explained_variance
from stable_baselines3.common.vec_env import VecEnv

from snake_agents.training.fast import losses as losses
from snake_agents.training.fast.base import FastAlgorithm
from snake_agents.training.fast.nets import Layout, Network, Pass, TorchNetwork, Tower, network_for
from snake_env.sb3 import GameVecEnv
from snake_env.support.checks import BadValue

_ACTOR, _CRITIC = 0, -1


def share_layers(model: OnPolicyAlgorithm) -> None:
    """Let the value use the policy's hidden layers, which halves the work.

    Call it on a PPO or A2C model before `learn`. The saved model holds them twice, as SB3 expects.
    """
    nets = model.policy.mlp_extractor
    if nets.latent_dim_pi != nets.latent_dim_vf or not model.policy.share_features_extractor:
        raise BadValue("to share layers, the policy and the value need one extractor and one width")
    nets.value_net = nets.policy_net


def _layout(policy: ActorCriticPolicy) -> Layout:
    actor, critic = policy.mlp_extractor.policy_net, policy.mlp_extractor.value_net
    is_shared = actor is critic and policy.share_features_extractor

    def compute(observations: torch.Tensor) -> torch.Tensor:
        features = policy.extract_features(observations)
        for_actor, for_critic = features if isinstance(features, tuple) else (features, features)
        hidden = actor(for_actor)
        values = policy.value_net(hidden if is_shared else critic(for_critic))
        return torch.cat([policy.action_net(hidden), values], dim=1)

    towers = [Tower(list(actor), [policy.action_net]), Tower(list(critic), [policy.value_net])]
    if is_shared:
        towers = [Tower(list(actor), [policy.action_net, policy.value_net])]
    extractors = [policy.pi_features_extractor, policy.vf_features_extractor]
    return Layout(policy, extractors, towers, compute, getattr(policy, "log_std", None))


class BaseFastPpo(FastAlgorithm, OnPolicyAlgorithm):
    """The rollout and the update that the kinds of PPO share."""

    batch_size: int | None
    n_epochs: int
    clip_range: Any
    clip_range_vf: Any
    normalize_advantage: bool
    target_kl: float | None
    _loss_kernels = (losses.sample_actions, losses.centre_and_scale, losses.ppo_loss)

    def _new_network(self) -> Network | None:
        stock = (*PPO.policy_aliases.values(), *MaskablePPO.policy_aliases.values())
        if (
            type(self.policy) in stock
            and type(self.rollout_buffer) in (RolloutBuffer, MaskableRolloutBuffer)
            and isinstance(self.action_space, spaces.Discrete | spaces.Box)
            and not self.use_sde
        ):
            return network_for(_layout(self.policy), self.policy.optimizer)
        return None

    def _playing_network(self) -> Network:
        """A network to finish a rollout with, where `_network` has just ceased to give one."""
        return TorchNetwork(_layout(self.policy), None)

    def _log_std(self) -> np.ndarray:
        if isinstance(self.action_space, spaces.Discrete):
            return np.empty(0, float32)
        return np.asarray(self.policy.log_std.numpy(force=True), float32)

    def _masks(self) -> np.ndarray:
        """The action masks, with a row for each step of each env."""
        steps = self.rollout_buffer.buffer_size * self.n_envs
        if isinstance(self.rollout_buffer, MaskableRolloutBuffer):
            return _flat(self.rollout_buffer.action_masks).reshape(steps, -1)
        choices = self.action_space.n if isinstance(self.action_space, spaces.Discrete) else 0
        return np.ones((steps, choices), float32)

    def _values_of(
        self, net: Network, observations: np.ndarray, cut: list[int] | None = None
    ) -> np.ndarray:
        """The values of each env's next observation, or of the last in the envs that were `cut`."""
        inputs, values = net.inputs(observations), np.empty(len(observations), float32)
        rows = np.arange(len(values))

        def estimate(part: Pass) -> None:
            values[part.span] = part.forward(inputs, rows, _CRITIC)[:, -1]

        self._run_passes(estimate, net.passes(len(values), False))
        return values

    def collect_rollouts(
        self,
        env: VecEnv,
        callback: BaseCallback,
        rollout_buffer: RolloutBuffer,
        n_rollout_steps: int,
        *args: Any,
        **kwargs: Any,
    ) -> bool:
        is_usual = rollout_buffer is self.rollout_buffer and n_rollout_steps == self.n_steps
        use_masking = isinstance(self, MaskablePPO) and all((*args, *kwargs.values()))
        if not (self._network() and is_usual) or (use_masking and not is_masking_supported(env)):
            given = env, callback, rollout_buffer, n_rollout_steps
            return super().collect_rollouts(*given, *args, **kwargs)
        self.policy.set_training_mode(False)
        buffer, space = rollout_buffer, self.action_space
        buffer.reset()
        callback.on_rollout_start()
        # The callback may have loaded other weights, or added a hook.
        net = self._network() or self._playing_network()
        self._features: list[tuple[np.ndarray, np.ndarray]] = []
        masks = self._masks().reshape(n_rollout_steps, self.n_envs, -1)
        draw = torch.rand if isinstance(space, spaces.Discrete) else torch.randn
        noise = draw(buffer.actions.shape, dtype=torch.float32).numpy()
        for step in range(n_rollout_steps):
            if use_masking:
                masks[step] = _action_masks(env)
            actions, clipped_actions, results = self._play(net, env, step, masks[step], noise[step])
            new_obs, rewards, dones, infos = results
            self.num_timesteps += env.num_envs
            callback.update_locals(
                {
                    "env": env,
                    "rollout_buffer": buffer,
                    "n_rollout_steps": n_rollout_steps,
                    "n_steps": step,
                    "obs_tensor": torch.from_numpy(buffer.observations[step]),
                    "action_masks": masks[step] if use_masking else None,
                    "actions": actions,
                    "clipped_actions": clipped_actions,
                    "values": torch.from_numpy(buffer.values[step, :, None]),
                    "log_probs": torch.from_numpy(buffer.log_probs[step]),
                    "new_obs": new_obs,
                    "rewards": rewards,
                    "dones": dones,
                    "infos": infos,
                    **self._more_locals(),
                }
            )
            if not callback.on_step():
                return False
            self._update_info_buffer(infos, dones)
            buffer.rewards[step], buffer.episode_starts[step] = rewards, self._last_episode_starts
            if cut := [row for row in dones.nonzero()[0].tolist() if _was_cut_short(infos[row])]:
                last = np.array([infos[row]["terminal_observation"] for row in cut])
                buffer.rewards[step, cut] += self.gamma * self._values_of(net, last, cut)
            buffer.pos = step + 1
            self._end_step(new_obs, dones)
        buffer.full = True
        values = torch.from_numpy(self._values_of(net, new_obs))
        buffer.compute_returns_and_advantage(values, dones)
        callback.update_locals({"values": values[:, None], "n_steps": n_rollout_steps})
        callback.on_rollout_end()
        return True

    def _more_locals(self) -> dict[str, object]:
        """What else callbacks see of the step that was just played."""
        return {}

    def _end_step(self, new_obs: np.ndarray, dones: np.ndarray) -> None:
        self._last_obs, self._last_episode_starts = new_obs, dones

    def _play(
        self, net: Network, env: VecEnv, step: int, masks: np.ndarray, noise: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, tuple[Any, ...]]:
        """One step of the envs: the actions as drawn and as taken, and what `env.step` returns."""
        buffer, space, log_std = self.rollout_buffer, self.action_space, self._log_std()
        seen = buffer.observations[step]
        values, log_probs = buffer.values[step], buffer.log_probs[step]
        seen[:] = np.reshape(self._last_obs, seen.shape)  # type: ignore[arg-type]
        inputs, envs, drawn = net.inputs(seen), np.arange(self.n_envs), np.empty_like(noise)
        if not net.takes_observations:
            self._features.append((seen.copy(), inputs))

        def act(part: Pass) -> None:
            scores = part.forward(inputs, envs, _ACTOR)
            estimates = scores if net.towers == 1 else part.forward(inputs, envs, _CRITIC)
            values[part.span] = estimates[:, -1]
            losses.sample_actions(scores, log_std, masks, noise, drawn, log_probs, part.span.start)

        self._run_passes(act, net.passes(self.n_envs, False))
        buffer.actions[step] = drawn
        if isinstance(space, spaces.Box):
            actions = drawn.reshape(-1, *space.shape)
            taken = np.clip(actions, space.low, space.high)
        else:
            actions = taken = drawn[:, 0].astype(np.int64)
        return actions, taken, env.step(taken)

    def train(self) -> None:
        buffer = self.rollout_buffer
        # Once `get` has been called, the buffer is in another order.
        if not (net := self._network()) or buffer.generator_ready:
            return super().train()
        self.policy.set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        left = self._current_progress_remaining
        clip_range_vf = math.inf if self.clip_range_vf is None else self.clip_range_vf(left)
        settings = losses.PpoSettings(
            *map(float, (self.clip_range(left), clip_range_vf, self.ent_coef, self.vf_coef))
        )
        steps = buffer.buffer_size * self.n_envs
        inputs = self._rollout_inputs(net)
        columns = buffer.log_probs, buffer.values, buffer.advantages, buffer.returns
        rollout = losses.Rollout(
            _flat(buffer.actions).reshape(steps, -1),
            self._masks(),
            *(_flat(column).reshape(steps) for column in columns),
        )
        figures: list[np.ndarray] = []
        size, goes_on = self.batch_size or steps, True
        for _ in range(self.n_epochs):
            envs, times = np.divmod(self._shuffled(steps), buffer.buffer_size)
            order, epoch_began = times * self.n_envs + envs, len(figures)
            for first in range(0, steps, size):
                batch = order[first : first + size]
                figures.append(self._find_gradient(net, inputs, rollout, batch, settings))
                goes_on = self.target_kl is None or figures[-1][losses.KL] <= 1.5 * self.target_kl
                if not goes_on:
                    break
                self._step(net, len(batch))
            self._n_updates += 1
            if not goes_on:
                break
        self._record(np.array(figures), epoch_began, settings)

    def _shuffled(self, steps: int) -> np.ndarray:
        """An epoch's order, drawn as in SB3, which numbers the steps env by env."""
        return np.random.permutation(steps).astype(np.int64)  # on Windows it comes in 32 bits

    def _rollout_inputs(self, net: Network) -> np.ndarray:
        """The net's inputs. The rollout's features are reused, unless the observations changed."""
        observations, kept = self.rollout_buffer.observations, vars(self).pop("_features", [])
        if not net.takes_observations and len(kept) == len(observations):
            seen, features = zip(*kept, strict=True)
            if all(map(np.array_equal, seen, observations)):
                return np.concatenate(features)
        return net.inputs(observations.reshape(-1, *observations.shape[2:]))

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "_features"]

    def _find_gradient(
        self,
        net: Network,
        inputs: np.ndarray,
        rollout: losses.Rollout,
        batch: np.ndarray,
        settings: losses.PpoSettings,
    ) -> np.ndarray:
        """Run the batch forward and backward. Returns its losses and other figures."""
        scaling, log_std = (0.0, 1.0), self._log_std()
        if self.normalize_advantage and len(batch) > 1:
            scaling = losses.centre_and_scale(rollout.advantages, batch)
        passes = net.passes(len(batch), True)
        figures = {part: np.empty(5) for part in passes}

        def work(part: Pass) -> None:
            scores = part.forward(inputs, batch, _ACTOR)
            values = scores if net.towers == 1 else part.forward(inputs, batch, _CRITIC)
            outputs = scores, values, log_std, part.log_std_gradient
            first = part.span.start
            losses.ppo_loss(*outputs, rollout, batch, first, scaling, settings, figures[part])
            part.backward()

        self._run_passes(work, passes)
        return functools.reduce(np.add, figures.values())

    def _record(self, figures: np.ndarray, last_epoch: int, settings: losses.PpoSettings) -> None:
        means, last, buffer = figures.mean(axis=0), figures[-1], self.rollout_buffer
        logged = {
            "entropy_loss": means[losses.ENTROPY_LOSS],
            "policy_gradient_loss": means[losses.POLICY_LOSS],
            "value_loss": means[losses.VALUE_LOSS],
            "approx_kl": figures[last_epoch:, losses.KL].mean(),
            "clip_fraction": means[losses.CLIPPED],
            "loss": last[losses.POLICY_LOSS]
            + settings.ent_coef * last[losses.ENTROPY_LOSS]
            + settings.vf_coef * last[losses.VALUE_LOSS],
            "explained_variance": explained_variance(buffer.values.ravel(), buffer.returns.ravel()),
            "clip_range": settings.clip_range,
        }
        if len(log_std := self._log_std()):
            logged["std"] = np.exp(log_std).mean()
        if self.clip_range_vf is not None:
            logged["clip_range_vf"] = settings.clip_range_vf
        for name, value in logged.items():
            self.logger.record(f"train/{name}", float(value))
        self.logger.record("train/n_updates", self._n_updates, exclude="tensorboard")


def _flat(array: np.ndarray) -> np.ndarray:
    """A flat float32 array for the kernels, whatever a callback has put in the buffer."""
    return np.ascontiguousarray(array, float32).ravel()


def _was_cut_short(info: dict[str, Any]) -> bool:
    return info.get("TimeLimit.truncated", False) and info.get("terminal_observation") is not None


def _action_masks(env: VecEnv) -> np.ndarray:
    if isinstance(env, GameVecEnv):
        return env.action_masks()
    return get_action_masks(env).reshape(env.num_envs, -1)


class FastPPO(BaseFastPpo, PPO):  # type: ignore[misc]
    """SB3's `PPO`, several times as fast on dense nets. `PPO.load` opens what it saves."""


class FastMaskablePPO(BaseFastPpo, MaskablePPO):
    """sb3-contrib's `MaskablePPO`, sped up as `FastPPO` is. `MaskablePPO.load` opens its zips."""
